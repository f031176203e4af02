import pytest

from pie_contracts import Event, PieError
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
    monkeypatch.setattr(events, "KEPT_EVENTS", 2)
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


def test_a_role_sees_only_its_own_audience():
    log = EventLog()
    start = log.cursor
    log.publish(Event(type="private"))
    log.publish(Event(type="shared", audience="player"))
    assert [event.type for event in log.read(start, role="player").events] == ["shared"]
    assert len(log.read(start).events) == 2
