"""Keeping one MCP server connected, and forwarding calls to it."""

import logging
import math
from collections.abc import Callable, Iterable

import trio

from pie_contracts import ErrorCode, JsonObject, PieError
from pie_host_process.tasks import Changes, background
from pie_host_project.sections.mcp import McpServer
from pie_mcp.connection import McpConnection, NotDelivered
from pie_mcp.declarations import ServerTools, declare_tools
from pie_mcp.launch import Launch
from pie_mcp.listing import ToolListing
from pie_mcp.results import McpResult, result_of
from pie_sdk import Call

log = logging.getLogger(__name__)

_SLOW_START_SECONDS = 4
_CALL_WAIT_SECONDS = 10
_KEEP_TOOLS_SECONDS = 60
_STEADY_SECONDS = 10
_FIRST_PAUSE_SECONDS = 0.25
_MAX_PAUSE_SECONDS = 15
_OUTCOMES: dict[str, str] = {
    ErrorCode.WORKER_UNAVAILABLE: "was not run.",
    ErrorCode.OUTCOME_UNKNOWN: "may or may not have applied, so check before you repeat it.",
}


class ManagedServer:
    """One server of pie.toml. It reconnects with backoff, and calls wait for that."""

    def __init__(self, name: str, launch: Launch, settings: McpServer, on_change: Callable[[], None]) -> None:
        self.launch = launch
        self.settings = settings
        self.tried = False
        """Its first connection has been made, or has failed."""
        self.stopped = trio.Event()
        self._name = name
        self._on_change = on_change
        self._scope = trio.CancelScope()
        self._changes = Changes()
        self._connection: McpConnection | None = None
        self._listing: ToolListing | None = None
        self._away_since = math.inf
        self._cause: str | None = None
        self.trouble: str | None = None
        """The cause, with the server's last output."""
        self._waiting_calls = 0
        self.running_calls = 0

    def declared(self, neighbours: Iterable[str]) -> ServerTools:
        listing = self._listing
        found = declare_tools(self._name, self.settings, listing, neighbours, self.call) if listing else ServerTools()
        troubles = (self.trouble, self._connection and self._connection.complaint)
        return ServerTools(found.tools, [*(self._named(each) for each in troubles if each), *found.problems])

    def _named(self, cause: str) -> str:
        return f'The MCP server "{self._name}" {self.launch.secrets.hide(cause)}'

    def stop(self) -> None:
        self._scope.cancel()
        self._changes.announce()

    async def run(self) -> None:
        pause = _FIRST_PAUSE_SECONDS
        with self._scope:
            async with background() as nursery:
                nursery.start_soon(self._report_slow_start)
                nursery.start_soon(self._withdraw_tools_in_long_outages)
                while True:
                    self._connection = McpConnection(self.launch, lambda: self.settings.timeout, self._update)
                    await self._connection.run()
                    if self._connection.seconds_served > _STEADY_SECONDS:
                        pause = _FIRST_PAUSE_SECONDS
                    await self._back_off(pause)
                    pause = min(2 * pause, _MAX_PAUSE_SECONDS)
        self.stopped.set()

    async def _back_off(self, seconds: float) -> None:
        """A call that is waiting cuts it short."""
        with trio.move_on_after(seconds):
            await trio.sleep(1)
            await self._changes.until(lambda: self._waiting_calls)

    def _update(self, connection: McpConnection) -> None:
        if connection.ready:
            if self._away_since < math.inf or not self.tried:
                log.info('The MCP server "%s" is connected.', self._name)
            self._listing, self._away_since, self._cause, self.trouble = connection.listing, math.inf, None, None
        elif connection.loss:
            self._away_since = min(self._away_since, trio.current_time())
            if connection.loss != self._cause:  # Its output has timestamps, and each new problem becomes a notice.
                self._cause, self.trouble = connection.loss, connection.loss + connection.transport.last_output()
        self.tried |= connection.ready or bool(connection.loss)
        self._announce()

    def _announce(self) -> None:
        self._changes.announce()
        self._on_change()

    async def _report_slow_start(self) -> None:
        await trio.sleep(_SLOW_START_SECONDS)
        if self._connection and not self.tried:
            self.trouble = f"has not answered yet.{self._connection.transport.last_output()}"
            self._announce()

    async def _withdraw_tools_in_long_outages(self) -> None:
        while True:
            with trio.move_on_at(self._away_since + _KEEP_TOOLS_SECONDS if self._listing else math.inf) as outage:
                await self._changes.next()
            if outage.cancelled_caught:
                self._listing = None
                self._announce()

    async def call(self, tool: str, arguments: JsonObject, call: Call) -> McpResult:
        for _ in range(2):  # That an HTTP server has restarted may show only when it turns a call away, unread.
            connection = await self._ready_connection(call)
            self.running_calls += 1
            try:
                return result_of(await connection.call(tool, arguments, call), self.launch.secrets)
            except NotDelivered:
                continue
            except PieError as error:
                raise self._failure(error.code, call, error.message) from None
            finally:
                self.running_calls -= 1
        raise self._unavailable(call)

    async def _ready_connection(self, call: Call) -> McpConnection:
        self._waiting_calls += 1
        self._changes.announce()
        try:
            # Short of the call's own deadline, which could not say why.
            with trio.move_on_after(min(_CALL_WAIT_SECONDS, (self.settings.timeout or math.inf) / 2)):
                while not self._scope.cancel_called:
                    if self._connection and self._connection.ready:
                        return self._connection
                    await self._changes.next()
        finally:
            self._waiting_calls -= 1
        raise self._unavailable(call)

    def _unavailable(self, call: Call) -> PieError:
        cause = "was stopped." if self._scope.cancel_called else self.trouble or "is not connected."
        return self._failure(ErrorCode.WORKER_UNAVAILABLE, call, cause)

    def _failure(self, code: str, call: Call, cause: str) -> PieError:
        return PieError(code, f"{call.name} {_OUTCOMES.get(code, 'failed.')} {self._named(cause)}")
