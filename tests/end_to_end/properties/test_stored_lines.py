"""Journals, sessions and tokens."""

import itertools
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from end_to_end.properties.parser_strategies import JSON, TEXT, damaged, garbled
from pie_contracts import PieError, Stamp
from pie_contracts.agent.messages import UserMessage, text_of
from pie_contracts.bus.codec import pack
from pie_host_project.roles.tokens import Bearer, make_token, read_token
from pie_kernel.agent.sessions.file import Session
from pie_kernel.agent.sessions.listing import listing, preview_of
from pie_sdk import Call, Journal

OWNER_TOKEN = "0123456789abcdef"


@pytest.fixture(scope="module")
def fresh(tmp_path_factory):
    folder, numbers = tmp_path_factory.mktemp("lines"), itertools.count()
    return lambda: folder / f"time_{next(numbers)}.jsonl"


TEARS = st.tuples(st.integers(0, 3), st.integers(0, 2) | st.integers(0, 300), st.sampled_from([b"", bytes(40)]))
"""Which line, how many bytes from its end, and what follows: after a power cut a file can be longer than its data."""


def tear(path, ends, line, lost, unwritten):
    """How many of the lines that end at `ends` are still whole. One that lacks only its line break is."""
    whole = path.read_bytes()
    size = max(ends[line % len(ends)] - lost, whole.index(b"\n") + 1)
    path.write_bytes(whole[:size] + (b"" if size + 1 in ends else unwritten))
    return sum(end - 1 <= size for end in ends)


@given(st.lists(JSON, min_size=1, max_size=4), TEARS)
def test_a_journal_torn_anywhere_keeps_its_whole_records_and_takes_more(fresh, effects, how):
    def commit(*effects):
        journal, ends = Journal(path), []
        for effect in effects:
            journal.commit(Call(f"call{journal.last_number}", "edit", {}, Stamp(), None), effect=[effect])
            ends.append(path.stat().st_size)
        kept = [record.effect[0] for record in journal.records()]
        journal.close()
        return ends, kept

    path = fresh()
    whole = tear(path, commit(*effects)[0], *how)
    commit("later")
    assert commit()[1] == [*effects[:whole], "later"]


@given(st.lists(TEXT, min_size=1, max_size=4), TEARS)
def test_a_session_torn_anywhere_keeps_its_whole_entries_and_takes_more(fresh, texts, how):
    def say(*texts):
        session, ends = Session(path, path.parent), []
        for text in texts:
            session.append("message", message=UserMessage(content=text))
            ends.append(path.stat().st_size)
        session.close()
        return ends, [text_of(entry.message) for entry in session.branch]

    path = fresh()
    whole = tear(path, say(*texts)[0], *how)
    say("later")
    assert say()[1] == [*texts[:whole], "later"]


_WHEN = "2026-01-01T00:00:00.000Z"
_REPLY = {"role": "assistant", "content": [{"type": "toolCall", "id": "c", "name": "f", "arguments": {}}]}
SESSION = [
    {"type": "session", "version": 3, "id": "s", "cwd": "/", "pie": {"role": "player", "user": "u"}},
    {
        "type": "message",
        "id": "a",
        "parentId": None,
        "message": {"role": "user", "content": "hi"},
        "pie": {"turn": "t"},
    },
    {"type": "message", "id": "b", "parentId": "a", "message": _REPLY},
    {"type": "compaction", "id": "c", "parentId": "b", "summary": "so", "tokensBefore": 1, "timestamp": _WHEN},
    {"type": "session_info", "id": "d", "parentId": "c", "name": "Doors"},
]


def _lines(entries):
    return "".join(f"{json.dumps(entry)}\n" for entry in entries).encode()


@given(damaged(SESSION).map(_lines) | garbled(_lines(SESSION)))
def test_a_damaged_session_is_listed_and_either_opens_or_is_refused_untouched(fresh, data):
    (path := fresh()).write_bytes(data)
    assert pack(listing([path], None, (), 1))
    try:
        session = Session(path, path.parent)
    except PieError as error:
        assert str(path) in error.message
        assert path.read_bytes() == data
    else:
        session.close()
        assert [entry.parent for entry in session.branch] == [None, *session.branch][: len(session.branch)]
        assert pack([session.name, *map(preview_of, session.branch)])


BEARERS = st.builds(Bearer, role=TEXT, user=st.none() | TEXT, expires_at=st.none() | st.floats(1e11, 1e12))


@given(BEARERS, st.integers(0, 1000), st.text(max_size=2))
def test_a_token_gives_its_bearer_back_and_no_other_text_does(bearer, place, other):
    token = make_token(OWNER_TOKEN, bearer)
    assert read_token(OWNER_TOKEN, token) == bearer
    place %= len(token)
    forged = token[:place] + other + token[place + 1 :]
    for key, given_token in [(OWNER_TOKEN + "0", token), *[(OWNER_TOKEN, forged)] * (forged != token)]:
        with pytest.raises(PieError, match="Wrong token"):
            read_token(key, given_token)
