import json
import shutil
import subprocess
from pathlib import Path

import pytest
import trio
from click.testing import CliRunner

from pie_cli.commands.init import init_command
from pie_host_project.settings import read_project_file
from pie_host_project.template import init_project
from rig import piehost, tidy_host

WIN = "pie/playtests/win.ts"


def init(project, *options):
    return CliRunner().invoke(init_command, ["--project", str(project), "--json", *options])


@pytest.fixture
def game(tmp_path):
    assert init(tmp_path / "game", "--example").exit_code == 0
    return tmp_path / "game"


def test_init_makes_a_project_and_overwrites_nothing(tmp_path):
    assert json.loads(init(tmp_path).stdout)["created"] == ["pie.toml"]
    assert read_project_file(tmp_path).version == 1
    assert (tmp_path / "pie/mods").is_dir()
    (tmp_path / "AGENTS.md").write_text("Mine.")
    again = json.loads(init(tmp_path, "--example").stdout)
    assert (sorted(again["kept"]), WIN in again["created"]) == (["AGENTS.md", "pie.toml"], True)
    assert (tmp_path / "AGENTS.md").read_text() == "Mine."
    assert json.loads(init(tmp_path, "--example").stdout)["created"] == []


def test_the_example_is_not_added_to_another_games_level(tmp_path):
    (tmp_path / "pie/scenes").mkdir(parents=True)
    (tmp_path / "pie/scenes/main.json").write_text("{}")
    refusal = init(tmp_path, "--example")
    assert (refusal.exit_code, "main.json is in the example's way" in refusal.stderr) == (1, True)
    assert not (tmp_path / "pie/mods").exists()


def test_the_platformer_is_made_whole_and_not_over_the_island(tmp_path, game):
    created = json.loads(init(tmp_path / "new", "--example", "platformer").stdout)["created"]
    assert {"pie/scenes/ruins.json", "pie/mods/lib/hero.ts", "pie/sounds/coin.wav"} <= set(created)
    assert "piehost init --example platformer --project FOLDER" in init(game, "--example", "platformer").stderr
    assert "'island', 'platformer'" in init(game, "--example", "racer").stderr


@pytest.mark.heavy
async def test_the_platformer_passes_its_playtests_and_its_levels_check_clean(tmp_path):
    init_project(tmp_path, example="platformer")
    async with tidy_host(tmp_path, workers=["scene", "script", "behavior_tree"]) as host:
        for name in "menus", "win":
            result = await host.call("playtest_run", {"path": f"pie/playtests/{name}.ts"})
            assert (result["verdict"], result["warnings"], result["logs"]) == ("passed", [], []), result["summary"]
        for level in "main", "ruins":
            findings = (await host.call("scene_check", {"level": level}))["findings"]
            assert {(each["kind"], each["severity"]) for each in findings} <= {("floats", "note")}


@pytest.mark.heavy
def test_the_examples_agree_with_the_skills_types():
    clone = Path(__file__).parents[2]
    files = [*clone.glob("skills/pie-host-game/*.d.ts"), *clone.glob("examples/*/pie/**/*.ts")]
    options = ["--strict", "--noEmit", "--target", "es2022", "--lib", "es2022"]
    command = ["node", clone / "node_modules/typescript/bin/tsc", *options, *files]
    done = subprocess.run(command, capture_output=True, text=True, check=False, cwd=clone)
    assert (done.returncode, done.stdout) == (0, "")


@pytest.mark.heavy
@pytest.mark.timeout(1200)  # Twelve whole games.
async def test_the_playtest_wins_and_its_hash_depends_on_the_seed_alone(game):
    hashes = {1: [], 2: [], 3: []}
    async with tidy_host(game, workers=["scene", "script", "behavior_tree"]) as host:

        async def lane(*seeds):
            for seed in seeds:
                result = await host.call("playtest_run", {"path": WIN, "seed": seed})
                assert result["verdict"] == "passed", result["summary"]
                hashes[seed].append(result["stateHash"])

        async with trio.open_nursery() as nursery:
            nursery.start_soon(lane, 1, 1, 1, 1)
            nursery.start_soon(lane, 1, 1, 1, 2)
            nursery.start_soon(lane, 1, 1, 1, 3)
    assert hashes[1] == hashes[1][:1] * 10
    assert len({each[0] for each in hashes.values()}) == 3


@pytest.mark.heavy
async def test_the_guard_rounds_the_wall_loses_pip_and_patrols_again_the_same_way_twice(game):
    results = []
    async with tidy_host(game, workers=["scene", "script", "behavior_tree"]) as host:

        async def play():
            results.append(await host.call("playtest_run", {"path": "pie/playtests/guard.ts"}))

        async with trio.open_nursery() as nursery:
            nursery.start_soon(play)
            nursery.start_soon(play)
    first, second = results
    assert first["verdict"] == "passed", first["summary"]
    assert (first["frames"], first["stateHash"]) == (second["frames"], second["stateHash"])


@pytest.mark.heavy
async def test_the_command_fails_with_a_message_and_a_picture_when_a_wall_is_in_the_way(game, tmp_path):
    home, out = tmp_path / "home", tmp_path / "out"
    wall = {"name": "Barrier", "primitive": "cube", "position": [0, 1, 4.7], "scale": [25, 2, 0.4]}
    level = game / "pie/scenes/main.json"
    shipped = level.read_text().split("\n")
    async with tidy_host(game, workers=["scene"]) as host:
        await host.call("scene_object_edit", {"action": "create", "components": {"collider": {}}} | wall)
    saved = level.read_text().split("\n")
    assert [line for line in saved if "Barrier" not in line] == shipped != saved, "It is in the host's own form."
    for other in set(game.glob("pie/playtests/*")) - {game / WIN}:
        other.unlink()
    (game / "pie/playtests/idle.js").write_text("export async function run(ctx) { await ctx.waitFrames(3); }")

    done = await piehost(home, "playtest", "--out", out, "--json", cwd=game)
    idle, win = json.loads(done.stdout)["results"]
    assert (done.returncode, idle["verdict"], win["verdict"]) == (1, "passed", "failed")
    assert "until Pip reaches the Path gem. The last value:" in win["failure"]["message"]
    assert "ctx.waitUntil(advance" in (game / WIN).read_text().split("\n")[win["failure"]["line"] - 1]
    assert Path(win["screenshots"][0]["path"]) == out / "win-seed1-failure.png"
    assert (out / "win-seed1-failure.png").read_bytes().startswith(b"\x89PNG")

    (game / "quick").mkdir()
    shutil.copy(game / "pie/playtests/idle.js", game / "quick")
    done = await piehost(home, "playtest", "pie/playtests/idle.js", "idle", "quick", "--seed", 7, cwd=game)
    assert (done.returncode, done.stdout.count("passed in 3 frames with seed 7")) == (0, 3)
    done = await piehost(home, "playtest", "pie/playtests/idel.js", cwd=game)
    assert (done.returncode, 'Did you mean "idle.js"?' in done.stderr) == (1, True)
    (game / "pie.toml").write_text('workers = ["scene"]')
    done = await piehost(home, "playtest", "idle", cwd=game)
    assert (done.returncode, "A playtest needs the script worker." in done.stderr) == (1, True)


@pytest.mark.heavy
async def test_the_command_runs_the_playtests_in_folders_too(game, tmp_path):
    shutil.rmtree(game / "pie/playtests")
    (game / "pie/playtests/boss").mkdir(parents=True)
    (game / "pie/playtests/idle.js").write_text("export function run() {}")
    (game / "pie/playtests/boss/lose.js").write_text("export function run() { return false; }")
    done = await piehost(tmp_path / "home", "playtest", cwd=game)
    assert "1 passed, 1 failed." in done.stdout
