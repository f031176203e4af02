"""What a host says about itself and its workers."""

from typing import Literal

from pydantic import Field, SerializerFunctionWrapHandler, model_serializer

from pie_contracts.capability import Capability, Risk
from pie_contracts.model import Arguments, JsonObject, Model
from pie_contracts.wire import Address

WorkerState = Literal["starting", "serving", "restarting", "failed"]


class Instance(Address):
    """A discovery entry."""

    version: int = 1
    instance_id: str
    project_path: str
    pid: int = Field(description="The kernel's.")
    port: int
    keeper_pid: int = Field(description="The process that replaces the kernel if it dies.")
    started_at: float = Field(description="Unix seconds. A process younger than this only has the same pid.")

    def public(self) -> JsonObject:
        return self.model_dump(exclude={"token", "server_key"})


class WorkerInfo(Model):
    name: str
    pid: int | None
    state: WorkerState
    supervised: bool = Field(description="False for a worker that was started by hand.")
    restarts: int = 0
    memory_bytes: int | None = None
    last_error: str | None = None

    @model_serializer(mode="wrap")
    def _always_with_pid(self, serialize: SerializerFunctionWrapHandler) -> JsonObject:
        return {"name": self.name, "pid": None, **serialize(self)}


class WorkerList(Model):
    workers: list[WorkerInfo]


class RestartWorker(Arguments):
    name: str = Field(description="The worker's name, as worker_list gives it.")


class Health(Model):
    ready: bool = Field(description="Every supervised worker is serving.")
    instance_id: str
    project_path: str
    pid: int
    spare_ready: bool = Field(description="A process with its imports loaded is waiting for the next restart.")
    workers: list[WorkerInfo]


class GetManifest(Arguments):
    namespace: str | None = Field(default=None, description="Only the capabilities in this namespace.")
    name: str | None = Field(default=None, description="Only this capability. It wins over `namespace`.")


class Manifest(Model):
    instance_id: str
    namespaces: list[str]
    capabilities: list[Capability]


class Confirmation(Model):
    """A model wants to make a risky call. The data of a `confirmation_requested` event."""

    confirmation_id: str
    name: str
    risk: Risk
    arguments: JsonObject


class Confirmations(Model):
    confirmations: list[Confirmation]


class Attend(Arguments):
    session_id: str | None = Field(default=None, description="Answer only for this session.")


class AnswerConfirmation(Arguments):
    confirmation_id: str = Field(description="From the `confirmation_requested` event.")
    allow: bool = Field(description="True lets the call run.")
