"""A server's tools as capabilities of ours."""

import hashlib
import re
from collections import Counter
from collections.abc import Awaitable, Callable, Iterable
from dataclasses import dataclass, field

from mcp import types

from pie_contracts import JsonObject, PieError, Risk
from pie_contracts.bus.codec import pack, to_json
from pie_contracts.errors import did_you_mean
from pie_host_project.sections.mcp import McpServer, McpTool
from pie_mcp.listing import ToolListing
from pie_sdk import Call, tool
from pie_sdk.tools import Tool

Forward = Callable[[str, JsonObject, Call], Awaitable[object]]

_MAX_PRIMARY = 8
_MAX_NAME_LENGTH = 64
_MAX_INSTRUCTIONS = 4000


@dataclass
class ServerTools:
    """The tools that one server provides, and why any others are missing."""

    tools: list[Tool] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)


def declare_tools(
    server: str, settings: McpServer, listing: ToolListing, neighbours: Iterable[str], forward: Forward
) -> ServerTools:
    found, faults = ServerTools(), dict(listing.malformed)
    primary = len(listing.tools) <= _MAX_PRIMARY if settings.primary is None else settings.primary
    instructions = _instructions(server, listing.instructions)
    for theirs, ours in names_of(server, listing.tools, neighbours).items():
        declared = _declare(server, ours, listing.tools[theirs], settings, primary, forward)
        declared.capability.instructions = instructions
        try:  # One number that the bus cannot carry would take every server's tools with it.
            pack(declared.capability)
            to_json(declared.capability.input_schema)
            found.tools.append(declared)
        except PieError as error:
            faults[theirs] = error.message
    for name, fault in faults.items():
        found.problems.append(f'The tool "{name}" of the MCP server "{server}" is unusable: {fault}')
    for name in sorted(settings.tools.keys() - listing.tools.keys() - faults.keys()):
        hint = did_you_mean(name, listing.tools)
        found.problems.append(
            f'pie.toml has settings for "{name}", but the MCP server "{server}" has no such tool.{hint}'
        )
    return found


def _instructions(server: str, given: str | None) -> str | None:
    if not (text := (given or "").strip()):
        return None
    cut = "\n[The rest is left out.]" if len(text) > _MAX_INSTRUCTIONS else ""
    lead = f'The MCP server "{server}" says this of its tools, whose names here begin with {server}_:'
    return f"{lead}\n{text[:_MAX_INSTRUCTIONS]}{cut}"


def names_of(server: str, tools: Iterable[str], neighbours: Iterable[str]) -> dict[str, str]:
    """Our name for each. The user's settings hang on it, so it depends on no order, nor on which servers are up."""
    plain = {theirs: f"{server}_{_snake_case(theirs)}" for theirs in tools}
    uses = Counter(plain.values())
    taken = tuple(f"{other}_" for other in neighbours if other.startswith(f"{server}_"))
    names = {}
    for theirs, ours in plain.items():
        if uses[ours] > 1 or len(ours) > _MAX_NAME_LENGTH or ours == f"{server}_" or ours.startswith(taken):
            mark = hashlib.sha256(f"{server}/{theirs}".encode()).hexdigest()[:8]
            ours = f"{ours[: _MAX_NAME_LENGTH - len(mark) - 1].rstrip('_')}_{mark}"
        names[theirs] = ours
    # Only a name that imitates another's mark is still not alone.
    uses = Counter(names.values())
    return {theirs: ours for theirs, ours in names.items() if uses[ours] == 1}


def _snake_case(name: str) -> str:
    return "_".join(re.findall(r"[a-z0-9]+", re.sub(r"(?<=[a-z])(?=[A-Z])", "_", name).lower()))


def _declare(server: str, name: str, listed: types.Tool, settings: McpServer, primary: bool, forward: Forward) -> Tool:
    chosen, hints = settings.tools.get(listed.name, McpTool()), listed.annotations or types.ToolAnnotations()
    title = listed.title or hints.title
    risk = chosen.risk or settings.risk or (Risk.LOW if hints.read_only_hint else Risk.HIGH)
    only_reads = bool(hints.read_only_hint) and risk == Risk.LOW

    # Never `read_only`: the kernel would send such a call again, and the hint is only the server's word.
    @tool(
        name=name,
        ns=server,
        display_name=title or "",
        description=listed.description or title,
        schema=listed.input_schema,
        risk=risk,
        parallel=only_reads,
        playtest_safe=only_reads,
        primary=primary if chosen.primary is None else chosen.primary,
        timeout=settings.timeout,
    )
    async def forwarded(args: JsonObject, call: Call) -> object:
        return await forward(listed.name, args, call)

    return forwarded
