"""The `script` namespace: JavaScript and TypeScript that run over several frames."""

from typing import Any, Literal

from pydantic import Field

from pie_contracts.agent.messages import ToolOutput
from pie_contracts.model import Arguments, JsonObject, Model, either
from pie_contracts.workers.files import FilePath
from pie_contracts.world.scene import InLevel, InWorld, ObjectRef

SCRIPT_CONTRACT = "SCRIPT_CONTRACT"
TOTAL_TIMEOUT = "TOTAL_TIMEOUT"
MAX_FRAMES = "MAX_FRAMES"

MAX_TOTAL_MS = 600_000
"""An open script holds up a rewind, so it must end."""


class ScriptLimits(Arguments):
    """How long a script may run."""

    total_timeout_ms: int = Field(default=30_000, ge=1, le=MAX_TOTAL_MS, description="For the whole run.")
    per_step_timeout_ms: int = Field(default=100, ge=1, le=30_000, description="For the code between two awaits.")
    max_frames: int = Field(default=1800, ge=1, description="How many it may wait for, at 60 a second.")


class ScriptSource(InWorld):
    """A script's code or file, and its arguments."""

    script: str | None = Field(default=None, description="`export async function run(ctx, args) {...}`.")
    path: str | None = Field(default=None, min_length=1, description="A file that holds it, instead.")
    name: str | None = Field(default=None, max_length=200, description="What to call it in reports.")
    args: JsonObject = Field(default_factory=dict, description="Given to `run`.")


class RunScript(ScriptLimits, ScriptSource, InLevel):
    """A script to run, with its limits and its place."""

    dialect: Literal["pie"] | None = Field(default=None, description="Only for a script written for Pie in Unity.")

    _has_one_source = either("path", "script")


class ScriptTask(Arguments):
    """The arguments that name a started script."""

    task_id: str = Field(description="From script_start or script_list.")


class CancelScript(ScriptTask):
    """A started script to cancel."""

    reason: str | None = Field(default=None, max_length=500)


class Operation(Model):
    """One change that a script has applied."""

    action: str = Field(description="An edit's action, or else the name of the tool.")
    target: str | None = Field(default=None, description="The path of the first object or file that it touched.")
    summary: str


class FailedCall(Model):
    """A call of a script's that ended in an error."""

    name: str
    code: str
    message: str


class ScriptBrief(Model):
    """A script as `script_list` shows it."""

    task_id: str
    name: str
    world: str
    level: str | None = Field(default=None, description="The built-in level that it is working in.")
    status: Literal["running", "completed", "failed", "cancelled"]
    summary: str


class ScriptStatus(ScriptBrief, ToolOutput):
    """How far a script has come, and what it has changed."""

    done: bool
    ok: bool
    result: Any = None
    error_code: str | None = None
    error_message: str | None = None
    logs: list[str] = Field(description="The last 200.")
    refs: list[ObjectRef] = Field(description="The last 1,000 objects that it created and has not rolled back.")
    frames: int
    duration_ms: int
    total_timeout_ms: int
    per_step_timeout_ms: int
    max_frames: int
    updated_at: str
    applied: bool
    applied_count: int
    applied_operations: list[Operation] = Field(description="The last 1,000.")
    failed_calls: list[FailedCall] = Field(description="The last 20, whether or not the script caught the error.")
    partial: bool = Field(description="It changed something, or may have, and then did not complete.")
    execution_state_unknown: bool = Field(description="A call that changes something may or may not have applied.")


class Scripts(Model):
    """The result of `script_list`."""

    tasks: list[ScriptBrief]


class CompileScript(Arguments):
    """A TypeScript file to compile."""

    path: FilePath
    output_path: FilePath | None = Field(default=None, description="By default, the same name ending in .mjs.")


class CompiledScript(Model):
    """The JavaScript file that compiling wrote."""

    summary: str
    output_path: str
    bytes: int
