"""Providing capabilities to a host."""

import contextlib
import os
import sys
from collections.abc import Awaitable, Callable, Iterable, Iterator
from contextlib import AbstractAsyncContextManager
from pathlib import Path

import trio

from pie_contracts import Capability, Event, JsonObject, Model, PieError
from pie_contracts.bus.codec import pack
from pie_contracts.bus.wire import OWNER, Address, Header, Hello, Welcome
from pie_host_process import event_loop, garbage, system
from pie_host_process.tasks import background
from pie_host_project.discovery import choose_host
from pie_host_project.identity.folders import HeldFolder
from pie_host_project.identity.journals import open_relocated
from pie_host_project.on_demand import OnDemand
from pie_host_storage import folder_guard
from pie_host_storage.atomic import private_folder
from pie_host_storage.journal import Journal
from pie_sdk.bus.worker_peer import WorkerPeer
from pie_sdk.client import Client, follow
from pie_sdk.tools import Tool, by_name
from pie_sdk.undo import Undoer


class Context(Client):
    """What a worker's lifespan is given: a client of the host, and the worker's place in it."""

    _peer: WorkerPeer

    def __init__(self, peer: WorkerPeer, welcome: Welcome, nursery: trio.Nursery) -> None:
        super().__init__(peer)
        peer.open_journal = self.open_journal
        self._nursery = nursery
        self._project = Path(welcome.project_path)
        self._folder = None if peer.hello.launch else HeldFolder(self._project)
        self.state = Path(welcome.state_path)
        """The project's private folder under `~/.pie`."""

    @property
    def project(self) -> Path:
        """When the folder moves, the host replaces the workers that it started. For any other, this changes."""
        if self._folder and folder_guard.file_id(self._project) != self._folder.id and self._folder.locate():
            folder_guard.release(self._project)
            self._project = self._folder.path
            folder_guard.guard(self._project, self._folder.id)
        return self._project

    async def _guard_project(self, task_status: trio.TaskStatus[None]) -> None:
        folder_guard.guard(self._project, folder_guard.file_id(self._project) or "")
        try:
            task_status.started()
            await trio.sleep_forever()
        finally:
            folder_guard.release(self._project)
            if self._folder:
                self._folder.close()

    def open_journal(self) -> Journal:
        """The worker's one journal. Calls to its `journaled` tools are looked up there before they are run."""
        peer = self._peer
        if not peer.journal:
            path = private_folder(self.state / "journals") / f"{peer.hello.name}.jsonl"
            peer.journal = open_relocated(path, self.project, self.state)
            self._nursery.start_soon(peer.keep_journal_synced)
        return peer.journal

    def provide(self, tools: Iterable[Tool], problems: Iterable[str] = ()) -> None:
        """Replace the worker's tools. `problems` say why others are missing. Running calls go on."""
        self._peer.tools = named = by_name(tools)
        self._peer.send_hello(capabilities=[each.capability for each in named.values()], problems=list(problems))

    @contextlib.contextmanager
    def working(self, name: str) -> Iterator[None]:
        """Around work that goes on outside any call. A restart waits for it, as for a call of this name."""
        peer = self._peer
        peer.send_hello(working=[*(peer.hello.working or ()), name])
        try:
            yield
        finally:
            rest = list(peer.hello.working or ())
            rest.remove(name)
            peer.send_hello(working=rest or None)

    def undo_with(self, undoer: Undoer) -> None:
        """For a worker that takes many calls back in one step, instead of by each tool's undo function."""
        self._peer.undoer = undoer

    def publish(self, event_type: str, data: JsonObject | Model, *, audience: str = OWNER) -> None:
        """Add an event to the host's stream. `audience` is the principal that sees it, besides the owner."""
        event = Event(type=event_type, data=data.wire() if isinstance(data, Model) else data, audience=audience)
        publish_event(self, event)


def publish_event(context: Context, event: Event) -> None:
    """As `Context.publish`, for an event that names a session or a turn."""
    if context._peer.welcome:
        context._peer.send(Header(kind="event"), pack(event))


Lifespan = Callable[[Context], AbstractAsyncContextManager[object]]


async def finish_if_replaced(context: Context, work: Callable[[], Awaitable[object]]) -> None:
    """For the end of a lifespan, once the next process may serve: wait for this work, unless the host stops."""
    await context._peer.finish_if_replaced(work)


def stateless_if_possible(declared: Tool) -> Tool:
    """For a tool whose only state with one owner could be the journal."""
    if declared._undo or declared.capability.journaled:
        return declared
    return declared._declaring(stateless=True)


class Worker:
    """A named set of tools. The supervisor runs the `worker` attribute of the module `pie_NAME`.

    `lifespan` is entered before the first call. On a restart the old process leaves it before the new one enters it,
    so that is the place to open a journal or anything else with one owner. The restart waits for the running calls,
    except `stateless` ones, which run on in the old process. `outer_lifespan` lasts until those too have ended.
    With no `lifespan`, every tool that has no undo function is stateless.
    A `guest`'s tools give way, one by one, to others of the same name. Otherwise a clash refuses the worker.
    With `on_demand`, a host starts it only when it is needed.
    """

    def __init__(
        self,
        name: str,
        tools: Iterable[Tool] = (),
        *,
        lifespan: Lifespan | None = None,
        outer_lifespan: Lifespan | None = None,
        guest: bool = False,
        on_demand: OnDemand | None = None,
    ) -> None:
        self.name = name
        self._guest = guest
        self._on_demand = on_demand
        self._tools = by_name(tools)
        if not lifespan:
            self._tools = {name: stateless_if_possible(each) for name, each in self._tools.items()}
        self._lifespan = lifespan or contextlib.nullcontext
        self._outer_lifespan = outer_lifespan or contextlib.nullcontext

    def run(self, project: str | Path | None = None) -> None:
        """Attach to a running host and serve until Ctrl-C, or until the host stops."""
        try:
            event_loop.run(self._serve_until_signal, project)
        except PieError as error:
            sys.exit(f"{error.code}: {error.message}")

    async def _serve_until_signal(self, project: str | Path | None) -> None:
        peer = self._new_peer(follow(choose_host(project).instance_id))
        with trio.open_signal_receiver(*system.STOP_SIGNALS) as signals:

            async def stop_on_signal() -> None:
                await anext(signals)
                peer.stop()

            async with background() as nursery:
                nursery.start_soon(stop_on_signal)
                await self._serve(peer)

    async def serve(self, project: str | Path | None = None, *, home: Path | None = None) -> None:
        """As `run`, inside your own trio program. Cancel it to leave the host."""
        await self._serve(self._new_peer(follow(choose_host(project, home=home).instance_id, home)))

    async def _serve_supervised(self, address: Address, launch: str) -> None:
        async with background() as nursery:
            nursery.start_soon(garbage.keep_collected)
            await self._serve(self._new_peer(lambda: address, launch))

    async def _serve(self, peer: WorkerPeer) -> None:
        async with background() as nursery:
            nursery.start_soon(peer.run)
            context = Context(peer, await peer.attached(), nursery)
            await nursery.start(context._guard_project)
            await peer.serve(lambda: self._outer_lifespan(context), lambda: self._lifespan(context))

    def _capabilities(self) -> list[Capability]:
        return [declared.capability for declared in self._tools.values()]

    def _new_peer(self, locate: Callable[[], Address], launch: str | None = None) -> WorkerPeer:
        hello = Hello(
            name=self.name,
            token="",
            pid=os.getpid(),
            capabilities=self._capabilities(),
            guest=self._guest,
            serving=False,
            launch=launch,
        )
        return WorkerPeer(locate, hello, self._tools)
