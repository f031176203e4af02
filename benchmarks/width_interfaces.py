"""The ways to make a call that the width benchmark times."""

import json
import os
import subprocess
import sys
import time
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from pathlib import Path

import httpx2
import mcp
import trio
from mcp.client.streamable_http import streamable_http_client

from pie_contracts import JsonObject
from pie_sdk.testing import Host

NAMES = ("bus", "HTTP", "MCP", "CLI", "script")
PIEHOST = str(Path(sys.executable).with_name("piehost"))

Timer = Callable[[str, list[JsonObject]], Awaitable[list[float]]]
"""Calls a capability with each of these arguments, and gives the seconds of each call. It raises if one fails."""

_SCRIPT = "export async function run(ctx, {name, calls}) { for (const each of calls) await ctx.call(name, each); }"


def _one_by_one(call: Callable[[str, JsonObject], Awaitable[object]]) -> Timer:
    async def timer(name: str, calls: list[JsonObject]) -> list[float]:
        seconds = []
        for arguments in calls:
            start = time.perf_counter()
            await call(name, arguments)
            seconds.append(time.perf_counter() - start)
        return seconds

    return timer


@asynccontextmanager
async def timers(host: Host) -> AsyncIterator[dict[str, Timer]]:
    """By the names in `NAMES`. MCP is over HTTP."""
    address, headers = f"http://127.0.0.1:{host.instance.port}", {"Authorization": f"Bearer {host.instance.token}"}

    async def on_bus(name: str, arguments: JsonObject) -> None:
        result = await host.call(name, arguments)
        assert not (isinstance(result, dict) and result.get("isError")), result

    async def on_http(name: str, arguments: JsonObject) -> None:
        reply = (await http.post(f"{address}/tool/{name}", json=arguments)).json()
        assert reply["ok"], reply

    async def on_mcp(name: str, arguments: JsonObject) -> None:
        result = await client.call_tool(name, arguments)
        assert not result.is_error, result.content

    async def on_command_line(name: str, arguments: JsonObject) -> None:
        command, env = [PIEHOST, "tool", name, "--data", json.dumps(arguments)], {"PIE_HOME": str(host.home)}
        await trio.run_process(command, cwd=host.project, env=os.environ | env, stdout=subprocess.DEVNULL)

    async def in_script(name: str, calls: list[JsonObject]) -> list[float]:
        """A script has no true clock, so this is the mean, less the time of a script that makes no call."""
        runs = [{"script": _SCRIPT, "args": {"name": name, "calls": each}} for each in ([], [], calls)]
        *idle, busy = await _one_by_one(on_bus)("script_run", runs)
        return [max(busy - min(idle), busy / 100) / len(calls)]

    async with (
        httpx2.AsyncClient(headers=headers, timeout=120, trust_env=False) as http,
        mcp.Client(streamable_http_client(f"{address}/mcp", http_client=http)) as client,
    ):
        made = [*map(_one_by_one, (on_bus, on_http, on_mcp, on_command_line)), in_script]
        yield dict(zip(NAMES, made, strict=True))
