"""The host's events as server-sent events."""

import contextlib

import trio
from starlette.responses import Response
from starlette.types import Receive, Scope, Send

from pie_contracts import PieError
from pie_contracts.bus.codec import to_json
from pie_host_process.tasks import background
from pie_sdk import Client
from pie_sdk.client import attending

_KEEP_ALIVE_SECONDS = 15


class EventStreamResponse(Response):
    """The response to /events. An event's id is its cursor, so `Last-Event-ID` gets a client what it missed."""

    def __init__(
        self, client: Client, cursor: str, session_id: str | None, attend: bool, closing: trio.Event, seconds: float
    ) -> None:
        """It ends after `seconds`, when its token expires."""
        self._seconds = seconds
        self._client = client
        self._cursor = cursor
        self._session_id = session_id
        self._attend = attend
        self._closing = closing

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async with background() as nursery:

            async def until_client_leaves() -> None:
                while (await receive())["type"] != "http.disconnect":
                    pass
                nursery.cancel_scope.cancel()

            async def stream_until_refused() -> None:
                with contextlib.suppress(PieError):  # Such as for its rate. It connects again, and is told why.
                    await self._stream(send)
                nursery.cancel_scope.cancel()

            nursery.start_soon(until_client_leaves)
            nursery.start_soon(stream_until_refused)
            with trio.move_on_after(self._seconds):
                await self._closing.wait()
        await send({"type": "http.response.body", "body": b""})

    async def _stream(self, send: Send) -> None:
        async def write(text: str) -> None:
            await send({"type": "http.response.body", "body": text.encode(), "more_body": True})

        events = await self._client.events(self._cursor, session_id=self._session_id)
        async with attending(self._client, self._session_id) if self._attend else contextlib.nullcontext():
            headers = [(b"content-type", b"text/event-stream"), (b"cache-control", b"no-store")]
            await send({"type": "http.response.start", "status": 200, "headers": headers})
            await write(f"id: {self._cursor}\nretry: 500\n\n")
            while True:
                text = ": still here\n\n"
                with trio.move_on_after(_KEEP_ALIVE_SECONDS):
                    event = await anext(events)
                    with contextlib.suppress(PieError):  # A worker may have published a NaN, which JSON cannot hold.
                        text = f"id: {event.cursor}\ndata: {to_json(event)}\n\n"
                await write(text)
