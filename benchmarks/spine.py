"""A call over the bus, a call over HTTP and a worker's restart, each beside its peer. Needs the `bench` extra."""

import argparse
import os
import socket
import subprocess
import sys
import tempfile
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import partial
from pathlib import Path

import anyio
import httpx2
import mcp
from anyio.from_thread import start_blocking_portal
from jupyter_client.manager import KernelManager

from measure import Contestant, Row, Work, in_turns, latency_ms, per_second, report
from pie_contracts.host.status import Instance
from pie_sdk.testing import run_host

ECHO = Path(__file__).parent / "echo"
MCP_ECHO = str(ECHO / "mcp_echo.py")
PAYLOAD = {"text": "x" * 100, "position": [1.0, 2.0, 3.0]}
OBJECTS = 1000
REST_SECONDS = 1.5

echo_host = partial(run_host, workers=["echo"], env={"PYTHONPATH": str(ECHO)})


@asynccontextmanager
async def pie_on_the_bus() -> AsyncIterator[Work]:
    async with echo_host() as host:

        async def call() -> None:
            assert await host.call("echo", PAYLOAD) == PAYLOAD

        yield call


@asynccontextmanager
async def pie_on_http(instance: Instance) -> AsyncIterator[Work]:
    """Called through the HTTP library that the MCP SDK uses, so that the two differ only in what is behind it."""
    url = f"http://127.0.0.1:{instance.port}/tool/echo"
    async with httpx2.AsyncClient(headers={"Authorization": f"Bearer {instance.token}"}, trust_env=False) as http:

        async def call() -> None:
            assert (await http.post(url, json=PAYLOAD)).json()["result"] == PAYLOAD

        yield call


@asynccontextmanager
async def mcp_client(target: mcp.StdioServerParameters | str) -> AsyncIterator[Work]:
    async with mcp.Client(target) as client:

        async def call() -> None:
            assert (await client.call_tool("echo", PAYLOAD)).structured_content == PAYLOAD

        yield call


@asynccontextmanager
async def mcp_on_http(backend: str) -> AsyncIterator[Work]:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    with subprocess.Popen([sys.executable, MCP_ECHO, backend, str(port)]) as server:  # noqa: ASYNC220
        try:
            while server.poll() is None:
                with socket.socket() as knock:
                    if knock.connect_ex(("127.0.0.1", port)) == 0:
                        break
                await anyio.sleep(0.1)
            async with mcp_client(f"http://127.0.0.1:{port}/mcp") as call:
                yield call
        finally:
            server.kill()


@asynccontextmanager
async def pie_restart(spare: bool) -> AsyncIterator[Work]:
    async with run_host(workers=["scene"], spare=spare) as host:
        for number in range(OBJECTS):  # One call each, so that the journal is as long as it would really be.
            edit = {"action": "create", "primitive": "cube", "position": [number, 0, 0], "color": "red"}
            await host.call("scene_object_edit", edit)

        async def restart() -> None:
            await host.restart("scene")
            assert (await host.call("scene_query", {"limit": 1}))["total"] == OBJECTS

        yield restart


@asynccontextmanager
async def jupyter_restart() -> AsyncIterator[Work]:
    def restart() -> None:
        manager.restart_kernel(now=True)
        client = manager.blocking_client()
        client.start_channels()
        client.kernel_info(reply=True, timeout=30)
        client.stop_channels()

    with tempfile.TemporaryDirectory() as folder:
        manager = KernelManager(transport="ipc", ip=f"{folder}/kernel")
        manager.start_kernel(env=os.environ | {"IPYTHONDIR": folder})
        try:
            yield partial(anyio.to_thread.run_sync, restart)
        finally:
            manager.shutdown_kernel(now=True)


async def once_at_rest(work: Work) -> float:
    """The pause lets a new spare warm up, and keeps that work out of the peer's time."""
    await anyio.sleep(REST_SECONDS)
    return await latency_ms(work, count=1)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=21)
    rounds = parser.parse_args().rounds
    rows = []
    for backend in "trio", "asyncio":
        server = mcp.StdioServerParameters(command=sys.executable, args=[MCP_ECHO, backend])
        pair, peer = (
            (Contestant(pie_on_the_bus), Contestant(partial(mcp_client, server), backend)),
            f"MCP stdio, {backend}",
        )
        rows.append(Row("A call over the bus, ms", peer, in_turns(rounds, latency_ms, *pair), at_most=0.5))
        rows.append(Row("Calls a second over the bus", peer, in_turns(rounds, per_second, *pair), at_least=5))
    with start_blocking_portal("trio") as portal, portal.wrap_async_context_manager(echo_host()) as host:
        for backend in "trio", "asyncio":
            stages = partial(pie_on_http, host.instance), partial(mcp_on_http, backend)
            figures = in_turns(rounds, latency_ms, *(Contestant(stage, backend) for stage in stages))
            rows.append(Row("A call over HTTP, ms", f"MCP HTTP, {backend}", figures, at_most=0.9))
    restarts = (Contestant(partial(pie_restart, spare)) for spare in (True, False))
    warm, cold, jupyter = in_turns(max(1, rounds // 3), once_at_rest, *restarts, Contestant(jupyter_restart))
    rows.append(Row("Restart the scene worker, ms", "Jupyter's kernel", [warm, jupyter], at_most=0.25))
    rows.append(Row("The same with no spare, ms", "Jupyter's kernel", [cold, jupyter]))
    report(rows)


if __name__ == "__main__":
    main()
