"""What a playtest and a viewer learn of a game's sounds."""

import pytest

from libraries.game.game_driver import thing
from libraries.game.plain_host import PlainGame, compiled
from pie_contracts import PieError
from pie_host_world.scene import Scene
from workers.scene.media_fixtures import write_sound

COIN, MUSIC, HUM = (f"pie/sounds/{name}.wav" for name in ("coin", "music", "hum"))


@pytest.fixture
def start(tmp_path):
    games = []

    def started(mod=None):
        for path in COIN, MUSIC, HUM:
            write_sound(tmp_path, path)
        if mod:
            (tmp_path / "pie/mods").mkdir()
            (tmp_path / "pie/mods/game.js").write_text(mod)
        lamp = thing("Lamp", (1, 2, 0), parent="Room", audio={"path": HUM, "spatial": True})
        level, cave = (
            [thing("Room", (10, 0, 0)), lamp, thing("Coin", (0, 1, 0))],
            [thing("Band", audio={"path": MUSIC})],
        )
        games.append(PlainGame(tmp_path, Scene(level), levels={"cave": Scene(cave)}))
        return games[0]

    yield started
    games[0].close()


class Viewer:
    def __init__(self, game):
        self._sounds, self._heard = game.running.sounds, None

    def news(self):
        """The files that began, those that changed, and how many stopped."""
        self._heard, update = self._sounds.news(self._heard)
        return update and ([it.path for it in update.started], [it.path for it in update.changed], len(update.stopped))


def playtest(game, source):
    return game.playtest(compiled(source, "module")).wire()


def update(game, target, **fields):
    game.call("scene_object_edit", action="update", target=target, **fields)


def test_a_playtest_has_each_start_in_the_frame_in_which_it_happens(start):
    game = start(f"""
    let coin;
    async function game_init(api) {{
      api.playSound("{MUSIC}", {{ loop: true, volume: 0.5 }});
      coin = await api.find("Coin");
    }}
    function game_onKey(api) {{ coin.destroy(); api.playSound("{COIN}", {{ object: coin, pitch: 2 }}); }}
    """)
    outcome = playtest(
        game,
        f"""export async function run(ctx) {{
      await ctx.tap("e");
      return [await ctx.events(), await ctx.events({{ type: "sound", path: "{COIN}", object: "Coin" }})];
    }}""",
    )
    every, coins = outcome["result"]
    assert [(it["type"], it["frame"], it.get("path"), it.get("volume"), it.get("point")) for it in every] == [
        ("sound", 0, HUM, 1, [11, 2, 0]),
        ("sound", 0, MUSIC, 0.5, None),
        ("key", 1, None, None, None),
        ("sound", 1, COIN, 1, [0, 1, 0]),
    ]
    assert coins == every[-1:]


@pytest.mark.parametrize(
    ("code", "advice"),
    [
        ('api.playSound("pie/sounds/con.wav")', f"There are: {COIN}, {HUM} and {MUSIC}."),
        (f'api.playSound("{COIN}", {{ volum: 1 }})', "Did you mean `volume`?"),
        (f'api.playSound("{COIN}", {{ object: "Lamb" }})', '"Lamp"'),
        (f'api.playSound("{COIN}").pause()', "It has volume, pitch and stop()."),
    ],
)
def test_a_mods_mistake_fails_a_playtest_and_says_what_there_is(start, code, advice):
    game = start(f"function game_update(api) {{ {code}; }}")
    assert advice in (playtest(game, "export async function run(ctx) { await ctx.waitFrames(2); }")["error"]["message"])


def test_a_components_file_that_has_gone_fails_a_playtest_even_once_its_object_has(start, tmp_path):
    (game := start()).call("scene_object_edit", action="destroy", target="Lamp")
    (tmp_path / HUM).unlink()
    assert f'The audio.path of "Lamp": There is no sound "{HUM}"' in game.running.review().failure.message


def test_an_edit_in_play_that_names_a_missing_file_is_refused(start):
    with pytest.raises(PieError, match=f"There are: {COIN}"):
        update(start(), "Coin", components={"audio": {"path": "ding.wav"}})


def test_a_mod_changes_and_stops_what_it_started_and_a_loop_is_not_doubled(start):
    game = start(f"""function game_update(api) {{
      if (api.frame > 4) return;
      const music = api.playSound("{MUSIC}", {{ loop: true }});
      if (api.frame === 3) music.volume = 0.2;
      if (api.frame === 4) music.stop();
    }}""")
    viewer, heard = Viewer(game), []
    for _ in range(5):
        heard.append(viewer.news())
        game.call("play_step", frames=1, world="copy-1")
    assert heard == [([HUM], [], 0), ([MUSIC], [], 0), None, ([], [MUSIC], 0), ([], [], 1)]


def test_a_component_starts_and_stops_with_its_object(start):
    viewer = Viewer(game := start())
    assert viewer.news() == ([HUM], [], 0)
    for target, fields, news in [
        ("Room", {"active": False}, ([], [], 1)),
        ("Room", {"active": True}, ([HUM], [], 0)),
        ("Lamp", {"position": [5, 0, 0]}, None),
        ("Lamp", {"components": {"audio": {"volume": 0.1}}}, ([], [HUM], 0)),
        ("Lamp", {"components": {"audio": {"path": MUSIC}}}, ([MUSIC], [], 1)),
        ("Lamp", {"components": {"audio": {"enabled": False}}}, ([], [], 1)),
    ]:
        update(game, target, **fields)
        assert viewer.news() == news, fields


def test_a_loop_ends_with_its_object_and_an_effect_rings_on(start):
    viewer = Viewer(game := start())
    game.call("scene_sound_play", path=MUSIC, object="Coin", loop=True)
    game.call("scene_sound_play", path=COIN, object="Coin")
    viewer.news()
    game.call("scene_object_edit", action="destroy", target="Coin")
    assert viewer.news() == ([], [], 1)


def test_a_viewer_that_is_late_is_told_of_loops_and_of_no_old_effect(start):
    (slow := Viewer(game := start())).news()
    game.call("scene_sound_play", path=MUSIC, loop=True)
    game.call("scene_sound_play", path=COIN)
    assert Viewer(game).news() == ([MUSIC, HUM, COIN], [], 0)
    game.call("play_step", frames=31, world="copy-1")
    assert Viewer(game).news() == ([MUSIC, HUM], [], 0)
    assert slow.news() == ([MUSIC], [], 0)


def test_another_level_ends_the_sounds_of_the_last_and_keeps_their_events(start):
    game = start(f'function game_onKey(api) {{ api.playSound("{COIN}", {{ loop: true }}); api.loadLevel("cave"); }}')
    script = """export async function run(ctx) {
      await ctx.tap("e");
      await ctx.nextFrame();
      return ctx.events({ type: "sound" });
    }"""
    assert [event["path"] for event in playtest(game, script)["result"]] == [HUM, COIN, MUSIC]
    assert Viewer(game).news() == ([MUSIC], [], 0)


def test_an_effect_that_is_played_with_a_load_is_heard(start):
    game = start(f'function game_onKey(api) {{ api.playSound("{COIN}"); api.loadLevel("cave"); }}')
    playtest(game, 'export async function run(ctx) { await ctx.hold("e", 2); }')
    assert Viewer(game).news()[0] == [MUSIC, COIN]
