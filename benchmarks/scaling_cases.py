"""The work whose cost should be linear. Each function sets up one size of it, and gives the part to measure."""

import os
import subprocess
import sys
import uuid
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import httpx
import trio

from measure import Work
from pi_mode import Agent, write_long_session
from pie_sdk.testing import Host, ScriptedModel, run_host
from web_socket import web_socket

_EVENTS = 20
_DONE = {"text": "Done.", "usage": {"prompt_tokens": 1}}


@dataclass(frozen=True)
class Bench:
    host: Host
    model: ScriptedModel
    http: httpx.AsyncClient
    stack: AsyncExitStack
    """It is closed after each measurement."""

    async def new_session(self) -> dict[str, Any]:
        return {"sessionId": (await self.host.call("session_new"))["sessionId"]}

    async def say(self, session: dict[str, Any]) -> None:
        turn = await self.host.call("chat_send", session | {"text": "Go", "wait": True})
        assert turn["outcome"] == "completed", turn


@asynccontextmanager
async def open_bench(workers: list[str]) -> AsyncIterator[Bench]:
    with ScriptedModel() as model:
        async with run_host(workers=workers, model=model, env={"PYTHONPATH": _import_path()}) as host:
            url, headers = f"http://127.0.0.1:{host.instance.port}", {"Authorization": f"Bearer {host.instance.token}"}
            limits = httpx.Limits(max_connections=None)
            async with httpx.AsyncClient(
                base_url=url, headers=headers, limits=limits, timeout=60, trust_env=False
            ) as http:
                yield Bench(host, model, http, AsyncExitStack())


def _import_path() -> str:
    return os.pathsep.join(filter(None, [str(Path(__file__).parent / "echo"), os.environ.get("PYTHONPATH")]))


def _echo(call: Callable[[str, object], Awaitable[Any]], kib: int) -> Work:
    body = {"text": "x" * 512 * kib, "position": [n + 0.5 for n in range(56 * kib)]}

    async def work() -> None:
        assert await call("echo", body) == body

    return work


async def body_on_the_bus(bench: Bench, kib: int) -> Work:
    return _echo(bench.host.call, kib)


async def body_over_http(bench: Bench, kib: int) -> Work:
    async def post(name: str, body: object) -> Any:
        return (await bench.http.post(f"/tool/{name}", json=body)).json()["result"]

    return _echo(post, kib)


async def body_over_ws(bench: Bench, kib: int) -> Work:
    instance = bench.host.instance
    return _echo((await bench.stack.enter_async_context(web_socket(instance.port, instance.token))).call, kib)


async def prompt_on_stdio(bench: Bench, kib: int) -> Work:
    command = [sys.executable, "-P", "-m", "pie_cli", "--mode", "rpc", "--no-session"]
    env, pipe = os.environ | {"PIE_HOME": str(bench.host.home)}, subprocess.PIPE
    process = subprocess.Popen(command, 1 << 20, stdin=pipe, stdout=pipe, cwd=bench.host.project, env=env)  # noqa: ASYNC220
    agent = Agent(bench.stack.enter_context(process))
    bench.model.play([_DONE | {"times": -1}])

    def prompt(text: str) -> None:
        agent.call("prompt", message=text)
        agent._line_with(b'"agent_settled"')
        assert agent.call("get_last_assistant_text")["text"] == _DONE["text"]

    await trio.to_thread.run_sync(prompt, "Hello")
    return lambda: trio.to_thread.run_sync(prompt, "x" * 1024 * kib)


async def batch_of_edits(bench: Bench, edits: int) -> Work:
    names = [uuid.uuid4().hex for _ in range(edits // 2)]
    made = [{"action": "create", "name": name, "primitive": "cube"} for name in names]
    gone = [{"action": "destroy", "target": name} for name in names]

    async def work() -> None:
        for batch in made, gone:
            await bench.host.call("scene_object_edit", {"edits": batch})

    return work


async def turn_in_a_long_session(bench: Bench, messages: int) -> Work:
    """Nothing is compacted, so all of it is read and sent."""
    path = bench.host.home / f"{uuid.uuid4()}.jsonl"
    write_long_session(path, bench.host.project)
    path.write_text("".join(path.read_text().splitlines(keepends=True)[: 1 + messages]))
    bench.model.play([_DONE])

    async def work() -> None:
        opened = await bench.host.call("chat_configure", {"sessionId": str(path), "autoCompaction": False})
        await bench.say({"sessionId": opened["sessionId"]})
        assert len(bench.model.requests.pop()["messages"]) > messages

    return work


async def many_sessions(bench: Bench, count: int) -> Work:
    """Each is made, closed by the next, and opened again. Then all are listed."""

    async def work() -> None:
        for session in [await bench.new_session() for _ in range(count)]:
            await bench.host.call("session_resume", session)
        assert (await bench.host.call("session_list"))["total"] >= count

    return work


async def many_followers(bench: Bench, count: int) -> Work:
    """Each connects, attends, is sent the same events, and leaves."""
    session, last = await bench.new_session(), uuid.uuid4().hex

    async def follow(task_status: trio.TaskStatus[None]) -> None:
        async with bench.http.stream("GET", "/events?attend=1") as events:
            task_status.started()
            async for line in events.aiter_lines():
                if last in line:
                    return
        raise ConnectionError("The stream ended before its last event.")

    async def work() -> None:
        async with trio.open_nursery() as nursery:
            for _ in range(count):
                await nursery.start(follow)
            for name in *map(str, range(_EVENTS - 1)), last:
                await bench.host.call("session_rename", session | {"name": name})

    return work


async def rewind_of_a_turn(bench: Bench, calls: int) -> Work:
    edits = [{"name": "scene_object_edit", "arguments": {"action": "create", "name": f"{n}"}} for n in range(calls)]
    bench.model.play([{"tool_calls": edits, "chunk_size": 100, "usage": _DONE["usage"]}, _DONE])
    await bench.say(session := await bench.new_session())

    async def work() -> None:
        assert (await bench.host.call("turn_rewind", session))["total"] == calls

    return work


async def start_after_use(bench: Bench, calls: int) -> Work:
    """Up to the first look at a session and the first undo, which is where a start might have put its work off."""
    host, name = bench.host, uuid.uuid4().hex
    await host.call("scene_object_edit", {"action": "create", "name": name})

    async def use() -> None:
        for number in range(calls // 20):
            move = {"action": "update", "target": name, "position": [number, 0, 0]}
            await host.call("scene_object_edit", move, key=uuid.uuid4().hex)
            if number % 20 == 0:
                await bench.new_session()

    async with trio.open_nursery() as nursery:
        for _ in range(20):
            nursery.start_soon(use)
    await host.call("scene_object_edit", {"action": "destroy", "target": name})

    async def work() -> None:
        await host.kill("kernel")
        await host.call("chat_get_state")
        await host.call("call_undo")

    return work
