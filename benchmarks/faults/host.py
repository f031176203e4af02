"""`piehost up` on a scratch project, and the processes that belong to it."""

import contextlib
import os
import subprocess
from collections.abc import AsyncIterator, Callable
from pathlib import Path

import psutil
import trio

from faults.history import HUNG, PATIENCE_SECONDS
from pie_contracts import ErrorCode, PieError
from pie_contracts.bus.codec import to_json
from pie_contracts.host.status import Health, Instance, WorkerList
from pie_host_process import interpreter
from pie_host_process.tasks import background
from pie_host_project.discovery import running_hosts
from pie_host_project.home import state_folder
from pie_sdk import Client
from pie_sdk.client import peer_of

WORKERS = ["scene", "files", "script", "behavior_tree", "llm"]
HANG_SECONDS = 3


async def until(condition: Callable[[], object], what: str) -> None:
    """For what announces itself by no event."""
    with trio.move_on_after(PATIENCE_SECONDS):
        while not condition():  # noqa: ASYNC110
            await trio.sleep(0.02)
        return
    raise PieError(HUNG, f"Waited {PATIENCE_SECONDS} s in vain for {what}.")


def is_gone(process: psutil.Process) -> bool:
    try:
        return not process.is_running() or process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


class Host:
    """The host under test."""

    def __init__(self, disk: Path, log: Path, model_url: str) -> None:
        self.project, self.home = disk / "project", disk / "home"
        self.former_places: list[Path] = []
        self._log = log
        self.project.mkdir()
        self.home.mkdir()
        self.state = state_folder(self.project, self.home)
        (self.project / "pie.toml").write_text(f"[supervisor]\nhang_seconds = {HANG_SECONDS}\n")
        profile = {"api": "openai-completions", "baseUrl": model_url, "models": [{"id": "alpha"}]}
        (self.home / "models.json").write_text(to_json({"profiles": {"scripted": profile}}))

    @contextlib.asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        """It is stopped as Ctrl-C would stop it. If it stops by itself, the block fails."""
        options = "--project", str(self.project), "--workers", ",".join(WORKERS), "--confirm", "allow", "--no-browser"
        with self._log.open("ab") as log:
            process = await trio.lowlevel.open_process(
                interpreter.module_command("pie_cli", "up", *options),
                env={**os.environ, "PIE_HOME": str(self.home)},
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
            )
        self._keeper = psutil.Process(process.pid)

        async def watch() -> None:
            code = await process.wait()
            raise PieError(ErrorCode.HOST_UNAVAILABLE, f"The host gave up, with status {code}. See {self._log.name}.")

        try:
            async with background() as nursery:
                nursery.start_soon(watch)
                await until(lambda: running_hosts(self.home), "the host to start")
                async with Client.connect(self.project, home=self.home) as self.client:
                    self.peer = peer_of(self.client)
                    yield
        finally:
            process.terminate()
            with trio.move_on_after(PATIENCE_SECONDS, shield=True):
                await process.wait()

    def rename(self, name: str) -> None:
        before, self.project = self.project, self.project.rename(self.project.with_name(name))
        self.former_places.append(before)

    def instance(self) -> Instance:
        if not (hosts := running_hosts(self.home)):
            raise ConnectionRefusedError
        return hosts[0]

    async def serving(self, name: str) -> list[psutil.Process]:
        """The processes of a worker, the kernel, `v8` or `game`, once there are some that serve."""
        with trio.move_on_after(PATIENCE_SECONDS):
            while True:
                with contextlib.suppress(PieError, psutil.Error, ConnectionError):
                    if found := [process for process in await self._find(name) if not is_gone(process)]:
                        return found
                await trio.sleep(0.1)
        raise PieError(HUNG, f"Waited {PATIENCE_SECONDS} s in vain for {name} to serve.")

    async def _find(self, name: str) -> list[psutil.Process]:
        if name == "game":
            games = WorkerList.model_validate(await self.client.call("worker_list")).games
            return [psutil.Process(game.pid) for game in games]
        health = Health.model_validate(await self.client.call("health"))
        pids = {worker.name: worker.pid for worker in health.workers if worker.state == "serving"}
        pids["kernel"] = health.pid if health.ready or self.instance().pid == health.pid else None
        if not (pid := pids.get("script" if name == "v8" else name)):
            return []
        return psutil.Process(pid).children() if name == "v8" else [psutil.Process(pid)]

    def processes(self) -> list[psutil.Process]:
        """All that were started with this home, whoever their parent is now."""
        found = []
        for process in psutil.process_iter():
            with contextlib.suppress(psutil.Error):
                if process.environ().get("PIE_HOME") == str(self.home) and not is_gone(process):
                    found.append(process)
        return found

    def orphans(self) -> list[psutil.Process]:
        everyone = self.processes()
        family = [self._keeper, *self._keeper.children(recursive=True)]
        return [process for process in everyone if process not in family and not is_gone(process)]
