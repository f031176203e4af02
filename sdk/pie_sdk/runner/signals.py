"""The callbacks that a game has given for one kind of event."""

import logging
from collections.abc import Callable
from typing import Generic, TypeVar

log = logging.getLogger(__name__)

T = TypeVar("T")


class Signal(Generic[T]):
    """A list of callbacks that `poll` calls. To add one, call this with it, or use this as its decorator."""

    def __init__(self) -> None:
        self._callbacks: list[Callable[[T], object]] = []

    def __call__(self, callback: Callable[[T], object]) -> Callable[[T], object]:
        self._callbacks.append(callback)
        return callback

    def __bool__(self) -> bool:
        return bool(self._callbacks)

    def remove(self, callback: Callable[[T], object]) -> None:
        self._callbacks.remove(callback)

    def _emit(self, value: T) -> None:
        for callback in tuple(self._callbacks):
            try:
                callback(value)
            except Exception:
                log.exception("A callback failed.")
