"""A playtest changes nothing outside its copy."""

import pytest

from rig import until

pytestmark = pytest.mark.heavy

COUNTING = """async function game_init(api) {
  const place = { path: "save.txt", root: "ROOT" };
  const load = () => api.call("read_file", place).then((file) => file.content[0].text, () => "none");
  await api.call("write_file", { ...place, content: `${await load()}+` });
  (await api.find("Box")).setData({ saved: await load() });
}
async function game_dispose(api) { await api.call("write_file", { path: "save.txt", content: "bye" }); }"""


def files_of(game):
    found = [*game.project.rglob("*"), *game.host.home.rglob("save.txt")]
    return {path: path.read_bytes() for path in found if path.is_file() and "scenes" not in path.parts}


@pytest.mark.parametrize(("root", "saved"), [("project", "real+"), ("persistent", "none+")])
def test_a_mod_loads_what_it_saved_and_the_next_run_does_not(game, root, saved):
    game.mod(COUNTING.replace("ROOT", root))
    before = files_of(game)
    first, second = (game.passes('return (await ctx.inspect("Box")).components.data.saved;') for _ in range(2))
    assert (first["result"], first["stateHash"]) == (saved, second["stateHash"])

    def is_as_before():
        try:
            return files_of(game) == before
        except FileNotFoundError:  # The copy is being cleared away.
            return False

    assert (game.project / "save.txt").read_text() == "real"
    game.portal.call(until, is_as_before)


def test_a_playtest_lists_and_searches_its_own_files_over_the_real_ones(game):
    game.write("saves/a.txt", "gold 1")
    game.write("saves/b.txt", "gold 2")
    result = game.passes("""
        await ctx.call("edit_file", { path: "saves/a.txt", oldText: "1", newText: "5" });
        await ctx.call("write_file", { path: "saves/more/c.txt", content: "gold 3" });
        const lines = async (name, pattern) =>
          (await ctx.call(name, { path: "saves", pattern })).content[0].text.split("\\n").sort();
        return [await lines("list_dir"), await lines("find_files", "*.txt"), await lines("grep_text", "gold")];""")
    assert result["result"] == [
        ["a.txt", "b.txt", "more/"],
        ["saves/a.txt", "saves/b.txt", "saves/more/c.txt"],
        ["saves/a.txt:1: gold 5", "saves/b.txt:1: gold 2", "saves/more/c.txt:1: gold 3"],
    ]
    assert sorted(path.read_text() for path in (game.project / "saves").iterdir() if path.is_file()) == [
        "gold 1",
        "gold 2",
    ]


def test_an_own_tool_whose_changes_are_nested_calls_works_on_the_copy(game):
    body = 'await ctx.call("save_game"); return (await ctx.call("read_file", { path: "save.txt" })).content[0].text;'
    assert (game.passes(body)["result"], (game.project / "save.txt").read_text()) == ("nested", "real")


@pytest.mark.parametrize(
    "call",
    [
        '"scribble"',
        '"bash", { command: "echo > save.txt" }',
        '"tool_call", { tool: "bash", data: { command: "echo > save.txt" } }',
        '"scene_prefab_save", { target: "Box" }',
        '"scene_export", { path: "out.glb" }',
        '"behavior_tree_create", { root: { type: "succeed" }, world: "authored" }',
        '"mod_perf", { updateMs: 5000 }',
        '"session_new"',
    ],
)
def test_a_call_that_would_outlast_the_playtest_is_refused(game, call):
    before = files_of(game)
    assert game.failure(f"await ctx.call({call});")["code"] == "FORBIDDEN"
    assert files_of(game) == before


def test_in_play_a_mod_saves_for_real(game):
    game.mod('const game_init = (api) => api.call("write_file", { path: "save.txt", content: "played" });')
    game.call("play_start", {"paused": True})
    game.call("play_stop")
    assert (game.project / "save.txt").read_text() == "played"
