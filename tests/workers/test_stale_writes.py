"""A model never writes over what it has not seen. Through a real host."""

import contextlib
import json
import os

import pytest

from clients.mcp_server.test_mcp_server import LEGACY, MODERN, over_http, over_stdio
from pie_sdk.testing import ScriptedModel
from rig import as_model, calls, refused, tidy_host

FILE = {"path": "a.txt"}
READ = calls("read_file", **FILE)


def write(content):
    return calls("write_file", content=content, **FILE)


def script(body):
    return calls("script_run", script=f"export async function run(ctx) {{ {body} }}")


@contextlib.asynccontextmanager
async def chatting(*workers):
    """A host, a file, and a function that runs a turn of these calls and gives what the model was told of the last."""
    with ScriptedModel([]) as model:
        async with tidy_host(workers=["files", "llm", *workers], model=model, confirm="allow") as host:

            async def turn(*replies):
                model.play([*replies, {"text": "Done."}])
                await host.call("chat_send", {"text": "Go on.", "wait": True})
                return json.dumps([each for each in model.requests[-1]["messages"] if each["role"] == "tool"][-1])

            (path := host.project / "a.txt").write_text("one\n")
            yield host, path, turn


async def test_a_write_after_the_users_save_is_refused_until_the_file_is_read_again():
    async with chatting() as (_, path, turn):
        await turn(READ)
        path.write_text("one\nthe user's\n")
        told = await turn(write("one\ntwo\n"))
        assert path.read_text() == "one\nthe user's\n"
        assert "has changed since you read it" in told
        await turn(READ, write("one\nthe user's\ntwo\n"))
        assert path.read_text() == "one\nthe user's\ntwo\n"


def together(*replies):
    return {"tool_calls": [each for reply in replies for each in reply["tool_calls"]]}


@pytest.mark.heavy
@pytest.mark.parametrize("between", [[], [calls("edit_file", oldText="one", newText="1", **FILE)]])
async def test_a_read_does_not_count_for_a_write_in_the_same_reply(between):
    async with chatting() as (_, path, turn):
        await turn(READ)
        path.write_text("one\nthe user's\n")
        assert "same reply" in await turn(together(READ, *between, write("one\ntwo\n")))
        assert "the user's" in path.read_text()
        assert "Wrote" in await turn(together(READ, write("one\nthe user's\ntwo\n")))


@pytest.mark.heavy
@pytest.mark.parametrize("process", ["files", "kernel"])
async def test_what_a_model_has_read_outlasts_a_crash(process):
    async with chatting() as (host, path, turn):
        await turn(READ)
        await host.kill(process)
        assert "Wrote" in await turn(write("two\n"))
        path.write_text("two\nthe user's\n")
        await host.kill(process)
        assert "has changed" in await turn(calls("edit_file", oldText="two", newText="2", **FILE))


@pytest.mark.heavy
async def test_another_sessions_write_counts_as_a_change():
    async with chatting() as (host, _, turn):
        first = (await host.call("session_new"))["sessionId"]
        await turn(READ)
        await host.call("session_new")
        await turn(READ, write("the other's\n"))
        await host.call("session_resume", {"sessionId": first})
        assert "has changed" in await turn(write("two\n"))


@pytest.mark.heavy
async def test_a_rewind_counts_as_a_change_but_a_file_that_it_took_away_can_be_made_again():
    async with chatting() as (host, _, turn):
        new = calls("write_file", path="new.txt", content="new")
        await turn(READ, write("two\n"), new)
        await host.call("turn_rewind")
        assert "has changed" in await turn(write("two\nthree\n"))
        assert "Wrote" in await turn(new)


@pytest.mark.heavy
async def test_a_script_is_held_to_what_it_or_its_model_has_read():
    read, rewrite = (
        'await ctx.call("read_file", {path: "a.txt"});',
        'await ctx.call("write_file", {path: "a.txt", content: "s"});',
    )
    async with chatting("script") as (_, path, turn):
        assert "you have not read it" in await turn(script(rewrite))
        await turn(READ)
        path.write_text("the user's\n")
        assert "has changed" in await turn(script(rewrite))
        assert "has changed" in await turn(script(read), write("two\n"))
        await turn(script(read + rewrite))
        assert path.read_text() == "s"


@pytest.mark.heavy
@pytest.mark.parametrize("connect", [over_stdio, over_http])
async def test_each_mcp_client_is_held_to_what_it_has_read(connect):
    async with tidy_host(workers=["files", "gateway"]) as host:
        (path := host.project / "a.txt").write_text("one\n")
        async with connect(host, LEGACY) as one, connect(host, MODERN) as other:
            for client in (one, other):
                await client.call_tool("read_file", FILE)
            await other.call_tool("write_file", FILE | {"content": "the other's\n"})
            result = await one.call_tool("write_file", FILE | {"content": "two\n"})
        assert (path.read_text(), result.meta["pie-host/errorCode"]) == ("the other's\n", "FILE_CHANGED")


@pytest.mark.heavy
@pytest.mark.parametrize(("name", "file"), [("scene_export", "out.glb"), ("scene_screenshot", "out.png")])
async def test_an_export_replaces_an_earlier_one_and_not_the_users_file(name, file):
    async with tidy_host(workers=["files", "scene"]) as host:

        async def export():
            await host.call("scene_object_edit", {"action": "create", "name": os.urandom(4).hex(), "primitive": "cube"})
            await as_model(host, name, {"path": file})

        await export()
        await export()
        (path := host.project / file).write_bytes(b"the user's\0")
        await refused(export(), "FILE_CHANGED")
        assert path.read_bytes() == b"the user's\0"
        await refused(as_model(host, "read_file", {"path": file}), "INVALID_FILE")
        await export()
