"""One campaign from start to end: write under faults, come to rest, and read the state in three ways."""

import contextlib
import time
from pathlib import Path

import psutil
import trio

from faults import state
from faults.checker import View, check, check_games
from faults.disk import SizeLimit, Tmpfs
from faults.faults import Faults
from faults.history import CampaignHistory, Violation
from faults.host import Host, until
from faults.model import ObedientModel
from faults.plan import PlannedFault
from faults.players import Players
from faults.report import Report
from faults.user_actions import UserActions
from faults.workload import Workload
from pie_contracts import PieError
from pie_host_process.tasks import background

_DYING_SECONDS = 20
"""On a busy machine, a process that has been killed takes a while to go."""


async def run_campaign(folder: Path, seed: int, plan: list[PlannedFault]) -> Report:
    """The host's project and home go in `folder/disk`, and the history beside that."""
    began, views = time.monotonic(), list[View]()
    with ObedientModel() as model, contextlib.closing(CampaignHistory(folder / "history.jsonl")) as history:
        host = Host(folder / "disk", folder / "keeper.log", model.base_url)
        disk = Tmpfs(folder / "disk") if (folder / "disk").is_mount() else SizeLimit(host.processes)
        workload = Workload(host, history, seed)
        faults = Faults(host, history, workload, disk, UserActions(host, history, workload, seed))
        players = Players(host, history)
        try:
            async with host.running():
                await _write_under_faults(workload, players, faults, plan)
                views.append(await state.ask(host, "live"))
                await until(lambda: not host.orphans(), "the end of the processes whose parents were killed")
            await _end_leftovers(host, history)
            views.append(state.read(host, "in the files"))
            async with host.running():
                await workload.repeat_latest()
                views.append(await state.ask(host, "after a new start"))
        except* PieError as stopped:
            for error in _leaves(stopped):
                history.violated(Violation(kind="hung", message=f"The campaign could not go on. {error}"))
        finally:
            await _end_leftovers(host, history)
        for path in filter(Path.exists, host.former_places):
            history.violated(Violation(kind="misplaced", message=f"The project's old folder {path.name} is back."))
    violations = (
        history.violations + check([*history.requests.values()], history.faults, views) + [*check_games(history.games)]
    )
    return Report.of(seed, time.monotonic() - began, disk.method, history, violations)


async def _write_under_faults(workload: Workload, players: Players, faults: Faults, plan: list[PlannedFault]) -> None:
    async with background() as services:
        services.start_soon(workload.serve_trees)
        await players.set_up()
        await workload.set_up()
        await workload.prove_alive()
        await players.prove_alive()
        async with trio.open_nursery() as clients:
            clients.start_soon(workload.run_clients)
            clients.start_soon(players.run)
            await faults.run(plan)
            workload.stopping = players.stopping = True
        await workload.prove_alive()
        await players.prove_alive()
        await workload.stop_trees()


async def _end_leftovers(host: Host, history: CampaignHistory) -> None:
    with trio.move_on_after(_DYING_SECONDS, shield=True):
        await until(lambda: not host.processes(), "the host's processes to end")
    for process in host.processes():
        with contextlib.suppress(psutil.NoSuchProcess):
            message = f"Process {process.pid} outlived the host: {' '.join(process.cmdline())}"
            history.violated(Violation(kind="process", message=message))
            process.kill()


def _leaves(error: BaseException) -> list[BaseException]:
    if isinstance(error, BaseExceptionGroup):
        return [leaf for inner in error.exceptions for leaf in _leaves(inner)]
    return [error]
