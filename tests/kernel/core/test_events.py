from types import SimpleNamespace

import pytest
import trio
import trio.testing

from pie_contracts import Event, PieError, Stamp
from pie_kernel.core import events
from pie_kernel.core.events import EventLog


def delta(text, key="reply:0", session="a"):
    return Event(type="delta", data={"text": text}, merge_key=key, session_id=session)


def test_a_reader_gets_exactly_what_it_missed():
    log = EventLog()
    log.publish(Event(type="first"))
    cursor = log.cursor
    log.publish(Event(type="second"))
    batch = log.read(cursor)
    assert [event.type for event in batch.events] == ["second"]
    assert log.read(batch.cursor).events == []


def test_a_reader_of_some_types_passes_over_the_rest():
    log = EventLog()
    start = log.cursor
    for event in delta("a"), Event(type="wanted"), delta("b"):
        log.publish(event)
    batch = log.read(start, types=["wanted"])
    assert ([event.type for event in batch.events], batch.cursor) == (["wanted"], log.cursor)
    assert log.read("other:0", types=["wanted"]).events[0].type == "resync"


def test_neighbouring_deltas_are_merged_for_a_reader_that_is_behind_and_not_for_the_next():
    log = EventLog()
    start = log.cursor
    log.publish(delta("a"))
    middle = log.cursor
    for event in delta("b"), delta("other", "x", session="b"), delta("c"), delta("d", "reply:1"):
        log.publish(event)
    merged = log.read(start, session_id="a").events
    assert [event.data["text"] for event in merged] == ["abc", "d"]
    assert [event.data["text"] for event in log.read(merged[0].cursor).events] == ["d"]
    assert [event.data["text"] for event in log.read(middle).events] == ["b", "other", "c", "d"]


def test_a_cursor_that_is_too_old_or_from_another_kernel_is_told_to_take_a_snapshot(monkeypatch):
    monkeypatch.setattr(events, "MAX_KEPT_EVENTS", 2)
    log = EventLog()
    cursors = []
    for number in range(3):
        cursors.append(log.cursor)
        log.publish(Event(type=str(number)))
    assert [event.type for event in log.read(cursors[1]).events] == ["1", "2"]
    for cursor in cursors[0], EventLog().cursor:
        batch = log.read(cursor)
        assert ([event.type for event in batch.events], batch.cursor) == (["resync"], log.cursor)
    with pytest.raises(PieError, match="not a cursor"):
        log.read("yesterday")


@pytest.mark.parametrize("session", [None, "a"])
def test_a_role_sees_only_its_own_events_and_no_raw_messages(session):
    log = EventLog()
    start = log.cursor
    for audience in "owner", "player", "player:ada", "player:bob":
        for event_type in "message_end", "question_requested":
            log.publish(Event(type=event_type, audience=audience, session_id="a"))
    seen = log.read(start, "player:ada", session).events
    assert [(event.type, event.audience) for event in seen] == [("question_requested", "player:ada")]
    assert len(log.read(start, session_id=session).events) == 8


def test_a_sessions_reader_gets_the_hosts_events_too_in_order_and_in_batches(monkeypatch):
    monkeypatch.setattr(events, "_BATCH_BYTES", 1)
    log = EventLog()
    cursor, batches = log.cursor, []
    for number, session in enumerate(["a", None, "b", "a", "b"]):
        log.publish(Event(type=str(number), session_id=session))
    while (batch := log.read(cursor, session_id="a")).events:
        batches.append(([event.type for event in batch.events], batch.more))
        cursor = batch.cursor
    assert (batches, cursor) == ([(["0"], True), (["1"], True), (["3"], False)], log.cursor)


async def test_a_waiting_reader_is_not_woken_or_left_behind_by_other_sessions(monkeypatch, autojump_clock):
    monkeypatch.setattr(events, "MAX_KEPT_EVENTS", 2)
    log, got = EventLog(), {}

    async def wait(session):
        arguments = {"cursor": log.cursor, "sessionId": session, "waitSeconds": 60}
        batch = await log.events_read.run(arguments, SimpleNamespace(stamp=Stamp(), name="events_read"))
        got[session] = [event.type for event in batch.events], batch.cursor

    async with trio.open_nursery() as nursery:
        nursery.start_soon(wait, "a")
        nursery.start_soon(wait, "quiet")
        await trio.testing.wait_all_tasks_blocked()
        for _ in range(5):
            log.publish(delta("x", session="busy"))
        assert trio.lowlevel.current_statistics().tasks_runnable == 0
        log.publish(Event(type="mine", session_id="a"))
    assert got == {"a": (["mine"], log.cursor), "quiet": ([], log.cursor)}
