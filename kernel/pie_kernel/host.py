"""The kernel, put together from its three layers."""

import contextlib
import logging
import os
import time
from collections.abc import AsyncIterator, Mapping
from functools import partial
from pathlib import Path
from typing import NoReturn

import trio

from pie_contracts import ErrorCode, Event, PieError
from pie_contracts.bus.codec import unpack_as
from pie_contracts.bus.wire import OWNER, Welcome
from pie_contracts.host.status import Instance
from pie_host_process import garbage, system
from pie_host_process.forks import Fork
from pie_host_process.tasks import background
from pie_host_project import discovery
from pie_host_project.home import instance_id
from pie_host_project.identity.folders import HeldFolder
from pie_host_project.identity.record import read_record
from pie_host_project.keeper import KernelStatus
from pie_host_project.settings import GATEWAY, HostSettings, check_installed
from pie_host_project.trust import trust_if_own
from pie_host_storage.atomic import private_folder
from pie_host_storage.locks import Lock
from pie_kernel.agent.models.budget import Budget
from pie_kernel.agent.models.selector import ModelSelector
from pie_kernel.agent.models.tools import HostModelTools
from pie_kernel.agent.prompt.system_prompt import PromptBuilder
from pie_kernel.agent.sessions.configuration import ConfigurationTools
from pie_kernel.agent.sessions.history import HistoryTools
from pie_kernel.agent.sessions.manager import Sessions
from pie_kernel.agent.sessions.named_sites import is_named
from pie_kernel.agent.sessions.quotas import Quotas
from pie_kernel.agent.sessions.tools import SessionTools
from pie_kernel.agent.timeline.tools import TimelineTools
from pie_kernel.agent.turn.questions import QuestionTools
from pie_kernel.agent.turn.rewinds import RewindTools
from pie_kernel.agent.turn.tools import ChatTools
from pie_kernel.calls.access.policy import Policy
from pie_kernel.calls.inbound import InboundCalls
from pie_kernel.calls.layer import CallsLayer
from pie_kernel.core.bus import Bus
from pie_kernel.core.children import WorkerProcesses
from pie_kernel.core.claims import Claims
from pie_kernel.core.declarations import Declaration
from pie_kernel.core.events import EventLog
from pie_kernel.core.hang_detection import keep_pinging
from pie_kernel.core.host_state import HostState
from pie_kernel.core.project_moves import ProjectMoves
from pie_kernel.core.registry import Registry
from pie_kernel.core.supervisor import Supervisor
from pie_kernel.core.worker_logs import WorkerLogs
from pie_sdk import tools_of

log = logging.getLogger(__name__)


class Kernel:
    """One project's kernel. It starts its parts in an order that lets them be stopped in reverse."""

    def __init__(self, settings: HostSettings, state: Path, keeper_pid: int) -> None:
        for name in settings.workers:
            check_installed(name)
        self._settings = settings
        self._keeper_pid = keeper_pid
        self._id = instance_id(settings.project) if settings.private_state else state.name
        self._state = private_folder(state)
        self._lock = Lock.take(self._state / "host.lock") or _refuse_second_host(settings.project, self._id)
        self._folder = HeldFolder(settings.project)
        _check_still_its_project(settings.project, state)
        self._memory = HostState(self._state, has_successors=not settings.private_state)
        self._bus = Bus(self._state, self._memory.facts.token, settings.roles)
        self.address = self._bus.address
        self._events = EventLog()
        self._policy = Policy(self._state / "tools.json", settings.agent, settings.roles, self._events)
        self._policy.read_only = settings.read_only
        self._registry = Registry(self._events, self._policy.adjust)
        if not settings.private_state:
            trust_if_own(settings.project, self._state)
        self._children: WorkerProcesses | None = None
        self._ready = False

    def status(self) -> KernelStatus:
        children = [child.pid for child in self._children.living.values()] if self._children else []
        starting = [owner.name for owner in self._registry.owners.values() if not (owner.declared or owner.failure)]
        return KernelStatus(address=self.address if self._ready else None, children=children, starting=starting)

    @contextlib.asynccontextmanager
    async def serving(
        self, started: Mapping[str, trio.Process | Fork], known: Mapping[str, Declaration] | None = None
    ) -> AsyncIterator[None]:
        """`started` are the processes of workers that were given a head start. `known` are declarations that hold.

        The block begins once the workers serve. For an ephemeral host it begins at once, and calls wait for them.
        """
        settings, bus, events, registry = self._settings, self._bus, self._events, self._registry
        bus.handlers["event"] = lambda _connection, _header, body: events.publish(unpack_as(Event, body))
        with contextlib.closing(bus), contextlib.closing(self._folder), contextlib.ExitStack() as stack:
            async with background() as services:
                self._children = children = WorkerProcesses(services, bus.address, self._state, registry.changes)
                for name, process in started.items():
                    children.adopt(process, name)
                claims = Claims(self._state / "claims.json", registry, events, services)
                supervisor = Supervisor(settings, bus, registry, events, children, claims, self._welcome())
                moves = ProjectMoves(settings, self._folder, self._state, supervisor, events)
                registry.before_dispatch = moves.before_dispatch
                async with background() as work:
                    state = self._state
                    calls = CallsLayer(settings, state, bus, self._policy, registry, events, supervisor, stack, work)
                    supervisor.lineage_of = calls.path.lineage_of
                    claims.on_reopened = calls.rewinder.losses.note
                    inbound = InboundCalls(bus, registry, calls.path, state, work)
                    sessions = Sessions(settings, state, self._memory, events, calls.path, calls.rewinder, self._policy)
                    stack.callback(sessions.close)
                    core = tools_of(
                        supervisor, supervisor.games, events, claims, logs := WorkerLogs(state, settings.workers)
                    )
                    registry.provide([*core, *calls.tools, *tools_of(*self._agent(sessions, calls, work))])
                    calls.start(services)
                    services.start_soon(logs.keep_small)
                    services.start_soon(garbage.keep_collected)
                    services.start_soon(bus.read)
                    services.start_soon(keep_pinging, bus, settings.supervisor.hang_seconds)
                    work.start_soon(supervisor.run, known or {})
                    work.start_soon(moves.follow)
                    if not settings.private_state:
                        await registry.changes.until(lambda: supervisor.settled)
                        await sessions.close_interrupted_turns()
                        await work.start(self._advertise, supervisor)
                    self._ready = True
                    yield
                    inbound.close()
                await supervisor.stop()

    def _agent(self, sessions: Sessions, calls: CallsLayer, work: trio.Nursery) -> list[object]:
        """The holders of the agent layer's capabilities."""
        calls.sites.is_named = partial(is_named, sessions)
        budget, quotas = Budget(self._state / "spent.jsonl", self._policy), Quotas(self._policy, self._state)
        models = ModelSelector(self._settings.model, budget, calls.path, self._registry)
        prompts = PromptBuilder(self._settings, self._registry, self._policy, calls.history)
        parts = sessions, models, prompts, quotas, calls, self._events, work
        holders = ChatTools, ConfigurationTools, HistoryTools, HostModelTools, SessionTools, RewindTools, TimelineTools
        return [*(holder(*parts) for holder in holders), QuestionTools(calls.presence)]

    def _welcome(self) -> Welcome:
        return Welcome(
            epoch=self._events.epoch,
            instance_id=self._id,
            project_path=str(self._settings.project),
            state_path=str(self._state),
            role=OWNER,
            port=self._settings.port or self._memory.facts.port,
            port_required=bool(self._settings.port),
        )

    async def _advertise(self, supervisor: Supervisor, task_status: trio.TaskStatus[None]) -> NoReturn:
        """Keep the discovery entry up to date. A new gateway keeps the port unless something took it meanwhile."""
        gateway = self._registry.owners[GATEWAY]
        if gateway.failure:
            raise PieError(ErrorCode.HOST_UNAVAILABLE, gateway.failure)

        def port() -> int | None:
            return gateway.connection.hello.port if gateway.connection else None

        def is_outdated() -> bool:
            return bool(port()) and told != (port(), self._settings.project)

        await self._registry.changes.until(port)
        try:
            told = port(), self._settings.project
            self._publish(supervisor, port())
            task_status.started()
            while True:
                await self._registry.changes.until(is_outdated)
                told = port(), self._settings.project
                try:
                    self._publish(supervisor, port())
                except PieError as error:
                    log.warning("%s", error)
        finally:
            with contextlib.suppress(OSError):  # Windows refuses during a read. An ended host's entry is ignored.
                discovery.entry_path(self._id).unlink()

    def _publish(self, supervisor: Supervisor, port: int | None) -> None:
        assert port
        supervisor.welcome.port = port
        self._memory.update(port=port)
        discovery.publish(
            Instance(
                **self._bus.address.wire(),
                instance_id=self._id,
                project_path=str(self._settings.project),
                pid=os.getpid(),
                port=port,
                keeper_pid=self._keeper_pid,
                started_at=time.time(),
                process_marks=[mark for pid in (os.getpid(), self._keeper_pid) if (mark := system.process_mark(pid))],
                folder_id=self._folder.id,
            )
        )


def _check_still_its_project(project: Path, state: Path) -> None:
    """If it has moved since the keeper looked, the keeper looks again."""
    if not project.is_dir() or ((record := read_record(state)) and not record.is_folder(project)):
        raise PieError(ErrorCode.HOST_UNAVAILABLE, f"{project} was moved or replaced while its host was starting.")


def _refuse_second_host(project: Path, name: str) -> NoReturn:
    other = discovery.read_entry(discovery.entry_path(name))
    where = f"process {other.pid}, port {other.port}" if other else "still starting"
    raise PieError(
        ErrorCode.HOST_ALREADY_RUNNING,
        f"{project} already has a host: {name} ({where}). Use that one, or stop it first.",
    )
