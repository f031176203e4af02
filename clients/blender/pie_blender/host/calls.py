"""The host's calls, on their way from the link's thread to the main thread."""

import threading
import time

from ..errors import Json, PieError
from .connection import FutureResult, HostSocket

_BUSY_SECONDS = 10.0


class Call:
    """A call from the host. Whichever threads race to answer it, it gets one answer."""

    def __init__(self, connection: HostSocket, message: Json) -> None:
        self.id: str = message["id"]
        self.name: str = message["target"]
        self.args: Json = message.get("body") or {}
        self.step: str | None = message.get("step")
        self.stamp: Json = message.get("stamp") or {}
        self.replay: str | None = message.get("replay")
        self.patience: float = min(_BUSY_SECONDS, message.get("timeLeft", float("inf")) / 2)
        self.received = time.monotonic()
        self.writing = False
        """From when this is set, a cancel is too late."""
        self.connection = connection
        self._answered = False
        self._lock = threading.RLock()

    @property
    def over(self) -> bool:
        return self._answered or self.connection.closed

    def begin_writing(self) -> None:
        with self._lock:
            if self.over:
                raise PieError("CANCELLED", "The call was cancelled.")
            self.writing = True

    def progress(self, data: Json) -> None:
        self.connection.send("progress", {"data": data}, id=self.id)

    def nested(self, target: str, arguments: Json) -> FutureResult:
        return self.connection.call(target, arguments, parent=self.id)

    def answer(self, body: object, kind: str = "result") -> None:
        with self._lock:
            if not self._answered:
                self.connection.send(kind, body, id=self.id)
                self._answered = True

    def fail(self, error: PieError) -> None:
        self.answer({"code": error.code, "message": error.message, "details": error.details}, "error")

    def cancel(self) -> None:
        with self._lock:
            if not self.writing:
                self.fail(PieError("CANCELLED", "The call was cancelled."))


class CallQueue:
    """The calls that wait for the main thread. Each leaves once: to be run, or with an error and unstarted."""

    def __init__(self) -> None:
        self.wakeup = threading.Event()
        self._lock = threading.Lock()
        self._waiting: list[Call] = []
        self._open: dict[str, Call] = {}

    def put(self, call: Call) -> None:
        with self._lock:
            self._open = {key: each for key, each in self._open.items() if not each.over} | {call.id: call}
            self._waiting.append(call)

    def take(self) -> Call | None:
        with self._lock:
            while self._waiting:
                if not (call := self._waiting.pop(0)).over:
                    return call
        return None

    def cancel(self, call_id: str) -> None:
        if call := self._open.get(call_id):
            call.cancel()

    def expire(self) -> None:
        now = time.monotonic()
        with self._lock:
            late = [call for call in self._waiting if now > call.received + call.patience]
            self._waiting = [call for call in self._waiting if call not in late]
        for call in late:
            problem = f"Blender is busy, and did not take {call.name} within {call.patience:.2g} seconds"
            advice = "It may be rendering, loading or in the middle of a drag. Nothing was done, so try again."
            call.fail(PieError("ENGINE_BUSY", f"{problem}. {advice}"))
