"""What the libraries need to know of the call that a worker is serving."""

from typing import Protocol

from pie_contracts import Preview, Stamp
from pie_contracts.bus.wire import WrittenBy


class ServedCall(Protocol):
    """The part of `pie_sdk.Call` that journals and file guards use. A library cannot import the SDK."""

    id: str
    name: str
    stamp: Stamp
    _written_by: WrittenBy | None

    @property
    def fingerprint(self) -> str: ...

    async def confirm(self, preview: Preview) -> None: ...
