"""The fault campaign passes on the real host, and fails on one whose journal is broken."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

pytestmark = [pytest.mark.heavy, pytest.mark.timeout(900)]

CAMPAIGN = Path(__file__).parents[3] / "benchmarks/faults"
BREAKAGE = """
import sys

if "pie_kernel" in sys.orig_argv or "pie_kernel.core.boot" in sys.orig_argv:
    from pie_host_storage.journal import Journal
{}
"""
LOSES_RECORDS = """
    from pie_scene.levels.level import Level

    append, save = Journal._append, Level.save

    async def save_only_at_first(self):  # So that the journal is all that stands between an edit and its loss.
        if not self.has_had_file:
            await save(self)

    def append_no_record(self, value, **options):
        size = self._log.path.stat().st_size
        append(self, value, **options)
        if self._log.path.stem == "scene" and hasattr(value, "effect"):
            self._log._file.truncate(size)

    Journal._append, Level.save = append_no_record, save_only_at_first
"""
FORGETS_CALL_IDS = """
    Journal.recall = lambda self, call: None
"""


def campaign(scratch, *arguments, breakage=None):
    env = os.environ | {"TMPDIR": str(scratch)}
    if breakage:
        (scratch / "sitecustomize.py").write_text(BREAKAGE.format(breakage))
        env["PYTHONPATH"] = os.pathsep.join(filter(None, [str(scratch), env.get("PYTHONPATH")]))
    command = [sys.executable, CAMPAIGN, "--seed", "1", "--json", *arguments]
    done = subprocess.run(command, env=env, capture_output=True, text=True)
    assert done.stdout, done.stderr
    report = json.loads(done.stdout)
    assert done.returncode == bool(report["violations"])
    assert len(list(scratch.glob("pie-faults-*/history.jsonl"))) == done.returncode
    return report


def test_every_victim_and_every_kind_of_fault_leave_no_violation(tmp_path):
    report = campaign(tmp_path, "--faults", "18")
    assert report["violations"] == []
    faults = {"kill", "pause", "freeze", "restart", "stall", "vanish", "fill"}
    assert {row["kind"] for row in report["rows"]} == faults | {"rename", "switch", "save", "lock", "checkout"}
    assert len({row["victim"] for row in report["rows"]}) == 14
    assert report["playtestsPassed"] >= 2 and report["liveGames"] >= 1


@pytest.mark.parametrize("kind", ["lost", "doubled"])
def test_a_broken_journal_is_caught(tmp_path, kind):
    breakage = {"lost": LOSES_RECORDS, "doubled": FORGETS_CALL_IDS}[kind]
    report = campaign(tmp_path, "--faults", "1", "--only", "scene:kill", breakage=breakage)
    assert any(each["kind"] == kind and "object:" in each["message"] for each in report["violations"])
