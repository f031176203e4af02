"""Asking a server for its tools."""

from dataclasses import dataclass, field
from typing import Any

from mcp import Client, types
from mcp.client import ClientSession, MCPMessage, SendNext
from mcp.types.methods import validate_server_result
from pydantic import ValidationError

from pie_contracts import JsonObject
from pie_contracts.errors import explain

_MAX_PAGES = 100


@dataclass
class ToolListing:
    """A server's tools as it lists them, by its own names."""

    tools: dict[str, types.Tool] = field(default_factory=dict)
    malformed: dict[str, str] = field(default_factory=dict)
    """What is wrong with each of the others."""
    instructions: str | None = None
    """The server's own, on how to use its tools."""


class ToolLister:
    """Fetches all the pages of a server's tools, and sets the malformed ones aside."""

    def __init__(self) -> None:
        self._listing = ToolListing()

    async def fetch(self, client: Client) -> ToolListing:
        listing = self._listing = ToolListing()
        if client.server_capabilities.tools is None:
            return listing
        cursor = None
        for _ in range(_MAX_PAGES):
            page = await client.list_tools(cursor=cursor)
            listing.tools |= {each.name: each for each in page.tools}
            if not (cursor := page.next_cursor):
                return listing
        raise ValueError(f"its list of tools goes on past {_MAX_PAGES} pages")

    async def drop_malformed(self, message: MCPMessage[ClientSession], call_next: SendNext) -> JsonObject:
        """Middleware. Left to itself, the SDK refuses the whole list over one malformed tool."""
        answer = await call_next(message)
        if message.method != "tools/list" or not isinstance(answer.get("tools"), list):
            return answer
        kept = []
        for each in map(_with_typed_schema, answer["tools"]):
            try:
                validate_server_result("tools/list", "2025-11-25", {"tools": [each]})
                kept.append(each)
            except ValidationError as error:
                name = each.get("name") if isinstance(each, dict) else None
                self._listing.malformed[str(name)] = explain(error).replace("tools[0].", "")
        return answer | {"tools": kept}


def _with_typed_schema(listed: Any) -> Any:
    """Servers write `{}` for a tool with no arguments."""
    if isinstance(listed, dict) and isinstance(listed.get("inputSchema"), dict):
        return listed | {"inputSchema": {"type": "object"} | listed["inputSchema"]}
    return listed
