import json
import shutil
from pathlib import Path

import pytest

from pie_contracts import PieError
from pie_contracts.agent.messages import UserMessage, text_of
from pie_contracts.agent.truncation import MAX_BYTES, bounded
from pie_kernel.agent.prompt.context import messages_of
from pie_kernel.agent.sessions.file import Session

PI_SESSIONS = Path(__file__).parents[5] / "shared" / "reference" / "pi-sessions"


def saved(tmp_path, *texts):
    session = Session.create(tmp_path, tmp_path)
    for text in texts:
        session.append("message", message=UserMessage(content=text))
    session.close()
    return session.path


def texts(session):
    return [text_of(message) for message in messages_of(session) if hasattr(message, "content")]


def test_the_file_is_pis_version_3_and_has_one_writer(tmp_path):
    path = saved(tmp_path, "a\u2028b", "c")
    header, first, second = (json.loads(line) for line in path.read_bytes().split(b"\n")[:-1])
    assert (header["type"], header["version"], header["cwd"]) == ("session", 3, str(tmp_path))
    assert (first["parentId"], second["parentId"], len(first["id"])) == (None, first["id"], 8)
    assert texts(Session(path, tmp_path)) == ["a\u2028b", "c"]
    with pytest.raises(PieError) as caught:
        Session(path, tmp_path)
    assert caught.value.code == "SESSION_LOCKED"


def test_a_torn_last_line_costs_only_itself(tmp_path):
    path = saved(tmp_path, "a", "b")
    path.write_bytes(path.read_bytes()[:-20])
    session = Session(path, tmp_path)
    session.append("message", message=UserMessage(content="c"))
    session.close()
    assert texts(Session(path, tmp_path)) == ["a", "c"]


def test_a_damaged_line_is_reported_and_the_history_before_it_stays(tmp_path):
    path = saved(tmp_path, "a", "b", "c")
    lines = path.read_bytes().split(b"\n")
    lines[2] = b"\0\0\0"
    path.write_bytes(b"\n".join(lines))
    session = Session(path, tmp_path)
    assert (texts(session), session.damaged_lines) == (["a", "c"], [3])


def test_a_newer_version_is_refused_untouched(tmp_path):
    path = saved(tmp_path, "a")
    path.write_bytes(content := path.read_bytes().replace(b'"version":3', b'"version":4')[:-5])
    with pytest.raises(PieError, match="version 4"):
        Session(path, tmp_path)
    assert path.read_bytes() == content


@pytest.mark.skipif(not PI_SESSIONS.is_dir(), reason="needs ../shared, which a fresh clone does not have")
def test_a_session_that_pi_wrote_opens_on_its_active_branch(tmp_path):
    session = Session(Path(shutil.copy(PI_SESSIONS / "branch-compaction.jsonl", tmp_path)), tmp_path)
    assert session.damaged_lines == []
    assert texts(session)[-2:] == ["Go ahead.", "Done."]
    assert "Try SQLite." not in texts(session)


@pytest.mark.parametrize("result", [{"rows": [{"n": n, "pad": "x" * 50} for n in range(10_000)]}, {"log": "é" * 10**6}])
def test_a_long_result_reaches_the_model_as_whole_json_that_says_it_was_cut(result):
    text = bounded(result)
    body, _, note = text.rpartition("\n")
    assert len(text.encode()) <= MAX_BYTES
    assert json.loads(body).keys() == result.keys()
    assert "has been cut" in note


@pytest.mark.parametrize("damaged", [0, 2])
def test_damage_to_the_header_or_to_the_first_kept_entry_costs_only_that_line(tmp_path, damaged):
    session = Session(saved(tmp_path, "old", "first kept", "second kept"), tmp_path)
    session.append("compaction", summary="S", firstKeptEntryId=session.branch[1].id)
    session.close()
    lines = session.path.read_bytes().split(b"\n")
    lines[damaged] = lines[damaged][:30]
    session.path.write_bytes(b"\n" + b"\n".join(lines))
    reopened = Session(session.path, tmp_path)
    assert (reopened.id, reopened.damaged_lines) == (session.id, [damaged + 2])
    assert texts(reopened) == ["first kept", "second kept"][bool(damaged) :]
