"""Running a script from its source to its end."""

import contextlib
import json
import logging
from collections.abc import Awaitable, Callable
from pathlib import Path

import trio

from pie_contracts import ErrorCode, PieError
from pie_contracts.host.status import Confirmations
from pie_contracts.world.frames import Order
from pie_host_javascript.compiler import Compiler
from pie_host_javascript.sandbox import Sandbox, Sandboxes
from pie_host_process.tasks import background
from pie_script.scripts.driver import Driver
from pie_script.scripts.pacing import Pacing
from pie_script.scripts.requests import Requests
from pie_script.scripts.task import Task, first_of
from pie_sdk import Client
from pie_sdk.clock import Clock, joined

log = logging.getLogger(__name__)

AtEnd = Callable[[Task], Awaitable[None]]

_CTX = Path(__file__).with_name("ctx.js").read_text("utf-8")
_PRELUDE_SECONDS = 5
_LAST_CALL_SECONDS = 1
_LOOK_SECONDS = 0.25


class ScriptRunner:
    """`client` is the worker's own. It is used for the clock and the manifest, never for what a script asks."""

    def __init__(self, client: Client, sandboxes: Sandboxes, compiler: Compiler) -> None:
        self._client = client
        self._sandboxes = sandboxes
        self._compiler = compiler

    async def run(self, task: Task, at_end: AtEnd | None = None) -> None:
        """However the script ends, the task says how, and nothing is raised.

        If the script got as far as the clock, `at_end` is called before it leaves, so a stepped world stands still.
        `task.error` and `task.result` are final by then, unless `at_end` raises a `PieError`, which fails the task.
        """
        script, world = task.script, task.deputy.stamp.world
        try:
            code = await self._compiler.compile(script.source, script.file)
            async with self._sandboxes.open() as sandbox, joined(self._client, world, Order.SCRIPTS) as clock:
                await self._drive(task, code, sandbox, clock)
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

    async def _drive(self, task: Task, code: str, sandbox: Sandbox, clock: Clock) -> None:
        script, requests = task.script, Requests(self._client, task.deputy, task.effects)
        repeatable = [f"__pie.makeRepeatable({json.dumps(clock.info.seed)});"] if clock.info.stepped else []
        await sandbox.load("\n".join([*repeatable, _CTX, *script.preludes]), "pie:ctx", _PRELUDE_SECONDS)
        driver = Driver(
            task, sandbox, Pacing(clock, script.limits.max_frames), {**requests.handlers, **script.handlers}
        )
        task.deadline = trio.current_time() + script.limits.total_timeout_ms / 1000
        async with background() as nursery:
            nursery.start_soon(driver.serve_calls)
            nursery.start_soon(self._make_up_for_people, task, requests)
            with task.stoppable():
                await driver.run(code)
            with trio.move_on_after(_LAST_CALL_SECONDS):  # So that the report can say whether it applied.
                await driver.stop_calls()

    async def _make_up_for_people(self, task: Task, requests: Requests) -> None:
        """The time for which a call waits on a person is given back."""
        pause = min(_LOOK_SECONDS, task.script.limits.total_timeout_ms / 4000)
        while True:
            began = trio.current_time()
            await trio.sleep(max(pause, 0.02))
            with contextlib.suppress(PieError):
                if requests.in_hand and await self._is_with_a_person(requests.in_hand, task):
                    task.allow(trio.current_time() - began)

    async def _is_with_a_person(self, name: str, task: Task) -> bool:
        if name == "ask_user_multi":
            return True
        if task.deputy.stamp.origin != "model":
            return False
        # The one that asks may be nested in the script's call, under another name, so any open question counts.
        return bool(
            Confirmations.model_validate(await self._client.call("confirmation_list", frame=True)).confirmations
        )
