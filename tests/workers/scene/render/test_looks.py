"""Textures, the environment and particles in a picture, and textures in an export."""

import numpy as np
import pytest
from PIL import ExifTags, Image

from libraries.world.scene_driver import Driver
from pie_contracts import PieError
from pie_contracts.world.components import CAMERA_DEFAULTS
from pie_scene.render.drawing import particles
from workers.scene.gltf_fixtures import puppet, write_model
from workers.scene.render.test_pictures import ABOVE, BLACK, BLUE, GROUND, RED, Shot, eye, lamp, like, thing

HALVES = {"texture": "halves.png", "unlit": True}
SLANTED = (-45, -90, 0)


@pytest.fixture
def shoot(tmp_path):
    Image.fromarray(np.array([[RED, BLUE]], np.uint8)).save(tmp_path / "halves.png")
    return lambda *objects, **options: Shot(tmp_path, objects, **options)


def painted(primitive, material, **fields):
    return thing("Thing", primitive, components={"material": material}, **fields)


def air(**values):
    return thing("Air", components={"environment": values})


def emitter(at=(0, 0, 0), **values):
    return thing("Emitter", at=at, components={"particles": {"color": "#ff0000", "size": 0.6} | values})


@pytest.mark.parametrize(
    ("primitive", "tiling", "copies"),
    [
        ("cube", {}, 6),
        ("cube", {"tileSize": 2}, 3),
        ("cube", {"tiling": (1, 1)}, 1),
        ("quad", {}, 1),
        ("quad", {"tileSize": 3}, 2),
    ],
)
def test_a_texture_tiles_by_the_metre_unless_it_is_fitted(shoot, primitive, tiling, copies):
    row = shoot(eye(), painted(primitive, HALVES | tiling, scale=(6, 1, 4))).pixels[32, 8:56]
    assert row.tolist() == [list(color) for color in (RED, BLUE) for _ in range(24 // copies)] * copies


def test_a_texture_is_read_again_when_it_changes_and_its_clear_parts_are_holes(shoot, tmp_path):
    sign = painted("quad", HALVES, scale=(4, 4, 1))
    assert shoot(eye(), sign).at(1) == BLUE
    Image.fromarray(np.array([[(*BLUE, 255)] * 2 + [(*RED, 0)] * 2], np.uint8)).save(tmp_path / "halves.png")
    shot = shoot(eye(), sign)
    assert (shot.at(-1), shot.at(1)) == (BLUE, BLACK)


@pytest.mark.parametrize("name", ["deep.png", "turned.jpg", "lossless.webp", "palette.gif"])
def test_any_kind_of_image_is_drawn_and_exported_as_a_browser_shows_it(shoot, tmp_path, name):
    greys, exif = np.repeat([[60] * 16 + [180] * 16], 32, axis=0).astype(np.uint8), Image.Exif()
    exif[ExifTags.Base.Orientation] = 3 if name == "turned.jpg" else 1
    stored = {"deep.png": greys.astype(np.uint16) * 257, "turned.jpg": greys[:, ::-1]}.get(name, greys)
    Image.fromarray(stored).save(tmp_path / name, exif=exif, lossless=True)
    world, elsewhere = Driver(tmp_path), Driver(tmp_path / "elsewhere")
    world.create("Sign", primitive="quad", scale=[4, 4, 1], components={"material": HALVES | {"texture": name}})
    elsewhere.import_model(world.export().path)
    for each in world, elsewhere:
        shot = Shot(each.project, [eye(), *each.scene.objects.values()])
        assert (shot.at(-1), shot.at(1)) == (like((60,) * 3, 2), like((180,) * 3, 2))


def test_ambient_light_reaches_all_but_what_is_unlit(shoot):
    unlit, dark = painted("cube", {"color": "#336699", "unlit": True}), lamp(intensity=0)
    shot = shoot(ABOVE, GROUND, unlit, dark, air(ambientIntensity=0))
    assert (shot.at(), shot.at(3)) == ((0x33, 0x66, 0x99), BLACK)
    assert shoot(ABOVE, GROUND, dark, air(ambientColor="#00ff00", ambientIntensity=1)).at() == like((0, 128, 0), 3)


@pytest.mark.parametrize("holder", ["material", "light", "environment"])
def test_shadows_can_be_switched_off(shoot, holder):
    def shade(switches):
        ball = painted("sphere", switches.get("material", {}), at=(0, 2, 0))
        sun = lamp(type="directional", rotation=SLANTED, **switches.get("light", {}))
        shot = shoot(ABOVE, GROUND, ball, sun, air(**switches.get("environment", {})))
        return shot.at(2, 2)[0] - shot.at(2)[0]

    assert shade({}) > 25
    assert shade({holder: {"shadows": False}}) == 0


def test_fog_hides_what_is_far_from_a_camera_but_not_a_framed_subject(shoot):
    near, far = thing("Near", "cube", "#ff0000", at=(-2, 0, 3)), thing("Far", "cube", "#ff0000", at=(1, 0, -30))
    shot = shoot(eye(), near, far, air(fogColor="#0000ff", fogNear=5, fogFar=20))
    assert (shot.at(-2), shot.at(1)) == (like(RED), BLUE)
    assert shoot(far, air(fogColor="#0000ff", fogFar=0.1)).at()[0] > 150


def test_a_far_moon_that_fog_spares_is_drawn_and_is_left_out_of_framing(shoot):
    def moon(**material):
        return painted("sphere", {"color": "#ff0000", "unlit": True} | material, at=(0, 0, -900), scale=(200,) * 3)

    camera, haze = eye(**CAMERA_DEFAULTS["perspective"]), air(fogColor="#0000ff", fogFar=40)
    assert (shoot(camera, moon(), haze).at(), shoot(camera, moon(fog=False), haze).at()) == (BLUE, RED)
    assert shoot(moon(fog=False), thing("Box", "cube", "#00ff00")).share(1) > 0.3


def test_the_first_active_environment_gives_the_sky_unless_a_background_hides_it(shoot):
    off = thing("A", active=False, components={"environment": {"skyColor": "#ff0000"}})
    red, green, blue = shoot(off, air(skyColor="#004000")).at(0, 3.9)
    assert green > max(red, blue) + 20
    assert "camera.background" in shoot(eye(), air(skyColor="#004000")).drawn.warnings[0]


def test_particles_flow_in_a_level_repeat_by_frame_and_seed_and_hide_behind_walls(shoot):
    still = shoot(eye(), emitter())
    assert still.drawn.largest == ["Emitter"]
    assert still.pixels[:20, :, 0].max() > 100 > still.pixels[36:].max()
    assert (shoot(eye(), emitter()).pixels == still.pixels).all()
    for other in shoot(eye(), emitter(), frame=7), shoot(eye(), emitter(seed=1)):
        assert (other.pixels != still.pixels).any()
    assert shoot(eye(), emitter(), thing("Wall", "quad", "#0000ff", at=(0, 0, 3), scale=(9, 9, 1))).share(0) == 0


def test_a_large_particle_fades_where_it_meets_the_ground(shoot):
    mist = emitter(size=6, speed=0, burst=1, startedAt=0)
    ground = painted("plane", {"color": "#000000", "unlit": True}, scale=(50, 1, 50))
    down_the_middle = shoot(eye((0, 5, 5), (-45, 0, 0)), ground, mist).pixels[20:40, 32, 0]
    assert down_the_middle[0] > 150 > down_the_middle[-1] == 0
    assert np.abs(np.diff(down_the_middle)).max() < 40


def test_particles_that_would_take_too_long_are_left_out_with_a_warning(shoot, monkeypatch):
    monkeypatch.setattr(particles, "_MAX_PAINTED", 3 * 64 * 64)
    shot = shoot(eye(), emitter(size=100))
    assert shot.share(0) == 1
    assert "too much of the picture" in shot.drawn.warnings[0]


def test_a_burst_shows_only_from_its_start_until_its_lifetime_is_over(shoot):
    burst = emitter(burst=40, lifetime=1, spread=180, startedAt=100)
    young, grown, over = (shoot(eye(), burst, frame=frame).share(0) for frame in (101, 130, 160))
    assert grown > young > over == shoot(eye(), emitter(burst=40)).share(0) == 0


@pytest.mark.parametrize("primitive", ["cube", "sphere", "cylinder"])
def test_an_export_keeps_a_texture_even_for_a_project_without_its_image(shoot, tmp_path, primitive):
    world, elsewhere = Driver(tmp_path), Driver(tmp_path / "elsewhere")
    world.create("Thing", primitive=primitive, scale=[6, 3, 2], components={"material": HALVES | {"tileSize": 2}})
    before = shoot(eye(), *world.scene.objects.values())
    assert world.export("out.glb").warnings == []
    assert world.import_model(tmp_path / "out.glb").objects[1].components.material.texture == "halves.png"
    assert "halves.png" in elsewhere.import_model(tmp_path / "out.glb").warnings[0]
    after = Shot(elsewhere.project, [eye(), *elsewhere.scene.objects.values()])
    assert min(before.share(0), before.share(2)) > 0.08
    assert (before.pixels != after.pixels).any(axis=2).mean() < 0.002
    (tmp_path / "halves.png").unlink()
    assert "halves.png is left out" in world.export("again.glb").warnings[0]


@pytest.mark.parametrize(
    ("components", "advice"),
    [
        ({"mesh": {"castShadow": False}}, "Use material.shadows."),
        ({"material": HALVES}, "is for primitives"),
        ({"environment": {"fogDensity": 0.1}}, "Use `fogFar`."),
        ({"environment": {"fogNear": 9, "fogFar": 3}}, "`fogFar` must be more"),
        ({"text": {"fontWeight": 700}}, "Use `bold`."),
        ({"text": {"font": "Papyrus"}}, "monospace"),
        ({"particles": {"rate": 5000}}, "lower either"),
    ],
)
def test_a_mistake_says_what_to_do(tmp_path, components, advice):
    world = Driver(tmp_path)
    world.import_model(write_model(tmp_path, puppet()))
    with pytest.raises(PieError, match=advice):
        world.update("Body", components=components)
