"""Running a script from its compiled code to its end."""

import contextlib
import json
from pathlib import Path

from pie_contracts import PieError
from pie_contracts.bus.wire import AUTHORED
from pie_contracts.host.confirmations import Confirmations
from pie_contracts.workers.script import TOTAL_TIMEOUT
from pie_host_game.callers import Caller
from pie_host_game.frames import PartClock
from pie_host_game.scripts.clock import ScriptClock
from pie_host_game.scripts.ctx_handlers import CtxHandlers
from pie_host_game.scripts.loop import ScriptLoop
from pie_host_game.scripts.script_run import ScriptRun
from pie_host_game.tasks import Tasks, until
from pie_host_javascript.steps import JavaScript

_CTX = Path(__file__).with_name("ctx.js").read_text("utf-8")
_PRELUDE_SECONDS = 5
_LAST_CALL_SECONDS = 1
_CHECK_SECONDS = 0.25


async def run_script(
    tasks: Tasks, script: ScriptRun, code: str, context: JavaScript, clock: PartClock, caller: Caller, host: Caller
) -> None:
    """Until it ends, which `script` records. A stepped world then stands still for as long as `clock` is open.

    `caller` makes the script's calls. `host` is for the manifest, never for what the script asks.
    """
    handlers = CtxHandlers(host, caller, script.effects)
    repeatable = [f"__pie.makeRepeatable({json.dumps(clock.info.seed)});"] if clock.info.stepped else []
    await context.load("\n".join([*repeatable, _CTX, *script.preludes]), "pie:ctx", _PRELUDE_SECONDS)
    is_drawn = script.stamp.world != AUTHORED or bool(script.stamp.engine)
    own_clock = ScriptClock(clock, tasks.now, script.limits.max_frames, sliced=is_drawn)
    loop = ScriptLoop(script, context, own_clock, {**handlers.handlers, **script.handlers})
    with tasks.beside(loop.serve_calls()):
        with tasks.beside(loop.run(code), loop.wait_for_frames(), _keep_deadline(tasks, script, handlers, host)):
            await until(lambda: loop.done or script.error)
        loop.done = True
        await until(lambda: not loop.serving, tasks.now() + _LAST_CALL_SECONDS)  # To say whether it applied.


async def _keep_deadline(tasks: Tasks, script: ScriptRun, handlers: CtxHandlers, host: Caller) -> None:
    """Time that a call spends waiting for a person does not count against the script."""
    limit = script.limits.total_timeout_ms
    deadline, pause = tasks.now() + limit / 1000, max(min(_CHECK_SECONDS, limit / 4000), 0.02)
    while (began := tasks.now()) < deadline:
        await tasks.sleep(min(pause, deadline - began))
        with contextlib.suppress(PieError):
            if handlers.current_call and await _is_waiting_for_user(host, handlers.current_call, script):
                deadline += tasks.now() - began
    script.fail(PieError(TOTAL_TIMEOUT, f"It ran for more than {limit:,} ms. Raise `totalTimeoutMs`, or do less."))


async def _is_waiting_for_user(host: Caller, name: str, script: ScriptRun) -> bool:
    if name == "ask_user_multi":
        return True
    if script.stamp.origin != "model":
        return False
    # The one that asks may be nested in the script's call, under another name, so any open question counts.
    return bool(Confirmations.model_validate(await host.call("confirmation_list", frame=True)).confirmations)
