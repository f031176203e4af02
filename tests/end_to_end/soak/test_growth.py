"""What once grew with use, and no longer does."""

import contextlib
import gc
import json
import os
import weakref

import pytest
import trio

from pie_behavior_tree.authored.wall_time import WallTime
from pie_contracts import Stamp
from pie_host_game.tasks import Tasks
from pie_host_game.trees.definition import Definition, TreeDocument
from pie_host_game.trees.offers import Offers
from pie_host_game.trees.world import TreeWorld
from pie_host_process import garbage
from pie_host_project import logs
from pie_host_project.home import log_file
from pie_host_project.settings import AgentOptions, host_settings
from pie_host_storage import journal
from pie_kernel.agent.sessions.entries import SessionOptions
from pie_kernel.agent.sessions.manager import Sessions
from pie_kernel.calls.access.policy import Policy
from pie_kernel.calls.undo.history import Change, History
from pie_kernel.calls.undo.lost_changes import LostChanges
from pie_kernel.core import worker_logs
from pie_kernel.core.events import EventLog
from pie_kernel.core.host_state import HostState
from pie_sdk import Journal
from rig import lines_of, tidy_host, until


def change(call_id, **fields):
    return Change(**{"id": call_id, "name": "edit", "owner": "scene", "by": "cli/person"} | fields)


def test_an_undo_and_a_sessions_first_entry_parse_only_the_changes_that_bear_on_them(tmp_path, monkeypatch):
    with contextlib.closing(History(tmp_path / "changes.jsonl")) as history:
        history.add(change("undo of the past", undoes=["older"]))
        history.add(change("a", turn='tür "1"'))
        history.add(change("b", turn='tür "1"'))
        for number in range(200):
            history.add(change(f"other {number}"))
        history.add(change("undo", undoes=["a", "b"]))
        history.add(change("undo again", undoes=["a"]))
        history.add(change("redo", undoes=["undo"]))
        history.add(change("loss", name="lost", owner="", session="s"))
        parsed, parse = [], Change.model_validate_json
        monkeypatch.setattr(Change, "model_validate_json", lambda line: parsed.append(line) or parse(line))

        assert [each.id for each in history.standing('tür "1"', lambda each: each.turn == 'tür "1"')] == ["b"]
        assert [each.id for each in LostChanges(history, None, EventLog()).of("s")] == ["loss"]
        assert [json.loads(line)["id"] for line in parsed] == ["a", "b", "undo", "undo again", "redo", "loss"]


async def test_a_closed_session_leaves_nothing_in_memory_but_what_was_chosen_for_it(tmp_path):
    policy, memory = Policy(tmp_path / "tools.json", AgentOptions()), HostState(tmp_path, has_successors=False)
    sessions = Sessions(host_settings(tmp_path, []), tmp_path, memory, EventLog(), None, None, policy)
    with contextlib.closing(sessions):
        configured, plain = sessions.new(SessionOptions()), sessions.new(SessionOptions())
        configured.preferences.auto_retry = False
        sessions.new(SessionOptions(role="player", user="ada"))
        sessions.make_current(current := sessions.new(SessionOptions()), Stamp())

        assert sessions.preferences.keys() == {configured.session.id, current.session.id}
        assert sessions._get(plain.session.id, Stamp()).session.path == plain.session.path
        assert not sessions._get(configured.session.id, Stamp()).preferences.auto_retry
        assert not sessions._files


async def test_a_log_is_set_aside_while_its_process_writes_on(tmp_path, monkeypatch, nursery):
    monkeypatch.setattr(worker_logs, "_ROTATE_SECONDS", 0.01)
    monkeypatch.setattr(logs, "_ROTATE_BYTES", 8)
    logs.prepare(path := log_file(tmp_path, "scene"))
    with os.fdopen(os.open(path, os.O_WRONLY | os.O_APPEND), "wb", buffering=0) as writer:
        writer.write(b"one\ntwo\nsix\n")
        nursery.start_soon(worker_logs.WorkerLogs(tmp_path, []).keep_small)
        await until(path.with_suffix(".log.1").exists)
        writer.write(b"ten\n")
    assert (path.with_suffix(".log.1").read_text(), path.read_text()) == ("two\nsix\n", "ten\n")
    assert logs.tail(path, lines=5, start=12) == "ten"


def test_a_journal_is_trimmed_of_the_notes_of_calls_that_never_commit(tmp_path, monkeypatch):
    monkeypatch.setattr(journal, "KEPT_RECORDS", 2)
    monkeypatch.setattr(journal, "_MAX_NOTES", 10)
    with contextlib.closing(Journal(path := tmp_path / "worker.jsonl")) as opened:
        for number in range(6):
            opened._note_nesting(f"call {number}")
            opened.set_mark("open", number)
        opened.trim(0)
        assert [opened._nested_without_commit(f"call {number}") for number in (3, 4, 5)] == [False, True, True]
        assert opened.get_mark("open") == 5
    assert len(path.read_text().splitlines()) == 4


def test_a_world_keeps_a_stamp_only_while_a_tree_has_it():
    tasks = Tasks(lambda: 0)
    world = TreeWorld("authored", WallTime(tasks), 0, Offers(), tasks)
    definition = Definition.of(TreeDocument(root={"type": "wait", "seconds": 1}))
    for name in "ab":
        world.add(world.make(name, definition, {}, Stamp(turn="t")))
    stamp = weakref.ref(world.trees["a"].stamp)
    assert stamp() is world.trees["b"].stamp
    for name in "ab":
        world.remove(name)
    assert stamp() is None


async def test_a_cycle_is_freed_within_seconds_of_work_and_an_idle_process_rests(monkeypatch, nursery, autojump_clock):
    class Knot:
        def __init__(self):
            self.end = self

    cpu_seconds = 0
    monkeypatch.setattr(garbage.time, "process_time", lambda: cpu_seconds)
    gc.freeze()  # Other tests' objects would only make it slow.
    gc.disable()
    try:
        knot = weakref.ref(Knot())
        nursery.start_soon(garbage.keep_collected)
        await trio.sleep(65)
        assert knot()
        cpu_seconds = 1
        await trio.sleep(10)
        assert knot() is None
    finally:
        gc.enable()
        gc.unfreeze()


@pytest.mark.heavy
async def test_an_http_call_ends_when_its_client_hangs_up_unless_it_has_a_key():
    async with tidy_host() as host:
        port, token = host.instance.port, host.instance.token
        for label, key in ("keyed", "Idempotency-Key: k\r\n"), ("plain", ""):
            body = json.dumps({"label": label, "gate": "open"})
            head = f"Host: localhost\r\nAuthorization: Bearer {token}\r\n{key}Content-Length: {len(body)}"
            async with await trio.open_tcp_stream("127.0.0.1", port) as stream:
                await stream.send_all(f"POST /tool/write HTTP/1.1\r\n{head}\r\n\r\n{body}".encode())
                await until(lambda label=label: label in lines_of(host.project / "started"))

        failures = []
        with trio.fail_after(60):
            while not failures:
                entries = (await host.call("audit_read", {"tool": "write"}))["entries"]
                failures = [(each["arguments"]["label"], each["errorCode"]) for each in entries if "errorCode" in each]
        assert failures == [("plain", "CANCELLED")]
        (host.project / "open").touch()
        await host.call("write", {"label": "keyed", "gate": "open"}, key="k")
        assert lines_of(host.project / "written") == ["keyed"]
