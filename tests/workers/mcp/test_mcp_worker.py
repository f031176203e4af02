"""Real servers behind a real host."""

import json
import shutil
import socket
import subprocess
import sys
from pathlib import Path

import psutil
import pytest
import trio

from pie_contracts.host.catalog import Manifest
from pie_mcp_server.translation import tools_of
from pie_sdk.client import attending
from pie_sdk.testing import ScriptedModel
from rig import is_gone, lines_of, next_event, refused, started, tidy_host, until
from workers.mcp.rough_server import Editor

HERE = Path(__file__).parent
FILESYSTEM = HERE.parents[2] / "node_modules/@modelcontextprotocol/server-filesystem/dist/index.js"


def table(name, **settings):
    """Nested keys are written with `__` for the dot."""
    lines = (f"{key.replace('__', '.')} = {json.dumps(value)}\n" for key, value in settings.items())
    return f"[mcp.servers.{name}]\n{''.join(lines)}"


def rough(name, *flags, **settings):
    return table(name, command=sys.executable, args=[str(HERE / "rough_server.py"), *flags], **settings)


def configure(host, *tables):
    (host.project / "pie.toml").write_text("".join(tables))


async def eventually(probe):
    with trio.fail_after(60):
        while not (value := await probe()):  # noqa: ASYNC110
            await trio.sleep(0.03)
    return value


async def manifest(host):
    return {each["name"]: each for each in (await host.call("manifest"))["capabilities"]}


async def offered(host, name, where=lambda capability: capability):
    async def probe():
        return where((await manifest(host)).get(name))

    return await eventually(probe)


async def problems(host):
    return next(each for each in (await host.call("worker_list"))["workers"] if each["name"] == "mcp")["problems"]


async def problem(host, *words):
    async def probe():
        return next((each for each in await problems(host) if all(word in each for word in words)), None)

    return await eventually(probe)


async def text(host, name, arguments=None):
    return (await host.call(name, arguments))["content"][0]["text"]


async def pid_of(host, server):
    await offered(host, f"{server}_who")
    return json.loads(await text(host, f"{server}_who"))["pid"]


async def check_sdk_server(host, ns):
    adding = await offered(host, f"{ns}_get_sum")
    assert (adding["ns"], adding["displayName"], adding["risk"]) == (ns, "Add two numbers", "low")
    assert (await host.call(f"{ns}_get_sum", {"a": "2", "b": 3}))["structuredContent"]["sum"] == 5
    await refused(host.call(f"{ns}_get_sum", {"a": 2}), "INVALID_ARGUMENTS")
    assert (await host.call(f"{ns}_picture"))["content"] == [{"type": "image", "data": "cG5n", "mimeType": "image/png"}]
    failed = await host.call(f"{ns}_refuse")
    assert failed["isError"]
    assert "The level is locked." in failed["content"][0]["text"]

    seen, stopped = [], host.project / f"{ns}-stopped"
    with trio.CancelScope() as scope:
        await host.call(
            f"{ns}_bake", {"label": str(stopped)}, on_progress=lambda each: (seen.append(each), scope.cancel())
        )
    assert (seen[0].fraction, seen[0].message) == (0.25, "Baking")
    await until(stopped.exists)

    await host.call(f"{ns}_grow")
    await offered(host, f"{ns}_grown")


@pytest.mark.heavy
async def test_servers_on_the_sdk_work_over_stdio_and_http(tmp_path):
    script = str(HERE / "sdk_server.py")
    with socket.create_server(("127.0.0.1", 0)) as listener:
        url, descriptor = f"http://127.0.0.1:{listener.getsockname()[1]}/mcp", listener.fileno()
        async with (
            started([sys.executable, script, str(descriptor)], tmp_path, pass_fds=[descriptor]),
            tidy_host(workers=["mcp"]) as host,
        ):
            configure(host, table("child", command=sys.executable, args=[script]), table("web", url=url))
            await check_sdk_server(host, "child")
            await check_sdk_server(host, "web")
            assert await problems(host) == []
            pid = (await host.call("child_get_sum", {"a": 0, "b": 0}))["structuredContent"]["pid"]
    assert is_gone(pid)


async def test_servers_run_only_while_the_project_is_trusted(tmp_path):
    (tmp_path / "pie.toml").write_text(rough("steady"))
    async with tidy_host(tmp_path, workers=["mcp"]) as host:
        worker = await host.pid("mcp")
        [untrusted] = await problems(host)
        assert "piehost trust" in untrusted
        assert psutil.Process(worker).children() == []

        await host.call("project_trust", {"trusted": True})
        first = await pid_of(host, "steady")

        await host.call("project_trust", {"trusted": False})
        await until(lambda: is_gone(first))
        assert await problems(host) == [untrusted]
        assert "steady_who" not in await manifest(host)
        assert await host.pid("mcp") == worker


async def test_a_server_that_bends_the_protocol_still_serves():
    async with tidy_host(workers=["mcp"]) as host:
        configure(host, rough("steady", "--noisy"))
        await pid_of(host, "steady")
        await problem(host, '"steady"', "not MCP", "Starting up...")
        for unusable in ("no_schema", "bad_schema", "huge_schema"):
            await problem(host, unusable, "unusable")
        assert await text(host, "steady_cut") == "half ?"
        assert "Not in this build" in await refused(host.call("steady_reject"), "MCP_ERROR")
        await host.call("steady_grow")
        await offered(host, "steady_grown")


async def test_a_server_is_undisturbed_by_the_settings_and_crashes_of_others():
    async with tidy_host(workers=["mcp"], env={"MY_TOKEN": "hunter2-hunter2"}) as host:
        configure(host, steady := rough("steady", "--noisy"))
        worker, first = await host.pid("mcp"), await pid_of(host, "steady")
        configure(
            host,
            rough("steady", "--noisy", tools__who__risk="low"),
            rough("frail", env__API_TOKEN="${MY_TOKEN}"),
            rough("off", enabled=False),
            rough("keyless", env__A="${PIE_UNSET}"),
            table("absent", command="pie-no-such-program"),
        )
        await problem(host, '"absent"', 'no program "pie-no-such-program"')
        await problem(host, '"keyless"', "PIE_UNSET")
        frail = await pid_of(host, "frail")
        tools = await manifest(host)
        assert (tools["steady_who"]["risk"], tools["frail_who"]["risk"], "off_who" in tools) == ("low", "high", False)
        environment = json.loads(await text(host, "frail_who"))["env"]
        assert (environment["API_TOKEN"], "MY_TOKEN" in environment) == ("[MY_TOKEN]", False)

        message = await refused(host.call("frail_crash"), "OUTCOME_UNKNOWN")
        assert '"frail" exited with status 1. Its last output:\nOut of memory with [MY_TOKEN]' in message
        assert json.loads(await text(host, "frail_who"))["pid"] != frail
        assert lines_of(host.project / "calls").count("crash") == 1

        configure(host, "[mcp")
        await problem(host, "not valid TOML", "stay as they were")
        assert await pid_of(host, "steady") == first
        configure(host, steady)
        await offered(host, "frail_who", lambda capability: not capability)
        assert await pid_of(host, "steady") == first
        assert await host.pid("mcp") == worker
        stored = [path.read_bytes() for path in host.home.rglob("*") if path.is_file()]
        assert any(b"Out of memory" in each for each in stored)
        assert not any(b"hunter2" in each for each in stored)


def test_the_sdk_is_not_imported_with_the_worker():
    subprocess.run([sys.executable, "-c", "import sys, pie_mcp; assert 'mcp' not in sys.modules"], check=True)


@pytest.mark.heavy
async def test_an_editor_may_start_late_reload_and_quit():
    editor = Editor()
    async with tidy_host(workers=["mcp"], env={"EDITOR_TOKEN": "open-sesame"}) as host:
        configure(
            host,
            table("editor", url=editor.url, headers__Authorization="Bearer ${EDITOR_TOKEN}", timeout=6),
            table("locked", url=editor.url),
        )
        await problem(host, '"editor" cannot be reached at 127.0.0.1')
        with editor.up():
            await offered(host, "editor_who")
            await problem(host, '"locked"', "401", "`headers`")
            editor.reload()
            assert await text(host, "editor_who") == "Done in the editor."
            assert "dropped the connection" in await refused(host.call("editor_crash"), "OUTCOME_UNKNOWN")
            await host.call("editor_cut")
        message = await refused(host.call("editor_who"), "WORKER_UNAVAILABLE")
        assert 'was not run. The MCP server "editor" cannot be reached' in message
        assert "editor_who" in await manifest(host)
        assert editor.calls == ["who", "crash", "cut"]


@pytest.mark.heavy
async def test_a_hung_server_is_replaced_and_none_outlives_a_killed_worker():
    async with tidy_host(workers=["mcp"]) as host:
        worker, stubborn = await host.pid("mcp"), rough("stubborn", "--stubborn")
        mute = table("mute", command=sys.executable, args=["-c", "import time; time.sleep(600)"])
        configure(host, rough("stuck", "--stubborn", timeout=2), stubborn, mute)
        stuck = await pid_of(host, "stuck")
        assert "told to stop" in await refused(host.call("stuck_hang"), "OUTCOME_UNKNOWN")
        await problem(host, '"stuck" stopped answering')
        await until(lambda: is_gone(stuck))
        await problem(host, '"mute" has not answered yet')
        assert await host.pid("mcp") == worker

        grandchild = int(await text(host, "stubborn_spawn"))
        family = [each.pid for each in psutil.Process(worker).children(recursive=True)]
        assert grandchild in family
        await host.kill("mcp")
        await until(lambda: all(map(is_gone, family)))
        assert "stubborn_who" in await manifest(host)  # The successor waited for it, and not for the mute one.
        family = [each.pid for each in psutil.Process(await host.pid("mcp")).children(recursive=True)]
    await until(lambda: all(map(is_gone, family)))


@pytest.mark.heavy
async def test_the_reference_filesystem_servers_tools_run_in_a_turn_and_a_write_needs_a_yes(tmp_path):
    assert FILESYSTEM.exists(), "Run `npm ci`."
    (tmp_path / "pie.toml").write_text(table("fs", command=shutil.which("node"), args=[str(FILESYSTEM), "."]))
    note = tmp_path / "note.txt"
    steps = [
        ("tool_search", {"query": "write file"}),
        ("tool_call", {"tool": "fs_write_file", "data": {"path": str(tmp_path / "no.txt"), "content": "No"}}),
        ("tool_call", {"tool": "fs_write_file", "data": {"path": str(note), "content": "Goblins"}}),
        ("tool_call", {"tool": "fs_read_text_file", "data": {"path": str(note)}}),
    ]
    script = [*({"tool_calls": [{"name": name, "arguments": data}]} for name, data in steps), {"text": "Noted."}]
    with ScriptedModel(script) as model:
        async with tidy_host(tmp_path, workers=["llm", "mcp"], model=model) as host:
            await host.call("project_trust", {"trusted": True})
            await offered(host, "fs_write_file")
            events = await host.client.events()

            async def answer():
                for allow in (False, True):
                    asked = (await next_event(events, "confirmation_requested")).data
                    assert (asked["name"], asked["risk"], note.exists()) == ("fs_write_file", "high", False)
                    await host.call("confirmation_answer", {"confirmationId": asked["confirmationId"], "allow": allow})

            async with attending(host.client, None), trio.open_nursery() as nursery:
                nursery.start_soon(answer)
                assert (await host.call("chat_send", {"text": "Leave a note", "wait": True}))["text"] == "Noted."
            assert await problems(host) == []
    found, declined, _, read = (request["messages"][-1]["content"] for request in model.requests[1:])
    assert "fs_write_file" in found
    assert "the user said no" in declined
    assert read == note.read_text() == "Goblins"
    assert not (tmp_path / "no.txt").exists()
    assert not any(each["function"]["name"].startswith("fs_") for each in model.requests[0]["tools"])


@pytest.mark.heavy
async def test_a_servers_instructions_reach_only_those_who_are_offered_its_tools(tmp_path):
    with ScriptedModel([{"text": "Hi.", "times": -1}]) as model:
        async with tidy_host(tmp_path, workers=["mcp", "llm"], model=model) as host:
            configure(host, table("editor", command=sys.executable, args=[str(HERE / "sdk_server.py")]))
            await host.call("project_trust", {"trusted": True})
            await offered(host, "editor_get_sum")
            for tools in ["*"], ["tool_search"], ["editor_get_sum"]:
                await host.call("character_set", await host.call("session_new") | {"tools": tools})
                await host.call("chat_send", {"text": "hello", "wait": True})
            assert [json.dumps(request).count("Bake before you play.") for request in model.requests] == [1, 0, 1]
            listed = tools_of(Manifest.model_validate(await host.call("manifest")).capabilities)
            assert [each.name for each in listed if "Bake before you play." in each.description] == ["editor_bake"]
