"""What a tool can do with the call that it is serving."""

from dataclasses import dataclass
from functools import partial
from typing import Any, Protocol

import trio

from pie_contracts import JsonObject, Preview, Progress, Stamp
from pie_contracts.bus.codec import fingerprint
from pie_contracts.bus.wire import WrittenBy
from pie_sdk.bus.peer import OnProgress


class CallChannel(Protocol):
    """How a running call reaches the kernel: over the bus in a worker, directly inside the kernel."""

    def report(self, progress: Progress) -> None: ...

    async def nest(self, name: str, arguments: object, on_progress: OnProgress | None) -> Any: ...

    def keep(self, call: "Call", subject: str, value: object) -> None: ...


@dataclass(slots=True, eq=False, repr=False)
class Call:
    """The call that a tool is serving."""

    id: str
    name: str
    _arguments: JsonObject
    stamp: Stamp
    _channel: CallChannel
    _approved: str | None = None
    _written_by: WrittenBy | None = None
    _fingerprint: str | None = None

    @property
    def fingerprint(self) -> str:
        """The same for two calls only if they ask for the same thing."""
        self._fingerprint = self._fingerprint or fingerprint([self.name, self._arguments])
        return self._fingerprint

    def progress(self, fraction: float | None = None, message: str | None = None, *, data: object = None) -> None:
        """Tell the caller how far the work has come, from 0 to 1."""
        self._channel.report(Progress(fraction=fraction, message=message, data=data))

    async def call(self, name: str, arguments: object = None, *, on_progress: OnProgress | None = None) -> Any:
        """Call another capability with this call's stamp. It is cancelled when this call ends."""
        return await self._channel.nest(name, arguments, on_progress)

    def is_confirmed(self, preview: Preview) -> bool:
        """The caller is a person, or a person has agreed to just this."""
        return self.stamp.origin == "person" or self._approved == fingerprint(preview)

    async def confirm(self, preview: Preview) -> None:
        """Get a person's yes for a risk that shows only half way through. A no raises `NOT_CONFIRMED`."""
        if not self.is_confirmed(preview):
            await self.call("confirmation_request", preview)
            self._approved = fingerprint(preview)

    def keep_for_undo(self, value: object, subject: str | None = None) -> None:
        """Before changing something, keep what the tool's undo function will need. It must be JSON data.

        A later call that kept something for the same `subject` stands in the way of an undo. The default is the tool.
        """
        self._channel.keep(self, subject or self.name, value)


class SyncCall:
    """A `Call` for a plain `def`, which runs in a thread. Each method also raises if the call has been cancelled."""

    def __init__(self, call: Call) -> None:
        self.id, self.name, self.stamp = call.id, call.name, call.stamp
        self._call = call

    def check_cancelled(self) -> None:
        """Call it often in long work. A tool that goes on for 2 seconds after a cancel is killed with its worker."""
        trio.from_thread.check_cancelled()

    def progress(self, fraction: float | None = None, message: str | None = None, *, data: object = None) -> None:
        self.check_cancelled()
        trio.from_thread.run_sync(partial(self._call.progress, fraction, message, data=data))

    def call(self, name: str, arguments: object = None, *, on_progress: OnProgress | None = None) -> Any:
        return trio.from_thread.run(partial(self._call.call, name, arguments, on_progress=on_progress))

    def confirm(self, preview: Preview) -> None:
        trio.from_thread.run(self._call.confirm, preview)

    def keep_for_undo(self, value: object, subject: str | None = None) -> None:
        self.check_cancelled()
        trio.from_thread.run_sync(self._call.keep_for_undo, value, subject)
