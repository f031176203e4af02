"""A hot restart drops no call, however long, and new calls are served meanwhile."""

import json
import sys

import psutil
import pytest
import trio

from pie_contracts import PieError
from pie_sdk.client import attending
from pie_sdk.testing import ScriptedModel
from rig import as_model, is_gone, lines_of, next_event, tidy_host, until, web
from web_peer import web_peer

LONG_SECONDS = 8
"""The first release cut a call off after 5."""

TOOLS = """
import os, time
from pathlib import Path
from pie_sdk import SyncCall, tool

def work(label, call):
    with open("started", "a") as file:
        print(label, file=file)
    while not Path("open").exists():
        time.sleep(0.05)
        call.check_cancelled()

@tool(timeout=200)
def bake(label: str, call: SyncCall):
    work(label, call)
    return "first version"

@tool(timeout=200)
def carve(label: str, call: SyncCall):
    work(label, call)
    call.keep_for_undo(label)
    return "first version"

@carve.undo
def _(kept):
    pass

@tool
def version():
    return "first version"
"""

NAPS = """
import os, trio
from pathlib import Path
from pie_sdk import tool

@tool(timeout=200)
async def nap():
    with open("started", "a") as file:
        print("nap", file=file)
    while not Path("open").exists():
        await trio.sleep(0.2)
    return os.getpid()
"""

EXTENSION = """
export default (pie) => pie.registerTool({
  name: "linger", description: "Waits.", timeoutSeconds: 200,
  parameters: {type: "object", properties: {label: {type: "string"}}},
  async execute(_id, {label}) { await pie.callHost("bake", {label}); return "first version"; },
});
"""

SERVER = """
import pathlib, anyio
from mcp.server.mcpserver import MCPServer
server = MCPServer("slow")

@server.tool()
async def wait(label: str) -> str:
    with open("started", "a") as file:
        print(label, file=file)
    while not pathlib.Path("open").exists():
        await anyio.sleep(0.05)
    return "waited"

server.run()
"""

SCRIPT = 'export async function run(ctx) { await ctx.call("bake", {label: "%s"}); return "ran"; }'


class Calls:
    """Calls that run in the background, and what became of each: its result, or its error's code."""

    def __init__(self, nursery):
        self.outcomes = {}
        self._nursery = nursery

    def start(self, label, function, *arguments):
        async def run():
            try:
                self.outcomes[label] = await function(*arguments)
            except PieError as error:
                self.outcomes[label] = error.code

        self._nursery.start_soon(run)


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)


async def test_a_worker_with_a_journal_serves_new_calls_while_two_restarts_wait_for_a_long_one():
    async with tidy_host() as host:
        old, events = await host.pid("probe"), await host.client.events()
        async with trio.open_nursery() as nursery:
            calls = Calls(nursery)
            calls.start("long", host.call, "write", {"label": "long", "gate": "open", "nested": "look"})
            await until(lambda: lines_of(host.project / "started"))
            calls.start("first", host.restart, "probe")
            calls.start("second", host.restart, "probe")
            await next_event(events, "worker_changed")
            meanwhile = await host.call("record", {"label": "meanwhile"})
            (host.project / "open").touch()
        assert calls.outcomes["long"] != "OUTCOME_UNKNOWN"
        assert calls.outcomes["long"]["pid"] == meanwhile["pid"] == old != await host.pid("probe")
        assert await host.call("recorded") == ["meanwhile"]


async def test_a_restart_asked_for_by_a_call_that_it_must_wait_for_happens_after_that_call():
    async with tidy_host() as host:
        old = await host.pid("probe")
        done = await host.call("write", {"nested": "worker_restart", "nestedArguments": {"name": "probe"}})
        assert done["pid"] == old
        await host.replaced(old)


async def test_the_last_answers_of_a_replaced_worker_reach_a_kernel_that_is_slow_to_read_them(tmp_path):
    project, count = tmp_path / "game", 200
    write(project / "pie/tools/naps.py", NAPS)
    async with tidy_host(project, workers=["tools"]) as host:
        await host.call("project_trust", {"trusted": True})
        old, kernel = await host.pid("tools"), psutil.Process(await host.pid("kernel"))
        async with trio.open_nursery() as nursery:
            calls = Calls(nursery)
            for number in range(count):
                calls.start(number, host.call, "nap")
            await until(lambda: len(lines_of(project / "started")) == count)
            await host.restart("tools")
            kernel.suspend()
            try:
                (project / "open").touch()
                with trio.move_on_after(1):  # Time enough to exit, if it did not wait for the kernel.
                    await until(lambda: is_gone(old))
            finally:
                kernel.resume()
        assert list(calls.outcomes.values()) == [old] * count
        await until(lambda: is_gone(old))


@pytest.mark.heavy
async def test_every_kind_of_long_call_outlasts_a_restart_of_its_worker(tmp_path):
    """They share a host, and so the wait."""
    project = tmp_path / "game"
    write(project / "pie/tools/slow.py", TOOLS)
    write(project / "pie/extensions/slow.js", EXTENSION)
    write(project / "server.py", SERVER)
    write(
        project / "pie.toml",
        f"[mcp.servers.slow]\ncommand = {json.dumps(sys.executable)}\nargs = ['server.py']\ntimeout = 200\n",
    )
    wait = "until [ -e open ]; do sleep 0.1; done"
    workers = ["files", "tools", "extensions", "mcp", "scene", "script"]
    async with tidy_host(project, workers=workers) as host, web(host) as http:
        await host.call("project_trust", {"trusted": True})
        for name in "tools", "extensions", "mcp":
            await host.restart(name)
        events = await host.client.events()
        while "slow_wait" not in str(await host.call("manifest")):
            await next_event(events, "manifest_changed")
        old = {name: await host.pid(name) for name in (*workers, "gateway")}
        await host.call("bash", {"command": f"({wait}; echo done > left-running) > /dev/null 2>&1 &"})
        task = await host.call("script_start", {"script": SCRIPT % "background", "totalTimeoutMs": 120_000})

        async def over_http():
            return (await http.post("/tool/bake", json={"label": "http"}, timeout=200)).json()["errorCode"]

        async def over_the_socket():
            async with web_peer(host) as socket:
                await socket.send("hello", {"token": host.instance.token})
                await socket.next()
                answer = await socket.call("bake", {"label": "socket"})
            return answer["kind"]

        async with trio.open_nursery() as nursery:
            calls = Calls(nursery)
            calls.start("bash", host.call, "bash", {"command": f"echo bash >> started; {wait}; echo whole"})
            calls.start("tool", host.call, "bake", {"label": "tool"})
            calls.start("undoable", host.call, "carve", {"label": "undoable"})
            calls.start("extension", host.call, "linger", {"label": "extension"})
            calls.start("mcp", host.call, "slow_wait", {"label": "mcp"})
            calls.start("script", host.call, "script_run", {"script": SCRIPT % "script", "totalTimeoutMs": 120_000})
            calls.start("http", over_http)
            calls.start("socket", over_the_socket)
            await until(lambda: len(lines_of(project / "started")) == 9)
            write(project / "pie/tools/slow.py", TOOLS.replace("first", "second"))
            write(project / "pie/extensions/slow.js", EXTENSION.replace("first", "second"))
            write(project / "pie.toml", (project / "pie.toml").read_text() + "env = { CHANGED = 'yes' }\n")
            for name in old:
                calls.start(f"restart {name}", host.restart, name)
            await until(lambda: {"restart files", "restart gateway"} <= calls.outcomes.keys())
            await host.restart("files")
            await trio.sleep(LONG_SECONDS)
            await host.call("write_file", {"path": "new.txt", "content": "served"})
            assert await host.call("version") == "second version"
            assert (await host.call("script_run", {"script": "export function run() { return 1 }"}))["result"] == 1
            (project / "open").touch()

        got = calls.outcomes
        assert not {label: code for label, code in got.items() if isinstance(code, str) and code.isupper()}
        assert got["bash"]["output"].strip() == "whole"
        assert got["tool"] == got["undoable"] == "first version"
        assert "first version" in str(got["extension"])
        assert "waited" in str(got["mcp"])
        assert (got["script"]["result"], got["http"], got["socket"]) == ("ran", None, "result")
        assert (await host.call("script_status", {"taskId": task["taskId"]}))["result"] == "ran"
        await until(lambda: lines_of(project / "left-running") and all(map(is_gone, old.values())))
        assert len(lines_of(project / "started")) == 9


async def test_a_models_reply_streams_on_while_the_next_llm_worker_answers_another_session():
    with ScriptedModel([{"text": "Slow and whole.", "hold": True}, {"text": "Quick.", "times": -1}]) as model:
        async with tidy_host(workers=["llm"], model=model) as host:
            async with trio.open_nursery() as nursery:
                calls = Calls(nursery)
                calls.start("slow", host.call, "chat_send", {"text": "one", "wait": True})
                await until(lambda: model.requests)
                await host.restart("llm")
                other = await host.call("session_new", {"makeCurrent": False})
                quick = await host.call("chat_send", {"text": "two", "wait": True, "sessionId": other["sessionId"]})
                model.release()
            assert (calls.outcomes["slow"]["text"], quick["text"]) == ("Slow and whole.", "Quick.")


@pytest.mark.heavy
async def test_a_confirmation_stays_open_while_its_person_connects_to_the_next_gateway():
    async with tidy_host() as host, web(host) as http:
        events = await host.client.events()
        async with trio.open_nursery() as nursery:
            calls = Calls(nursery)
            async with http.stream("GET", "/events", params={"attend": "true"}) as stream:
                calls.start("asked", as_model, host, "demolish")
                asked = await next_event(events, "confirmation_requested")
                await host.restart("probe")
                calls.start("restart", host.restart, "gateway")
                await stream.aread()
            async with attending(host.client, None):
                await host.call("confirmation_answer", {"confirmationId": asked.data["confirmationId"], "allow": True})
        assert lines_of(host.project / "written") == ["x"]
