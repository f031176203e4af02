"""Levels, saved data and imports, in games that have their own processes."""

import json

import pytest

from pie_contracts import PieError
from pie_host_project.home import state_folder

pytestmark = pytest.mark.heavy

ON_KEY = 'function game_onKey(api, key) { api.loadLevel(key === "r" ? api.level : "Cave"); }'
COUNT_RUNS = """function game_init(api) { api.storage.set("runs", api.storage.get("runs", 0) + 1); }
function game_dispose(api) { api.storage.set("ended", api.storage.get("runs")); }"""


@pytest.fixture(scope="module", autouse=True)
def cave(shared_game):
    shared_game.call("scene_open", {"name": "cave", "create": True})
    shared_game.call("scene_object_edit", {"action": "create", "name": "Gem"})
    shared_game.call("scene_open", {"name": "main"})


def revision(game):
    return game.call("scene_game_revision")["revision"]


def test_a_playtest_plays_the_loaded_level_with_its_latest_edits(game):
    game.write("pie/mods/main/exit.js", ON_KEY)
    game.write(
        "pie/mods/cave/rules.js",
        'async function game_init(api) { api.log(await api.find("Gem").then((it) => it.data)); }',
    )
    game.write("pie/trees/cave/idle.json", json.dumps({"root": {"type": "wait_until_stopped"}}))
    game.call(
        "scene_object_edit",
        {"action": "update", "target": "Gem", "components": {"data": {"worth": 2}}, "level": "cave"},
    )
    result = game.passes('await ctx.hold("n", 3); return (await ctx.call("behavior_tree_status")).summary;')
    assert (result["level"], result["endLevel"], result["result"]) == ("main", "cave", "Trees: 1. Active: 1.")
    assert (result["logs"], result["warnings"]) == (['rules: {"worth":2}'], [])


def test_the_check_finds_a_levels_broken_tree_and_a_tree_for_no_level(game):
    game.write("pie/trees/cave/bad.json", "{")
    game.call("behavior_tree_create", {"treeId": "t", "levels": ["cav"], "root": {"type": "wait_until_stopped"}})
    broken, lost = game.call("behavior_tree_check")["problems"]
    assert broken.startswith("pie/trees/cave/bad.json is not valid JSON")
    assert lost == 'The tree "t" is for the level "cav", which is not there. There are: cave, main.'


def test_a_missing_level_fails_a_playtest_and_lists_those_there_are(game):
    game.mod('\nfunction game_update(api) { api.loadLevel("attic"); }')
    failure = game.failure()
    assert 'There is no level "attic". There are: cave, main.' in failure["message"]
    assert (failure["file"], failure["line"]) == ("pie/mods/m.js", 2)


def test_the_revision_covers_other_levels_once_the_game_can_load_them(game):
    def follows_the_cave():
        before = revision(game)
        game.call("scene_object_edit", {"action": "update", "target": "Gem", "tags": [before], "level": "cave"})
        edited = revision(game)
        game.write("pie/mods/cave/rules.js", f"function game_init() {{}} // {before}")
        return edited != before, revision(game) != edited

    assert follows_the_cave() == (False, False)
    game.mod(ON_KEY)
    assert follows_the_cave() == (True, True)


def test_viewers_and_world_info_follow_a_load_and_a_restart(game):
    game.mod(ON_KEY)
    game.call("play_start", {"paused": True})
    seen = game.call("scene_watch", {"world": "play"})
    for key in "nr":
        game.call("play_input", {"tap": [key]})
        assert game.call("play_step")["level"] == "cave"
        seen = game.call("scene_watch", {"world": "play", "cursor": seen["cursor"]})
        assert (seen["level"], seen["reset"], [each["name"] for each in seen["objects"]]) == ("cave", True, ["Gem"])
    assert game.call("play_stop")["level"] == "cave"
    assert game.call("scene_list")["level"] == "main"


def test_play_keeps_its_storage_and_a_playtest_has_its_own(game):
    game.mod(COUNT_RUNS)
    game.call("scene_storage", {"clear": True, "set": {"name": "Ada"}})
    for _ in range(2):
        game.call("play_start")
    assert game.call("scene_storage")["storage"] == {"name": "Ada", "runs": 2, "ended": 1}
    game.call("play_stop")
    assert game.passes()["storage"] == {"runs": 1, "ended": 1}
    given = game.request('return (await ctx.call("scene_storage")).storage') | {"storage": {"runs": 40}}
    assert game.call("playtest_run", given)["result"] == {"runs": 41}
    game.call("worker_restart", {"name": "scene"})
    assert game.call("scene_storage", {"remove": ["name"]})["storage"] == {"runs": 2, "ended": 2}


@pytest.mark.parametrize("text", ['{"version": 2}', '{"values": '])
def test_a_saved_file_that_cannot_be_read_is_told_of_and_left_alone(game, text):
    game.mod(COUNT_RUNS)
    (file := state_folder(game.project, game.host.home) / "game-storage.json").write_text(text)
    assert "saves none" in game.call("play_start", {"paused": True})["notices"][0]
    game.call("play_stop")
    with pytest.raises(PieError, match=r"game-storage\.json"):
        game.call("scene_storage", {"set": {"a": 1}})
    assert file.read_text() == text
    file.unlink()


def test_the_check_the_revision_and_a_reload_follow_imports(game):
    game.mod('import { word } from "./words"; function game_init(api) { api.log(word); }')
    game.write("pie/mods/words.ts", 'export { word } from "../../shared/word.js";')
    game.write("shared/word.js", 'export const word = "one";')
    result, before = game.passes(), revision(game)
    assert (result["logs"], result["warnings"]) == (["m: one"], [])
    game.call("play_start", {"paused": True})
    game.write("shared/word.js", 'export const word = "three";')
    assert game.call("mod_load", {"path": "pie/mods/m.js"})["logs"] == ["three"] and revision(game) != before
    game.call("play_stop")
    game.write("shared/word.js", "\nexport const word = ;")
    assert game.call("script_check")["problems"] == ["SyntaxError: Unexpected token (shared/word.js, line 2)"]


def test_code_that_imports_a_file_calls_as_a_model_does(game):
    game.write("lib.js", 'export const reach = (it) => it.call("scene_list").then(() => it.call("playtest_list"));')
    script = 'import { reach } from "./lib.js"; export const run = reach;'
    assert game.call("script_run", {"script": 'export const run = (ctx) => ctx.call("playtest_list")'})["ok"]
    assert game.call("script_run", {"script": script})["errorCode"] == "FORBIDDEN"
    assert game.call("playtest_run", {"script": script})["failure"]["code"] == "FORBIDDEN"
    game.call("play_start", {"paused": True})
    with pytest.raises(PieError, match=r"playtest_list.*lib\.js, line 1"):
        game.call("mod_load", {"source": 'import { reach as game_init } from "./lib.js";'})
    game.call("play_stop")
