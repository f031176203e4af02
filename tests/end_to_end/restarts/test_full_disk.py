"""Wherever the disk fills, a write has either landed and succeeded, or failed and left nothing."""

import contextlib
import os
import subprocess
import sys

import psutil
import pytest
import trio

from pie_contracts import PieError
from pie_host_project.home import state_folder
from pie_host_storage.append_log import AppendLog
from pie_host_storage.atomic import write_atomically
from pie_sdk.client import peer_of
from pie_sdk.testing import ScriptedModel
from rig import refused, tidy_host, until

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="Only Linux has prlimit.")

WAIT = {"type": "wait_until_stopped"}


@contextlib.contextmanager
def no_file_past(size, pid=None):
    process = psutil.Process(pid)
    usual = process.rlimit(psutil.RLIMIT_FSIZE)
    process.rlimit(psutil.RLIMIT_FSIZE, (size, usual[1]))
    try:
        yield
    finally:
        with contextlib.suppress(psutil.NoSuchProcess):
            process.rlimit(psutil.RLIMIT_FSIZE, usual)


def test_a_refused_line_that_lacks_only_its_newline_is_not_read_back(tmp_path):
    log = AppendLog(tmp_path / "log")
    with no_file_past(2), pytest.raises(PieError):
        log.append(b"{}")
    assert AppendLog(log.path).read() == []


def test_a_deferred_line_is_written_ahead_of_the_next_or_on_closing(tmp_path):
    log = AppendLog(tmp_path / "log")
    with no_file_past(4):
        log.append_or_defer(b'"late"')
        with pytest.raises(PieError):
            log.append(b"1")
    log.append(b"2")
    with no_file_past(0):
        log.append_or_defer(b"3")
    log.close()
    assert AppendLog(log.path).read() == [b'"late"', b"2", b"3"]


def test_the_draft_of_a_killed_writer_is_removed_and_a_living_one_s_is_not(tmp_path):
    with subprocess.Popen(["true"]) as ended:
        pass
    (tmp_path / f".{ended.pid}-0a.pie-draft").touch()
    (living := tmp_path / f".{os.getpid()}-0a.pie-draft").touch()
    write_atomically(tmp_path / "a", b"")
    assert sorted(tmp_path.iterdir()) == [living, tmp_path / "a"]


async def succeeds(host, name, arguments):
    reply = await peer_of(host.client).exchange(name, arguments)
    assert not reply.error or reply.error.code == "STORAGE_FAILED", reply.error
    return not reply.error and reply.call_id


@pytest.mark.heavy
async def test_writes_and_undos_are_all_or_nothing_wherever_the_disk_fills():
    async def has_file(name):
        return (host.project / name).exists()

    async def has_tree(name):
        return (await host.call("behavior_tree_status", {"treeId": name}))["isActive"]

    async def sweep(worker, tool, arguments, has):
        """The worker's journal gets a little more room each time, until a write and then an undo fit."""
        journal, pid, kept = state / f"journals/{worker}.jsonl", await host.pid(worker), {}
        for undoing in False, True:
            for room in range(0, 5000, 400):
                name = f"{worker}-{undoing}-{room}"
                call = tool, arguments(name)
                if undoing:
                    call = "call_undo", {"callId": await succeeds(host, *call)}
                with no_file_past(journal.stat().st_size + room, pid):
                    kept[name] = bool(await succeeds(host, *call)) != undoing
                    assert await has(name) == kept[name]
        assert len({(name.split("-")[1], there) for name, there in kept.items()}) == 4
        await host.kill(worker)
        assert {name: await has(name) for name in kept} == kept

    async with tidy_host(workers=["files", "behavior_tree"]) as host:
        state = state_folder(host.project, host.home)
        await sweep("files", "write_file", lambda name: {"path": name, "content": name}, has_file)
        await sweep("behavior_tree", "behavior_tree_create", lambda n: {"id": n, "root": WAIT, "start": True}, has_tree)

        board = {"treeId": "behavior_tree-False-4800"}
        with no_file_past(0, await host.pid("kernel")):  # Which the worker's successor inherits.
            await host.kill("behavior_tree")
        await refused(host.call("behavior_tree_set_blackboard", board | {"entries": {"a": 1}}), "STORAGE_FAILED")
        usual = psutil.Process().rlimit(psutil.RLIMIT_FSIZE)
        psutil.Process(await host.pid("behavior_tree")).rlimit(psutil.RLIMIT_FSIZE, usual)
        await host.call("behavior_tree_set_blackboard", board | {"entries": {"b": 2}})
        await host.kill("behavior_tree")
        assert (await host.call("behavior_tree_get_blackboard", board))["values"] == {"b": 2}


@pytest.mark.heavy
async def test_a_kernel_with_a_full_disk_denies_nothing_and_leaves_no_rewind_half_done():
    edits = [
        {"name": "write_file", "arguments": {"path": "a.txt", "content": "a"}},
        {"name": "scene_object_edit", "arguments": {"action": "create", "name": "House"}},
    ]
    with ScriptedModel([{"tool_calls": edits}, {"text": "Done."}]) as model:
        async with tidy_host(workers=["scene", "files", "llm"], model=model) as host:
            peer, state = peer_of(host.client), state_folder(host.project, host.home)
            await host.call("chat_send", {"text": "Go", "clientTurnId": "one", "wait": True})

            crate = "scene_object_edit", {"action": "create", "name": "Crate"}
            first = await peer.exchange(*crate)
            with no_file_past(0, await host.pid("kernel")):
                again = await peer.exchange(*crate, call_id=first.call_id, replay="again")
            assert again.error.code == "OUTCOME_UNKNOWN"

            # The scene's part has room, the files' has none, and then there is none to put the scene's back.
            journal = state / "journals/scene.jsonl"
            await host.call("call_undo", {"callId": first.call_id})
            await until(lambda: b'"mark":"settled","value":3' in journal.read_bytes())
            [undo] = (line for line in journal.read_bytes().splitlines() if line.startswith(b'{"number":3'))
            room = len(undo) + 100
            with (
                no_file_past(0, await host.pid("files")),
                no_file_past(journal.stat().st_size + room, await host.pid("scene")),
            ):
                message = await refused(host.call("turn_rewind", {"clientTurnId": "one"}), "OUTCOME_UNKNOWN")
                assert "finished later" in message
                assert (await host.call("scene_query", {"name": "House"}))["total"] == 0
            with trio.fail_after(60):
                while not (await host.call("scene_query", {"name": "House"}))["total"]:  # noqa: ASYNC110
                    await trio.sleep(0.05)
            assert (host.project / "a.txt").exists()
