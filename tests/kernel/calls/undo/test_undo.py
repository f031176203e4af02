import contextlib
import json
import os
import signal

import pytest
import trio

from module_host import connected, in_thread
from pie_sdk.client import attending, peer_of
from pie_sdk.testing import ScriptedModel
from rig import next_event, refused, tidy_host, until

WORKERS = ["scene", "files", "llm"]


def turn(*calls):
    return [{"tool_calls": [{"name": name, "arguments": arguments} for name, arguments in calls]}, {"text": "Done."}]


def create(name, **fields):
    return "scene_object_edit", {"action": "create", "name": name, **fields}


def write(path, content):
    return "write_file", {"path": path, "content": content}


async def send(host, model, turn_id, *calls):
    model.play(turn(*calls))
    await host.call("chat_send", {"text": f"Do {turn_id}", "clientTurnId": turn_id, "wait": True})


async def call_id(host, name, arguments, **options):
    reply = await peer_of(host.client).exchange(name, arguments, **options)
    reply.unwrap()
    return reply.call_id


async def names(host):
    return [found["name"] for found in (await host.call("scene_query"))["results"]]


@contextlib.asynccontextmanager
async def after_two_turns():
    """And a third whose only edit failed."""
    with ScriptedModel([]) as model:
        async with tidy_host(workers=WORKERS, model=model, confirm="allow") as host:
            await send(host, model, "one", create("House"), write("a.txt", "old\n"))
            move = "scene_object_edit", {"action": "update", "target": "House", "position": [1, 2, 3]}
            shell = "bash", {"command": "touch by-hand"}
            await send(host, model, "two", create("Door", parent="House"), move, write("a.txt", "new\n"), shell)
            await send(host, model, "fails", ("scene_object_edit", {"action": "destroy", "target": "Nothing"}))
            yield host, model


@pytest.fixture(scope="module")
def running():
    with in_thread(after_two_turns()) as (host, _):
        yield host


@pytest.fixture
async def host(running):
    """Shared, so a test must take nothing back."""
    async with connected(running) as host:
        yield host


async def test_a_turns_diff_shows_its_changes_and_what_cannot_be_undone(host):
    found = await host.call("turn_diff", {"clientTurnId": "two"})
    assert [(each["action"], each["subject"], each["diff"]) for each in found["changes"]] == [
        ("changed", "a.txt", "@@ -1 +1 @@\n-old\n+new"),
        ("created", "House/Door", found["changes"][1]["diff"]),
        ("changed", "House", "-position: [0.0,0.0,0.0]\n+position: [1.0,2.0,3.0]"),
    ]
    assert [(each["name"], each["detail"]) for each in found["notUndoable"]] == [("bash", "touch by-hand")]
    assert "```diff\n@@ -1 +1 @@" in (await host.call("command_run", {"text": "/diff"}))["text"]


async def test_a_later_turn_is_named_as_the_conflict(host):
    said = await refused(host.call("turn_rewind", {"clientTurnId": "one"}), "UNDO_CONFLICT")
    assert '"a.txt" was changed later, by write_file in the turn two' in said
    assert '"House" was changed later, by scene_object_edit in the turn two' in said


async def test_an_unknown_turn_is_not_found(host):
    await refused(host.call("turn_rewind", {"clientTurnId": "nine"}), "NOT_FOUND")


@pytest.mark.heavy
async def test_a_rewind_is_told_to_the_model_once_and_can_be_undone():
    async with after_two_turns() as (host, model):
        assert "Stays:** bash: touch by-hand" in (await host.call("command_run", {"text": "/undo"}))["text"]
        assert (await names(host), (host.project / "a.txt").read_text()) == (["House"], "old\n")
        assert (await host.call("turn_diff", {"clientTurnId": "two"}))["undone"]
        await refused(host.call("turn_rewind", {"clientTurnId": "two"}), "NOT_UNDOABLE")

        await host.kill("kernel")
        await send(host, model, "three", ("scene_query", {}))
        sent = json.dumps(model.requests[-1]["messages"])
        assert sent.count("House/Door (object) is gone") == 1

        rewind = await call_id(host, "turn_rewind", {})
        assert (await names(host), (host.project / "a.txt").exists()) == ([], False)
        await host.call("call_undo", {"callId": rewind})
        assert (await names(host), (host.project / "a.txt").read_text()) == (["House"], "old\n")
        assert not (await host.call("turn_diff", {"clientTurnId": "one"}))["undone"]


async def test_a_call_is_not_blamed_for_a_file_that_was_saved_or_locked_outside():
    async with tidy_host(workers=["files"]) as host:
        first, path = {"callId": await call_id(host, *write("a.txt", "a"))}, host.project / "a.txt"
        await host.call(*write("a.txt", "b"))
        await host.call("call_undo")
        path.write_text("mine")
        assert (await refused(host.call("call_undo", first), "UNDO_CONFLICT")).endswith("was changed later.")
        path.write_text("a")
        path.chmod(0o444)
        assert (await refused(host.call("call_undo", first), "UNDO_CONFLICT")).endswith("make it writable.")


async def test_a_conflict_is_named_and_changes_nothing():
    with ScriptedModel([]) as model:
        async with tidy_host(workers=WORKERS, model=model) as host:
            await send(host, model, "one", create("House"), write("new/a.txt", "a"), write("b.txt", "b"))
            rewind, path = {"clientTurnId": "one"}, host.project / "b.txt"

            async def refusal():
                said = await refused(host.call("turn_rewind", rewind), "UNDO_CONFLICT")
                assert "House" in await names(host)
                assert (host.project / "new/a.txt").exists()
                return said

            path.write_text("mine")
            assert '"b.txt" was changed later' in await refusal()
            path.write_text("b")
            lamp = await call_id(host, *create("Lamp", parent="House"))
            assert f'"House/Lamp" was put under "House" later, by scene_object_edit from client (call {lamp})' in (
                await refusal()
            )
            await host.call("call_undo", {"callId": lamp})
            await refused(host.call("call_undo", {"callId": lamp}), "NOT_UNDOABLE")
            await refused(host.call("call_undo", {"callId": "no such call"}), "NOT_FOUND")
            first = await host.call("turn_rewind", rewind, key="once")
            assert await host.call("turn_rewind", rewind, key="once") == first
            assert await names(host) == []
            assert not (host.project / "new").exists()


async def test_an_undo_with_no_id_takes_the_latest_call_and_a_model_outside_a_session_needs_a_yes():
    async with tidy_host(workers=["scene"]) as host:
        for name in "AB":
            await host.call(*create(name))
        assert [(await host.call("call_undo"))["changes"][0]["subject"] for _ in "AB"] == ["B", "A"]
        await call_id(host, *create("By an MCP client"), origin="model")
        await refused(call_id(host, "call_undo", {}, origin="model"), "NOT_CONFIRMED")


@pytest.mark.heavy
async def test_a_rewind_that_the_kernel_did_not_live_to_finish_is_finished_by_the_next():
    with ScriptedModel([]) as model:
        async with tidy_host(workers=[*WORKERS, "probe"], model=model) as host:
            undoing = host.project / "undoing"
            await send(host, model, "one", ("slow_to_undo", {}), write("a.txt", "a"), create("House"))
            async with trio.open_nursery() as nursery:
                nursery.start_soon(host.call, "turn_rewind", {"clientTurnId": "one"})
                await until(undoing.exists)
                nursery.start_soon(host.call, *create("Later"))
                await host.call("health")
                assert await names(host) == []  # The later write is held.
                kernel = await host.pid("kernel")
                os.kill(kernel, signal.SIGKILL)
                await host.replaced(kernel)
            found = await host.call("turn_diff", {"clientTurnId": "one"})
            assert (found["undone"], await names(host)) == (True, ["Later"])
            assert not (host.project / "a.txt").exists()
            assert undoing.read_text() == "begun\n"  # An undo function never runs twice.


async def test_a_model_undoes_its_own_call_freely_and_anothers_only_with_a_yes():
    with ScriptedModel([]) as model:
        async with tidy_host(workers=WORKERS, model=model) as host:
            theirs = await call_id(host, *create("Theirs"))
            own, other = ("tool_call", {"tool": "call_undo"}), ("call_undo", {"callId": theirs})
            await send(host, model, "one", create("Kept"), create("Mistake"), own, other)
            assert await names(host) == ["Theirs", "Kept"]
            assert "nobody is there to ask" in model.requests[-1]["messages"][-1]["content"]
            assert [each["subject"] for each in (await host.call("turn_rewind"))["changes"]] == ["Kept"]

            events = await host.client.events()
            async with attending(host.client, None), trio.open_nursery() as nursery:
                nursery.start_soon(send, host, model, "two", other)
                asked = (await next_event(events, "confirmation_requested")).data
                assert "created Theirs" in asked["preview"]["diff"]
                await refused(host.call("turn_rewind", {"clientTurnId": "two"}), "SESSION_TURN_ACTIVE")
                await host.call("confirmation_answer", {"confirmationId": asked["confirmationId"], "allow": True})
            assert await names(host) == []
