"""A filter passes over most lines unparsed. These are the entries that could fool it."""

import json

import pytest

from pie_contracts.host.audit import AuditFilter
from pie_host_project.audit.files import find_entries, series_of

LINES = [
    {"time": 1, "name": "bash", "number": 1, "outcome": "unfinished", "sessionId": "s-1"},
    {"time": 2, "name": "bash", "number": 2, "outcome": "ok", "ends": 1},
    {"time": 3, "name": "read_file", "number": 3, "outcome": "failed", "arguments": {"a": 0, "outcome": "ok"}},
    {"arguments": {"a": 0, "number": 99, "outcome": "ok"}, "time": 4, "name": "odd", "outcome": "failed", "number": 4},
    {"time": 5, "name": "health", "number": 5, "outcome": "summed", "failures": 2},
    {"time": 6, "name": "say", "number": 6, "outcome": "ok", "result": "Straße", "sessionId": 's"2'},
    {"time": 7, "name": "say", "number": 7, "outcome": "ok", "result": {"Done": True}, "caller": "mcp"},
]


@pytest.mark.parametrize("escaped", [False, True])
@pytest.mark.parametrize(
    ("wanted", "numbers"),
    [
        ({}, [7, 6, 5, 4, 3, 2]),
        ({"failed": True}, [5, 4, 3]),
        ({"before": 5}, [4, 3, 2]),
        ({"before": 2}, []),
        ({"session_id": "s-1"}, []),
        ({"session_id": 's"2'}, [6]),
        ({"tool": "r?ad*file"}, [3]),
        ({"tool": "[bo]*"}, [4, 2]),
        ({"caller": "mcp"}, [7]),
        ({"text": "STRASSE"}, [6]),
        ({"text": "True"}, [7]),
        ({"text": "done"}, [7]),
    ],
)
def test_a_filter_finds_just_the_entries_that_match(tmp_path, wanted, numbers, escaped):
    series, _ = series_of(tmp_path)
    for line in LINES:
        series.append(json.dumps(line, separators=(",", ":"), ensure_ascii=escaped).encode())
    series.close()
    assert [entry.number for entry in find_entries(tmp_path, AuditFilter(sums=True, **wanted))] == numbers
