"""Running a script from its source to its end."""

import contextlib
import json
import logging
from collections.abc import Awaitable, Callable
from pathlib import Path

import trio

from pie_contracts import ErrorCode, PieError
from pie_contracts.host.confirmations import Confirmations
from pie_contracts.world.frames import Order
from pie_host_javascript.sandbox import Sandbox
from pie_host_process.tasks import background
from pie_script.resources import Resources
from pie_script.scripts.clock import ScriptClock
from pie_script.scripts.ctx_handlers import CtxHandlers
from pie_script.scripts.loop import ScriptLoop
from pie_script.scripts.script_run import ScriptRun, first_of
from pie_sdk import Client
from pie_sdk.clock import Clock, joined

log = logging.getLogger(__name__)

AtEnd = Callable[[ScriptRun], Awaitable[None]]

_CTX = Path(__file__).with_name("ctx.js").read_text("utf-8")
_PRELUDE_SECONDS = 5
_LAST_CALL_SECONDS = 1
_CHECK_SECONDS = 0.25


async def run_script(resources: Resources, task: ScriptRun, at_end: AtEnd | None = None) -> None:
    """Run it to its end, which the task records. No error is raised.

    If the script got as far as the clock, `at_end` is called before it leaves, so a stepped world stands still.
    `task.error` and `task.result` are final by then, unless `at_end` raises a `PieError`, which fails the task.
    """
    client = resources.context  # For the clock and the manifest, never for what the script asks.
    world = task.delegate.stamp.world
    try:
        code = await resources.compiler.compile(task.source, task.file)
        async with resources.sandboxes.open() as sandbox, joined(client, world, Order.SCRIPTS) as clock:
            await _drive(client, task, code, sandbox, clock)
            if at_end:
                await at_end(task)
    except* PieError as errors:
        task.fail(first_of(errors))
    except* Exception as errors:  # A fault of ours must not take the other scripts down.
        log.exception("A script's runner failed.")
        task.fail(PieError(ErrorCode.INTERNAL, f"The script worker failed: {errors.exceptions[0]!r}."))
    except* trio.Cancelled:
        task.cancel()
        raise
    finally:
        task.end()


async def _drive(client: Client, task: ScriptRun, code: str, sandbox: Sandbox, clock: Clock) -> None:
    handlers = CtxHandlers(client, task.delegate, task.effects)
    repeatable = [f"__pie.makeRepeatable({json.dumps(clock.info.seed)});"] if clock.info.stepped else []
    await sandbox.load("\n".join([*repeatable, _CTX, *task.preludes]), "pie:ctx", _PRELUDE_SECONDS)
    loop = ScriptLoop(task, sandbox, ScriptClock(clock, task.limits.max_frames), {**handlers.handlers, **task.handlers})
    task.deadline = trio.current_time() + task.limits.total_timeout_ms / 1000
    async with background() as nursery:
        nursery.start_soon(loop.serve_calls)
        nursery.start_soon(_pause_deadline_while_asking, client, task, handlers)
        with task.stoppable():
            await loop.run(code)
        with trio.move_on_after(_LAST_CALL_SECONDS):  # So that the report can say whether it applied.
            await loop.stop_calls()


async def _pause_deadline_while_asking(client: Client, task: ScriptRun, handlers: CtxHandlers) -> None:
    """Time that a call spends waiting for a person does not count against the script."""
    pause = min(_CHECK_SECONDS, task.limits.total_timeout_ms / 4000)
    while True:
        began = trio.current_time()
        await trio.sleep(max(pause, 0.02))
        with contextlib.suppress(PieError):
            if handlers.current_call and await _is_waiting_for_user(client, handlers.current_call, task):
                task.extend_deadline(trio.current_time() - began)


async def _is_waiting_for_user(client: Client, name: str, task: ScriptRun) -> bool:
    if name == "ask_user_multi":
        return True
    if task.delegate.stamp.origin != "model":
        return False
    # The one that asks may be nested in the script's call, under another name, so any open question counts.
    return bool(Confirmations.model_validate(await client.call("confirmation_list", frame=True)).confirmations)
