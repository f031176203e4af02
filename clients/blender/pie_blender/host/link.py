"""The thread that keeps a claim on a project's host, and answers its pings while the main thread is busy."""

import contextlib
import logging
import os
import threading
import time
from collections.abc import Callable

from ..errors import Json, PieError
from .calls import Call, CallQueue
from .connection import LOST, FutureResult, HostSocket
from .discovery import HostEntry, entries

log = logging.getLogger(__name__)

NAME = "blender"
RELEASED = "CLAIM_RELEASED"
_TICK_SECONDS = 0.1
_RETRY_SECONDS = 0.25
_SILENT_SECONDS = 30
_CLOSE_SECONDS = 3
_READ_LOG = {"name": "engine_log_read", "kind": "rpc", "readOnly": True, "description": "Read Blender's log."}


class Link:
    """The connection to a project's host, which a thread of its own makes again whenever it breaks."""

    def __init__(self, project: str, claim: Json, read_log: Callable[[Json], Json], *, asked: bool) -> None:
        """Unless the user has just `asked`, it only takes up a claim that the host still holds for Blender."""
        self.project = project
        self.inbox = CallQueue()
        self.connection: HostSocket | None = None
        """From the host's welcome until the connection breaks."""
        self.refusal: PieError | None = None
        """Why it has given up."""
        self._claim: Json | None = claim
        self._read_log = read_log
        self._asked = asked
        self._host_id: str | None = None
        self._was_welcomed = False
        self._hello_connection: HostSocket | None = None
        self._hello_lock = threading.Lock()
        self._stopping = threading.Event()
        self._thread = threading.Thread(target=self._run, name="Pie Host link", daemon=True)
        self._thread.start()

    def call(self, target: str, arguments: Json) -> FutureResult:
        if not (connection := self.connection):
            raise PieError(LOST, f"The host of {self.project} is not running. Run `piehost up` there.")
        return connection.call(target, arguments)

    def release(self) -> None:
        """Give up the claim, and wait until the host has read that: closing the socket at once could lose it."""
        self.claim(None)
        with contextlib.suppress(PieError, TimeoutError):
            self.call("engine_list", {}).result(timeout=_CLOSE_SECONDS)

    def claim(self, claim: Json | None) -> None:
        with self._hello_lock:
            self._claim = claim
            if self._hello_connection:
                self._send_hello(self._hello_connection)

    def stop(self) -> None:
        self._stopping.set()
        self._thread.join(timeout=_CLOSE_SECONDS)

    def _send_hello(self, connection: HostSocket) -> None:
        hello = {"token": connection.host.token, "name": NAME, "pid": os.getpid(), "guest": True}
        connection.send("hello", hello | ({"claim": self._claim, "capabilities": [_READ_LOG]} if self._claim else {}))

    def _run(self) -> None:
        while not self._stopping.is_set():
            try:
                # Read each time, since a host that has restarted may have another port or token.
                if host := self._find_host():
                    self._attach(host)
            except ConnectionError as error:
                log.debug("No connection to the host: %s", error)
            except PieError as error:
                # After a break, the holder may be our own last connection, whose end the host has yet to notice.
                transient = error.code == "WORLD_CLAIMED" and self._was_welcomed
                if not transient and error.code not in (LOST, "NOT_ATTACHED"):
                    log.warning("%s", error.message)
                    self.refusal = error
                    self.inbox.wakeup.set()
                    return
            self._stopping.wait(_RETRY_SECONDS)

    def _find_host(self) -> HostEntry | None:
        """The host that it was attached to, even if its project has moved, or else the one at the project's path."""
        hosts = entries()
        found = [each for each in hosts if each.id == self._host_id] or [e for e in hosts if e.project == self.project]
        if not found:
            return None
        self._host_id, self.project = found[0].id, found[0].project
        return found[0]

    def _attach(self, host: HostEntry) -> None:
        if not self._asked:
            self._check_still_claimed(host)
        with contextlib.closing(HostSocket(host)) as connection:
            try:
                with self._hello_lock:
                    self._hello_connection = connection
                    self._send_hello(connection)
                self._serve(connection)
            finally:
                if self.connection:
                    log.info("The connection to the host has ended.")
                self.connection = self._hello_connection = None

    def _check_still_claimed(self, host: HostEntry) -> None:
        """The user may have released it while Blender was away, and then nobody is left to tell Blender."""
        with contextlib.closing(HostSocket(host)) as connection:
            connection.send("hello", {"token": host.token})
            reply, deadline = connection.call("engine_list", {}), time.monotonic() + _SILENT_SECONDS
            while not reply.done():
                connection.receive(_TICK_SECONDS)
                if self._stopping.is_set() or time.monotonic() > deadline:
                    raise ConnectionError("the host does not answer")
        if all(engine["name"] != NAME for engine in reply.result()["engines"]):
            raise PieError(RELEASED, "The user has released this engine's claim.")

    def _serve(self, connection: HostSocket) -> None:
        while not self._stopping.is_set():
            match message := connection.receive(_TICK_SECONDS) or {}:
                case {"kind": "welcome"}:
                    log.info("Attached to the host of %s.", self.project)
                    self.connection, self._was_welcomed, self._asked = connection, True, False
                case {"kind": "call", "target": "engine_log_read"}:
                    call = Call(connection, message)
                    call.answer(self._read_log(call.args))
                case {"kind": "call"}:
                    self.inbox.put(Call(connection, message))
                case {"kind": "cancel"}:
                    self.inbox.cancel(message["id"])
                case {"kind": "bye"}:
                    return
            self.inbox.expire()
            self.inbox.wakeup.set()
