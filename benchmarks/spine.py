"""A call over the bus, a call over HTTP and a worker's restart, each beside its peer. Needs the `bench` extra."""

import argparse
import os
import socket
import statistics
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import anyio
import httpx
import mcp
import trio
from jupyter_client.manager import KernelManager

from measure import Figures, Row, in_turns, report, time_calls
from pie_sdk.testing import Host, run_host

ECHO = Path(__file__).parent / "echo"
PAYLOAD = {"text": "x" * 100, "position": [1.0, 2.0, 3.0]}
CALLS, IN_FLIGHT, RESTARTS, OBJECTS = 600, 16, 5, 1000

echo_host = partial(run_host, workers=["echo"], env={"PYTHONPATH": str(ECHO)})


async def pie_on_the_bus() -> Figures:
    async with echo_host() as host:

        async def call() -> None:
            assert await host.call("echo", PAYLOAD) == PAYLOAD

        return await time_calls(call, CALLS, IN_FLIGHT)


async def pie_on_http() -> Figures:
    async def drive(port: int, token: str) -> Figures:
        async with httpx.AsyncClient(headers={"Authorization": f"Bearer {token}"}, trust_env=False) as http:

            async def call() -> None:
                assert (await http.post(f"http://127.0.0.1:{port}/tool/echo", json=PAYLOAD)).json()["result"] == PAYLOAD

            return await time_calls(call, CALLS)

    async with echo_host() as host:  # The client is on asyncio, as the peer's is.
        return await trio.to_thread.run_sync(anyio.run, drive, host.instance.port, host.instance.token)


async def drive_mcp(target: mcp.StdioServerParameters | str, in_flight: int) -> Figures:
    async with mcp.Client(target) as client:

        async def call() -> None:
            assert (await client.call_tool("echo", PAYLOAD)).structured_content == PAYLOAD

        return await time_calls(call, CALLS, in_flight)


def mcp_on_stdio() -> Figures:
    server = mcp.StdioServerParameters(command=sys.executable, args=[str(ECHO / "mcp_echo.py")])
    return anyio.run(drive_mcp, server, IN_FLIGHT)


def mcp_on_http() -> Figures:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    with subprocess.Popen([sys.executable, ECHO / "mcp_echo.py", str(port)]) as server:
        try:
            while server.poll() is None:
                with socket.socket() as knock:
                    if knock.connect_ex(("127.0.0.1", port)) == 0:
                        break
                time.sleep(0.1)
            return anyio.run(drive_mcp, f"http://127.0.0.1:{port}/mcp", 0)
        finally:
            server.kill()


async def pie_restart() -> Figures:
    async def restart(host: Host) -> float:
        start = time.perf_counter()
        await host.restart("scene")
        assert (await host.call("scene_query", {"limit": 1}))["total"] == OBJECTS
        return (time.perf_counter() - start) * 1000

    async with run_host(workers=["scene"], spare=True) as host:
        for number in range(OBJECTS):  # One call each, so the journal is as long as it would really be.
            edit = {"action": "create", "primitive": "cube", "position": [number, 0, 0], "color": "red"}
            await host.call("scene_object_edit", edit)
        warm, cold = [], []
        for _ in range(RESTARTS):
            while not (await host.call("health"))["spareReady"]:  # noqa: ASYNC110
                await trio.sleep(0.05)
            warm.append(await restart(host))
            cold.append(await restart(host))
    return {"ms": statistics.median(warm), "cold ms": statistics.median(cold)}


def jupyter_restart() -> Figures:
    with tempfile.TemporaryDirectory() as folder:
        manager = KernelManager(transport="ipc", ip=f"{folder}/kernel")
        manager.start_kernel(env=os.environ | {"IPYTHONDIR": folder})
        times = []
        for _ in range(RESTARTS):
            start = time.perf_counter()
            manager.restart_kernel(now=True)
            client = manager.blocking_client()
            client.start_channels()
            client.kernel_info(reply=True, timeout=30)
            times.append((time.perf_counter() - start) * 1000)
            client.stop_channels()
        manager.shutdown_kernel(now=True)
    return {"ms": statistics.median(times)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=5)
    rounds = parser.parse_args().rounds
    bus, stdio = in_turns(rounds, partial(trio.run, pie_on_the_bus), mcp_on_stdio)
    http, mcp_http = in_turns(rounds, partial(trio.run, pie_on_http), mcp_on_http)
    restart, jupyter = in_turns(rounds, partial(trio.run, pie_restart), jupyter_restart)
    report(
        [
            Row("A call over the bus, p50 ms", "MCP SDK on stdio", bus["ms"], stdio["ms"], at_most=0.6),
            Row("Calls a second over the bus", "MCP SDK on stdio", bus["per second"], stdio["per second"], at_least=5),
            Row("A call over HTTP, p50 ms", "MCP SDK on HTTP", http["ms"], mcp_http["ms"], at_most=0.9),
            Row("Restart the scene worker, ms", "Jupyter's kernel", restart["ms"], jupyter["ms"], at_most=0.25),
            Row("The same with no spare ready, ms", "Jupyter's kernel", restart["cold ms"], jupyter["ms"]),
        ]
    )


if __name__ == "__main__":
    main()
