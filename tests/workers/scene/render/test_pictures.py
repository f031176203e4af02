"""What is in the pixels, drawn in this process."""

import base64
import io
import json
import struct

import numpy as np
import pytest
from PIL import Image

from pie_host_storage.atomic import write_atomically
from pie_host_world.scene import Scene, SceneObject
from pie_scene.assets.import_export import load_model
from pie_scene.render.drawing import filling, lettering, painting, picture, triangles
from pie_scene.render.protocol import DrawRequest
from pie_scene.render.recent import KEPT, RecentScreenshots

BLACK, RED, GREEN, BLUE = (0, 0, 0), (255, 0, 0), (0, 255, 0), (0, 0, 255)
DOWN = (-90, 0, 0)


def thing(name, primitive=None, color=None, *, at=(0, 0, 0), components=(), **fields):
    parts = {"mesh": primitive and {"primitive": primitive}, "material": color and {"color": color}} | dict(components)
    return SceneObject(id=name, order=0, name=name, position=at, components=parts, **fields)


def eye(at=(0, 0, 5), rotation=(0, 0, 0), **lens):
    """By default it sees 8 m square, at 8 pixels to the metre."""
    lens = lens or {"projection": "orthographic", "height": 8, "near": 0, "far": 100}
    return thing("Eye", at=at, rotation=rotation, components={"camera": lens | {"background": "#000000"}})


def lamp(at=(0, 0, 0), rotation=DOWN, **light):
    return thing("Lamp", at=at, rotation=rotation, components={"light": light})


def label(text, **fields):
    return thing("Label", components={"text": {"text": text, "size": 100} | fields})


GROUND = thing("Ground", "plane", "#808080", scale=(10_000, 1, 10_000))
ABOVE = eye((0, 10, 0), DOWN)


class Shot:
    def __init__(self, folder, objects, **options):
        camera = "Eye" if any(item.id == "Eye" for item in objects) else None
        usual = {"width": 64, "height": 64, "include_ui": True, "camera": camera, "target": None, "view": "front"}
        order = DrawRequest(project=folder, output=folder / "shot.png", **usual | options)
        self.drawn = picture.take_picture(order, Scene(objects))
        with Image.open(order.output) as self.image:
            self.pixels = np.asarray(self.image).astype(int)

    def at(self, right=0, up=0):
        return tuple(self.pixels[int(32 - 8 * up), int(32 + 8 * right)])

    def share(self, channel):
        """Of the picture, that is plainly red, green or blue."""
        return (self.pixels[..., channel] > np.delete(self.pixels, channel, axis=2).max(axis=2) + 100).mean()


@pytest.fixture
def shoot(tmp_path):
    return lambda *objects, **options: Shot(tmp_path, objects, **options)


def like(color, within=40):
    return pytest.approx(color, abs=within)


def test_an_empty_scene_is_an_opaque_srgb_sky(shoot):
    shot = shoot(width=97, height=65)
    assert (shot.image.mode, shot.image.size, shot.image.info["srgb"]) == ("RGB", (97, 65), 0)
    assert (shot.pixels[..., 2] > shot.pixels[..., 0]).all()
    assert shot.drawn.in_view == 0


def test_colours_are_as_given(shoot):
    def ball(name, right, **material):
        return thing(name, "sphere", at=(right, 0, 2), components={"material": material})

    gold, glow = ball("Gold", -2, color="#ffd700", metallic=1), ball("Glow", 2, color="#000000", emissive="#0000ff")
    shot = shoot(ABOVE, GROUND, thing("Box", "cube", "#ff0000", at=(0, 0.5, 0)), gold, glow)
    assert shot.at(-3, 3) == like((128, 128, 128), 8)
    assert shot.at() == like(RED)
    assert shot.at(-2, -2) == like((255, 215, 0))
    assert shot.at(2, -2) == like(BLUE)


def test_what_is_switched_off_or_faces_away_is_left_out_and_a_mirror_image_is_not(shoot):
    shot = shoot(
        eye(),
        thing("Off", active=False),
        thing("Child", "cube", "#ff0000", at=(-3, 0, 0), parent="Off"),
        thing("Disabled", at=(-1, 0, 0), components={"mesh": {"primitive": "cube", "enabled": False}}),
        thing("Away", "quad", "#ff0000", at=(1, 0, 0), rotation=(0, 180, 0)),
        thing("Mirrored", "quad", "#00ff00", at=(3, 0, 0), scale=(-1, 1, 1)),
        thing("Behind", "cube", "#ff0000", at=(0, 2, 6)),
        thing("Beyond", "cube", "#ff0000", at=(0, -2, -100)),
        lamp(type="directional", enabled=False),
    )
    assert shot.at(3) == like(GREEN)
    assert (shot.pixels[:, :50] == 0).all()
    assert shot.drawn.largest == ["Mirrored"]


def test_glass_blends_in_order_and_stays_behind_what_is_solid(shoot):
    panes = thing("Far", "quad", "#ff000080", scale=(6, 1, 1)), thing("Near", "quad", "#0000ff80", at=(0, 0, 1))
    shot = shoot(eye(), *panes, thing("Solid", "quad", "#00ff00", at=(2, 0, 2)))
    assert shot.at(-2) == like((175, 0, 0), 20)
    assert shot.at() == like((128, 0, 175), 20)
    assert shot.at(2) == like(GREEN)


@pytest.mark.parametrize(
    "light",
    [
        lamp(type="directional", rotation=(-45, -90, 0)),
        lamp((-2, 4, 0), type="point", intensity=40),
        lamp((-2, 4, 0), (-45, -90, 0), type="spot", intensity=40, innerAngle=35),
    ],
)
def test_a_floating_thing_casts_its_shadow_where_the_light_says(shoot, light):
    shot = shoot(ABOVE, GROUND, light, thing("Ball", "sphere", at=(0, 2, 0)))
    assert shot.at(2)[0] < shot.at(2, 2)[0] - 25
    assert shot.at(2, 2) == like(shot.at(2, -2), 5)


def test_lamps_have_colour_a_cone_and_a_range_and_shine_out_of_their_bulbs(shoot):
    spot = shoot(ABOVE, GROUND, lamp((0, 2, 0), type="spot", color="#ff0000", intensity=4, outerAngle=30))
    assert spot.at()[0] > spot.at()[1] + 60
    assert spot.at(2) == like(spot.at(3.5), 2)
    point = shoot(ABOVE, GROUND, lamp((0, 1, 0), intensity=4, range=2.5), thing("Bulb", "sphere", at=(0, 1, 0)))
    assert point.at(1)[0] > point.at(3)[0] + 50
    assert point.at(3) == like(spot.at(3), 2)


@pytest.mark.parametrize(("size", "away"), [(1, 0), (1e-6, 0), (1e6, 1e12)])
def test_a_wide_ground_does_not_shrink_the_subject_and_has_no_cracks(shoot, size, away):
    ground = thing("Ground", "plane", "#00ff00", at=(away, 0, 0), scale=(1e5 * size,) * 3)
    shot = shoot(ground, thing("Box", "cube", "#ff0000", at=(away, size / 2, 0), scale=(size,) * 3), view=(1, 1, 2))
    assert 0.25 < shot.share(0) < 0.7
    border = np.concatenate([shot.pixels[[0, -1]], shot.pixels[:, [0, -1]].swapaxes(0, 1)])
    assert border[..., 2].max() < 40
    assert ((shot.pixels[..., 1] > 150) & (shot.pixels[..., 2] < 40)).mean() > 0.25


def test_a_rug_shows_over_the_ground_and_an_edge_is_smooth(shoot):
    camera = eye((0, 2, 4), (-26, 0, 0), fov=40, near=0.01)
    rug = thing("Rug", "plane", "#ff0000", at=(0, 0.001, 0), rotation=(0, 20, 0), scale=(2, 1, 2))
    over, alone = shoot(camera, GROUND, rug), shoot(camera, rug)
    assert (over.pixels[alone.pixels[..., 0] > 245][:, 1] < 40).all()
    assert alone.share(0) > 0.1
    assert ((alone.pixels[..., 0] > 60) & (alone.pixels[..., 0] < 220)).sum() > 40


@pytest.mark.parametrize("light", [{"type": "directional"}, {"type": "spot", "intensity": 40}])
@pytest.mark.parametrize("size", [(320, 180), (131, 66)])
def test_a_picture_is_the_same_as_with_every_pixel_shaded(shoot, monkeypatch, light, size):
    wires = [
        thing(f"Wire{at}", "cube", at=(0, 2, at), rotation=(0, 45 * at, 0), scale=(9, 0.03, 0.03)) for at in range(3)
    ]
    shiny = thing("Ball", "sphere", at=(-2, 1, 0), components={"material": {"roughness": 0.1}}, scale=(2, 2, 2))
    glass = thing("Glass", "cube", "#2060ff80", at=(2, 0.3, 2), rotation=(20, 20, 0))
    scene = eye((0, 3, 8), (-20, 0, 0), fov=50, near=0.1), lamp((0, 6, 0), **light), GROUND, shiny, glass, *wires
    quick = shoot(*scene, width=size[0], height=size[1])
    monkeypatch.setattr(filling, "_take_means", lambda *_: None)
    assert 0 < np.abs(quick.pixels - shoot(*scene, width=size[0], height=size[1]).pixels).max() <= 6


def test_a_target_is_framed_with_its_children_from_any_side_and_through_a_wall(shoot):
    pair = [
        thing("Pair", at=(50, 0, 0)),
        thing("Left", "cube", "#ff0000", at=(-1, 0, 0), parent="Pair"),
        thing("Right", "cube", "#0000ff", at=(1, 0, 0), parent="Pair"),
        thing("Wall", "cube", "#00ff00", at=(50, 0, 2), scale=(20, 20, 0.1)),
    ]
    front, top = shoot(*pair, target="Pair"), shoot(*pair, target="Pair", view="top")
    assert [front.at(-2), front.at(2)] == [like(RED), like(BLUE)]
    assert [top.at(-2), top.at(2)] == [like((190, 0, 0)), like((0, 0, 190))]  # In the wall's shadow.
    assert 'hidden by "Wall"' in front.drawn.warnings[0]
    assert shoot(*pair, target="Pair", view="back").at(-2) == like(BLUE)


def banner(folder, material):
    """A 4 m square on one joint, with a texel in each quarter. Its vertex colours take away the blue."""
    texture = io.BytesIO()
    texels = [[(255, 0, 0, 255), (0, 255, 0, 255)], [(255, 255, 255, 255), (255, 0, 0, 0)]]
    Image.fromarray(np.array(texels, np.uint8)).save(texture, "PNG")
    columns = {
        "POSITION": ("VEC3", "f", [-2, 2, 0, -2, -2, 0, 2, 2, 0, 2, -2, 0]),
        "TEXCOORD_0": ("VEC2", "f", [0, 0, 0, 1, 1, 0, 1, 1]),
        "COLOR_0": ("VEC3", "f", [1, 1, 0] * 4),
        "JOINTS_0": ("VEC4", "H", [0] * 16),
        "WEIGHTS_0": ("VEC4", "f", [1, 0, 0, 0] * 4),
    }
    buffers = [struct.pack(f"<{len(values)}{code}", *values) for _, code, values in columns.values()]

    def uri(data):
        return f"data:application/octet-stream;base64,{base64.b64encode(data).decode()}"

    accessors = [
        {"bufferView": at, "type": kind, "componentType": 5126 if code == "f" else 5123, "count": 4}
        for at, (kind, code, _) in enumerate(columns.values())
    ]
    accessors[0] |= {"min": [-2, -2, 0], "max": [2, 2, 0]}
    part = {"attributes": {name: at for at, name in enumerate(columns)}, "mode": 5, "material": 0}
    model = {
        "asset": {"version": "2.0"},
        "nodes": [{"mesh": 0, "skin": 0}, {"name": "Pole", "translation": [1, 0, 0]}],
        "skins": [{"joints": [1]}],
        "meshes": [{"primitives": [part]}],
        "materials": [{"pbrMetallicRoughness": {"baseColorTexture": {"index": 0}}} | material],
        "textures": [{"source": 0, "sampler": 0}],
        "samplers": [{"magFilter": 9728}],
        "images": [{"uri": uri(texture.getvalue())}],
        "accessors": accessors,
        "bufferViews": [{"buffer": at, "byteLength": len(data)} for at, data in enumerate(buffers)],
        "buffers": [{"uri": uri(data), "byteLength": len(data)} for data in buffers],
    }
    (folder / "banner.gltf").write_text(json.dumps(model))
    loaded = load_model(folder, "banner.gltf")
    write_atomically(folder / loaded.asset, loaded.data)
    return loaded


def test_a_model_has_its_texture_vertex_colours_holes_and_pose_and_a_lost_one_is_named(shoot, tmp_path):
    model = banner(tmp_path, {"alphaMode": "MASK", "doubleSided": True})
    shot = shoot(eye(), *model.objects)
    assert [shot.at(-0.5, 1), shot.at(2.5, 1), shot.at(-0.5, -1)] == [like(RED), like(GREEN), like((255, 255, 0))]
    assert shot.at(2.5, -1) == shot.at(-1.5, 1) == BLACK
    assert shoot(eye((0, 0, -5), (0, 180, 0)), *model.objects).at(0.5, 1) == like(RED)
    (tmp_path / model.asset).unlink()
    [warning] = shoot(eye(), *model.objects).drawn.warnings
    assert model.asset in warning
    assert "missing" in warning


def test_text_is_drawn_at_its_anchor_unless_it_is_not_wanted(shoot):
    for row, anchors in enumerate(["top-left top top-right", "left center right", "bottom-left bottom bottom-right"]):
        for column, anchor in enumerate(anchors.split()):
            rows, columns = np.nonzero(shoot(eye(), label("Hi", anchor=anchor, color="#ff0000")).pixels[..., 0])
            assert {*rows * 3 // 64, *columns * 3 // 64} == {row, column}
            assert (rows[0] * 3 // 64, columns[0] * 3 // 64) == (row, column)
    assert shoot(eye(), label("Hi", background="#0000ff")).share(2) > 0.01
    assert not shoot(eye(), label("Hi"), include_ui=False).pixels.any()
    assert not shoot(eye(), label("Hi", enabled=False)).pixels.any()


def test_a_bar_is_filled_to_its_value_over_a_picture_that_keeps_its_shape(shoot, tmp_path):
    Image.new("RGB", (4, 2), BLUE).save(tmp_path / "logo.png")
    bar = {"value": 1, "max": 4, "anchor": "center", "width": 1280, "height": 160, "color": "#ff0000"}
    logo = thing("Logo", components={"image": {"path": "logo.png", "width": 1280}})
    shot = shoot(eye(), thing("Bar", components={"bar": bar | {"background": "#00ff00"}}), logo)
    assert [shot.at(-2.5), shot.at(-1.5), shot.at(0, 1.5), shot.at(0, 2.5)] == [RED, GREEN, BLUE, BLACK]


def test_a_menu_goes_with_its_parent_and_is_left_out_of_a_framed_picture(shoot):
    button = thing("Go", parent="Menu", components={"button": {"background": "#ff0000", "width": 710, "height": 355}})
    backdrop = {"image": {"color": "#0000ff"}}
    shot = shoot(eye(), thing("Menu", components=backdrop), button)
    assert (shot.at(1.5), shot.at(-3.9, 3.9)) == (RED, BLUE)
    assert not shoot(eye(), thing("Menu", components=backdrop, active=False), button).pixels.any()
    framed = shoot(thing("Box", "cube", "#00ff00"), thing("Menu", components=backdrop), button, target="Box")
    assert (framed.share(0), "left out" in framed.drawn.warnings[0]) == (0, True)


@pytest.mark.parametrize(("fields", "shown"), [({}, True), ({"active": False}, False), ({"at": (2, -2, 9)}, False)])
def test_a_bar_follows_the_top_of_an_object_while_that_is_in_view(shoot, fields, shown):
    orc = thing("Orc", "cube", "#000000", scale=(1, 3, 1), **{"at": (2, -2, 0)} | fields)
    bar = thing("Bar", components={"bar": {"follow": "Orc", "width": 160, "height": 80, "color": "#ff0000"}})
    shot = shoot(eye(), orc, bar)
    assert (shot.at(2, -0.2) == RED, 0 < shot.share(0) < 0.01) == (shown, shown)


def bar_width(shoot, *others, away=8, **fields):
    """In pixels, of a bar that is 24 wide at its full size, over an orc that holds a shield."""
    orc = thing("Orc", "cube", "#000000", at=(0, 0, -away))
    shield = thing("Shield", "cube", "#000000", at=(0, 0, 1), parent="Orc")
    bar = {"follow": "Orc", "width": 480, "height": 160, "color": "#ff0000", "background": "#ff0000"} | fields
    shot = shoot(eye((0, 0, 0), fov=60, near=0.1), orc, shield, thing("Bar", components={"bar": bar}), *others)
    return (shot.pixels[..., 0] - shot.pixels[..., 2] > 128).sum(axis=1).max()


PILLAR = thing("Pillar", "cube", "#0000ff", at=(0, 0, -4), scale=(1, 9, 1))
HAZE = thing("Haze", components={"environment": {"fogFar": 30}})


@pytest.mark.parametrize(
    ("others", "fields", "width"),
    [
        ([], {}, 24),
        ([], {"away": 15}, 16),
        ([], {"away": 200}, 12),
        ([], {"range": 7}, 0),
        ([PILLAR], {}, 0),
        ([thing("Glass", "cube", "#0000ff80", at=(0, 0, -4), scale=(1, 9, 1))], {}, 24),
        ([thing("Pole", "cube", "#0000ff", at=(0, 0, -4), scale=(0.1, 9, 0.1))], {}, 24),
        ([HAZE], {"away": 20}, 12),
        ([HAZE], {"away": 29}, 0),
        ([PILLAR, HAZE], {"away": 50, "alwaysVisible": True}, 24),
    ],
)
def test_a_follower_shrinks_with_distance_and_is_hidden_with_its_object(shoot, others, fields, width):
    assert bar_width(shoot, *others, **fields) == width


def test_small_words_keep_the_proportions_of_large_ones():
    widths = [lettering.Lettering("frame 120", size).width / size for size in (7, 8, 10, 18, 200)]
    assert widths == pytest.approx([widths[-1]] * 5, rel=0.02)


def test_with_no_such_font_bold_is_still_thicker_and_a_family_is_warned_of(shoot, monkeypatch):
    monkeypatch.setattr(lettering, "_STYLED", {})
    plain, bold = (shoot(eye(), label("Hi", size=400, **style)) for style in ({}, {"bold": True, "font": "serif"}))
    assert bold.pixels.sum() > 1.2 * plain.pixels.sum()
    assert (plain.drawn.warnings, "No serif font" in bold.drawn.warnings[0]) == ([], True)


def test_characters_that_no_font_has_are_named(shoot, monkeypatch):
    monkeypatch.setattr(lettering, "_FONTS", ("", "no-such-font.ttf"))
    assert "'你好'" in shoot(label("Hi 你好")).drawn.warnings[0]


def test_too_many_triangles_keep_the_largest_meshes(shoot, monkeypatch):
    monkeypatch.setattr(triangles, "MAX_TRIANGLES", 12)
    drawn = shoot(eye(), thing("Small", "cube", at=(3, 0, 0)), thing("Large", "cube", scale=(2, 2, 2))).drawn
    assert drawn.largest == ["Large"]
    assert "1 mesh in view had to be left out" in drawn.warnings[0]


def test_a_large_picture_is_drawn_in_bands_and_shrunk_for_the_model(shoot, monkeypatch):
    scene = eye(), thing("Ball", "sphere", "#ff0000", scale=(6, 6, 6))
    whole = shoot(*scene)
    monkeypatch.setattr(painting, "_BAND_SAMPLES", 64 * 9 * 20)
    monkeypatch.setattr(picture, "_MAX_IMAGE_BYTES", 1000)
    banded = shoot(*scene)
    assert np.abs(banded.pixels - whole.pixels).mean() < 0.5
    assert len(base64.b64decode(banded.drawn.image)) <= 1000


def test_only_the_latest_pictures_are_kept(tmp_path):
    album = RecentScreenshots(tmp_path)
    for _ in range(KEPT + 3):
        (last := album.new_path()).touch()
    assert len(list(tmp_path.iterdir())) == KEPT
    assert last.exists()
