"""A connection to an MCP server. Its messages continue a sentence that begins "The MCP server NAME"."""

import contextlib
import logging
import math
from collections.abc import Callable
from dataclasses import dataclass, field
from importlib.metadata import version

import trio
from mcp import Client, MCPError, types
from mcp.client.session import IncomingMessage
from mcp.client.subscriptions import ListenNotSupportedError, SubscriptionLost
from pydantic import ValidationError

from pie_contracts import ErrorCode, JsonObject, PieError
from pie_contracts.errors import explain
from pie_host_process.tasks import background
from pie_mcp.http import HttpTransport, was_not_delivered
from pie_mcp.launch import Launch, StdioLaunch
from pie_mcp.listing import ToolLister, ToolListing
from pie_mcp.stdio import StdioTransport
from pie_sdk import Call

MCP_ERROR = "MCP_ERROR"

_START_SECONDS = 120  # A launcher such as npx may first download the server.
_CHECK_SECONDS = 15
_MIN_CHECK_GAP_SECONDS = 0.1
_RELISTEN_SECONDS = 1

# They log addresses and whole messages, which may hold a key.
for _name in ("mcp", "client", "httpx2", "httpcore2"):
    logging.getLogger(_name).setLevel(logging.CRITICAL)


class NotDelivered(Exception):
    """The server certainly did not take the call."""


@dataclass(eq=False)
class _Request:
    scope: trio.CancelScope = field(default_factory=trio.CancelScope)
    ended: trio.Event = field(default_factory=trio.Event)
    outcome: types.CallToolResult | Exception | None = None


class McpConnection:
    """One connection, from its start to its loss. It keeps the list of tools fresh, and sends calls."""

    def __init__(
        self, launch: Launch, timeout: Callable[[], float], on_change: Callable[["McpConnection"], None]
    ) -> None:
        self.listing: ToolListing | None = None
        self.loss: str | None = None
        self.complaint: str | None = None
        """A fault that the connection survives."""
        self.seconds_served = 0.0
        self._secrets = launch.secrets
        self.transport = (
            StdioTransport(launch, self._lose, self._complain)
            if isinstance(launch, StdioLaunch)
            else HttpTransport(launch)
        )
        self._timeout = timeout
        self._on_change = on_change
        self._scope = trio.CancelScope()
        self._lister = ToolLister()
        self._serving: tuple[Client, trio.Nursery] | None = None
        self._requests: set[_Request] = set()
        self._check_due = trio.Event()

    @property
    def ready(self) -> bool:
        return bool(self._serving) and not self.loss

    async def run(self) -> None:
        """Returns when the connection is lost and nothing of it is left."""
        client = Client(
            self.transport.open(),
            client_info=types.Implementation(name="pie-host", version=version("pie-host")),
            message_handler=self._on_message,
            middleware=[self._lister.drop_malformed],
            cache=None,
            validate_tool_results=False,  # By then the tool has run, and the caller is better off with its result.
        )
        self._scope.relative_deadline = _START_SECONDS
        try:
            with self._scope:
                async with client:
                    try:
                        await self._serve(client)
                    except Exception as error:
                        self._lose(self._describe(error))  # Cancel first, or the client's exit could hang.
        except Exception as error:
            self._lose(self._describe(error))
        self._lose(f"did not answer within {_START_SECONDS} s of its start.")

    def _lose(self, cause: str) -> None:
        if not self.loss:
            self.loss = cause
            self._scope.cancel()
            self._on_change(self)

    def _complain(self, complaint: str) -> None:
        if not self.complaint:
            self.complaint = complaint
            self._on_change(self)

    async def _serve(self, client: Client) -> None:
        self.listing = await self._fetch(client)
        self._scope.deadline, began = math.inf, trio.current_time()
        async with background() as nursery:
            nursery.start_soon(self._listen, client)
            self._serving = client, nursery
            try:
                self._on_change(self)
                while not self.loss:
                    with trio.move_on_after(_CHECK_SECONDS):
                        await self._check_due.wait()
                    self._check_due = trio.Event()
                    await self._check(client)
                    await trio.sleep(_MIN_CHECK_GAP_SECONDS)
            finally:
                self._serving, self.seconds_served = None, trio.current_time() - began

    async def _fetch(self, client: Client) -> ToolListing:
        listing = await self._lister.fetch(client)
        listing.instructions = self._secrets.hide_keys(client.instructions)
        return listing

    async def _check(self, client: Client) -> None:
        """Newer protocols have no ping. A listing shows life as well, and also changes that were not announced."""
        seconds = self._timeout() or _START_SECONDS
        try:
            with trio.fail_after(seconds):
                listing = await self._fetch(client)
        except Exception as error:
            if not self._requests:  # Some servers do one thing at a time, and a call in hand may yet be answered.
                silent = isinstance(error, trio.TooSlowError)
                self._lose(f"stopped answering for {seconds:g} s." if silent else self._describe(error))
            return
        if listing != self.listing:
            self.listing = listing
            self._on_change(self)

    async def _on_message(self, message: IncomingMessage) -> None:
        if isinstance(message, types.ToolListChangedNotification):
            self._check_due.set()

    async def _listen(self, client: Client) -> None:
        """From the 2026 protocol on, a server announces changes only to those who ask."""
        if not ((tools := client.server_capabilities.tools) and tools.list_changed):
            return
        with contextlib.suppress(ListenNotSupportedError, MCPError):
            while True:
                with contextlib.suppress(SubscriptionLost):
                    async with client.listen(tools_list_changed=True) as changes:
                        self._check_due.set()
                        async for _ in changes:
                            self._check_due.set()
                self._check_due.set()
                await trio.sleep(_RELISTEN_SECONDS)

    async def call(self, tool: str, arguments: JsonObject, call: Call) -> types.CallToolResult:
        """The request has a task of its own, because the SDK can take longer to cancel it than the kernel allows."""
        assert self._serving
        client, nursery = self._serving
        request = _Request()
        self._requests.add(request)
        nursery.start_soon(self._send, client, request, tool, arguments, call)
        try:
            await request.ended.wait()
        except trio.Cancelled:  # The kernel would report the call as stopped, which nobody knows.
            request.scope.cancel()
            self._check_due.set()
            cause = "had not answered when the call was cancelled or ran out of time. It has been told to stop."
            raise PieError(ErrorCode.OUTCOME_UNKNOWN, cause) from None
        finally:
            self._requests.discard(request)
        if isinstance(request.outcome, types.CallToolResult):
            return request.outcome
        raise self._failure(request.outcome)

    async def _send(self, client: Client, request: _Request, tool: str, arguments: JsonObject, call: Call) -> None:
        async def pass_on(progress: float, total: float | None, message: str | None) -> None:
            fraction = max(0.0, min(1.0, progress / total)) if total else None
            call.progress(fraction, self._secrets.hide_keys(message))

        try:
            with request.scope:
                request.outcome = await client.call_tool(tool, arguments, progress_callback=pass_on)
        except Exception as error:
            request.outcome = error
        finally:
            request.ended.set()

    def _failure(self, error: Exception | None) -> Exception:
        if error is None:
            return PieError(ErrorCode.OUTCOME_UNKNOWN, (self.loss or "was stopped.") + self.transport.last_output())
        if was_not_delivered(error):
            self._lose(self._describe(error))
            return NotDelivered()
        self._check_due.set()
        unknown = (types.CONNECTION_CLOSED, types.INTERNAL_ERROR, types.PARSE_ERROR)
        refused = isinstance(error, MCPError) and error.code not in unknown
        return PieError(MCP_ERROR if refused else ErrorCode.OUTCOME_UNKNOWN, self._describe(error))

    def _describe(self, error: BaseException) -> str:
        while isinstance(error, BaseExceptionGroup):
            error = error.exceptions[0]
        if isinstance(self.transport, HttpTransport) and (cause := self.transport.describe(error)):
            return cause
        if isinstance(error, ValidationError):
            return f"gave an answer that is not MCP: {explain(error)}"
        what = self._secrets.hide(str(error))[:2000].rstrip(".") or type(error).__name__
        return f"answered with an error: {what}." if isinstance(error, MCPError) else f"failed: {what}."
