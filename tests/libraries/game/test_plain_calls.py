"""The example game, played with nothing but the game library and what it is handed."""

import subprocess
import sys
from pathlib import Path

from libraries.game.plain_host import PlainGame, compiled
from pie_scene.levels.level_file import decode_level

EXAMPLE = Path(__file__).parents[3] / "examples/game"


def test_the_example_is_won_by_plain_calls_and_a_seed_gives_one_hash():
    [level] = EXAMPLE.glob("pie/scenes/*.json")
    scene, code = (
        decode_level(level.read_bytes(), level),
        compiled((EXAMPLE / "pie/playtests/win.ts").read_text(), "module"),
    )
    outcomes = []
    for _ in range(2):
        game = PlainGame(EXAMPLE, scene)
        outcomes.append(game.playtest(code))
        game.close()
    assert [outcome.error for outcome in outcomes] == [None, None]
    assert outcomes[0].frames > 600 and outcomes[0].state_hash == outcomes[1].state_hash


def test_the_library_loads_nothing_that_a_browser_lacks():
    code = "import sys, pie_host_game.running, pie_host_game.tools; print(*sys.modules)"
    loaded = set(subprocess.check_output([sys.executable, "-c", code], text=True).split())
    assert "pie_host_trees" in loaded
    assert not loaded & {"numpy", "trio", "zmq", "rapier3d", "py_mini_racer", "psutil", "pie_sdk"}
