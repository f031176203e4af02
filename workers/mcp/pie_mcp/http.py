"""A server that is reached by streamable HTTP."""

import contextlib
import ipaddress
from collections.abc import AsyncIterator
from http import HTTPStatus
from typing import Any
from urllib.parse import urlsplit

import httpx2
from mcp import MCPError
from mcp.client.streamable_http import MCP_SESSION_ID, streamable_http_client
from mcp.shared.exceptions import SessionNotFoundError

from pie_contracts.bus.limits import MAX_BODY_BYTES
from pie_mcp.launch import HttpLaunch

_CONNECT_SECONDS = 5
_NEVER_CONNECTED = (httpx2.ConnectError, httpx2.ConnectTimeout)
_ADVICE = {
    401: " Check its `headers`.",
    403: " Check its `headers`.",
    404: " Check its `url`.",
    405: " Check its `url`.",
}


class HttpTransport:
    """The transport to a server at a URL."""

    def __init__(self, endpoint: HttpLaunch) -> None:
        self._endpoint = endpoint
        self._address = urlsplit(endpoint.url)
        self._last_status = 0

    def last_output(self) -> str:
        return ""

    @contextlib.asynccontextmanager
    async def open(self) -> AsyncIterator[Any]:
        async with (
            httpx2.AsyncClient(
                headers=self._endpoint.headers,
                timeout=httpx2.Timeout(None, connect=_CONNECT_SECONDS),
                trust_env=not _is_loopback(self._address.hostname or ""),  # A proxy's loopback is not ours.
                event_hooks={"response": [self._on_response]},
            ) as client,
            streamable_http_client(
                self._endpoint.url,
                http_client=client,
                max_sse_event_size=MAX_BODY_BYTES,
                keep_open_on_network_error=True,
            ) as streams,
        ):
            yield streams

    async def _on_response(self, response: httpx2.Response) -> None:
        if response.request.method == "POST":
            self._last_status = response.status_code
        # Many servers say 400 of a session that they have forgotten, where the protocol and the SDK say 404.
        if response.status_code == HTTPStatus.BAD_REQUEST and MCP_SESSION_ID in response.request.headers:
            response.status_code = HTTPStatus.NOT_FOUND

    def describe(self, error: BaseException) -> str | None:
        """What HTTP knows of a failure. Only the host is named, because the rest of an address may hold a key."""
        host = self._address.netloc.rpartition("@")[2]
        if isinstance(cause := error.__cause__, _NEVER_CONNECTED):
            return f"cannot be reached at {host} ({str(cause) or 'no answer'}). Is it running?"
        if isinstance(cause, httpx2.RequestError):
            return f"dropped the connection to {host}."
        if isinstance(error, SessionNotFoundError):
            return f"refused our session, as it would after a restart: {error.message[:200].rstrip('.')}."
        if isinstance(error, MCPError) and self._last_status > HTTPStatus.BAD_REQUEST:
            return f"answered with HTTP status {self._last_status}.{_ADVICE.get(self._last_status, '')}"
        return None


def was_not_delivered(error: Exception) -> bool:
    """Whether a request failed before any tool could have seen it."""
    return isinstance(error, SessionNotFoundError) or isinstance(error.__cause__, _NEVER_CONNECTED)


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
