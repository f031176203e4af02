"""The mod and the playtest that the game skill shows."""

import re
import wave
from pathlib import Path

import pytest

from libraries.game.game_driver import floor, player, thing
from libraries.game.plain_host import PlainGame, compiled
from pie_host_world.scene import Scene

SKILL = Path(__file__).parents[2] / "skills/pie-host-game/SKILL.md"


@pytest.mark.parametrize(("wall_width", "code"), [(4, None), (400, "NO_WAY")])
def test_its_playtest_wins_its_game_unless_a_wall_is_in_the_way(tmp_path, wall_width, code):
    mod, playtest = re.findall(r"```js\n(.*?)```", SKILL.read_text(), re.DOTALL)
    for folder in "pie/mods", "pie/sounds":
        (tmp_path / folder).mkdir(parents=True)
    (tmp_path / "pie/mods/rules.js").write_text(mod)
    with wave.open(str(tmp_path / "pie/sounds/coin.wav"), "wb") as sound:
        sound.setparams((1, 2, 8000, 0, "NONE", ""))
        sound.writeframes(bytes(1600))
    objects = [
        floor().but(scale=(16, 1, 16)),
        player(),
        thing("Wall", (0, 2, -3), scale=(wall_width, 4, 1), collider={}),
        thing("Lava", (3, 0, -3), tags=["lava"], collider={"trigger": True}),
        *(thing(f"Coin{z}", (0, 1, z), tags=["coin"], collider={"trigger": True}) for z in (2, -6)),
        thing("Score", primitive=None, text={}),
        thing("Menu", primitive=None, image={}),
        thing("Start", primitive=None, parent="Menu", button={}),
    ]
    with (scene := Scene()).transaction():
        scene.put({each.id: each for each in objects})
    game = PlainGame(tmp_path, scene)
    outcome = game.playtest(compiled(playtest, "module"))
    game.close()
    assert (outcome.error and outcome.error.code) == code, outcome.error
    assert outcome.storage == ({} if code else {"coins": 2})
