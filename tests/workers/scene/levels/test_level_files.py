"""What people and their tools do to a level's file, and what the host then does."""

import codecs
import contextlib
import json
import shutil

import pytest
import trio

from pie_sdk.testing import ScriptedModel
from rig import calls, next_event, piehost, refused, tidy_host, until

heavy = pytest.mark.heavy

DONE = {"text": "Done."}


def create(name):
    return {"action": "create", "name": name}


def saved(path):
    return sorted(each["name"] for each in json.loads(path.read_bytes())["objects"] if each) if path.exists() else None


def files(host):
    return sorted(path.name for path in (host.project / "pie/scenes").iterdir())


async def names(host):
    return sorted(each["name"] for each in (await host.call("scene_query"))["results"])


@contextlib.asynccontextmanager
async def with_a_boss(*workers, project=None, **options):
    """A host, and the file of its level, which has been saved."""
    async with tidy_host(project, workers=["scene", *workers], **options) as host:
        await host.call("scene_object_edit", create("Boss"))
        await host.call("scene_save")  # Until a save has ended, no call looks at the file.
        yield host, host.project / "pie/scenes/main.json"


async def test_a_level_follows_its_renamed_file():
    async with with_a_boss() as (host, main):
        castle = main.rename(main.with_stem("castle"))
        page = await host.call("scene_query")
        assert page["total"] == 1
        assert "renamed to castle.json" in page["notices"][0]
        await host.call("scene_object_edit", create("Gate"))
        await until(lambda: saved(castle) == ["Boss", "Gate"])
        listed = await host.call("scene_list")
        assert (files(host), listed["level"], listed["levels"]) == (["castle.json"], "castle", ["castle"])


@heavy
async def test_a_turn_and_its_rewind_follow_a_rename_and_spare_a_new_level_of_the_old_name():
    script = [calls("scene_object_edit", **create("Gate")), calls("scene_object_edit", **create("Moat")), DONE]
    script[1] |= {"hold": True, "after": 0}
    with ScriptedModel(script) as model:
        async with with_a_boss("llm", model=model) as (host, main):
            async with trio.open_nursery() as nursery:
                nursery.start_soon(host.call, "chat_send", {"text": "Build.", "wait": True})
                await until(lambda: saved(main) == ["Boss", "Gate"])
                castle = main.rename(main.with_stem("castle"))
                await host.call("scene_query")
                model.release()
            await until(lambda: saved(castle) == ["Boss", "Gate", "Moat"] or main.exists())
            assert files(host) == ["castle.json"]
            await host.call("scene_open", {"name": "main", "create": True})
            await host.call("scene_object_edit", create("Rock"))
            await host.kill("scene")
            await host.call("turn_rewind")
            await until(lambda: (saved(castle), saved(main)) == (["Boss"], ["Rock"]))


@heavy
async def test_a_rename_while_the_host_is_stopped_takes_the_unsaved_edits_along(tmp_path):
    place = {"project": tmp_path / "game", "home": tmp_path / "home"}
    async with with_a_boss(**place) as (host, main):
        good = main.read_bytes()
        await unsaved_edit(host, main)
    main.unlink()
    (castle := main.with_stem("castle")).write_bytes(good)
    async with tidy_host(workers=["scene"], **place) as host:
        assert await names(host) == ["Boss", "Gate"]
    assert (saved(castle), main.exists()) == (["Boss", "Gate"], False)


async def unsaved_edit(host, main):
    """Make "Gate", and break the file before that is saved. On a slow machine, the save may come first."""
    good = main.read_bytes()
    events = await host.client.events(types=["notice"])
    while True:
        await host.call("scene_object_edit", create("Gate"))
        main.write_text("<<<<<<< HEAD\n")
        with trio.move_on_after(5):
            return await next_event(events, "notice", lambda data: "is not saved" in data["message"])
        main.write_bytes(good)


@heavy
@pytest.mark.parametrize("back_as", ["main", "castle"])
async def test_a_level_whose_file_is_away_is_not_made_again_and_comes_back_whole(back_as):
    async with with_a_boss() as (host, main):
        events = await host.client.events(types=["notice"])
        away = main.rename(host.project / "main.json")
        assert "main.json is gone" in await refused(host.call("scene_object_edit", create("Gate")), "NOT_FOUND")
        await next_event(events, "notice", lambda data: "main.json is gone" in data["message"])
        await host.restart("scene")
        await refused(host.call("scene_query"), "NOT_FOUND")
        assert files(host) == []
        away.rename(main.with_stem(back_as))
        assert await names(host) == ["Boss"]


@heavy
async def test_a_deleted_level_does_not_become_its_backup_and_can_be_made_anew():
    async with with_a_boss() as (host, main):
        shutil.copy(main, backup := main.with_stem("backup"))
        await host.call("scene_list")
        main.unlink()
        await refused(host.call("scene_object_edit", create("Gate")), "NOT_FOUND")
        await host.call("scene_open", {"name": "main", "create": True})
        await host.call("scene_object_edit", create("Gate"))
        await until(lambda: saved(main))
        assert (saved(main), saved(backup)) == (["Gate"], ["Boss"])


@pytest.mark.parametrize("locked", ["file", pytest.param("folder", marks=heavy)])
async def test_an_edit_of_a_read_only_level_is_refused(locked):
    async with with_a_boss() as (host, main):
        path = main if locked == "file" else main.parent
        mode = path.stat().st_mode
        path.chmod(mode & 0o555)
        try:
            assert "read-only" in await refused(host.call("scene_object_edit", create("Gate")), "FORBIDDEN")
            assert await names(host) == ["Boss"]
        finally:
            path.chmod(mode)
        await host.call("scene_object_edit", create("Gate"))
        await until(lambda: saved(main) == ["Boss", "Gate"])


@heavy
async def test_a_read_only_prefab_or_tree_is_neither_replaced_nor_deleted():
    tree = {"treeId": "idle", "root": {"type": "wait", "seconds": 1}}
    async with with_a_boss("behavior_tree") as (host, _):
        await host.call("scene_prefab_save", {"target": "Boss"})
        await host.call("behavior_tree_create", tree)
        for path in ("pie/prefabs/Boss.json", "pie/trees/idle.json"):
            (host.project / path).chmod(0o444)
        await refused(host.call("scene_prefab_save", {"target": "Boss"}), "FORBIDDEN")
        await refused(host.call("behavior_tree_create", tree | {"name": "other"}), "FORBIDDEN")
        await refused(host.call("behavior_tree_destroy", {"treeId": "idle"}), "FORBIDDEN")


@heavy
async def test_ask_fails_while_the_level_is_unsaved():
    with ScriptedModel([DONE, calls("scene_object_edit", **create("Moat")), DONE]) as model:
        async with with_a_boss("llm", model=model) as (host, main):
            good = main.read_bytes()
            await unsaved_edit(host, main)
            done = await piehost(host.home, "ask", "go", cwd=host.project)
            assert (done.returncode, "is not saved" in done.stderr) == (1, True)
            main.write_bytes(good)
            assert (await piehost(host.home, "ask", "go", cwd=host.project)).returncode == 0
            assert saved(main) == ["Boss", "Gate", "Moat"]


@heavy
@pytest.mark.parametrize(("bom", "encoding"), [(codecs.BOM_UTF8, "utf-8"), (codecs.BOM_UTF16_LE, "utf-16-le")])
async def test_a_level_and_a_prefab_come_back_as_they_were_apart_from_the_edit(bom, encoding):
    async with with_a_boss() as (host, main):
        await host.call("scene_prefab_save", {"target": "Boss"})
        wanted = {}
        for path in (main, host.project / "pie/prefabs/Boss.json"):
            text = path.read_text().replace("\n", "\r\n")
            path.write_bytes(bom + text.encode(encoding))
            path.chmod(0o640)
            (link := host.project / f"{path.stem}.link").hardlink_to(path)
            wanted[link] = bom + text.replace("Boss", "宝箱").encode(encoding)
        before = main.read_bytes()
        await host.call("scene_object_edit", {"action": "update", "target": "Boss", "name": "宝箱"})
        await host.call("scene_prefab_save", {"target": "宝箱", "name": "Boss"})
        await until(lambda: main.read_bytes() != before)
        await host.restart("scene")
        assert {link: link.read_bytes() for link in wanted} == wanted
        assert main.stat().st_mode & 0o777 == 0o640


@heavy
async def test_the_scene_worker_names_each_broken_file_until_it_is_mended():
    async with with_a_boss() as (host, main):
        (prefabs := host.project / "pie/prefabs").mkdir()
        good, broken = main.read_bytes(), [main, main.with_stem("two"), prefabs / "Coin.json"]
        for path in broken:
            path.write_text("<<<<<<< HEAD\n")
        problems = (await host.call("scene_files_check"))["problems"]
        assert [each.partition(",")[0] for each in problems] == [str(p.relative_to(host.project)) for p in broken]
        for path in broken:
            path.write_bytes(good)
        assert (await host.call("scene_files_check"))["problems"] == []
