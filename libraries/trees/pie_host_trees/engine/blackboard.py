"""A tree's values by key, and the listeners for their changes."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any

from pie_contracts import JsonObject
from pie_contracts.errors import ErrorCode, PieError
from pie_host_trees.spec.limits import MAX_KEYS, MAX_NAME_LENGTH
from pie_host_trees.spec.values import checked_size, same

Listener = Callable[[], None]


class Blackboard:
    """Values by key, over those of a parent. Many trees may share one. None is the absence of a value."""

    def __init__(self, values: Mapping[str, Any] | None = None, parent: "Blackboard | None" = None) -> None:
        """The first values are this board's own, even where the parent has the same key."""
        self.parent = parent
        self.on_change: Callable[[str, Any], None] | None = None
        """Called with each key that changes on this very board, and its new value."""
        self._values = {key: value for key, value in (values or {}).items() if value is not None}
        self._removed: set[str] = set()
        self._listeners: dict[str, dict[Listener, None]] = {}

    def get(self, key: str) -> Any:
        board: Blackboard | None = self
        while board:
            if key in board._values:
                return board._values[key]
            board = board.parent
        return None

    def has_had(self, key: str) -> bool:
        """Whether the key is set, or once was. Past as many removed keys as a board can hold, any may have been."""
        return any(
            key in each._values or key in each._removed or len(each._removed) >= MAX_KEYS for each in self._chain()
        )

    def own(self) -> JsonObject:
        return dict(self._values)

    def visible(self) -> JsonObject:
        """Its own values over its parent's."""
        return {key: value for board in reversed(list(self._chain())) for key, value in board._values.items()}

    def holder(self, key: str) -> "Blackboard":
        """The board that a value for this key is written to: the one it is read from, or else this one."""
        return next((board for board in self._chain() if key in board._values), self)

    def write(self, values: Mapping[str, Any]) -> None:
        """All of them, or none and a `PieError`. None removes a key, from the board that has it."""
        self.check(values)
        for key, value in values.items():
            board = self.holder(key)
            if same(board._values.get(key), value):
                continue
            if value is None:
                del board._values[key]
                if len(board._removed) < MAX_KEYS:
                    board._removed.add(key)
            else:
                board._values[key] = value
            for listener in board._listeners.get(key, ()):
                listener()
            if board.on_change:
                board.on_change(key, value)

    def check(self, values: Mapping[str, Any]) -> None:
        """Raises what `write` would."""
        count = len(self._values)
        for key, value in values.items():
            if not 0 < len(key) <= MAX_NAME_LENGTH:
                raise PieError(ErrorCode.INVALID_ARGUMENTS, f"A blackboard key has 1 to {MAX_NAME_LENGTH} characters.")
            try:
                checked_size(value)
            except ValueError as error:
                raise PieError(ErrorCode.INVALID_ARGUMENTS, f'The value for "{key}" was refused. {error}') from None
            count += -(key in self._values) if value is None else self.get(key) is None
        if count > MAX_KEYS:
            raise PieError(ErrorCode.TOO_LARGE, f"A blackboard holds at most {MAX_KEYS:,} keys. Set some to null.")

    def listen(self, key: str, listener: Listener) -> None:
        for board in self._chain():
            board._listeners.setdefault(key, {})[listener] = None

    def ignore(self, key: str, listener: Listener) -> None:
        for board in self._chain():
            del board._listeners[key][listener]
            if not board._listeners[key]:
                del board._listeners[key]

    def _chain(self) -> Iterator["Blackboard"]:
        board: Blackboard | None = self
        while board:
            yield board
            board = board.parent
