"""Requests to a model's server over HTTP."""

import logging
import ssl
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager

import httpx
import trio
from httpx_sse import EventSource

from pie_contracts import PieError
from pie_contracts.codec import parse_json, to_json
from pie_contracts.llm import Complete
from pie_contracts.messages import AssistantMessage
from pie_contracts.model import JsonObject
from pie_llm import chat_completions, chat_request
from pie_llm.endpoint import Endpoint, Server
from pie_llm.faults import fault, http_fault, stream_fault
from pie_llm.reply import Reply

_CONNECT_SECONDS = 15.0
_LINGER_SECONDS = 0.25
_MAX_BODY_BYTES = 8 * 1024 * 1024
_MAX_MESSAGE_CHARACTERS = 1000

for _name in ("httpx", "httpcore"):  # They log each URL, and a URL may hold a key.
    logging.getLogger(_name).setLevel(logging.WARNING)


class Transport:
    def __init__(self, client: httpx.AsyncClient | None = None) -> None:
        self._client = client

    async def aclose(self) -> None:
        if self._client:
            await self._client.aclose()

    async def complete(
        self, endpoint: Endpoint, request: Complete, reply: Reply, options: JsonObject | None = None
    ) -> AssistantMessage:
        """Stream one reply. `options` are added to the request's body."""
        body = chat_request.encode(request, endpoint) | (options or {})
        decoder = chat_completions.Decoder(reply)
        with _explained(endpoint.server, endpoint.info.reference):
            async with self._request(endpoint.server, chat_request.ROUTE, body) as response:
                await _read_events(response, decoder)
            return decoder.finish()

    async def model_ids(self, server: Server, api: str) -> list[str]:
        with _explained(server, "The list of models"):
            async with self._request(server, "/models") as response:
                text = await _read_body(response)
            try:
                return sorted({str(entry["id"]) for entry in parse_json(text)["data"] or ()})
            except (ValueError, TypeError, KeyError):
                raise fault("The answer is not a list of models. Check baseUrl.", retryable=False) from None

    @asynccontextmanager
    async def _request(
        self, server: Server, route: str, body: JsonObject | None = None
    ) -> AsyncIterator[httpx.Response]:
        if not self._client:
            # A proxy from the environment cannot reach this machine's loopback.
            self._client = httpx.AsyncClient(mounts={f"all://{host}": None for host in ("127.0.0.1", "localhost")})
        headers = httpx.Headers({"Content-Type": "application/json"})
        if server.key:
            headers["Authorization"] = f"Bearer {server.key}"
        headers.update(server.headers)
        async with self._client.stream(
            "POST" if body else "GET",
            server.url(route),
            headers=headers,
            content=to_json(body) if body else None,
            timeout=httpx.Timeout(server.idle_seconds, connect=_CONNECT_SECONDS),
        ) as response:
            if not response.is_success:
                raise http_fault(response.status_code, response.headers, await _read_body(response))
            yield response


async def _read_events(response: httpx.Response, decoder: chat_completions.Decoder) -> None:
    if "text/event-stream" not in response.headers.get("content-type", ""):
        try:
            error = parse_json(await _read_body(response))["error"]
        except (ValueError, TypeError, KeyError):
            raise fault("The answer is not an event stream. Check baseUrl.", retryable=False) from None
        raise stream_fault(error)
    failure: PieError | None = None
    try:
        # Stopping by cancellation unwinds httpx's nested generators, which `break` or `raise` would abandon.
        with trio.CancelScope() as reading:
            async for event in EventSource(response).aiter_sse():
                try:
                    if not failure:
                        decoder.feed(event.data, event.event)
                except PieError as error:
                    failure = error
                    reading.cancel()
                if decoder.done:  # A response that is read to its end leaves a connection that can be used again.
                    reading.deadline = min(reading.deadline, trio.current_time() + _LINGER_SECONDS)
    except httpx.TransportError:
        if not (decoder.whole or failure):
            raise
    if failure:
        raise failure


async def _read_body(response: httpx.Response) -> str:
    body = bytearray()
    with trio.move_on_after(_CONNECT_SECONDS) as reading:
        async for piece in response.aiter_bytes():
            body += piece
            if len(body) > _MAX_BODY_BYTES:
                reading.cancel()
    return body.decode(errors="replace")


@contextmanager
def _explained(server: Server, subject: str) -> Iterator[None]:
    """Every failure leaves as a MODEL_ERROR that names its subject and holds no key."""

    def safe(text: str) -> str:
        return server.redact(text)[:_MAX_MESSAGE_CHARACTERS]

    try:
        yield
    except PieError as error:
        raise PieError(error.code, f"{subject}: {safe(error.message)}", error.details) from None
    except (httpx.HTTPError, httpx.InvalidURL, ssl.SSLError) as error:
        cause, url = safe(str(error).rstrip(".")) or type(error).__name__, server.public_url
        if isinstance(error, httpx.ConnectError | httpx.ConnectTimeout):
            message = f"Cannot reach {url}: {cause}. Check that the server is running, and its baseUrl."
        elif isinstance(error, httpx.TimeoutException):
            message = f"{url} was silent for {server.idle_seconds:g} seconds."
        else:
            message = f"The connection to {url} failed: {cause}."
        lasting = isinstance(error, httpx.InvalidURL | httpx.LocalProtocolError | httpx.UnsupportedProtocol)
        raise fault(f"{subject}: {message}", retryable=not lasting) from None
