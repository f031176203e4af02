"""All the workers of a host: those that it starts, and those that someone started by hand."""

import contextlib
import importlib.util
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import NoReturn

import trio

from pie_contracts import ErrorCode, PieError
from pie_contracts.bus.limits import PING_SECONDS
from pie_contracts.bus.wire import Header, Welcome
from pie_contracts.errors import nearest_or_all
from pie_contracts.host.status import RestartWorker, WorkerInfo, WorkerList
from pie_host_project.on_demand import OnDemand
from pie_host_project.settings import HostSettings, worker_module
from pie_kernel.core.bus import Bus, Connection
from pie_kernel.core.children import WorkerProcesses
from pie_kernel.core.claims import Claims
from pie_kernel.core.declarations import Declaration
from pie_kernel.core.events import EventLog
from pie_kernel.core.games import Games
from pie_kernel.core.registry import Provider, Registry, worker_name_taken
from pie_kernel.core.worker_lifecycle import SupervisedWorker
from pie_sdk import Call, tool

_NEED_POLL_SECONDS = 0.25
_OUTDATED_SECONDS = 15
"""How long a worker with the project's old path has to finish its work. New calls wait meanwhile."""


class Supervisor:
    """Runs the supervised workers, and admits every peer that says `hello`."""

    def __init__(
        self,
        settings: HostSettings,
        bus: Bus,
        registry: Registry,
        events: EventLog,
        children: WorkerProcesses,
        claims: Claims,
        welcome: Welcome,
    ) -> None:
        self.welcome = welcome
        self.lineage_of: Callable[[str], list[str]] = lambda call_id: [call_id]
        self._settings = settings
        self._registry = registry
        self.children = children
        self._claims = claims
        self.games = Games(bus, registry)
        self._welcomed: set[Connection] = set()
        self._awaited: set[Connection] = set()
        is_needed = self._is_needed if settings.on_demand else None
        self._workers = {
            name: SupervisedWorker(name, registry, events, children, self._admit, is_needed)
            for name in settings.workers
        }
        bus.handlers["hello"] = self._on_hello
        bus.on_lost.append(self._on_lost)

    @property
    def ready(self) -> bool:
        return all(worker.state == "serving" for worker in self._workers.values())

    @property
    def settled(self) -> bool:
        """Every worker serves, or has been given up on for now."""
        return all(worker.state in ("serving", "failed") for worker in self._workers.values())

    async def run(self, known: Mapping[str, Declaration]) -> NoReturn:
        async with trio.open_nursery() as nursery:
            nursery.start_soon(self._wake_when_needed)
            for name, worker in self._workers.items():
                nursery.start_soon(worker.run, known.get(name))
                nursery.start_soon(self._replace_when_outdated, worker)
                if self._settings.watch:
                    nursery.start_soon(_restart_on_save, worker)
            await self._watch_memory_and_spare()

    async def stop(self) -> None:
        """After `run` has been cancelled: let each worker save what it holds."""
        async with trio.open_nursery() as nursery:
            for worker in self._workers.values():
                nursery.start_soon(worker.stop)
        for connection in list(self._welcomed):
            connection.send(Header(kind="bye"))

    def mark_outdated(self) -> None:
        """The project is no longer where the workers were told. One that was started by hand follows by itself."""
        for connection in self._welcomed:
            connection.outdated = bool(connection.hello.launch)
        self._registry.changes.announce()

    def prioritize(self, connection: Connection | None) -> None:
        """If this worker is outdated, replace it first: a call is about to wait for it."""
        if connection and connection.outdated and connection not in self._awaited:
            self._awaited.add(connection)
            self._registry.changes.announce()

    async def _replace_when_outdated(self, worker: SupervisedWorker) -> NoReturn:
        """Outdated workers restart one at a time, to spare the processor. One that a call waits for goes at once."""

        def is_due() -> bool:
            old = _outdated(worker)
            return bool(old) and (old in self._awaited or worker is next(filter(_outdated, self._workers.values())))

        def limit_its_work(_names: list[str]) -> None:
            deadline_scope.deadline = min(deadline_scope.deadline, trio.current_time() + _OUTDATED_SECONDS)

        while True:
            await self._registry.changes.until(is_due)
            old = _outdated(worker)
            with contextlib.suppress(PieError):  # It has been logged and published.
                with trio.CancelScope() as deadline_scope:
                    await worker.restart(on_wait=limit_its_work)
                if deadline_scope.cancelled_caught and _outdated(worker) is old:
                    await worker.restart(now=True)
            if worker.child and _outdated(worker) is old:
                worker.child.kill("had the project's old path")
                await self._registry.changes.until(lambda: _outdated(worker) is not old)  # noqa: B023

    def _is_needed(self, on_demand: OnDemand) -> bool:
        return on_demand.is_needed(self._settings.project, Path(self.welcome.state_path))

    async def _wake_when_needed(self) -> NoReturn:
        while True:
            await trio.sleep(_NEED_POLL_SECONDS)
            self._registry.wake_needed()

    async def _watch_memory_and_spare(self) -> NoReturn:
        limit = self._settings.supervisor.memory_mb
        while True:
            await trio.sleep(PING_SECONDS / 2)
            for worker in self._workers.values():
                for child in filter(None, (worker.child, *worker.finishing)):
                    if (child.memory() or 0) > limit * 2**20:
                        child.kill(f"grew past {limit} MB (supervisor.memory_mb in pie.toml)")
            if self._settings.spare and self.settled:  # Any sooner, it would compete with the workers' starts.
                with contextlib.suppress(OSError):
                    await self.children.keep_spare()

    def _admit(self, connection: Connection) -> None:
        self._welcomed.add(connection)
        connection.welcome(self.welcome)

    def _on_hello(self, connection: Connection, _header: Header, _body: bytes) -> None:
        try:
            if connection.hello.launch:
                self._on_supervised_hello(connection)
            else:
                self._on_other_hello(connection)
        except PieError as error:
            connection.refuse(error)
        self._registry.changes.announce()

    def _on_supervised_hello(self, connection: Connection) -> None:
        hello = connection.hello
        child, worker = self.children.living.get(hello.launch or ""), self._workers.get(hello.name)
        if not (child and worker):
            raise PieError(ErrorCode.UNAUTHORIZED, "This kernel did not start you. Leave `launch` out of `hello`.")
        if connection not in self._welcomed:
            self._registry.check(worker.owner, hello.capabilities, guest=hello.guest)
            child.connection, connection.terminate = connection, child.kill
        elif hello.serving and child is worker.child:
            self._registry.declare_hello(worker.owner, hello)
            worker.owner.connection = connection

    def _on_other_hello(self, connection: Connection) -> None:
        hello = connection.hello
        if hello.capabilities or hello.claim:
            for other in list(self._registry.owners.values()):
                if other.connection and not other.supervised and other.connection is not connection:
                    other.connection.send(Header(kind="ping"))  # One that was killed a moment ago is found out now.
        owner = self._registry.owners.get(hello.name)
        if hello.game:
            self.games.on_hello(connection)
        elif hello.claim or (owner and owner.claim and owner.connection is connection):
            self._claims.on_hello(connection)
        elif owner and owner.connection is connection:
            self._registry.declare_hello(owner, hello)
        elif owner and hello.capabilities:
            raise worker_name_taken(hello.name)
        elif hello.capabilities:
            self._registry.declare_hello(Provider(hello.name, connection=connection), hello)
        if connection not in self._welcomed:
            self._admit(connection)

    def _on_lost(self, connection: Connection) -> None:
        self._welcomed.discard(connection)
        self._awaited.discard(connection)
        owner = self._registry.owners.get(connection.hello.name)
        if owner and owner.connection is connection and owner.claim:
            self._claims.on_lost(owner)
        elif owner and owner.connection is connection and not owner.supervised:
            self._registry.remove(owner)
        self._registry.changes.announce()

    def workers(self) -> list[WorkerInfo]:
        by_hand = [
            WorkerInfo(
                name=owner.name,
                pid=owner.connection.hello.pid,
                state="serving" if owner.serving else "starting",
                supervised=False,
                problems=owner.problems,
            )
            for owner in self._registry.owners.values()
            if owner.connection and not (owner.supervised or owner.connection.lost)
        ]
        return [worker.info() for worker in self._workers.values()] + by_hand

    def problems(self) -> list[str]:
        """Workers and engines that do not serve, and new code that did not start."""
        problems = [
            f"The {name} worker is not serving ({worker.state})."
            if worker.state != "serving"
            else worker.failed_restart
            for name, worker in self._workers.items()
        ]
        return list(filter(None, [*problems, *(engine.failure for engine in self._registry.claims.values())]))

    @tool(kind="rpc", ns="host", read_only=True, summed=True)
    async def worker_list(self) -> WorkerList:
        """List the workers, with each one's process, state and last error."""
        return WorkerList(workers=self.workers(), games=self.games.listed())

    @tool(kind="rpc", ns="host", timeout=0)
    async def worker_restart(self, args: RestartWorker, call: Call) -> WorkerInfo:
        """Replace a worker's process, and answer when the new one serves. If it does not load, the old one stays.

        The old one finishes what it has in hand, unless `now` is set.
        """

        def on_wait(names: list[str]) -> None:
            call.progress(message=f"Waiting for {', '.join(names)} to finish.")

        if worker := self._workers.get(args.name):
            await worker.restart(now=args.now, nested_in=self.lineage_of(call.id), on_wait=on_wait)
            return worker.info()
        if any(info.name == args.name for info in self.workers()):
            raise PieError(ErrorCode.RESTART_FAILED, f'"{args.name}" was started by hand. Restart it the same way.')
        raise PieError(
            ErrorCode.NOT_FOUND, f'There is no worker "{args.name}".{nearest_or_all(args.name, self._workers)}'
        )


def _outdated(worker: SupervisedWorker) -> Connection | None:
    connection = worker.child and worker.child.connection
    return connection if connection and connection.outdated and not connection.lost else None


async def _restart_on_save(worker: SupervisedWorker) -> None:
    import watchfiles  # Only --watch pays for it.

    spec = importlib.util.find_spec(worker_module(worker.owner.name))  # Finds the files without running them.
    if not (spec and spec.origin):
        return
    source, is_package = Path(spec.origin).resolve(), bool(spec.submodule_search_locations)

    def is_source(_change: object, path: str) -> bool:
        return path.endswith(".py") if is_package else Path(path) == source

    # Always the folder: editors save by renaming a new file over the old one. trio waits for the watcher's thread to
    # notice a cancellation, and `rust_timeout` bounds that.
    async for changes in watchfiles.awatch(
        source.parent, watch_filter=is_source, recursive=is_package, rust_timeout=250
    ):
        for _, path in changes:
            with contextlib.suppress(OSError):  # Bytecode is trusted if its source has the same size and second.
                Path(importlib.util.cache_from_source(path)).unlink()
        with contextlib.suppress(PieError):  # It has been logged and published.
            await worker.restart()
