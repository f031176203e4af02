"""Starting a kernel, and another whenever it dies or freezes."""

import contextlib
import logging
import os
import subprocess
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from pathlib import Path
from typing import TYPE_CHECKING

import trio
from pydantic import Field

from pie_contracts import ErrorCode, Model, PieError
from pie_contracts.bus.codec import to_json
from pie_contracts.bus.limits import PING_SECONDS
from pie_contracts.bus.wire import Address
from pie_contracts.errors import Failure
from pie_host_process import interpreter, process_groups, system
from pie_host_process.tasks import Changes, outlasting
from pie_host_project import logs
from pie_host_project.home import log_file
from pie_host_project.identity.folders import HeldFolder
from pie_host_project.identity.states import claim_state
from pie_host_project.settings import HostSettings
from pie_host_storage.scratch_state import clear_abandoned

if TYPE_CHECKING:
    import psutil

log = logging.getLogger(__name__)

_START_SECONDS = 60
_STOP_SECONDS = 15
_SLOW_START_BEATS = 6
_MAX_FAILED_STARTS = 5


class KernelConfig(Model):
    """What a kernel is started with. It reads it as a line from its stdin."""

    settings: HostSettings
    state: Path
    keeper_pid: int
    log: Path


class KernelStatus(Model):
    """A line on the kernel's stdout. One a second shows that its event loop turns."""

    address: Address | None = Field(default=None, description="Present once its workers serve.")
    children: list[int] = Field(default_factory=list)
    starting: list[str] = Field(default_factory=list, description="The workers that have yet to load their code.")
    failure: Failure | None = None


def project_gone(cause: str) -> PieError:
    return PieError(ErrorCode.NOT_FOUND, f"{cause} Its host has stopped. Start one where the project is now.")


class Keeper:
    """Runs a project's kernel, and replaces it when it dies or freezes."""

    def __init__(self, settings: HostSettings, env: Mapping[str, str] | None) -> None:
        self.stopped = trio.Event()
        """Set when the kernel was told to stop by someone else."""
        self._settings = settings
        self._env = {**os.environ, **(env or {})}
        home = Path(env["PIE_HOME"]) if env and "PIE_HOME" in env else None
        self.state = settings.private_state or claim_state(settings.project, home).state
        self._folder = HeldFolder(settings.project)
        self._log = log_file(self.state, "kernel")
        self._address: Address | None = None
        self._status = KernelStatus()
        self._beats_starting = 0
        self._children: dict[int, psutil.Process] = {}
        self._changes = Changes()

    def address(self) -> Address:
        """Of the latest kernel that became ready."""
        assert self._address
        return self._address

    def project(self) -> Path | None:
        """Where the project is now. None if it has been deleted."""
        return self._folder.locate()

    async def run(self) -> None:
        with contextlib.closing(self._folder):
            await self._keep()

    async def _keep(self) -> None:
        failed_starts = 0
        while True:
            if not (project := self.project()):
                raise project_gone(f"{self._folder.path} has been deleted, or moved to another disk.")
            self._settings.project = project
            log_start = logs.prepare(self._log)
            if (code := await self._run_kernel()) == 0 and self._address:
                self.stopped.set()
                return
            failed_starts = 0 if self._status.address else failed_starts + 1
            if self._status.failure and self._status.failure.code == ErrorCode.STORAGE_FAILED and self._address:
                log.warning("%s", self._status.failure.message)  # A full disk passes, so it is waited out.
                failed_starts = 1
            gone = self._status.failure and self._status.failure.code == ErrorCode.NOT_FOUND
            if gone or not self._address or failed_starts >= _MAX_FAILED_STARTS:
                if self._status.failure:
                    raise PieError.from_failure(self._status.failure)
                output = logs.tail(self._log, lines=20, start=log_start)
                raise PieError(ErrorCode.HOST_UNAVAILABLE, f"The kernel ended with status {code}.\n{output}")
            log.warning("The kernel ended with status %s. Starting another.", code)
            await trio.sleep(failed_starts)

    async def _run_kernel(self) -> int:
        self._status = KernelStatus()
        with self._log.open("ab") as stderr:
            process = await interpreter.start_python(
                "-m",
                "pie_kernel",
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=stderr,
                env=self._env,
                **process_groups.OWN_SESSION,  # Ctrl-C reaches the keeper alone, which then stops things in order.
            )
        assert process.stdin
        assert process.stdout
        try:
            config = KernelConfig(settings=self._settings, state=self.state, keeper_pid=os.getpid(), log=self._log)
            with contextlib.suppress(trio.BrokenResourceError):
                await process.stdin.send_all(to_json(config).encode() + b"\n")
            await self._listen(process.stdout, process.pid)
        finally:
            with trio.CancelScope(shield=True):
                await process.stdin.aclose()
                with trio.move_on_after(_STOP_SECONDS):
                    await process.wait()
                if process.returncode is None:
                    process_groups.kill_tree(process.pid)
                code = await process.wait()
                await process.stdout.aclose()
                await self._kill_leftovers()
        return code

    async def _listen(self, stdout: trio.abc.ReceiveStream, pid: int) -> None:
        """Until the kernel has gone. Silence is counted in beats, so a sleeping laptop is not a frozen kernel."""
        unread, silent_beats = b"", 0
        while True:
            with trio.move_on_after(PING_SECONDS) as beat:
                if not (piece := await stdout.receive_some()):
                    return
                *lines, unread = (unread + piece).split(b"\n")
                for line in lines:
                    self._on_status(KernelStatus.model_validate_json(line))
            silent_beats = silent_beats + 1 if beat.cancelled_caught else 0
            limit = self._settings.supervisor.hang_seconds if self._status.address else _START_SECONDS
            if silent_beats * PING_SECONDS > limit:
                log.warning("The kernel is frozen.")
                process_groups.kill_tree(pid)
                return

    def _on_status(self, status: KernelStatus) -> None:
        import psutil  # Not at the top, since the kernel loads this file as it starts.

        self._status = status
        self._beats_starting = self._beats_starting + 1 if status.starting else 0
        if self._beats_starting == _SLOW_START_BEATS:
            log.warning("Still waiting for these workers to start: %s.", ", ".join(status.starting))
        self._address = status.address or self._address
        # A kernel that fails lists no children, so one is forgotten only once it has ended.
        self._children = {
            pid: child for pid, child in self._children.items() if pid in status.children or child.is_running()
        }
        for pid in set(status.children) - self._children.keys():
            with contextlib.suppress(psutil.Error):
                self._children[pid] = psutil.Process(pid)
        self._changes.announce()

    async def _kill_leftovers(self) -> None:
        """Workers leave with their kernel, except one stuck in C code, which would keep its journal and port."""
        for child in self._children.values():
            if child.is_running():  # Which also checks that the pid has not passed to another process.
                process_groups.kill_tree(child.pid)
        with trio.move_on_after(_STOP_SECONDS):
            for child in self._children.values():
                while child.is_running() and system.process_mark(child.pid):  # noqa: ASYNC110 - not our child
                    await trio.sleep(0.01)
        self._children = {}


@asynccontextmanager
async def keep_host(settings: HostSettings, env: Mapping[str, str] | None = None) -> AsyncIterator[Keeper]:
    """A host that is ready when the block begins, and has stopped, with all its processes, when the block ends."""
    keeper = Keeper(settings, env)
    clear_abandoned()
    async with outlasting(keeper.run):
        await keeper._changes.until(lambda: keeper._address)
        yield keeper
