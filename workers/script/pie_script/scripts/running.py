"""One script in this worker: its sandbox, its place in a world's frames, and its calls over the bus."""

import logging
from functools import partial

import trio

from pie_contracts import ErrorCode, PieError, Stamp
from pie_contracts.bus.wire import OWNER
from pie_contracts.world.frames import Order
from pie_host_game.scripts.runner import run_script
from pie_host_game.scripts.script_run import ScriptRun
from pie_host_javascript.linking import has_imports
from pie_script.resources import Resources
from pie_script.sandboxed import SandboxedContext
from pie_script.scripts.read_source import read_source
from pie_sdk.bus.delegation import Delegate
from pie_sdk.bus.game_tasks import RemoteCaller, RemoteClock, TaskDriver, driving
from pie_sdk.client import peer_of
from pie_sdk.clock import joined

log = logging.getLogger(__name__)


class RunningScript:
    """A script from its source to its end, which `script` records."""

    def __init__(self, script: ScriptRun, source: str, delegate: Delegate) -> None:
        self.script = script
        self.ended = trio.Event()
        self._source, self._delegate = source, delegate
        self._driver: TaskDriver | None = None

    def cancel(self, reason: str | None = None) -> None:
        self.script.cancel(reason)
        if self._driver:
            self._driver.tasks.touch()

    async def run(self, resources: Resources) -> None:
        """No error is raised."""
        script, client = self.script, resources.context
        try:
            code = await resources.compiler.compile(
                self._source, script.file, read=partial(self._read_import, resources)
            )
            if has_imports(code):
                self._delegate = self._delegate.as_model()
                script.stamp = self._delegate.stamp
            async with (
                resources.sandboxes.open() as sandbox,
                joined(client, script.stamp.world, Order.SCRIPTS) as clock,
                driving() as driver,
            ):
                self._driver, context = driver, SandboxedContext(driver, sandbox)
                callers = RemoteCaller(driver, self._delegate), RemoteCaller(driver, Delegate(peer_of(client), Stamp()))
                await driver.inside(
                    run_script(driver.tasks, script, code, context, RemoteClock(driver, clock), *callers)
                )
        except* PieError as errors:
            script.fail(_first_of(errors))
        except* Exception as errors:  # A fault of ours must not take the other scripts down.
            log.exception("A script's runner failed.")
            script.fail(PieError(ErrorCode.INTERNAL, f"The script worker failed: {errors.exceptions[0]!r}."))
        except* trio.Cancelled:
            script.cancel()
            raise
        finally:
            script.stamp = self._delegate.stamp  # It may have opened another level.
            script.end()
            self.ended.set()

    async def _read_import(self, resources: Resources, importer: str, specifier: str) -> tuple[str, str]:
        """A role imports only what it may read."""
        path, source = await resources.read_import(importer, specifier)
        return path, source if self._delegate.stamp.role == OWNER else await read_source(self._delegate, path)


def _first_of(errors: ExceptionGroup[PieError]) -> PieError:
    first = errors.exceptions[0]
    return first if isinstance(first, PieError) else _first_of(first)
