"""A host of real processes, with a home of its own."""

import tempfile
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Any

import psutil
import trio

from pie_contracts import ErrorCode, PieError
from pie_contracts.bus.codec import to_json
from pie_contracts.host.status import Health, Instance
from pie_host_project.discovery import choose_host
from pie_host_project.keeper import keep_host
from pie_host_project.settings import ConfirmMode, host_settings
from pie_sdk.client import Client
from pie_sdk.testing.scripted_model import ScriptedModel

_RECOVERY_SECONDS = 60


class Host:
    """A running host, from `run_host`. A process is named by its worker's name, or `"kernel"`."""

    def __init__(self, client: Client, project: Path, home: Path) -> None:
        self.client = client
        self.call = client.call
        self.project = project
        self.home = home
        self._id = choose_host(project, home=home).instance_id

    @property
    def instance(self) -> Instance:
        """The discovery entry, with `port` and `token`."""
        return choose_host(instance_id=self._id, home=self.home)

    async def pid(self, name: str) -> int:
        """A worker that is idle is started."""
        health = Health.model_validate(await self.call("health", {"checkSeconds": 0}))
        pids = _pids(health)
        if any(worker.name == name and worker.idle for worker in health.workers):
            pids[name] = (await self.restart(name))["pid"]
        if not (pid := pids.get(name)):
            raise PieError(ErrorCode.NOT_FOUND, f'No process is named "{name}". There are: {", ".join(pids)}.')
        return pid

    async def kill(self, name: str) -> None:
        """Kill a process without warning, and wait until its successor serves."""
        pid = await self.pid(name)
        psutil.Process(pid).kill()
        await self.replaced(pid)

    async def replaced(self, pid: int) -> None:
        """Wait until the host is ready and this process is no part of it."""
        with trio.fail_after(_RECOVERY_SECONDS):
            while True:
                health = Health.model_validate(await self.call("health", {"checkSeconds": 0}))
                if health.ready and pid not in _pids(health).values() and self.instance.pid == health.pid:
                    return
                await trio.sleep(0.02)

    async def restart(self, name: str) -> Any:
        """Restart a worker in good order."""
        return await self.call("worker_restart", {"name": name})


def _pids(health: Health) -> dict[str, int | None]:
    return {"kernel": health.pid} | {worker.name: worker.pid for worker in health.workers}


@asynccontextmanager
async def run_host(
    project: Path | None = None,
    *,
    workers: Sequence[str] | None = None,
    model: ScriptedModel | str | None = None,
    confirm: ConfirmMode = "ask",
    watch: bool = False,
    spare: bool = False,
    home: Path | None = None,
    env: Mapping[str, str] | None = None,
) -> AsyncIterator[Host]:
    """Run a host for the length of the block. The project and the home are scratch folders unless they are given.

    A `ScriptedModel` is written to the home's `models.json` as `scripted/alpha`. `env` is added to every process's.
    """
    with tempfile.TemporaryDirectory(prefix="pie-", ignore_cleanup_errors=True) as scratch:
        project, home = project or Path(scratch, "project"), home or Path(scratch, "home")
        project.mkdir(parents=True, exist_ok=True)
        if isinstance(model, ScriptedModel):
            profile = {"api": "openai-completions", "baseUrl": model.base_url, "models": [{"id": "alpha"}]}
            home.mkdir(parents=True, exist_ok=True)
            (home / "models.json").write_text(to_json({"profiles": {"scripted": profile}}), encoding="utf-8")
            model = None
        names = None if workers is None else list(workers)
        settings = host_settings(project, names, model=model, confirm=confirm, watch=watch, spare=spare)
        async with (
            keep_host(settings, {**(env or {}), "PIE_HOME": str(home)}),
            Client.connect(project, home=home) as client,
        ):
            yield Host(client, settings.project, home)
