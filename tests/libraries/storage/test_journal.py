import pytest

from pie_contracts import PieError, Stamp
from pie_host_storage import journal
from pie_sdk import Call, Journal


def call(call_id, **arguments):
    return Call(call_id, "edit", arguments, Stamp(session="s", turn="t"), None)


@pytest.fixture
def path(tmp_path):
    return tmp_path / "scene.jsonl"


def reopened(opened, path):
    opened.close()
    return Journal(path)


def test_a_call_is_recalled_after_reopening_with_all_that_was_recorded(path):
    opened = Journal(path)
    opened.commit(call("a", n=1), effect={"n": 1}, inverse={"n": 0}, result="done")
    opened = reopened(opened, path)
    record = opened.recall(call("a", n=1))
    assert (record.effect, record.inverse, record.result, record.turn) == ({"n": 1}, {"n": 0}, "done", "t")
    assert opened.recall(call("b", n=1)) is None
    with pytest.raises(PieError, match="other arguments"):
        opened.recall(call("a", n=2))


def test_there_is_one_writer(path):
    first = Journal(path)
    with pytest.raises(PieError, match="Another process"):
        Journal(path)
    reopened(first, path)


def test_a_record_torn_at_any_byte_is_dropped_and_the_next_one_is_whole(path):
    opened = Journal(path)
    opened.commit(call("a"), effect="kept")
    before = path.stat().st_size
    opened.commit(call("b"), effect="tørn")
    opened.close()
    whole = path.read_bytes()
    for size in range(before, len(whole) - 1):
        path.write_bytes(whole[:size])
        opened = Journal(path)
        opened.commit(call("c"), effect="next")
        opened = reopened(opened, path)
        assert [record.effect for record in opened.records()] == ["kept", "next"]
        opened.close()


def test_a_write_that_fails_half_way_is_not_recorded_and_does_not_spoil_the_next(path):
    resource = pytest.importorskip("resource")
    opened = Journal(path)
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (1 << 24, limits[1]))
    try:
        with pytest.raises(PieError, match=r"Cannot write .*scene\.jsonl"):
            opened.commit(call("a"), effect="x" * (1 << 24))
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    opened.commit(call("b"), effect="next")
    assert [record.effect for record in reopened(opened, path).records()] == ["next"]


def test_a_newer_format_is_refused_untouched(path):
    path.write_bytes(content := b'{"format":"pie-journal","version":2}\n{"torn')
    with pytest.raises(PieError, match="version 2"):
        Journal(path)
    assert path.read_bytes() == content


def test_trimming_keeps_the_window_the_marks_and_whatever_is_unsaved(path, monkeypatch):
    monkeypatch.setattr(journal, "KEPT_RECORDS", 3)
    opened = Journal(path)
    opened.set_mark("saved", {"number": 2})
    for number in range(1, 11):
        opened.commit(call(f"c{number}"), effect=number)
    opened.trim(saved=2)
    assert [record.effect for record in opened.records()] == [3, 4, 5, 6, 7, 8, 9, 10]
    opened.trim(saved=10)
    opened.commit(call("c11"), effect=11)
    opened = reopened(opened, path)
    assert [(record.number, record.effect) for record in opened.records()] == [(8, 8), (9, 9), (10, 10), (11, 11)]
    assert opened.get_mark("saved") == {"number": 2}
