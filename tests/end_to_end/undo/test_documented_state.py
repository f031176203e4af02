"""The docs' code for state with undo, and what else their words lead one to write."""

import os
import re
from pathlib import Path

import pytest

from end_to_end.undo.turns import studio
from rig import PROBE, refused

DOCS = Path(__file__).parents[3] / "docs"

SUMS_ITS_RECORDS = """
from contextlib import asynccontextmanager
import os

from pie_sdk import Call, Worker, tool, tools_of

class Score:
    @asynccontextmanager
    async def lifespan(self, context):
        self.journal, self.fuse = context.open_journal(), context.project / "fuse"
        self.total = sum(record.effect for record in self.journal.records())
        yield

    def blow(self):
        if self.fuse.exists():
            self.fuse.unlink()
            os._exit(1)

    @tool(journaled=True)
    async def score_add(self, points: int, call: Call):
        call.keep_for_undo(points, "score" if points else "nothing")
        self.blow()
        self.journal.commit(call, effect=points, result={"total": self.total + points})
        self.total += points
        return {"total": self.total}

    @score_add.undo
    async def take_back(self, points, call: Call):
        COMMIT
        self.total -= points

score = Score()
worker = Worker("score", tools_of(score), lifespan=score.lifespan)
"""
COMMITS = SUMS_ITS_RECORDS.replace("COMMIT", "self.journal.commit(call, effect=-points); self.blow()")


def code_of(page, file):
    return re.search(rf"```python\n(# {file}\n.*?)```", (DOCS / page).read_text("utf-8"), re.DOTALL)[1]


def scoring(folder, code):
    (folder / "pie_score.py").write_text(code)
    return studio("score", env={"PYTHONPATH": os.pathsep.join([str(folder), str(PROBE)])})


def add(points):
    return "score_add", {"points": points}


async def total(work):
    """It leaves no call in the way of an undo."""
    found = (await work.call(*add(0)))["total"]
    await work.call("call_undo")
    return found


@pytest.mark.parametrize(
    "code",
    [
        pytest.param(lambda: code_of("reference/sdk.md", "pie_score.py"), id="the page's"),
        pytest.param(lambda: SUMS_ITS_RECORDS.replace("COMMIT", "pass"), id="only in memory", marks=pytest.mark.heavy),
        pytest.param(lambda: COMMITS, id="with a commit", marks=pytest.mark.heavy),
    ],
)
async def test_an_undo_of_a_workers_state_outlasts_restarts(tmp_path, code):
    async with scoring(tmp_path, code()) as work:
        await work.call(*add(1))
        await work.turn("one", add(20), add(300))
        await work.host.kill("score")
        assert await total(work) == 321
        rewind = await work.call_id("turn_rewind")
        await work.host.kill("score")
        assert await total(work) == 1
        assert "cannot be taken back" in await refused(work.call("call_undo", {"callId": rewind}), "NOT_UNDOABLE")
        assert await work.call(*add(20)) == {"total": 21}


@pytest.mark.heavy
async def test_the_pages_worker_trims_its_journal_and_still_takes_back_a_turn(tmp_path):
    async with scoring(tmp_path, code_of("reference/sdk.md", "pie_score.py")) as work:
        await work.call(*add(5_000))
        await work.turn("one", *[add(1)] * 2_100)
        await work.host.kill("score")
        assert len((work.state / "journals/score.jsonl").read_bytes().splitlines()) < 4_000
        assert await total(work) == 7_100
        await work.rewind("one")
        await work.host.kill("kernel")
        assert await total(work) == 5_000


@pytest.mark.heavy
async def test_a_crash_beside_a_commit_doubles_neither_a_call_nor_its_undo(tmp_path):
    async with scoring(tmp_path, COMMITS) as work:
        (work.project / "fuse").touch()
        call = await work.call_id(*add(7))
        (work.project / "fuse").touch()
        assert (await work.call("call_undo", {"callId": call}))["notUndoable"] == []
        assert await total(work) == 0


@pytest.mark.heavy
async def test_the_pages_own_tool_is_undone_once_across_a_restart():
    async with studio("tools") as work:
        (work.project / "pie/tools").mkdir(parents=True, exist_ok=True)
        (work.project / "pie/tools/gold.py").write_text(code_of("guides/own-tools.md", "pie/tools/gold.py"))
        await work.call("project_trust", {"trusted": True})
        await work.host.restart("tools")
        await work.call("add_gold", {"amount": 1})
        await work.turn("one", ("add_gold", {"amount": 20}), ("add_gold", {"amount": 300}), ("call_undo", {}))
        await work.host.kill("tools")
        assert (await work.rewind("one"))["notUndoable"] == []  # What the model took back is not taken back again.
        assert (work.project / "gold.txt").read_text() == "1"
