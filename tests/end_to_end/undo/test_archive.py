"""What outlasts the journal's window and the kernel's, with windows of two."""

import contextlib
import itertools
import time

import pytest

from pie_contracts import Capability, PieError, Stamp
from pie_contracts.host.undo import PastCall
from pie_host_storage import archive
from pie_host_storage import journal as journal_module
from pie_host_storage.net_change import blame, states_of
from pie_kernel.calls.call import RoutedCall
from pie_kernel.calls.undo import history as history_module
from pie_kernel.calls.undo.history import History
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
    assert max(len(list((tmp_path / name).iterdir())) for name in ("scene", "changes")) <= 101


async def test_old_turns_expire_and_leave_the_disk_but_the_latest_20_stay_at_any_size(tmp_path, journal, monkeypatch):
    monkeypatch.setattr(archive, "_KEPT_BYTES", 1)
    turns = [[commit(journal, Stamp(session="s", turn=str(n))) for _ in range(5)] for n in range(30)]
    assert len(list((tmp_path / "scene").iterdir())) == 20
    assert [len(await journal._of_calls(calls)) for calls in turns[-20:]] == [5] * 20
    await refused(journal._of_calls(turns[8]), "UNDO_EXPIRED")


async def test_a_persons_few_calls_outlast_a_turns_flood_but_not_their_own(tmp_path, journal, monkeypatch):
    monkeypatch.setattr(archive, "_FULL_LINES", 10)
    ours = []
    for _ in range(20):
        ours.append(commit(journal, Stamp()))
        for _ in range(5):
            commit(journal, TURN)
    assert len(await journal._of_calls(ours)) == 20
    for _ in range(100):
        commit(journal, Stamp())
    await refused(journal._of_calls(ours[:1]), "UNDO_EXPIRED")
    assert len(list((tmp_path / "scene").glob("person*"))) == 4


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
    [path] = (tmp_path / "scene").iterdir()
    path.write_bytes(path.read_bytes()[:-9])
    commit(journal, Stamp())
    assert [each.call_id for each in await journal._of_calls(ours)] == [each.call_id for each in ours]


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
