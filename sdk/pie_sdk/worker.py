"""Providing capabilities to a host."""

import contextlib
import logging
import os
import sys
from collections.abc import Awaitable, Callable, Iterable, Iterator
from contextlib import AbstractAsyncContextManager
from pathlib import Path
from typing import Any

import trio

from pie_contracts import ErrorCode, Event, Model, PieError, Progress, Stamp
from pie_contracts.bus.codec import pack, unpack, unpack_as
from pie_contracts.bus.wire import OWNER, Address, Bye, Header, Hello, Welcome
from pie_contracts.host.undo import UndoPart, UndoRequest
from pie_contracts.model import JsonObject
from pie_host_process import event_loop, garbage, system
from pie_host_process.tasks import background
from pie_host_project.discovery import choose_host
from pie_host_project.identity.folders import HeldFolder
from pie_host_project.identity.journals import open_relocated
from pie_host_storage import folder_guard
from pie_host_storage.atomic import private_folder
from pie_host_storage.journal import Journal
from pie_sdk.bus.peer import NOTHING, OnProgress, Peer
from pie_sdk.call import Call
from pie_sdk.client import Client, follow
from pie_sdk.tools import Tool, by_name
from pie_sdk.undo import Undoer, UndoFunctions

log = logging.getLogger(__name__)


class Context(Client):
    """What a worker's lifespan is given: a client of the host, and the worker's place in it."""

    def __init__(self, peer: "Provider", welcome: Welcome, nursery: trio.Nursery) -> None:
        super().__init__(peer)
        self._provider = peer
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
        provider = self._provider
        if not provider.journal:
            path = private_folder(self.state / "journals") / f"{provider.hello.name}.jsonl"
            provider.journal = open_relocated(path, self.project, self.state)
            self._nursery.start_soon(provider.keep_journal_synced)
        return provider.journal

    def provide(self, tools: Iterable[Tool], problems: Iterable[str] = ()) -> None:
        """Replace the worker's tools. `problems` say why others are missing. Calls in hand run on."""
        self._provider.tools = named = by_name(tools)
        self._provider.say(capabilities=[each.capability for each in named.values()], problems=list(problems))

    @contextlib.contextmanager
    def working(self, name: str) -> Iterator[None]:
        """Around work that goes on outside any call. A restart waits for it, as for a call of this name."""
        provider = self._provider
        provider.say(working=[*(provider.hello.working or ()), name])
        try:
            yield
        finally:
            rest = list(provider.hello.working or ())
            rest.remove(name)
            provider.say(working=rest or None)

    def undo_with(self, undoer: Undoer) -> None:
        """For a worker that takes many calls back in one step, instead of by each tool's undo function."""
        self._provider.undoer = undoer

    def publish(self, event_type: str, data: JsonObject | Model, *, audience: str = OWNER) -> None:
        """Add an event to the host's stream. `audience` is the principal that sees it, besides the owner."""
        event = Event(type=event_type, data=data.wire() if isinstance(data, Model) else data, audience=audience)
        publish_event(self, event)


def publish_event(context: Context, event: Event) -> None:
    """As `Context.publish`, for an event that names a session or a turn."""
    if context._provider.welcome:
        context._provider.send(Header(kind="event"), pack(event))


Lifespan = Callable[[Context], AbstractAsyncContextManager[object]]


async def finish_if_replaced(context: Context, work: Callable[[], Awaitable[object]]) -> None:
    """For the end of a lifespan, once the next process may serve: wait for this work, unless the host stops."""
    provider = context._provider
    if provider.replaced:
        async with background() as nursery:

            async def finish() -> None:
                await work()
                nursery.cancel_scope.cancel()

            nursery.start_soon(finish)
            await provider.stopping.wait()


def stateless_if_possible(declared: Tool) -> Tool:
    """For a tool whose only state with one owner could be the journal."""
    if declared._undo or declared.capability.journaled:
        return declared
    return declared._declaring(stateless=True)


class Worker:
    """A named set of tools. The supervisor runs the `worker` attribute of the module `pie_NAME`.

    `lifespan` is entered before the first call. On a restart the old process leaves it before the new one enters it,
    so that is the place to open a journal or anything else with one owner. The restart waits for the calls in hand,
    except `stateless` ones, which run on in the old process. `outer_lifespan` lasts until those too have ended.
    With no `lifespan`, every tool that has no undo function is stateless.
    A `guest`'s tools give way, one by one, to others of the same name. Otherwise a clash refuses the worker.
    """

    def __init__(
        self,
        name: str,
        tools: Iterable[Tool] = (),
        *,
        lifespan: Lifespan | None = None,
        outer_lifespan: Lifespan | None = None,
        guest: bool = False,
    ) -> None:
        self.name = name
        self._guest = guest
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
        provider = self._provider(follow(choose_host(project).instance_id))
        with trio.open_signal_receiver(*system.STOP_SIGNALS) as signals:

            async def stop_on_signal() -> None:
                await anext(signals)
                provider.stop()

            async with background() as nursery:
                nursery.start_soon(stop_on_signal)
                await provider.serve(self)

    async def serve(self, project: str | Path | None = None, *, home: Path | None = None) -> None:
        """As `run`, inside your own trio program. Cancel it to leave the host."""
        await self._provider(follow(choose_host(project, home=home).instance_id, home)).serve(self)

    async def _serve_supervised(self, address: Address, launch: str) -> None:
        async with background() as nursery:
            nursery.start_soon(garbage.keep_collected)
            await self._provider(lambda: address, launch).serve(self)

    def _provider(self, locate: Callable[[], Address], launch: str | None = None) -> "Provider":
        capabilities = [declared.capability for declared in self._tools.values()]
        hello = Hello(
            name=self.name,
            token="",
            pid=os.getpid(),
            capabilities=capabilities,
            guest=self._guest,
            serving=False,
            launch=launch,
        )
        return Provider(locate, hello, self._tools)


class Provider(Peer):
    """A peer that serves calls, each in a task of its own."""

    def __init__(self, locate: Callable[[], Address], hello: Hello, tools: dict[str, Tool]) -> None:
        super().__init__(locate, hello)
        self.journal: Journal | None = None
        self.stopping = trio.Event()
        """Set when it must end at once."""
        self.replaced = False
        """Set when another process is to serve, and this one may finish its work."""
        self.tools = tools
        self.undoer: Undoer | None = None
        self._context: Context | None = None
        self._in_hand: dict[str, trio.CancelScope] = {}
        self._calls: trio.Nursery | None = None
        self._stateless_calls: trio.Nursery
        self._syncing = trio.CancelScope()
        self._stopped_by: PieError | None = None

    async def serve(self, worker: Worker) -> None:
        async with background() as nursery:
            nursery.start_soon(self.run)
            context = self._context = Context(self, await self.attached(), nursery)
            await nursery.start(context._guard_project)
            async with worker._outer_lifespan(context), background() as self._stateless_calls:
                try:
                    async with worker._lifespan(context), background() as self._calls:
                        if self.hello.launch and folder_guard.has_left():  # It would lack its tools and hooks.
                            raise PieError(ErrorCode.NOT_FOUND, f"The project left {context.project} meanwhile.")
                        self.say(serving=True)
                        await self.changes.until(lambda: self.stopping.is_set() or self.replaced)
                        self._calls = None
                finally:
                    self._calls = None
                    self._syncing.cancel()
                    if self.journal:
                        self.journal.close()
                if self.replaced:
                    self.say(serving=False)
                    await self.changes.until(lambda: self.stopping.is_set() or not self._in_hand)
            if self.hello.serving:
                self.say(serving=False)
            # A kernel that sees this process end drops what it has not read. Any answer shows that it has read all.
            await finish_if_replaced(context, lambda: self.exchange("worker_list"))
        if self._stopped_by:
            raise self._stopped_by

    def stop(self) -> None:
        self.stopping.set()
        self.changes.announce()

    async def keep_journal_synced(self) -> None:
        assert self.journal
        with self._syncing:
            await self.journal._keep_synced()

    def on_lost(self) -> None:
        for scope in self._in_hand.values():
            scope.cancel()
        if self.hello.launch:
            self.stop()

    def on_no_host(self, error: PieError) -> None:
        if error.code != ErrorCode.HOST_NOT_FOUND:
            self._stopped_by = error
        self.stop()

    def on_message(self, header: Header, body: bytes) -> None:
        if header.kind == "bye" and body != NOTHING and unpack_as(Bye, body).replaced:
            self.replaced = True
            self.changes.announce()
        elif header.kind == "bye":
            self.stop()
        elif header.kind == "cancel" and (scope := self._in_hand.get(header.id)):
            scope.cancel()
        elif header.kind == "call" and self._calls:
            scope = self._in_hand[header.id] = trio.CancelScope()
            stateless = not header.step and (found := self.tools.get(header.target)) and found.capability.stateless
            (self._stateless_calls if stateless else self._calls).start_soon(self._serve_call, header, body, scope)
        elif header.kind == "call":
            self._fail(header, PieError(ErrorCode.NOT_RUN, f"The {self.hello.name} worker is stopping. Call again."))

    def _fail(self, header: Header, error: PieError) -> None:
        try:
            body = pack(error.failure())
        except PieError as unsendable:
            body = pack(unsendable.failure())
        self.send(Header(kind="error", id=header.id), body)

    async def _serve_call(self, header: Header, body: bytes, scope: trio.CancelScope) -> None:
        try:
            with scope:
                await trio.lowlevel.checkpoint_if_cancelled()  # Its cancel may have arrived in the same batch.
                self.send(Header(kind="result", id=header.id), pack(await self._run(header, unpack(body))))
                return
            self._fail(header, PieError(ErrorCode.CANCELLED, f"{header.target} was cancelled."))
        except PieError as error:
            self._fail(header, error)
        finally:
            if self._in_hand.get(header.id) is scope:
                del self._in_hand[header.id]
            if self.replaced:
                self.changes.announce()

    async def _run(self, header: Header, arguments: JsonObject) -> object:
        if header.step in ("diff", "undo"):
            return await self._undo(header, arguments)
        if not (declared := self.tools.get(header.target)):
            raise PieError(ErrorCode.NOT_RUN, f"The {self.hello.name} worker no longer provides {header.target}.")
        if header.step == "prepare":
            return await declared._preview(arguments, self._call(header, arguments, None))
        journal = self.journal if declared.capability.journaled else None
        call = self._call(header, arguments, journal)
        if declared.capability.journaled:
            if not journal:
                advice = "Call `context.open_journal()` in the worker's lifespan."
                raise PieError(ErrorCode.INTERNAL, f"{call.name} is journaled, but there is no journal. {advice}")
            if record := journal.recall(call):
                return record.result
            if header.replay and journal._nested_without_commit(call.id):
                raise PieError(ErrorCode.OUTCOME_UNKNOWN, f"{call.name} was interrupted, and may have applied in part.")
        if header.replay == "recall":
            raise PieError(ErrorCode.NOT_RUN, f"{call.name} was not run.")
        return await declared.run(arguments, call)

    def _call(self, header: Header, arguments: JsonObject, journal: Journal | None) -> Call:
        line = _BusLine(self, header.id, self.tools.get(header.target), journal)
        return Call(
            header.id, header.target, arguments, header.stamp or Stamp(), line, header.approved, header.written_by
        )

    def ready_to_undo(self) -> tuple[Journal, Undoer]:
        assert self._context
        journal = self._context.open_journal()
        self.undoer = self.undoer or UndoFunctions(journal, lambda: self.tools, lambda: self.hello.problems)
        return journal, self.undoer

    async def _undo(self, header: Header, arguments: JsonObject) -> object:
        (journal, undoer), call = self.ready_to_undo(), self._call(header, arguments, None)
        if done := journal.recall(call):
            return done.result
        if not (records := await journal._of_calls(UndoRequest.model_validate(arguments).calls, call.id)):
            return UndoPart()
        try:
            return await (undoer.diff(records) if header.step == "diff" else undoer.undo(records, call))
        except PieError:
            raise
        except Exception as error:
            log.exception("An undo failed.")
            raise PieError(ErrorCode.INTERNAL, f"The {self.hello.name} worker's undo failed: {error!r}.") from error


class _BusLine:
    __slots__ = ("_call_id", "_declared", "_journal", "_peer")

    def __init__(self, peer: Provider, call_id: str, declared: Tool | None, journal: Journal | None) -> None:
        self._peer = peer
        self._call_id = call_id
        self._declared = declared
        """As it was when the call began. Its file may have been saved since."""
        self._journal = journal

    def report(self, progress: Progress) -> None:
        self._peer.send(Header(kind="progress", id=self._call_id), pack(progress))

    async def nest(self, name: str, arguments: object, on_progress: OnProgress | None) -> Any:
        # A kernel knows which calls made nested writes, but its successor does not.
        if self._journal and name != "confirmation_request":
            self._journal._note_nesting(self._call_id)
        return (await self._peer.exchange(name, arguments, parent=self._call_id, on_progress=on_progress)).unwrap()

    def keep(self, call: Call, subject: str, value: object) -> None:
        undoer = self._peer.ready_to_undo()[1] if self._declared and self._declared._undo else None
        if not isinstance(undoer, UndoFunctions):
            raise TypeError(f"there is no undo function to keep this for. Add one, under @{call.name}.undo")
        undoer.keep(call, subject, value)
