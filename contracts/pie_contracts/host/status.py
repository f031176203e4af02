"""What a host says about itself and its workers."""

import re
from typing import Literal

from pydantic import Field, SerializerFunctionWrapHandler, model_serializer

from pie_contracts.bus.capability import Capability, Preview, Risk
from pie_contracts.bus.codec import to_json
from pie_contracts.bus.engines import EngineInfo
from pie_contracts.bus.limits import DIFF_CUT
from pie_contracts.bus.wire import Address, Facts, Stamp
from pie_contracts.model import Arguments, JsonObject, Model

MAX_REASON_CHARACTERS = 2000
READ_ONLY_HOST = "This host only looks for faults, and changes nothing."
_REORDERING = re.compile("[\u202a-\u202e\u2066-\u2069]")
"""These could make a command read as another."""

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
    restarts: int = 0
    memory_bytes: int | None = None
    last_error: str | None = None
    problems: list[str] = Field(default_factory=list, description="What is broken, such as a tool's file.")
    restart_waits_for: list[str] | None = Field(default=None, description="What it must finish before it is replaced.")

    @model_serializer(mode="wrap")
    def _always_with_pid(self, serialize: SerializerFunctionWrapHandler) -> JsonObject:
        return {"name": self.name, "pid": None, **serialize(self)}


class WorkerList(Model):
    """The result of `worker_list`."""

    workers: list[WorkerInfo]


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


class GetManifest(Arguments):
    """Which capabilities to list."""

    namespace: str | None = Field(default=None, description="Only the capabilities in this namespace.")
    name: str | None = Field(default=None, description="Only this capability. It wins over `namespace`.")
    starting: str | None = Field(default=None, description="A worker not to wait for: the caller, as it starts.")
    usable_by: Stamp | None = Field(default=None, description="Only those that a call with this stamp may use.")


class Manifest(Model):
    """The capabilities that a host offers."""

    instance_id: str
    namespaces: list[str]
    capabilities: list[Capability]
    engines: list[EngineInfo] | None = Field(default=None, description="Those that have claimed a world.")


class Confirmation(Model):
    """A model wants to make a risky call. The data of a `confirmation_requested` event."""

    confirmation_id: str
    name: str
    display_name: str
    risk: Risk
    arguments: JsonObject
    preview: Preview | None = None
    session_id: str | None = Field(default=None, description="Absent for a call from outside any, as over MCP.")

    @property
    def offers_always(self) -> bool:
        return not (self.preview and self.preview.only_this)

    def shown(self) -> str:
        """What will happen, as plain text."""
        preview = self.preview
        parts = [preview.summary, preview.command, preview.diff] if preview else []
        if not (preview and (preview.command or (preview.diff and not preview.diff.endswith(DIFF_CUT)))):
            parts.append(f"{self.name} {to_json(self.arguments, indent=2)}")
        return _REORDERING.sub(lambda mark: ascii(mark[0]).strip("'"), "\n".join(filter(None, parts)))


class Confirmations(Model):
    """The confirmations that wait for an answer."""

    confirmations: list[Confirmation]


class Attend(Arguments):
    """An offer to answer confirmations for as long as the call lasts."""

    session_id: str | None = Field(default=None, description="Answer only for this session.")
    grace_seconds: float = Field(
        default=0, ge=0, le=60, description="How long to be waited for once this call ends, as during a page's reload."
    )


class AnswerConfirmation(Arguments):
    """A person's yes or no."""

    confirmation_id: str = Field(description="From the `confirmation_requested` event.")
    allow: bool = Field(description="True lets the call run.")
    always: bool = Field(
        default=False, description="With `allow`: never ask about this tool again. A preview's `onlyThis` overrules it."
    )
    reason: str | None = Field(
        default=None, max_length=MAX_REASON_CHARACTERS, description="With a no: what the model is told."
    )


class ConfigureTool(Arguments):
    """A change to one tool's settings."""

    name: str = Field(description="The tool's name.")
    enabled: bool | None = None
    requires_confirmation: bool | None = Field(default=None, description="Whether a model needs a person's yes.")
    reset: bool = Field(default=False, description="First go back to the tool's own defaults.")


class SearchTools(Arguments):
    """The arguments of `tool_search`."""

    query: str = Field(default="", max_length=500, description="Words for what you need, or a name. Empty lists all.")
    limit: int = Field(default=8, ge=1, le=50, description="How many to describe in full.")


class FoundTool(Model):
    """A tool that matches a search."""

    name: str
    description: str
    input_schema: JsonObject
    risk: Risk


class FoundTools(Model):
    """The result of `tool_search`."""

    summary: str
    total: int
    tools: list[FoundTool]
    others: list[str] = Field(description="The names of the matches that are not in `tools`.")
    notes: list[str] | None = Field(default=None, description="From workers, such as what cannot be done at all.")


class CallTool(Arguments):
    """The arguments of `tool_call`."""

    tool: str = Field(min_length=1, description="The tool's name.")
    data: JsonObject = Field(default_factory=dict, description="Its arguments.")


class TrustProject(Arguments):
    """A request to read or set the project's trust."""

    trusted: bool | None = Field(default=None, description="Without it, nothing changes.")


class Trust(Model):
    """Whether the project is trusted."""

    trusted: bool
    code: list[str] = Field(description="What the project would have the host run.")
