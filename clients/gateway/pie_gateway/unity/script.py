"""Pie's script tools."""

from typing import Literal

from pydantic import Field

from pie_contracts import Category, ErrorCode, JsonObject, PieError
from pie_contracts.workers.script import CancelScript, RunScript, ScriptLimits, ScriptTask
from pie_contracts.world.scene import ObjectRef
from pie_gateway.unity.alias import alias
from pie_gateway.unity.identity import MODE
from pie_gateway.unity.refs import Ref
from pie_sdk import Call

_LOST: dict[str, str] = {ErrorCode.OUTCOME_UNKNOWN: "HOST_ERROR", ErrorCode.DEADLINE_EXCEEDED: "HOST_TIMEOUT"}


class RunPieScript(ScriptLimits):
    """A script to run or start, with Pie's arguments."""

    script: str = Field(description="`export async function run(ctx, args) {...}`")
    name: str | None = Field(default=None, max_length=200)
    args: JsonObject | None = None
    language: str | None = Field(default=None, description="Not needed: JavaScript and TypeScript are told apart.")
    entry: Literal["run", ""] = "run"

    def ours(self) -> RunScript:
        limits = {name: getattr(self, name) for name in ScriptLimits.model_fields}
        return RunScript(script=self.script, name=self.name, args=self.args or {}, dialect="pie", **limits)


@alias(Category.SCENE_OPERATION)
async def unity_script_run(args: RunPieScript, call: Call) -> JsonObject:
    """Run a script, as `script_run` does. Its `ctx` takes Pie's arguments and gives Pie's refs."""
    try:
        return _as_pie(await call.call("script_run", args.ours()))
    except PieError as error:
        if error.code not in _LOST:
            raise
        failure = {"errorCode": _LOST[error.code], "errorMessage": error.message, "summary": error.message}
        return failure | {"status": "failed", "done": True, "ok": False, "executionStateUnknown": True}


@alias(Category.SCENE_OPERATION, kind="rpc")
async def unity_script_start(args: RunPieScript, call: Call) -> JsonObject:
    """Start a script without waiting for it, as `script_start` does."""
    return _as_pie(await call.call("script_start", args.ours()))


@alias(Category.DEBUGGING, kind="rpc", read_only=True)
async def unity_script_status(args: ScriptTask, call: Call) -> JsonObject:
    """See how far a script has come, as `script_status` does."""
    return _as_pie(await call.call("script_status", args))


@alias(Category.SCENE_OPERATION, kind="rpc")
async def unity_script_cancel(args: CancelScript, call: Call) -> JsonObject:
    """Stop a script, as `script_cancel` does."""
    return _as_pie(await call.call("script_cancel", args))


def _as_pie(status: JsonObject) -> JsonObject:
    refs = [Ref.of(ObjectRef.model_validate(each), status["world"]).wire() for each in status["refs"]]
    ours = {key: value for key, value in status.items() if key not in ("content", "isError")}
    blank = {"result": None, "errorCode": "", "errorMessage": ""}
    return blank | ours | {"mode": MODE, "protection": "process", "refs": refs}
