"""An undo that finds its changes absent says so, and is still there when they are back."""

import subprocess

import pytest

from end_to_end.undo.turns import create, move, studio, tree, write
from rig import refused


def git(work, *arguments):
    who = ["-c", "user.name=A", "-c", "user.email=a@example.com", "-c", "commit.gpgsign=false"]
    subprocess.run(["git", *who, *arguments], cwd=work.project, check=True, capture_output=True)


async def commit(work, branch, *paths):
    await work.host.restart("scene")  # It saves first.
    git(work, "checkout", "-b", branch)
    git(work, "add", *(paths or ["."]))
    git(work, "commit", "-m", branch)


async def begin(work):
    git(work, "init")
    await work.turn("zero", create("House"), write("a.txt", "old"))
    await commit(work, "older")


async def contents(work):
    trees = [each["treeId"] for each in (await work.call("behavior_tree_status"))["trees"]]
    return await work.names(), sorted(path.read_text() for path in work.project.glob("*.txt")), trees


BEFORE = ["House"], ["old"], []
WORK = create("Door"), move("House", 1), write("a.txt", "new"), write("b.txt", "made"), tree("guard")


async def test_a_rewind_on_an_older_branch_says_that_nothing_applies_and_works_on_the_newer():
    async with studio("scene", "files", "behavior_tree") as work:
        await begin(work)
        await work.turn("one", *WORK)
        by_hand = await work.call_id(*create("Lamp"))
        await commit(work, "newer")

        git(work, "checkout", "older")
        assert "nothing of the turn" in await refused(work.rewind("one"), "NOT_UNDOABLE")
        assert "/undo zero" in await refused(work.call("turn_rewind"), "NOT_UNDOABLE")
        assert "applies" in await refused(work.call("call_undo", {"callId": by_hand}), "NOT_UNDOABLE")
        found = await work.call("turn_diff")
        assert (found["undone"], found["total"], found["absent"], await contents(work)) == (False, 5, 5, BEFORE)

        git(work, "checkout", "newer")
        await work.call("call_undo", {"callId": by_hand})
        assert (await work.rewind("one"))["total"] == 5
        assert await contents(work) == BEFORE


@pytest.mark.heavy
async def test_a_rewind_that_applies_in_part_takes_back_that_part_and_the_rest_when_it_is_back():
    async with studio("scene", "files", "behavior_tree") as work:
        await begin(work)
        await work.turn("one", *WORK)
        await commit(work, "newer", "pie", "a.txt")

        git(work, "checkout", "older")
        rewind = await work.call_id("turn_rewind")
        await work.call("call_undo", {"callId": rewind})
        assert await contents(work) == (["House"], ["made", "old"], [])  # Nothing of the newer branch came with it.
        done = await work.call("turn_rewind")
        assert ([each["subject"] for each in done["changes"]], done["absent"]) == (["b.txt"], 4)
        await refused(work.rewind("one"), "NOT_UNDOABLE")
        assert (await work.call("turn_diff"))["clientTurnId"] == "zero"

        git(work, "checkout", "newer")
        await work.host.kill("kernel")
        assert (await work.call("turn_rewind"))["total"] == 4
        assert await contents(work) == BEFORE


@pytest.mark.heavy
async def test_a_rewind_while_its_worker_is_away_is_still_there_when_it_is_back(tmp_path):
    places = {"project": tmp_path / "game", "home": tmp_path / "home"}
    async with studio("files", **places) as work:
        await work.turn("one", write("a.txt", "a"))
    async with studio(**places) as work:
        assert "the files worker is not running" in await refused(work.rewind("one"), "NOT_UNDOABLE")
    async with studio("files", **places) as work:
        await work.rewind("one")
        assert not (work.project / "a.txt").exists()
