"""The Runner's connection to its host."""

import os
import secrets
from collections.abc import Awaitable, Callable
from typing import Any, NoReturn, TypeVar

import trio

from pie_contracts import ErrorCode, Facts, PieError
from pie_contracts.bus.wire import Address, Header, Hello
from pie_sdk.bus.peer import Peer
from pie_sdk.runner.background.thread import OnError, Work, reporting

T = TypeVar("T")


class HostConnection(Peer):
    """A peer on the bus that holds its calls back until the kernel is set up, and repeats them with the next one."""

    def __init__(self, locate: Callable[[], Address]) -> None:
        name = f"game_{secrets.token_hex(4)}"
        super().__init__(
            locate, Hello(name=name, token="", pid=os.getpid(), guest=True, facts=Facts(runtime_active=True))
        )
        self.serve: Callable[[Header, bytes], None] = lambda *_: None
        self.on_disconnect: list[Callable[[], None]] = []
        self._stale = True
        self._setting_up = False
        self._scopes: set[trio.CancelScope] = set()

    @property
    def ready(self) -> bool:
        return bool(self.welcome) and not (self._stale or self._setting_up)

    def on_message(self, header: Header, body: bytes) -> None:
        self.serve(header, body)

    async def connect_once(self) -> None:
        """Until the kernel is lost, or does not answer."""
        try:
            await self._connect(self.locate())
        finally:
            self.hello.capabilities = []  # The next kernel may have given the names to others.
            self._stale = True
            for scope in self._scopes:
                scope.cancel()
            for callback in self.on_disconnect:
                callback()

    def set_up_again(self) -> None:
        self._stale = True
        self.changes.announce()

    async def keep_set_up(self, set_up: Work, report: OnError) -> NoReturn:
        while True:
            await self.changes.until(lambda: self.welcome and self._stale)
            self._stale, self._setting_up = False, True
            await self.while_connected(lambda: reporting(set_up, report))
            self._setting_up = False
            self.changes.announce()

    async def while_connected(self, work: Callable[[], Awaitable[T]]) -> list[T]:
        """Its result, or nothing if the connection was lost first."""
        with trio.CancelScope() as scope:
            self._scopes.add(scope)
            try:
                return [await work()]
            finally:
                self._scopes.remove(scope)
        return []

    async def attempt(self, work: Callable[[], Awaitable[T]], *, repeatable: bool = True) -> T:
        """Wait for a kernel, however long it takes. If that one is lost, begin the work again with the next."""
        while True:
            await self.changes.until(lambda: self.ready)
            if results := await self.while_connected(work):
                return results[0]
            if not repeatable:
                raise PieError(ErrorCode.OUTCOME_UNKNOWN, "The host restarted before it answered. Try again.")

    async def request(self, name: str, arguments: object = None, **options: Any) -> Any:
        """One call of the present kernel, for use inside `attempt`. `options` are those of `exchange`."""
        return (await self.exchange(name, arguments, **options)).unwrap()

    async def call(self, name: str, arguments: object, *, repeatable: bool = True, **options: Any) -> Any:
        """One call as a whole `attempt`."""
        return await self.attempt(lambda: self.request(name, arguments, **options), repeatable=repeatable)
