"""`handle.play`, in a whole game that runs by plain calls."""

import contextlib

import pytest

from libraries.game.clip_models import level_with, robot
from libraries.game.game_driver import thing
from libraries.game.plain_host import PlainGame, PlainHost
from pie_contracts import PieError


@pytest.fixture
def play(tmp_path, monkeypatch):
    """`play(update, init)` starts a game whose mod has the handles `player` and `base`. The model is under "Player"."""
    games = []

    async def as_it_is(_host, source, _name):
        return source

    def start(update="", init="", **animator):
        scene, geometry = level_with(robot(), thing("Player"), thing("Rock"), parent="Player", **animator)
        monkeypatch.setattr(PlainHost, "geometry", geometry)
        monkeypatch.setattr(PlainHost, "compile_mod", as_it_is)
        games.append(game := PlainGame(tmp_path, scene))
        source = f"""let player, base;
            async function game_init(api) {{ player = await api.find("Player"); base = await api.find("Base"); {init} }}
            async function game_update(api) {{ {update} }}"""
        game.call("mod_load", name="rules", source=source)
        return game

    yield start
    for game in games:
        game.close()


def after(game, frames):
    """The mod, and the model's animator."""
    game.call("play_step", frames=frames, world="copy-1")
    return game.call("mod_list").mods[0], game.call("scene_object_inspect", target="Robot").components.animator


def test_playing_in_every_frame_makes_one_edit_and_a_handle_sees_the_pose(play):
    game = play('player.play("Slide", { speed: 2 }); if (api.frame === 21) api.log(base.position.x.toFixed(3));')
    after(game, 1)
    calls = next(game.running.call_numbers)
    mod, animator = after(game, 20)
    assert (mod.logs, animator.clip) == (["4.000"], "Slide")
    assert next(game.running.call_numbers) - calls == 1


def test_a_clip_that_is_asked_for_in_every_frame_goes_on_when_auto_cuts_in(play):
    game = play('player.play("Lift"); if (api.frame > 30) player.position.x += 0.03;', auto=True, walk="Slide")
    _, animator = after(game, 61)
    assert (animator.clip, animator.time) == ("Lift", pytest.approx(1))


def test_a_one_shot_is_awaited_and_can_be_played_again(play):
    twice = (
        'for (const speed of [4, undefined]) { await player.play("Hop", { loop: false, speed }); api.log(api.frame); }'
    )
    mod, animator = after(play(f"if (api.frame === 1) {twice}", clip="Slide"), 90)
    assert (mod.logs, animator.finished, animator.speed) == (["16", "76"], True, 1)


def test_a_one_shot_that_is_asked_for_in_every_frame_plays_once(play):
    _, animator = after(play('player.play("Slide", { loop: false });'), 75)
    assert (animator.time, animator.finished) == (1, True)


def test_a_pause_in_a_one_shot_logs_nothing(play):
    mod, animator = after(play("if (api.frame === 5) api.pause();", 'player.play("Slide", { loop: false });'), 20)
    assert (mod.logs, animator.finished) == ([], False)


def test_a_one_shot_resolves_when_it_gives_way(play):
    first = 'player.play("Slide", { loop: false }).then(() => api.log(api.frame));'
    mod, animator = after(play("if (api.frame === 5) player.play(null);", first), 10)
    assert (mod.logs in (["5"], ["6"]), animator.clip) == (True, None)


@pytest.mark.parametrize(
    ("code", "complaint"),
    [
        ('player.play("Dance")', 'has no clip "Dance". Its clips are "Slide", "Lift"'),
        ('player.play("Dance", { loop: false })', 'has no clip "Dance"'),
        ('(await api.find("Rock")).play("Slide")', 'no model with clips at or under "Rock"'),
        ('player.play("Slide", { once: true })', "give loop: false"),
        ("player.play()", "Give a clip's name"),
    ],
)
def test_a_mistake_fails_the_mod_and_says_what_to_do(play, code, complaint):
    game = play(f"if (api.frame === 1) {code};")
    with contextlib.suppress(PieError):  # As it does in a playtest.
        game.call("play_step", frames=3, world="copy-1")
    assert complaint in game.call("mod_list").mods[0].failure.sentence
