"""A project's images and sounds: which can be used, by whom, and what an edit that names one is told."""

import pytest
import trio

from libraries.world.scene_driver import Driver
from pie_contracts import PieError, Stamp
from pie_contracts.world.scene import EditScene
from pie_host_world.edits import apply_edits
from pie_host_world.media import check_new_media, lost_media
from pie_scene.assets.media import ProjectMedia
from pie_scene.play.revision import game_revision
from pie_sdk.bus.delegation import Delegate
from pie_sdk.client import peer_of
from pie_sdk.testing import run_host
from rig import refused, web
from workers.scene.media_fixtures import write_image, write_sound

COIN = "pie/sounds/coin.wav"


@pytest.fixture
def project(tmp_path):
    write_sound(tmp_path / "game", COIN)
    write_sound(tmp_path / "game", "music/theme.wav")
    write_image(tmp_path / "game", "pie/textures/wall.png")
    return tmp_path / "game"


def refusal(media, kind, path):
    with pytest.raises(PieError) as raised:
        media.check(kind, path)
    return raised.value


def edit(world, **arguments):
    with world.scene.transaction() as changes:
        apply_edits(world.scene, EditScene.model_validate(arguments), changes, world.load_prefab, bool)
        check_new_media(changes, ProjectMedia(world.project).check)


def test_an_edit_that_names_a_missing_file_lists_what_there_is_and_changes_nothing(project):
    world = Driver(project)
    with pytest.raises(PieError) as raised:
        edit(world, action="create", name="Radio", components={"audio": {"path": "coin"}})
    assert raised.value.message == (
        f'The audio.path of "Radio": There is no sound "coin". Did you mean "{COIN}"? '
        f"There are: {COIN} and music/theme.wav. scene_sound_make makes one. Nothing was changed."
    )
    assert world.names() == []


def test_an_object_whose_file_has_gone_is_reported_and_can_still_be_edited(project):
    world = Driver(project)
    edit(world, action="create", name="Radio", components={"audio": {"path": ".\\pie\\sounds\\coin.wav"}})
    (project / COIN).unlink()
    edit(world, action="update", target="Radio", components={"audio": {"volume": 0.5}})
    [lost] = lost_media(world.scene.objects.values(), ProjectMedia(project).check)
    assert lost.message.startswith(f'The audio.path of "Radio": There is no sound "{COIN}".')


@pytest.mark.parametrize("path", ["/tmp/a.wav", "../a.wav", "C:\\a.wav", "~/a.wav", "https://example.com/a.wav", "."])
def test_a_path_must_be_relative_to_the_project(project, path):
    with pytest.raises(PieError, match="inside the project and relative to it"):
        edit(Driver(project), action="create", components={"audio": {"path": path}})


def test_an_images_path_outside_the_project_is_refused_with_an_image_as_an_example(project):
    with pytest.raises(PieError, match=r"pie/textures/bricks\.png"):
        edit(Driver(project), action="create", primitive="cube", components={"material": {"texture": "../a.png"}})


@pytest.mark.parametrize(
    ("kind", "name", "spoil", "reason"),
    [
        ("sound", COIN, lambda data: b"", "it is empty"),
        ("sound", COIN, lambda data: data[:30], "damaged"),
        ("sound", COIN, lambda data: data[:20] + b"\2" + data[21:], "16-bit PCM"),
        ("sound", COIN, lambda data: b"KEY=1", "not a WAV"),
        ("sound", COIN, lambda data: b"version https://git-lfs.github.com/spec/v1", "git lfs pull"),
        ("image", "pie/textures/wall.png", lambda data: data[:50], "cut short"),
        ("image", "pie/textures/wall.png", lambda data: b"<svg/>", "not a PNG"),
    ],
)
def test_a_file_that_is_spoiled_is_refused_with_the_reason(project, kind, name, spoil, reason):
    ProjectMedia(project).check(kind, name)
    (project / name).write_bytes(spoil((project / name).read_bytes()))
    assert reason in refusal(ProjectMedia(project), kind, name).message


def test_a_sound_is_no_image(project):
    assert "must end in .png" in refusal(ProjectMedia(project), "image", COIN).message


def test_nothing_outside_hidden_or_secret_is_read_or_listed(project):
    media = ProjectMedia(project)
    (project / "pie/out").symlink_to((project.parent / write_sound(project.parent, "private/a.wav")).parent)
    (project / "pie/key.wav").symlink_to(project / write_sound(project, "server.pem"))
    assert refusal(media, "sound", "pie/out/a.wav").code == "OUTSIDE_ROOT"
    assert refusal(media, "sound", write_sound(project, ".cache/a.wav")).code == "FORBIDDEN"
    assert "keys or passwords" in refusal(media, "sound", "pie/key.wav").message
    assert media.paths("sound") == ["pie/key.wav", COIN, "music/theme.wav"]


def test_another_role_has_only_the_games_folder_and_what_a_level_shows(project):
    player = Stamp(role="player")
    assert ProjectMedia(project, player).paths("sound") == [COIN]
    assert ProjectMedia(project, player).version("music/theme.wav") == ""
    assert refusal(ProjectMedia(project, player), "sound", "music/theme.wav").code == "FORBIDDEN"
    assert ProjectMedia(project, player, {"music/theme.wav"}).read("sound", "music/theme.wav").startswith(b"RIFF")


@pytest.mark.parametrize(
    ("name", "counts"), [(COIN, True), ("music/theme.wav", True), ("sfx/hit.wav", True), ("notes/memo.wav", False)]
)
async def test_a_games_revision_follows_the_files_that_it_may_use(project, name, counts):
    world = Driver(project)
    world.create(components={"audio": {"path": "music/theme.wav"}})
    (project / "pie/mods").mkdir()
    (project / "pie/mods/game.js").write_text("export function game_start(api) { api.playSound('sfx/hit.wav') }")
    write_sound(project, name)
    before = await game_revision(project, world.scene)
    write_sound(project, name, samples=900)
    assert (await game_revision(project, world.scene) != before) == counts


@pytest.mark.heavy
async def test_a_file_that_a_tool_makes_is_listed_served_watched_and_missed_when_undone(tmp_path):
    (tmp_path / "pie.toml").write_text('[roles.guest]\ntools = ["scene_*"]\n')
    private = write_image(tmp_path, "docs/passport.png")
    async with run_host(tmp_path, workers=["scene"]) as host, web(host) as http:
        for query, name in {"background music": "scene_sound_make", "make a texture": "scene_texture_make"}.items():
            assert (await host.call("tool_search", {"query": query}))["tools"][0]["name"] == name
        made = (await http.post("/tool/scene_texture_make", json={"pattern": "grass", "size": 32})).json()
        path = made["result"]["path"]
        assert [block["type"] for block in made["result"]["content"]] == ["text", "image"]
        assert (await host.call("scene_list"))["images"] == ["pie/textures/grass.png", private]
        assert (await host.call("scene_asset", {"asset": path}))["data"] == (tmp_path / path).read_bytes()
        await host.call("scene_object_edit", {"action": "create", "components": {"image": {"path": path}}})

        guest = Delegate(peer_of(host.client), Stamp(role="guest", user="ada", origin="model"))
        for name, arguments in [
            ("scene_object_edit", {"action": "create", "components": {"image": {"path": private}}}),
            ("scene_texture_make", {"pattern": "dots", "path": private}),
        ]:
            assert "under pie/" in await refused(guest.call(name, arguments), "FORBIDDEN")
        await refused(guest.call("scene_asset", {"asset": private}), "FORBIDDEN")
        assert (await guest.call("scene_list"))["images"] == [path]

        known = await host.call("scene_media_watch", {"versions": {path: None}})
        assert await host.call("scene_media_watch", known) == {"versions": {}}
        async with trio.open_nursery() as nursery:
            nursery.start_soon(host.call, "call_undo", {"callId": made["callId"]})
            assert await host.call("scene_media_watch", known | {"waitSeconds": 60}) == {"versions": {path: ""}}
        warnings = (await host.call("scene_screenshot", {"width": 64, "height": 64}))["warnings"]
        assert [f'There is no image "{path}". There are: {private}.' in warning for warning in warnings] == [True]
