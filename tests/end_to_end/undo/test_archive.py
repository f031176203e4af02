"""What outlasts the journal's window and the kernel's, with windows of two."""

import contextlib
import itertools
import sqlite3
import time
from pathlib import Path

import pytest

from pie_contracts import Capability, PieError, Stamp
from pie_contracts.host.undo import PastCall
from pie_host_project.identity.journals import open_relocated
from pie_host_storage import archive
from pie_host_storage import journal as journal_module
from pie_host_storage.journal import Record
from pie_host_storage.net_change import blame, states_of
from pie_kernel.calls.call import RoutedCall
from pie_kernel.calls.undo import history as history_module
from pie_kernel.calls.undo.history import Change, History
from pie_sdk import Call, Journal
from pie_sdk.undo import UndoFunctions
from rig import refused

FLOODS = {
    "a person": lambda n: Stamp(),
    "an MCP client": lambda n: Stamp(origin="model"),
    "the tree of an older turn": lambda n: Stamp(session="s", turn="older"),
    "players' turns": lambda n: Stamp(role="player", user="ada", session="p", turn=str(n)),
}
TURN = Stamp(session="s", turn="t", origin="model")
EDIT = Capability(name="edit", owner="scene", undoable=True)
IDS = itertools.count()


@pytest.fixture(autouse=True)
def small_windows(monkeypatch):
    monkeypatch.setattr(journal_module, "KEPT_RECORDS", 2)
    monkeypatch.setattr(history_module, "KEPT_CHANGES", 2)
    monkeypatch.setattr("os.fsync", lambda descriptor: None)


@pytest.fixture
def journal(tmp_path):
    with contextlib.closing(Journal(tmp_path / "scene.jsonl")) as opened:
        yield opened


def past(stamp):
    return PastCall(call_id=f"call {next(IDS)}", time=time.time(), group=archive.group_of(stamp))


def commit(journal, stamp, key="x"):
    sent = past(stamp)
    journal.commit(Call(sent.call_id, "edit", {}, stamp, None), effect={key: sent.call_id}, inverse={key: None})
    journal.trim(journal.last_number)
    return sent


def stored(path):
    """How many records of each group the file holds."""
    with contextlib.closing(sqlite3.connect(path)) as database:
        query = 'SELECT "group", count(*) FROM records LEFT JOIN batches ON batch = id GROUP BY 1'
        return dict(database.execute(query))


async def enter(history, stamp, caller="agent"):
    call = RoutedCall(f"call {next(IDS)}", "edit", {}, stamp, caller=caller)
    await history.enter(call, EDIT, {})
    history.leave(call)
    return call


@pytest.mark.parametrize("flood", FLOODS)
async def test_a_turn_outlasts_a_flood_from(tmp_path, flood):
    with contextlib.closing(Journal(tmp_path / "scene.jsonl")) as journal:
        failed, ours = past(TURN), [commit(journal, TURN) for _ in range(7)]
        for n in range(350):
            commit(journal, FLOODS[flood](n))
    with contextlib.closing(History(tmp_path / "changes.jsonl")) as history:
        calls = [await enter(history, TURN) for _ in range(7)]
        for n in range(350):
            await enter(history, FLOODS[flood](n))

    with contextlib.closing(Journal(tmp_path / "scene.jsonl")) as journal:
        assert [each.call_id for each in await journal._of_calls([failed, *ours])] == [each.call_id for each in ours]
        assert len(list(journal.records())) <= 4
    with contextlib.closing(History(tmp_path / "changes.jsonl")) as history:
        assert [each.id for each in history.standing("t", lambda each: True)] == [call.id for call in calls]
        assert history.forgotten(archive.group_of(TURN)) == 0
    assert max(len(stored(tmp_path / f"{name}.sqlite")) for name in ("scene", "changes")) <= 101


async def test_old_turns_expire_and_leave_the_disk_but_the_latest_20_stay_at_any_size(tmp_path, journal, monkeypatch):
    monkeypatch.setattr(archive, "_KEPT_BYTES", 1)
    turns = [[commit(journal, Stamp(session="s", turn=str(n))) for _ in range(5)] for n in range(30)]
    assert len(stored(tmp_path / "scene.sqlite")) == 20
    assert [len(await journal._of_calls(calls)) for calls in turns[-20:]] == [5] * 20
    await refused(journal._of_calls(turns[8]), "UNDO_EXPIRED")


async def test_a_persons_few_calls_outlast_a_turns_flood_but_not_their_own(tmp_path, journal, monkeypatch):
    monkeypatch.setattr(archive, "_UNIT_LINES", 10)
    ours = []
    for _ in range(20):
        ours.append(commit(journal, Stamp()))
        for _ in range(5):
            commit(journal, TURN)
    assert len(await journal._of_calls(ours)) == 20
    for _ in range(100):
        commit(journal, Stamp())
    await refused(journal._of_calls(ours[:1]), "UNDO_EXPIRED")
    assert 40 <= stored(tmp_path / "scene.sqlite")["person"] < 50


async def test_a_turn_that_lost_its_beginning_and_goes_on_is_not_rewound_in_part(journal):
    first = commit(journal, TURN)
    for n in range(60):
        commit(journal, Stamp(session="s", turn=str(n)))
    later = [commit(journal, TURN) for _ in range(7)]
    await refused(journal._of_calls([first, *later]), "UNDO_EXPIRED")


async def test_a_trim_that_was_cut_short_doubles_nothing(tmp_path, journal, monkeypatch):
    def fail(lines):
        raise PieError("STORAGE_FAILED", "Full.")

    ours = [commit(journal, TURN) for _ in range(7)]
    with monkeypatch.context() as patch, pytest.raises(PieError):
        patch.setattr(journal._log, "replace", fail)
        commit(journal, Stamp())
    commit(journal, Stamp())
    assert [each.call_id for each in await journal._of_calls(ours)] == [each.call_id for each in ours]
    assert stored(tmp_path / "scene.sqlite") == {archive.group_of(TURN): 7}


async def test_a_trim_that_a_full_disk_refuses_loses_nothing(tmp_path, journal):
    resource = pytest.importorskip("resource")
    ours, usual = [commit(journal, TURN) for _ in range(7)], resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (4096, usual[1]))
    try:
        with pytest.raises(PieError, match=r"scene\.sqlite"):
            commit(journal, Stamp())
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, usual)
    commit(journal, Stamp())
    assert [each.call_id for each in await journal._of_calls(ours)] == [each.call_id for each in ours]


@pytest.mark.parametrize("harm", [Path.unlink, lambda path: path.write_bytes(b"x" * 5000)], ids=["gone", "damaged"])
async def test_without_its_archive_a_journal_refuses_old_calls_and_takes_new_ones(tmp_path, harm):
    with contextlib.closing(Journal(tmp_path / "scene.jsonl")) as journal:
        old = [commit(journal, TURN) for _ in range(7)]
    harm(tmp_path / "scene.sqlite")
    with contextlib.closing(Journal(tmp_path / "scene.jsonl")) as journal:
        await refused(journal._of_calls(old), "UNDO_EXPIRED")
        new = [commit(journal, Stamp(session="s", turn="new")) for _ in range(7)]
    with contextlib.closing(Journal(tmp_path / "scene.jsonl")) as journal:
        await refused(journal._of_calls(old), "UNDO_EXPIRED")
        assert len(await journal._of_calls(new)) == 7


async def test_an_archive_that_is_deleted_under_an_open_journal_gives_no_part_of_a_turn(tmp_path, journal):
    ours = [commit(journal, TURN) for _ in range(7)]
    (tmp_path / "scene.sqlite").unlink()
    await refused(journal._of_calls(ours), "UNDO_EXPIRED")


async def test_a_journal_that_is_started_afresh_takes_nothing_from_the_old_archive(tmp_path):
    with contextlib.closing(Journal(path := tmp_path / "scene.jsonl")) as journal:
        old = [commit(journal, TURN) for _ in range(20)]
    path.unlink()
    with contextlib.closing(Journal(path)) as journal:
        new = [commit(journal, TURN) for _ in range(7)]
        assert [each.call_id for each in await journal._of_calls(old + new)] == [each.call_id for each in new]


def test_a_newer_archive_is_refused_untouched(tmp_path):
    with contextlib.closing(sqlite3.connect(path := tmp_path / "scene.sqlite")) as database:
        database.execute("PRAGMA user_version = 99")
    before = path.read_bytes()
    with pytest.raises(PieError, match="version 99"):
        Journal(tmp_path / "scene.jsonl")
    assert path.read_bytes() == before


async def test_archived_records_name_their_files_where_the_project_has_moved_to(tmp_path):
    path, old, new, sent = tmp_path / "files.jsonl", tmp_path / "old", tmp_path / "new", past(TURN)
    with contextlib.closing(open_relocated(path, old, tmp_path)) as journal:
        journal._add(Record.of(Call(sent.call_id, "write", {}, TURN, None), files={str(old / "a.txt"): {}}))
        for _ in range(6):
            commit(journal, Stamp())
    with contextlib.closing(open_relocated(path, new, tmp_path)) as journal:
        assert [list(each.files) for each in await journal._of_calls([sent])] == [[str(new / "a.txt")]]


def test_what_release_0_1_trimmed_from_the_history_counts_as_forgotten(tmp_path):
    (path := tmp_path / "changes.jsonl").write_text(
        '{"format":"pie-changes","version":1,"trimmed":true}\n'
        '{"id":"a","name":"edit","owner":"scene","time":5,"by":"cli/person"}\n'
    )
    for _ in range(2):
        with contextlib.closing(History(path)) as history:
            assert history.forgotten(archive.group_of(TURN)) == 5
            for n in range(7):
                history.add(Change(id=str(n), name="edit", owner="scene", by="cli/person"))


async def test_a_later_change_is_named_from_the_archive(journal):
    ours, later = commit(journal, TURN, "door"), commit(journal, Stamp(), "door")
    for _ in range(6):
        commit(journal, Stamp())
    assert blame(journal, await journal._of_calls([ours]), ["door"], states_of)["door"].call_id == later.call_id


async def test_what_was_kept_for_an_undo_function_is_in_nobodys_way_after_a_trim_and_a_restart(tmp_path):
    calls = [past(TURN), past(TURN)]
    with contextlib.closing(Journal(tmp_path / "tools.jsonl")) as journal:
        for sent in calls:
            UndoFunctions(journal, dict, list).keep(Call(sent.call_id, "add", {}, TURN, None), "score", 1)
        for _ in range(6):
            commit(journal, Stamp())
    with contextlib.closing(Journal(tmp_path / "tools.jsonl")) as journal:
        functions = UndoFunctions(journal, dict, list)
        conflicts = [(await functions.diff(await journal._of_calls([sent]))).conflicts for sent in calls]
        assert [[each.call_id for each in found] for found in conflicts] == [[calls[1].call_id], []]


async def test_a_full_turn_refuses_the_agents_edits_and_its_tree_goes_on_outside_it(tmp_path, monkeypatch):
    monkeypatch.setattr(history_module, "MAX_TURN_CHANGES", 4)
    with contextlib.closing(History(tmp_path / "changes.jsonl")) as history:
        for _ in range(7):
            await enter(history, TURN)
        assert "new turn" in await refused(enter(history, TURN), "TOO_LARGE")
        assert (await enter(history, TURN, caller="behavior_tree")).stamp.turn is None
        assert len(history.standing("t", lambda each: True)) == 7
