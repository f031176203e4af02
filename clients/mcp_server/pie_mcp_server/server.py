"""The MCP server's handlers, which both transports share."""

from collections.abc import Awaitable, Callable
from functools import partial
from importlib.metadata import version
from typing import TypeVar

import trio
from mcp import MCPError, types
from mcp.server import NotificationOptions, Server, ServerRequestContext
from mcp.server.subscriptions import InMemorySubscriptionBus, ListenHandler, ToolsListChanged

from pie_contracts import PieError, Stamp
from pie_contracts.bus.events import RESYNC
from pie_contracts.host.catalog import GetManifest, Manifest
from pie_host_process.tasks import background
from pie_mcp_server.calls import CallHandler
from pie_mcp_server.translation import tools_of
from pie_sdk import Client

T = TypeVar("T")

_INDIRECT_TOOLS = ("tool_search", "tool_call")  # They reach unlisted tools, and here every tool is listed.
_RETRY_SECONDS = 1
# A client reads this once, and may cut it short, so it only says where the current guides are.
_INSTRUCTIONS = """\
Pie Host builds, runs and tests one game project. Change its level with the scene tools, and not as text. The game's \
rules are mods in pie/mods, its characters' AI is behavior trees in pie/trees, and playtest_run checks both.

Call project_inspect first. If its `entries` have AGENTS.md, read that: it holds the project's own instructions. Its \
`skills` are guides with the API and examples. Before you write or mend a mod, playtest, tree or script, read the \
`entry` of the skill that fits, with read_file."""


class ToolServer:
    """An MCP server for a host's tools. Calls run in `nursery`, which must outlast every request."""

    def __init__(self, client: Client, nursery: trio.Nursery) -> None:
        self._client = client
        self._subscriptions: set[ListenHandler] = set()
        self.mcp = Server(
            "pie-host",
            title="Pie Host",
            version=version("pie-host"),
            instructions=_INSTRUCTIONS,
            on_list_tools=self._list_tools,
            on_call_tool=CallHandler(client, nursery).call_tool,
            on_subscriptions_listen=self._listen,
            get_tool_input_schema=lambda _name: None,  # Or the SDK lists every tool for each call, to check headers.
        )
        self.handshake = self.mcp.create_initialization_options(NotificationOptions(tools_changed=True))

    async def follow_tools(
        self, announce: Callable[[], Awaitable[None]], task_status: trio.TaskStatus[None] = trio.TASK_STATUS_IGNORED
    ) -> None:
        """Announce each change of the list. It reads all the host's events, so run it only while a client listens."""
        events = await _retrying(self._client.events)
        task_status.started()
        while True:
            if (await _retrying(events.__anext__)).type in ("manifest_changed", RESYNC):
                await announce()

    def end_subscriptions(self) -> None:
        for subscription in self._subscriptions:
            subscription.close()

    async def _list_tools(
        self, _context: ServerRequestContext, _params: types.PaginatedRequestParams | None
    ) -> types.ListToolsResult:
        try:
            request = GetManifest(usable_by=Stamp(origin="model"))
            manifest = Manifest.model_validate(await self._client.call("manifest", request))
        except PieError as error:
            raise MCPError(types.INTERNAL_ERROR, error.message) from None
        offered = (each for each in manifest.capabilities if each.for_models and each.name not in _INDIRECT_TOOLS)
        return types.ListToolsResult(tools=list(tools_of(offered)))

    async def _listen(
        self, context: ServerRequestContext, params: types.SubscriptionsListenRequestParams
    ) -> types.SubscriptionsListenResult:
        bus = InMemorySubscriptionBus()
        self._subscriptions.add(subscription := ListenHandler(bus))
        try:
            async with background() as following:
                await following.start(self.follow_tools, partial(bus.publish, ToolsListChanged()))
                return await subscription(context, params)
        finally:
            self._subscriptions.remove(subscription)


async def _retrying(ask: Callable[[], Awaitable[T]]) -> T:
    """Ask until the host answers, since one that has stopped may be started again."""
    while True:
        try:
            return await ask()
        except PieError:
            await trio.sleep(_RETRY_SECONDS)
