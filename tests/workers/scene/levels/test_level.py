import difflib
import errno
import json
import os
import shutil
import uuid

import pytest
import trio

from libraries.world.scene_driver import Driver
from pie_contracts import PieError, Stamp
from pie_contracts.world.scene import EditScene, OpenLevel
from pie_host_process import filesystem
from pie_host_process.tasks import Changes, background
from pie_host_world.edits import apply_edits
from pie_host_world.level_format import encode_level
from pie_scene.levels import level as level_module
from pie_scene.levels.level_file import decode_level
from pie_scene.levels.project_levels import Levels
from pie_sdk import Call, Journal


class Process:
    """A level and its journal. `crash` forgets all that is not on disk."""

    def __init__(self, folder):
        self.path = folder / "pie" / "scenes" / "main.json"
        self.announced = []
        self.announcements = Changes()
        self._journal_path = folder / "scene.jsonl"
        self._start()

    def _start(self):
        self.journal = Journal(self._journal_path)
        self.levels = Levels(self._journal_path.parent, self.journal, self._announce)

    @property
    def level(self):
        return self.levels.current

    def _announce(self, message):
        self.announced.append(message)
        self.announcements.announce()

    def crash(self):
        self.journal.close()
        self._start()

    async def edit(self, action, **fields):
        args = EditScene(action=action, **fields)
        call = Call(uuid.uuid4().hex, "scene_object_edit", args.wire(), Stamp(), None)
        return await self.level.change(
            call, lambda scene, changes: apply_edits(scene, args, changes, None, lambda: False)
        )

    async def names(self):
        return sorted(item.name for item in (await self.level.scene()).objects.values())

    def saved_names(self):
        return sorted(item["name"] for item in json.loads(self.path.read_bytes())["objects"] if item)

    def replace(self, old, new):
        self.path.write_text(self.path.read_text().replace(old, new))


class CrashError(Exception):
    pass


@pytest.fixture
async def process(tmp_path):
    process = Process(tmp_path)
    await process.edit("create", name="Crate")
    await process.edit("create", name="Lamp")
    await process.levels.save()
    yield process
    process.journal.close()


def fill_the_disk(patch):
    def fsync(_descriptor):
        raise OSError(errno.ENOSPC, "No space left on device")

    patch.setattr(os, "fsync", fsync)


def test_making_changing_or_removing_any_object_is_a_one_line_diff():
    world = Driver()

    def diff_of(edit, *arguments, **fields):
        before = encode_level(world.scene.objects.values()).decode().splitlines()
        edit(*arguments, **fields)
        after = encode_level(world.scene.objects.values())
        assert json.loads(after)["format"] == "pie-scene"
        assert decode_level(after, None).objects == world.scene.objects
        return "".join(sorted(line[0] for line in difflib.ndiff(before, after.decode().splitlines()))).strip(" ?")

    names = [f"Ünï\n{number}" for number in range(6)]
    assert {diff_of(world.create, name, primitive="cube") for name in names} == {"+"}
    assert {diff_of(world.update, name, color="red") for name in names} == {"+-"}
    assert {diff_of(world.destroy, name) for name in names} == {"-"}


async def test_a_level_is_read_however_an_editor_saved_it(process):
    level = json.loads(process.path.read_bytes())
    level["objects"].remove(None)
    process.path.write_bytes(json.dumps(level, indent=4).replace("\n", "\r\n").encode("utf-16"))
    assert await process.names() == ["Crate", "Lamp"]


async def test_nothing_is_written_until_there_is_an_edit(tmp_path):
    process = Process(tmp_path)
    assert await process.names() == []
    await process.levels.save()
    assert not process.path.exists()
    process.journal.close()


@pytest.mark.parametrize("moment", ["before the save", "before the write", "after the write", "after the save"])
async def test_a_crash_neither_loses_nor_doubles_an_edit(process, monkeypatch, moment):
    await process.edit("create", name="Barrel")
    await process.edit("update", target="Barrel", name="Keg")
    await process.edit("destroy", target="Lamp")
    write = filesystem.replace_file

    def crash(*arguments, **options):
        if moment == "after the write":
            write(*arguments, **options)
        raise CrashError

    if moment == "after the save":
        await process.levels.save()
    elif moment != "before the save":
        with monkeypatch.context() as patch, pytest.raises(CrashError):
            patch.setattr(filesystem, "replace_file", crash)
            await process.levels.save()
    for _ in range(2):
        process.crash()
        assert await process.names() == ["Crate", "Keg"]
    await process.levels.save()
    assert (process.saved_names(), process.announced) == (["Crate", "Keg"], [])


@pytest.mark.parametrize("running", [True, False])
async def test_checking_out_an_older_level_does_not_replay_saved_edits(process, running):
    older = process.path.read_bytes()
    await process.edit("create", name="Barrel")
    await process.levels.save()
    process.path.write_bytes(older)
    if not running:
        process.crash()
    assert await process.names() == ["Crate", "Lamp"]
    await process.edit("create", name="Rope")
    process.crash()
    assert (await process.names(), process.announced) == (["Crate", "Lamp", "Rope"], [])


@pytest.mark.parametrize("running", [True, False])
async def test_unsaved_edits_go_on_top_of_an_outside_change_or_beside_it(process, running):
    await process.edit("create", name="Barrel")
    await process.edit("update", target="Lamp", position=[1, 2, 3])
    process.replace("Lamp", "Lantern")
    if not running:
        process.crash()
    await process.levels.save()
    assert process.saved_names() == ["Barrel", "Crate", "Lantern"]
    [side_file] = process.path.parent.glob("main.unmerged-*.json")
    [kept] = json.loads(side_file.read_bytes())["edits"]
    assert [after["position"] for after in kept["after"].values()] == [[1, 2, 3]]
    assert (await process.edit("create")).notices == process.announced
    assert side_file.name in process.announced[0]
    assert (await process.edit("create")).notices is None


async def test_an_unsaved_child_of_an_object_removed_outside_is_set_aside(process):
    await process.edit("create", name="Bulb", parent="Lamp")
    lines = process.path.read_text().splitlines(keepends=True)
    process.path.write_text("".join(line for line in lines if "Lamp" not in line))
    assert await process.names() == ["Crate"]
    assert "1 unsaved edit clashed" in process.announced[0]


async def test_an_outside_change_during_a_save_is_not_overwritten(process, monkeypatch):
    await process.edit("create", name="Barrel")
    fsync = os.fsync

    def checkout_meanwhile(descriptor):
        monkeypatch.setattr(os, "fsync", fsync)
        process.replace("Lamp", "Lantern")

    monkeypatch.setattr(os, "fsync", checkout_meanwhile)
    await process.levels.save()
    assert process.saved_names() == ["Barrel", "Crate", "Lantern"]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("<<<<<<< HEAD", "merge conflict"),
        ('{"id":"b" "order":2,"name":"B"},', "not valid JSON"),
        ('{"id":"b","order":2,"name":"B","positon":[0,0,0]},', "positon"),
        ('{"id":"b","order":2,"name":"B","position":[1e999,0,0]},', "position"),
        ('{"id":"a","order":2,"name":"B"},', "another object has too"),
        ('{"id":"b","order":2,"name":"B","parent":"z"},', "no object has that id"),
        ('{"id":"b","order":2,"name":"B","parent":"b"},', "cycle"),
    ],
)
async def test_a_broken_level_is_reported_and_left_alone_until_it_is_mended(process, line, cause):
    good = process.path.read_text()
    await process.edit("create", name="Barrel")
    broken = "\n".join([good.splitlines()[0], '{"id":"a","order":1,"name":"A"},', line, "null]}"])
    process.path.write_text(broken)
    for _ in range(2):
        with pytest.raises(PieError) as caught:
            await process.edit("create")
        assert caught.value.code == "INVALID_FILE"
        assert f"{process.path}, line 3: " in caught.value.message
        assert cause in caught.value.message
        await process.levels.save()
        process.crash()
    assert process.path.read_text() == broken
    process.path.write_text(good)
    assert await process.names() == ["Barrel", "Crate", "Lamp"]


async def test_a_newer_level_is_refused_untouched(process):
    await process.edit("create")
    process.replace('"version":1', '"version":2')
    newer = process.path.read_bytes()
    await process.levels.save()
    with pytest.raises(PieError) as caught:
        await process.names()
    assert (caught.value.code, process.path.read_bytes()) == ("UNSUPPORTED_VERSION", newer)


async def test_a_failed_save_is_reported_and_tried_again(process, monkeypatch, autojump_clock):
    async with background() as nursery:
        nursery.start_soon(process.levels.keep_saved)
        with monkeypatch.context() as patch:
            fill_the_disk(patch)
            await process.edit("create", name="Barrel")
            await process.announcements.next()
            assert "No space left" in (await process.edit("create", name="Rope")).notices[0]
            assert process.saved_names() == ["Crate", "Lamp"]
        await process.announcements.next()
    assert process.saved_names() == ["Barrel", "Crate", "Lamp", "Rope"]
    assert (await process.edit("create")).notices is None


async def test_an_edit_that_the_journal_refuses_is_not_applied(process, monkeypatch):
    def refuse(*_arguments, **_fields):
        raise PieError("STORAGE_FAILED", "The disk is full.")

    monkeypatch.setattr(process.journal._log, "append", refuse)
    with pytest.raises(PieError, match="disk is full"):
        await process.edit("destroy", target="Lamp")
    assert await process.names() == ["Crate", "Lamp"]


async def test_each_level_gets_back_only_its_own_unsaved_edits(process):
    shutil.copy(process.path, process.path.with_name("twin.json"))
    await process.edit("update", target="Lamp", name="Torch")
    await process.levels.open(OpenLevel(name="Twin"))
    await process.edit("destroy", target="Crate")
    process.crash()
    assert (process.level.name, await process.names()) == ("twin", ["Lamp"])
    await process.levels.save()
    assert (process.saved_names(), process.announced) == (["Crate", "Torch"], [])


@pytest.mark.parametrize("name", ["../main", "a/b", "a\\b", "main.json", "", "NUL", "x" * 99, "a\n"])
async def test_a_level_name_stays_in_its_folder(process, name):
    with pytest.raises(PieError, match="is not a level"):
        process.levels.existing(name)


async def test_edits_that_run_in_a_thread_take_turns_with_each_other_and_with_saves(process, monkeypatch):
    monkeypatch.setattr(level_module, "_MAX_OBJECTS_WITHOUT_A_THREAD", 0)
    async with trio.open_nursery() as nursery:
        for _ in range(10):
            nursery.start_soon(process.edit, "create")
            nursery.start_soon(process.levels.save)
    await process.levels.save()
    assert len(set(process.saved_names())) == 12
    assert process.path.read_bytes() == encode_level((await process.level.scene()).objects.values())
