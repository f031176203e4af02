import contextlib

import pytest

from pie_contracts import Model, PieError
from pie_host_storage.record_log import LogFormat, RecordLog


class Score(Model):
    points: int


FIRST = LogFormat("scores", int)
THIRD = LogFormat("scores", Score, [lambda number: {"score": number}, lambda record: {"points": record["score"]}])


@pytest.fixture
def path(tmp_path):
    return tmp_path / "scores.jsonl"


def load(path, log_format, *then_add):
    with contextlib.closing(RecordLog(path, log_format)) as log:
        records = log.load()
        for record in then_add:
            log.add(record)
    return records


def test_the_header_is_written_once_with_the_first_record(path):
    load(path, FIRST, 1, 2)
    assert load(path, FIRST, 3) == [1, 2]
    assert path.read_text() == '{"format":"scores","version":1}\n1\n2\n3\n'


def test_a_torn_header_is_written_again(path):
    path.write_text('{"format":"sco')
    load(path, FIRST, 1)
    assert path.read_text() == '{"format":"scores","version":1}\n1\n'


@pytest.mark.parametrize(
    "text",
    ["7\n", '{"format":"scores","version":1}\n7\n{"damaged\n', '{"format":"scores","version":2}\n{"score":7}\n'],
    ids=["no header", "version 1", "version 2"],
)
def test_an_older_file_is_migrated_once(path, text):
    path.write_text(text)
    assert load(path, THIRD, Score(points=8)) == [Score(points=7)]
    assert load(path, THIRD) == [Score(points=7), Score(points=8)]


def test_a_newer_file_is_refused_untouched(path):
    load(path, THIRD, Score(points=7))
    before = path.read_bytes()
    with pytest.raises(PieError, match="version 3"):
        load(path, FIRST)
    assert path.read_bytes() == before


def test_a_damaged_record_is_skipped_and_reported_by_its_line(path, caplog):
    path.write_text('{"format":"scores","version":1}\n1\n"two"\n3\n')
    assert load(path, FIRST) == [1, 3]
    assert "line 3 is damaged" in caplog.text
