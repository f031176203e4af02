import contextlib
import csv
import io
import json
import sys

import pytest
import trio

from pie_contracts import Capability, ErrorCode, PieError, Risk, Stamp
from pie_contracts.host.audit import AuditEntry, AuditFilter
from pie_host_project.audit.files import find_entries, read_page
from pie_host_project.audit.formats import render
from pie_kernel.calls.audit import recorder
from pie_kernel.calls.audit.recorder import Audit
from pie_kernel.calls.call import kernel_call

READ = Capability(name="look", read_only=True)
WRITE = Capability(name="write", risk=Risk.MEDIUM)
POLL = Capability(name="health", read_only=True, summed=True)


@pytest.fixture
def audit(tmp_path):
    with contextlib.closing(Audit(tmp_path, "0123456789abcdef")) as audit:
        yield audit


def record(audit, capability, arguments=None, error=None, stamp=None, **facts):
    call = kernel_call(capability.name, arguments, stamp or Stamp())
    for name, value in ({"risk": capability.risk} | facts).items():
        setattr(call, name, value)
    audit.begin(call, capability)
    audit.record(call, capability, None, error)


def entries(state, **filters):
    return list(find_entries(state, AuditFilter(**filters)))[::-1]


async def test_writes_land_at_once_reads_soon_and_sums_each_minute(audit, tmp_path, autojump_clock):
    async with trio.open_nursery() as nursery:
        nursery.start_soon(audit.run)
        record(audit, READ)
        for error in None, None, PieError("NOPE", "No."):
            record(audit, WRITE, error=error, frame=True)
        record(audit, WRITE, frame=True, decision="allowed")
        record(audit, POLL, risk=Risk.HIGH)
        assert [entry.name for entry in entries(tmp_path)] == ["write", "health"]
        await trio.sleep(0.1)
        assert [entry.name for entry in entries(tmp_path)] == ["look", "write", "health"]
        await trio.sleep(60)
        total = entries(tmp_path)[-1]
        assert (total.outcome, total.count, total.failures, total.error_code) == ("summed", 3, 1, "NOPE")
        assert trio.lowlevel.current_statistics().seconds_to_next_deadline == float("inf")
        nursery.cancel_scope.cancel()


async def test_any_value_and_any_error_can_be_recorded(audit, tmp_path):
    record(audit, WRITE, {b"k": float("nan"), 1: tmp_path, "\ud800": "\udfff"}, ZeroDivisionError("oops"))
    with trio.CancelScope() as scope:
        scope.cancel()
        try:
            await trio.lowlevel.checkpoint()
        except trio.Cancelled as cancelled:
            record(audit, WRITE, b"raw", cancelled, replay="recall")
            raise
    assert [entry.error_code for entry in entries(tmp_path)] == ["INTERNAL", "CANCELLED"]
    assert "only asked" in render(entries(tmp_path), "text")[0]


def test_files_rotate_and_polling_never_pushes_out_a_write(audit, tmp_path, monkeypatch):
    monkeypatch.setattr("pie_host_project.audit.files.MAX_FILE_BYTES", 2000)
    for index in range(200):
        record(audit, WRITE, index)
    kept = [entry.arguments for entry in entries(tmp_path)]
    assert kept == list(range(200 - len(kept), 200))
    for _ in range(3000):
        record(audit, READ)
    assert [entry.arguments for entry in entries(tmp_path, tool="wr*")] == kept
    files = list((tmp_path / "audit").iterdir())
    assert len(files) == 13
    for path in files:
        assert json.loads(path.read_text().partition("\n")[0])["version"] == 1
        assert sys.platform == "win32" or path.stat().st_mode & 0o777 == 0o600


def test_a_torn_line_is_skipped(audit, tmp_path):
    record(audit, WRITE, 1)
    audit.close()
    (path,) = (tmp_path / "audit").iterdir()
    path.write_bytes(path.read_bytes() + b'{"number":3,"ti')
    assert len(entries(tmp_path)) == 1
    with contextlib.closing(Audit(tmp_path, "0123456789abcdef")) as successor:
        record(successor, WRITE, 2)
    assert [entry.arguments for entry in entries(tmp_path)] == [1, 2]


def test_a_newer_version_is_refused_untouched(audit, tmp_path):
    record(audit, WRITE, 1)
    audit.close()
    (path,) = (tmp_path / "audit").iterdir()
    path.write_bytes(newer := path.read_bytes().replace(b'"version":1', b'"version":2'))
    for use in lambda: Audit(tmp_path, "token"), lambda: entries(tmp_path):
        with pytest.raises(PieError) as caught:
            use()
        assert caught.value.code == ErrorCode.UNSUPPORTED_VERSION
    assert path.read_bytes() == newer


def test_a_log_that_cannot_be_written_warns_once_and_later_says_how_much_was_lost(audit, tmp_path, caplog):
    (tmp_path / "audit").touch()
    for _ in range(5):
        record(audit, WRITE)
    assert len(caplog.records) == 1
    (tmp_path / "audit").unlink()
    record(audit, WRITE)
    assert [(entry.outcome, entry.count) for entry in entries(tmp_path)] == [("ok", None), ("lost", 5)]


@pytest.fixture
def four_entries(audit, tmp_path):
    record(audit, READ, "first", began=100.0)
    record(audit, WRITE, {"a": ['木"箱 Crate']}, caller="mcp", stamp=Stamp(origin="model", session="s", turn="t"))
    record(audit, READ, "third", PieError("NOT_CONFIRMED", "No."), decision="declined")
    record(audit, POLL)
    audit.close()
    return entries(tmp_path)


@pytest.mark.parametrize(
    ("filters", "places"),
    [
        ({"caller": "mcp"}, [1]),
        ({"origin": "model"}, [1]),
        ({"session_id": "s"}, [1]),
        ({"client_turn_id": "t"}, [1]),
        ({"tool": "w*"}, [1]),
        ({"text": '木"箱 crate'}, [1]),
        ({"failed": True}, [2]),
        ({"decision": "declined"}, [2]),
        ({"until": 100}, [0]),
        ({"since": 101, "failed": False}, [1, 3]),
        ({"sums": False}, [0, 1, 2]),
    ],
)
def test_a_filter_narrows(four_entries, tmp_path, filters, places):
    assert entries(tmp_path, **filters) == [four_entries[place] for place in places]


def test_pages_meet_exactly(four_entries, tmp_path):
    newer = read_page(tmp_path, AuditFilter(), 2)
    older = read_page(tmp_path, AuditFilter(before=newer.before), 2)
    assert (older.entries + newer.entries, older.before) == (four_entries, None)


def test_a_large_export_goes_to_a_file(audit, tmp_path):
    for _ in range(70):
        record(audit, WRITE, "x" * 15_000)
    exported = recorder._export(tmp_path, recorder.ExportAudit(format="jsonl"))
    assert (exported.count, exported.text) == (70, None)
    assert len((tmp_path / exported.path).read_text().splitlines()) == 70
    assert recorder._export(tmp_path, recorder.ExportAudit(format="jsonl", download=True)).text.count("\n") == 70


def entry_full_of(text):
    fields = ("call_id", "parent_id", "name", "display_name", "caller", "role", "session_id", "client_turn_id")
    filled = dict.fromkeys((*fields, "arguments", "error", "error_code"), text)
    return AuditEntry(number=1, time=1e9, outcome="failed", result=-1, **filled)


@pytest.mark.parametrize("delimiter", ",;\t")
def test_no_csv_cell_can_become_a_formula(delimiter):
    starts = tuple("=+-@\uff1d\uff0b\uff0d\uff20")
    leads = ("", " ", "\t", "\r", "\n", "\u3000", "\ufeff", "a;", "a; ", 'a;"', "a,", 'a",', "a\n", "a\t")
    text, count = render([entry_full_of(f"{lead}{start}1+1") for lead in leads for start in starts], "csv")
    rows = list(csv.reader(io.StringIO(text, newline=""), delimiter=delimiter))
    assert len(rows) == count + 1
    assert not [cell for row in rows for cell in row if cell.lstrip().startswith(starts) or cell[:1] in ("\t", "\r")]


@pytest.mark.parametrize("form", ["text", "jsonl", "csv"])
def test_an_entry_is_one_line_that_a_terminal_only_shows(form):
    entry = entry_full_of("木箱\n[2026-01-01 00:00:00] true\r\x1b[2J\x9b\x7f\x85\u2028\u202e\U000e0041")
    text = render([entry], form)[0]
    (line,) = text.splitlines()[form == "csv" :]
    assert line.isprintable()
    assert "木箱" in line
    assert text.startswith("\ufeff") == (form == "csv")
    assert form != "jsonl" or AuditEntry.model_validate_json(line) == entry
