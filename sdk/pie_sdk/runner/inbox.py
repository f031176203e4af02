"""What waits for the game's next poll."""

import threading
import time
from collections import deque
from collections.abc import Callable, Hashable
from functools import partial


class Inbox:
    """A queue of callbacks, filled from any thread and run on the game's."""

    def __init__(self) -> None:
        self._waiting: deque[Callable[[], object]] = deque()
        self._growing: dict[Hashable, list[str]] = {}
        self._lock = threading.Lock()

    def put(self, delivery: Callable[[], object]) -> None:
        self._waiting.append(delivery)

    def put_text(self, key: Hashable, text: str, deliver: Callable[[str], object]) -> None:
        """It joins the text with the same key, if that is still waiting."""
        with self._lock:
            if key not in self._growing:
                self._waiting.append(partial(self._deliver_text, key, deliver))
            self._growing.setdefault(key, []).append(text)

    def _deliver_text(self, key: Hashable, deliver: Callable[[str], object]) -> None:
        with self._lock:
            pieces = self._growing.pop(key)
        deliver("".join(pieces))

    def deliver(self, seconds: float) -> None:
        """At least one, so that no budget is too small to get anywhere."""
        deadline = time.perf_counter() + seconds
        while self._waiting:
            self._waiting.popleft()()
            if time.perf_counter() >= deadline:
                return
