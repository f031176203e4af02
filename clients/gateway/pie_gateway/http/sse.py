"""The host's events as server-sent events."""

import contextlib
from dataclasses import dataclass

import trio
from starlette.responses import Response
from starlette.types import Message, Receive, Scope, Send

from pie_contracts import PieError
from pie_contracts.bus.codec import to_json
from pie_gateway.server.trio_bridge import until_disconnect
from pie_host_process.tasks import background
from pie_sdk import Client
from pie_sdk.client import attending

_KEEP_ALIVE_SECONDS = 15


@dataclass
class EventStreamResponse(Response):
    """The response to /events. An event's id is its cursor, so `Last-Event-ID` gets a client what it missed."""

    client: Client
    cursor: str
    session_id: str | None
    attend: bool
    closing: trio.Event
    seconds_left: float
    """Until its token expires."""
    _begun = False

    async def __call__(self, scope: Scope, _receive: Receive, send: Send) -> None:
        async def stream() -> None:
            # A client that is refused, such as for its rate, connects again and is told why.
            with until_disconnect(scope), contextlib.suppress(PieError):
                await self._stream(send)
            nursery.cancel_scope.cancel()

        async with background() as nursery:
            nursery.start_soon(stream)
            with trio.move_on_after(self.seconds_left):
                await self.closing.wait()
        if not self._begun:  # A browser connects again only after a stream that began.
            await self._begin(send)
        await send({"type": "http.response.body", "body": b""})

    async def _begin(self, send: Send) -> None:
        self._begun = True
        headers = [(b"content-type", b"text/event-stream"), (b"cache-control", b"no-store")]
        await send({"type": "http.response.start", "status": 200, "headers": headers})
        await send(_chunk(f"id: {self.cursor}\nretry: 500\n\n"))

    async def _stream(self, send: Send) -> None:
        events = await self.client.events(self.cursor, session_id=self.session_id)
        async with attending(self.client, self.session_id) if self.attend else contextlib.nullcontext():
            await self._begin(send)
            while True:
                text = ": still here\n\n"
                with trio.move_on_after(_KEEP_ALIVE_SECONDS):
                    event = await anext(events)
                    with contextlib.suppress(PieError):  # A worker may have published a NaN, which JSON cannot hold.
                        text = f"id: {event.cursor}\ndata: {to_json(event)}\n\n"
                await send(_chunk(text))


def _chunk(text: str) -> Message:
    return {"type": "http.response.body", "body": text.encode(), "more_body": True}
