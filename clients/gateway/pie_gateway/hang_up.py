"""Ending a request's call when its client hangs up, without the cost of a task that listens for it."""

import trio
from starlette.types import Scope

_KEY = "pie.hang_up"


class HangUp:
    """Of one connection, which carries one request at a time."""

    def __init__(self) -> None:
        self._scope = trio.CancelScope()

    def as_state(self) -> dict[str, object]:
        """For the server to put in each request's scope."""
        return {_KEY: self}

    def happen(self) -> None:
        self._scope.cancel()

    def next_scope(self) -> trio.CancelScope:
        gone, self._scope = self._scope.cancel_called, trio.CancelScope()
        if gone:
            self._scope.cancel()
        return self._scope


def until_hang_up(request: Scope) -> trio.CancelScope:
    hang_up: HangUp = request["state"][_KEY]
    return hang_up.next_scope()
