"""When a game's emitters start, and the bursts that a mod fires."""

import pytest

from libraries.game.plain_host import PlainGame
from libraries.world.scene_driver import Driver
from pie_contracts import PieError

SPARKS = {"rate": 0, "burst": 12, "lifetime": 0.5, "color": "#00ff00", "speed": 7}


@pytest.fixture
def play(tmp_path):
    games = []

    def start(body=""):
        """The body is run in frame 5."""
        world = Driver()
        world.create("Cart", position=[10, 0, 0], rotation=[0, 0, 90])
        world.create("Coin", primitive="sphere", color="gold", parent="Cart", position=[2, 0, 0])
        world.create("Wand", components={"particles": SPARKS})
        world.create("Torch", components={"particles": {"enabled": False}})
        if body:
            (tmp_path / "pie/mods").mkdir(parents=True)
            (tmp_path / "pie/mods/rules.js").write_text(f"""let coin, wand;
                async function game_init(api) {{ [coin, wand] = await Promise.all(["Coin", "Wand"].map(api.find)); }}
                function game_update(api) {{ if (api.frame === 5) {{ {body} }} }}""")
        games.append(game := PlainGame(tmp_path, world.scene))
        game.call("play_step", world="copy-1", frames=6)
        return game

    yield start
    for game in games:
        game.close()


def named(game, name):
    return [item for item in game.running.game.poses.flush().objects.values() if item.name == name]


def test_a_burst_stays_where_its_object_was_outlives_it_and_is_then_cleared_away(play):
    game = play("coin.position.x = 3; coin.burst(); coin.destroy();")
    [burst] = named(game, "Burst")
    assert (burst.parent, burst.position, burst.rotation) == (
        None,
        pytest.approx((10, 3, 0)),
        pytest.approx((0, 0, 90)),
    )
    particles = burst.components.particles
    assert (particles.burst, particles.per_second, particles.color, particles.started_at) == (30, 0, "#ffd700", 5)
    game.call("play_step", world="copy-1", frames=46)
    assert (len(named(game, "Burst")), named(game, "Coin")) == (1, [])
    game.call("play_step", world="copy-1", frames=2)
    assert named(game, "Burst") == []


def test_a_burst_is_like_its_objects_particles_but_for_its_options(play):
    game = play('wand.burst({ speed: 2, endColor: "red" }); wand.burst(3);')
    first, second = (item.components.particles for item in named(game, "Burst"))
    assert (first.burst, first.speed, first.color, first.end_color) == (12, 2, "#00ff00", "#ff0000")
    assert (second.burst, second.speed) == (3, 7)
    assert named(game, "Wand")[0].components.particles.started_at is None


@pytest.mark.parametrize(
    ("body", "advice"),
    [
        ("coin.destroy(); coin.burst();", "first, and then destroy"),
        ("coin.burst({ colour: 'red' });", 'Did you mean "color"'),
    ],
)
def test_a_mistaken_burst_fails_the_mod_and_says_what_to_do(play, body, advice):
    with pytest.raises(PieError, match=advice):
        play(body)


def test_an_emitter_starts_when_it_is_switched_on_and_not_at_each_change(play):
    game = play()
    for fields in {"enabled": True}, {"color": "red", "rate": 50}:
        game.call("scene_object_edit", action="update", target="Torch", components={"particles": fields})
        game.call("play_step", world="copy-1", frames=2)
        assert named(game, "Torch")[0].components.particles.started_at == 6
