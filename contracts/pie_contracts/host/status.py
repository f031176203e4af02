"""What a host says about itself and its workers."""

from typing import Literal

from pydantic import Field, SerializerFunctionWrapHandler, model_serializer

from pie_contracts.bus.wire import Address, Facts
from pie_contracts.model import Arguments, JsonObject, Model

READ_ONLY_HOST = "This host only looks for faults, and changes nothing."

WorkerState = Literal["starting", "serving", "restarting", "failed"]


class Instance(Address):
    """A discovery entry."""

    version: int = 1
    instance_id: str
    project_path: str
    pid: int = Field(description="The kernel's.")
    port: int
    keeper_pid: int = Field(description="The process that replaces the kernel if it dies.")
    started_at: float = Field(description="Unix seconds.")
    process_marks: list[str] | None = Field(
        default=None, description="They tell those two from others with their pids."
    )
    folder_id: str | None = Field(default=None, description="It tells the project's folder under any name.")

    def public(self) -> JsonObject:
        return self.model_dump(exclude={"token", "server_key", "process_marks", "folder_id"})


class WorkerInfo(Model):
    """The state of one worker."""

    name: str
    pid: int | None
    state: WorkerState
    supervised: bool = Field(description="False for a worker that was started by hand.")
    idle: bool | None = Field(default=None, description="It has no process yet, and gets one when it is needed.")
    restarts: int = 0
    memory_bytes: int | None = None
    last_error: str | None = None
    problems: list[str] = Field(default_factory=list, description="What is broken, such as a tool's file.")
    restart_waits_for: list[str] | None = Field(default=None, description="What it must finish before it is replaced.")

    @model_serializer(mode="wrap")
    def _always_with_pid(self, serialize: SerializerFunctionWrapHandler) -> JsonObject:
        return {"name": self.name, "pid": None, **serialize(self)}


class GameInfo(Model):
    """The process of a running copy of a level."""

    world: str
    pid: int | None


class WorkerList(Model):
    """The result of `worker_list`."""

    workers: list[WorkerInfo]
    games: list[GameInfo] = Field(default_factory=list)


class RestartWorker(Arguments):
    """A request to replace a worker's process."""

    name: str = Field(description="The worker's name, as worker_list gives it.")
    now: bool = Field(default=False, description="Cancel what it has in hand, instead of letting that finish.")


class ReadWorkerLog(Arguments):
    """A request for the end of a process's log."""

    name: str = Field(max_length=128, description="A worker's name, or `kernel`.")
    lines: int = Field(default=200, ge=1, le=2000)


class WorkerLog(Model):
    """The end of a process's log."""

    text: str
    path: str


class GetHealth(Arguments):
    """The arguments of `health`."""

    check_seconds: float = Field(
        default=0.3, ge=0, le=600, description="How long to wait for the workers to look for faults. 0 does not ask."
    )


class Health(Facts):
    """Whether a host is ready, and what is broken."""

    ready: bool = Field(description="Every supervised worker is serving, even if the project has faults.")
    ok: bool | None = Field(default=None, description="Nothing is broken. Absent if a check has yet to say.")
    checked: bool = Field(default=False, description="Every check has answered, so `problems` is whole.")
    problems: list[str] = Field(default_factory=list, description="All that is broken, the workers' problems included.")
    instance_id: str
    project_path: str
    pid: int
    spare_ready: bool = Field(description="A process with its imports loaded is waiting for the next restart.")
    workers: list[WorkerInfo]
