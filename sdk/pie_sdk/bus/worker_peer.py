"""A worker's end of the bus: serving calls, previews and undos, and handing over to its successor."""

import logging
from collections.abc import Awaitable, Callable
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass
from functools import partial
from typing import Any

import trio

from pie_contracts import ErrorCode, JsonObject, PieError, Progress, Stamp
from pie_contracts.bus.codec import pack, unpack, unpack_as
from pie_contracts.bus.wire import Address, Bye, Header, Hello
from pie_contracts.host.undo import UndoPart, UndoRequest
from pie_host_process.tasks import TaskPool, background
from pie_host_storage import folder_guard
from pie_host_storage.journal import Journal
from pie_sdk.bus.peer import NOTHING, OnProgress, Peer
from pie_sdk.call import Call
from pie_sdk.tools import Tool
from pie_sdk.undo import Undoer, UndoFunctions

log = logging.getLogger(__name__)

Block = Callable[[], AbstractAsyncContextManager[object]]


class WorkerPeer(Peer):
    """A peer that serves calls, each in a task of its own."""

    def __init__(self, locate: Callable[[], Address], hello: Hello, tools: dict[str, Tool]) -> None:
        super().__init__(locate, hello)
        self.journal: Journal | None = None
        self._stopping = False
        """Set when it must end at once."""
        self._replaced = False
        """Set when another process is to serve, and this one may finish its work."""
        self.tools = tools
        self.undoer: Undoer | None = None
        self.open_journal: Callable[[], Journal]
        """The worker's `Context` sets it."""
        self._running: dict[str, trio.CancelScope] = {}
        self._calls: TaskPool | None = None
        self._stateless_calls: TaskPool
        self._syncing = trio.CancelScope()
        self._stopped_by: PieError | None = None

    async def serve(self, outer_lifespan: Block, lifespan: Block) -> None:
        """Take calls until told to stop. If it is replaced, its stateless calls run on in `outer_lifespan`."""
        async with outer_lifespan(), background() as stateless_calls:
            self._stateless_calls = TaskPool(stateless_calls)
            try:
                async with lifespan(), background() as calls:
                    self._calls = TaskPool(calls)
                    if self.hello.launch and folder_guard.has_left():  # It would lack its tools and hooks.
                        raise PieError(ErrorCode.NOT_FOUND, "The project's folder moved while the worker was starting.")
                    self.send_hello(serving=True)
                    await self.changes.until(lambda: self._stopping or self._replaced)
                    self._calls = None
            finally:
                self._calls = None
                self._syncing.cancel()
                if self.journal:
                    self.journal.close()
            if self._replaced:
                self.send_hello(serving=False)
                await self.changes.until(lambda: self._stopping or not self._running)
        if self.hello.serving:
            self.send_hello(serving=False)
        # A kernel that sees this process end drops what it has not read. Any answer shows that it has read all.
        await self.finish_if_replaced(lambda: self.exchange("worker_list"))
        if self._stopped_by:
            raise self._stopped_by

    async def finish_if_replaced(self, work: Callable[[], Awaitable[object]]) -> None:
        async def finish() -> None:
            await work()
            nursery.cancel_scope.cancel()

        if self._replaced:
            async with background() as nursery:
                nursery.start_soon(finish)
                await self.changes.until(lambda: self._stopping)

    def stop(self) -> None:
        self._stopping = True
        self.changes.announce()

    async def keep_journal_synced(self) -> None:
        assert self.journal
        with self._syncing:
            await self.journal._keep_synced()

    def on_lost(self) -> None:
        for scope in self._running.values():
            scope.cancel()
        if self.hello.launch:
            self.stop()

    def on_no_host(self, error: PieError) -> None:
        if error.code != ErrorCode.HOST_NOT_FOUND:
            self._stopped_by = error
        self.stop()

    def on_message(self, header: Header, body: bytes) -> None:
        if header.kind == "bye" and body != NOTHING and unpack_as(Bye, body).replaced:
            self._replaced = True
            self.changes.announce()
        elif header.kind == "bye":
            self.stop()
        elif header.kind == "cancel" and (scope := self._running.get(header.id)):
            scope.cancel()
        elif header.kind == "call" and self._calls:
            stateless = not header.step and (found := self.tools.get(header.target)) and found.capability.stateless
            tasks = self._stateless_calls if stateless else self._calls
            self._running[header.id] = tasks.start_soon(partial(self._serve_call, header, body))
        elif header.kind == "call":
            self._fail(header, PieError(ErrorCode.NOT_RUN, f"The {self.hello.name} worker is stopping. Call again."))

    def _fail(self, header: Header, error: PieError) -> None:
        try:
            body = pack(error.failure())
        except PieError as unsendable:
            body = pack(unsendable.failure())
        self.send_about(header.id, "error", body)

    async def _serve_call(self, header: Header, body: bytes, scope: trio.CancelScope) -> None:
        try:
            await trio.lowlevel.checkpoint_if_cancelled()  # Its cancel may have arrived in the same batch.
            self.send_about(header.id, "result", pack(await self._run(header, unpack(body))))
        except PieError as error:
            self._fail(header, error)
        except (trio.Cancelled, BaseExceptionGroup):
            if scope.cancel_called:  # Otherwise the worker is stopping, and the kernel decides what became of the call.
                self._fail(header, PieError(ErrorCode.CANCELLED, f"{header.target} was cancelled."))
            raise
        finally:
            if self._running.get(header.id) is scope:
                del self._running[header.id]
            if self._replaced:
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
        channel = _BusChannel(self, header.id, self.tools.get(header.target), journal)
        return Call(
            header.id, header.target, arguments, header.stamp or Stamp(), channel, header.approved, header.written_by
        )

    def ready_to_undo(self) -> tuple[Journal, Undoer]:
        journal = self.open_journal()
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


@dataclass(slots=True)
class _BusChannel:
    """How a call that a worker is serving reports progress, makes nested calls and keeps things for undo."""

    _peer: WorkerPeer
    _call_id: str
    _declared: Tool | None
    """As it was when the call began. Its file may have been saved since."""
    _journal: Journal | None

    def report(self, progress: Progress) -> None:
        self._peer.send_about(self._call_id, "progress", pack(progress))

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
