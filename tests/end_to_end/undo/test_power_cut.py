"""What is acknowledged is on the disk. Each process logs its syncs, and all else counts as lost."""

import json
import os
import shutil
import sys
from collections import defaultdict
from pathlib import Path

import pytest

from end_to_end.undo.turns import create, drags, studio, tree, write
from rig import PROBE

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="Windows cannot sync a folder.")


class Disk:
    def __init__(self, folder):
        self.log = folder / "syncs"
        self.env = {"PYTHONPATH": os.pathsep.join([str(Path(__file__).parent / "syncs"), str(PROBE)])}
        self.env["SYNC_LOG"] = str(self.log)

    def after_a_cut(self, home, pattern):
        """What would be left now of the files that match."""
        sizes, names, left = defaultdict(int), defaultdict(set), {}
        for inode, synced in map(json.loads, self.log.read_text().split("\n")[:-1]):
            if isinstance(synced, list):
                names[inode].update(synced)
            else:
                sizes[inode] = max(sizes[inode], synced)
        for path in home.rglob(pattern):
            steps = [path, *(folder for folder in path.parents if home in folder.parents)]
            if all(each.name in names[each.parent.stat().st_ino] for each in steps):
                left[path] = path.read_bytes()[: sizes[path.stat().st_ino]]
        return left


async def test_a_writes_answer_and_a_turns_end_come_after_the_sync(tmp_path):
    disk = Disk(tmp_path)
    async with studio("scene", "script", "files", "behavior_tree", "probe", env=disk.env) as work:

        def lacking(text, *patterns):
            left = {each: b"".join(disk.after_a_cut(work.host.home, each).values()) for each in patterns}
            return [pattern for pattern in patterns if text.encode() not in left[pattern]]

        for call, worker in (create("Crate"), "scene"), (write("a.txt", "a"), "files"), (tree("a"), "behavior_tree"):
            assert lacking(await work.call_id(*call), "changes.jsonl", f"journals/{worker}.jsonl") == []
        await work.call("behavior_tree_set_blackboard", {"treeId": "a", "entries": {"mood": "calm"}})
        assert lacking("calm", "trees.jsonl") == []
        assert lacking(await work.call_id("write", {"label": "once"}, key="k"), "keys.jsonl") == []

        await work.call(*drags("Crate", 30))
        assert lacking("[30.0,", "journals/scene.jsonl") == []

        await work.turn("one", create("House"))
        assert lacking('"one"', "changes.jsonl", "journals/scene.jsonl") + lacking("Done.", "sessions/*.jsonl") == []
        await work.call("session_rename", {"name": "A better name"})
        assert lacking("A better name", "sessions/*.jsonl") == []
        assert lacking(await work.call_id("turn_rewind"), "changes.jsonl") + lacking('"done"', "rewinds.jsonl") == []


@pytest.mark.heavy
async def test_a_turn_stands_and_can_be_rewound_when_all_that_was_not_synced_is_gone(tmp_path):
    disk, places = Disk(tmp_path), {"project": tmp_path / "game", "home": tmp_path / "home"}
    async with studio("scene", env=disk.env, **places) as work:
        await work.turn("one", create("House"))
        left = disk.after_a_cut(places["home"], "*.jsonl")
    shutil.rmtree(places["project"] / "pie/scenes")
    for path in places["home"].rglob("*.jsonl"):
        path.write_bytes(left[path].partition(b'{"mark":"saving')[0]) if path in left else path.unlink()
    async with studio("scene", **places) as work:
        assert await work.names() == ["House"]
        await work.rewind("one")
        assert await work.names() == []
