"""The agent's screenshot and the player's view are drawn by different code. Here they are compared, pixel by pixel."""

import base64
import io

import numpy as np
import pytest
from PIL import Image, ImageFilter
from playwright.sync_api import expect

from browser_rig import blocking_host, workbench

pytestmark = pytest.mark.heavy

WIDTH, HEIGHT = 400, 240
TOLERANCE = 4
"""Of 255, in any channel."""
MAX_UNLIKE = 20
"""Of 95,000."""
# The page draws less for a software renderer, and a player has a graphics card.
AS_IF_WITH_A_CARD = """{
    const { getParameter } = WebGL2RenderingContext.prototype;
    WebGL2RenderingContext.prototype.getParameter = function (name) {
        return name === 0x9246 ? "A card" : getParameter.call(this, name);
    };
}"""
KEEP_PIXELS = """{
    const { getContext } = HTMLCanvasElement.prototype;
    HTMLCanvasElement.prototype.getContext = function (kind, options) {
        return getContext.call(this, kind, { ...options, preserveDrawingBuffer: true });
    };
}"""
PIXELS = """async (canvas) => {
    do for (const _ of [1, 2]) await new Promise(requestAnimationFrame);
    while (canvas.ariaBusy !== "false");
    return canvas.toDataURL().split(",")[1];
}"""


def part(name, primitive=None, at=(0, 0, 0), scale=(1, 1, 1), turn=(0, 0, 0), **components):
    fields = {"name": name, "primitive": primitive, "position": at, "scale": scale, "rotation": turn}
    return {"action": "create", "components": components} | {key: value for key, value in fields.items() if value}


def eye(at=(0, 4, 9), turn=(-18, 0, 0), **lens):
    return part("Eye", at=at, turn=turn, camera=lens)


def sun(**light):
    return part("Sun", turn=(-45, -50, 0), light={"type": "directional"} | light)


TILES, CUT_OUT = {"texture": "pie/textures/tiles.png"}, {"texture": "pie/textures/cut-out.png"}
GROUND = part("Ground", "plane", scale=(300, 1, 300), material={"color": "#7fae5c"})
THINGS = [
    part("Box", "cube", (-4, 1, 0), (2, 2, 2), (0, 30, 0), material={"color": "#d04030"}),
    part("Gold", "sphere", (-1, 1, 1), (2, 2, 2), material={"color": "gold", "metallic": 1, "roughness": 0.3}),
    part("Shiny", "capsule", (1.5, 1, 2), material={"color": "#3050e0", "roughness": 0.2}),
    part("Unlit", "cylinder", (4, 1, 0), (1.5, 2, 1.5), material={"color": "#e080c0", "unlit": True}),
    part("Glow", "sphere", (-3, 0.5, 4), material={"color": "black", "emissive": "#ff8000", "shadows": False}),
    part("Stretch", at=(0, 3.5, 0), scale=(1, 2.5, 1)),
    part("Sheared", "cube", turn=(45, 0, 35), material={"color": "teal"}) | {"parent": "Stretch"},
    part("Glass", "cube", (3, 0.8, 3.5), (2, 1.5, 0.1), material={"color": "#ffffff60"}),
]
TOWERS = [part(f"Tower {at}", "cube", (9 - 2 * at, 4, -12 * at), (3, 8, 3)) for at in range(1, 5)]
HAZE = part("Haze", environment={"fogColor": "#e0c0a0", "fogNear": 6})
MOON = part("Moon", "sphere", (-300, 80, -850), (120,) * 3, material={"color": "blue", "unlit": True, "fog": False})


def orc(name, at, **bar):
    return part(name, "capsule", at, bar={"follow": name, "width": 150, "height": 30, "color": "#ff00ff"} | bar)


LEVELS = {
    "default lights": [eye(), GROUND, *THINGS, *TOWERS],
    "default lights from behind": [eye((5, 5, -8), (-25, 150, 0)), GROUND, *THINGS],
    "lamps at night": [
        eye(),
        GROUND,
        *THINGS,
        part("Night", environment={"skyColor": "#101838", "ambientColor": "#5060a0"}),
        part("Lamp", at=(0, 3, 4), light={"color": "#ffc080", "intensity": 14, "range": 8}),
        part("Spot", at=(-5, 6, 3), turn=(-60, 0, 0), light={"type": "spot", "intensity": 30, "shadows": False}),
    ],
    "fog": [eye(), sun(), GROUND, *THINGS, *TOWERS, HAZE, MOON],
    "flat with no shadows": [
        eye((0, 6, 9), (-30, 0, 0), projection="orthographic", height=8),
        sun(),
        *THINGS,
        part(
            "Air", environment={"shadows": False, "ambientIntensity": 0.1, "skyColor": "purple", "groundColor": "red"}
        ),
    ],
    "textures": [
        eye(),
        sun(),
        part("Slab", "cube", (0, -0.5, 2), (20, 1, 8), material=TILES | {"tileSize": 4}),
        part("Crate", "cube", (-5, 1.5, 0), (2, 3, 4), material=TILES | {"tileSize": 2, "color": "#ffe0a0"}),
        part("Ball", "sphere", (-2, 1.2, 2), (2.4, 2.4, 2.4), material=TILES | {"tileSize": 2}),
        part("Pill", "capsule", (0.5, 1.5, 2), (1.5, 1.5, 1.5), material=TILES | {"tiling": [2, 2]}),
        part("Drum", "cylinder", (3, 0.5, 3), (2.5, 1, 2.5), material=TILES | {"tileSize": 2}),
        part("Sprite", "quad", (5, 2.5, 0), (3, 3, 1), material=CUT_OUT | {"unlit": True}),
    ],
    "particles": [
        eye(),
        GROUND,
        part("Wall", "cube", (3, 1, 2), (1, 2, 0.2)),
        part(
            "Mist",
            at=(-2, 0.4, 1),
            particles={"rate": 4, "speed": 0, "area": [2, 0, 4], "size": 4, "color": "#ffffff60"},
        ),
        part("Fire", at=(-4, 0, 2), particles={"size": 0.9, "endSize": 0.2, "color": "yellow", "endColor": "red"}),
        part(
            "Jet", at=(4, 0, 0), turn=(0, 20, 30), particles={"rate": 150, "speed": 8, "gravity": 9.8, "color": "blue"}
        ),
        part(
            "Snow", at=(0, 6, 0), particles={"area": [14, 0, 8], "speed": 0, "gravity": 0.5, "lifetime": 5, "seed": 7}
        ),
    ],
}
FOLLOWED = [
    eye(turn=(0, 0, 0), at=(0, 1, 9)),
    HAZE,
    part("Wall", "cube", (0, 1, 4), (2, 4, 0.2)),
    part("Glass", "cube", (-3, 1, 4), (2, 4, 0.2), material={"color": "#ffffff60"}),
    orc("Near", (-5, 1, 1)),
    orc("Hidden", (0, 1, 0)),
    orc("Marked", (0, 3, -10), alwaysVisible=True),
    orc("Far", (12, 1, -20), above=2),
    orc("Out of range", (8, 1, -2), range=10),
    orc("Lost", (-25, 1, -60)),
]
SMALL_CHANGES = {
    "default lights": ("Glow", {"material": {"shadows": True}}),
    "default lights from behind": ("Gold", {"material": {"roughness": 0.6}}),
    "lamps at night": ("Lamp", {"light": {"range": 9}}),
    "fog": ("Haze", {"environment": {"fogNear": 9}}),
    "flat with no shadows": ("Air", {"environment": {"ambientIntensity": 0.13}}),
    "textures": ("Ball", {"material": {"tileSize": 2.1}}),
    "particles": ("Fire", {"particles": {"seed": 1}}),
}


class Pair:
    """A host, and a page that looks through the camera of its open level."""

    def __init__(self, host, page):
        self.host, self.page = host, page

    def stage(self, name, edits=None):
        self.host.call("scene_open", {"name": name, "create": True})
        if not self.host.call("scene_query")["total"]:
            self.host.call("scene_object_edit", {"edits": edits or LEVELS[name]})
        expect(self.page.get_by_role("button", name="Level", exact=True)).to_contain_text(name)
        expect(self.page.get_by_role("treeitem", name="Eye", exact=True)).to_be_attached()

    def play(self, frames):
        self.host.call("play_start", {"paused": True})
        self.step(frames)

    def step(self, frames):
        frame = self.host.call("play_step", {"frames": frames})["frame"]
        expect(self.page.get_by_text(f"Paused at frame {frame}")).to_be_attached()

    def screenshot(self, world="authored"):
        taken = self.host.call("scene_screenshot", {"width": WIDTH, "height": HEIGHT, "world": world})
        return decoded(taken["content"][1]["data"])

    def view(self):
        return decoded(self.page.locator("canvas").evaluate(PIXELS))


def decoded(png):
    return Image.open(io.BytesIO(base64.b64decode(png))).convert("RGB")


@pytest.fixture(scope="module")
def pair(browser, tmp_path_factory):
    textures = tmp_path_factory.mktemp("agreement") / "pie/textures"
    textures.mkdir(parents=True)
    quarters = np.array([[(200, 70, 50), (230, 200, 120)], [(70, 110, 190), (225, 225, 225)]], np.uint8)
    Image.fromarray(quarters).resize((128, 128), Image.Resampling.NEAREST).save(textures / "tiles.png")
    Image.fromarray(np.dstack([quarters, np.array([[255, 255], [0, 255]], np.uint8)])).save(textures / "cut-out.png")
    with (
        blocking_host(textures.parents[1], workers=["scene", "script"]) as host,
        workbench(browser, host, webgl=True, script=AS_IF_WITH_A_CARD + KEEP_PIXELS) as page,
    ):
        page.locator("canvas").evaluate(f"({{ style }}) => style.cssText = 'width: {WIDTH}px; height: {HEIGHT}px'")
        host.call("scene_object_edit", eye())
        page.get_by_role("button", name="Game camera", exact=True).dispatch_event("click")
        yield Pair(host, page)


def unlike(one, other):
    """In how many squares of four pixels they differ.

    Each smooths edges in its own way, so a pixel differs if it is outside the range of the nine about it in the other.
    """

    def outside(picture, reference):
        low, high = (
            np.asarray(reference.filter(each(3)), int) for each in (ImageFilter.MinFilter, ImageFilter.MaxFilter)
        )
        pixels = np.asarray(picture, int)
        return ((pixels < low - TOLERANCE) | (pixels > high + TOLERANCE)).any(axis=2)

    apart = outside(one, other) | outside(other, one)
    return int((apart[1:, 1:] & apart[1:, :-1] & apart[:-1, 1:] & apart[:-1, :-1]).sum())


@pytest.mark.parametrize("name", LEVELS)
def test_both_draw_a_level_alike_and_a_small_change_would_be_caught(pair, name):
    pair.stage(name)
    shot, view = pair.screenshot(), pair.view()
    assert unlike(shot, view) <= MAX_UNLIKE
    target, components = SMALL_CHANGES[name]
    pair.host.call("scene_object_edit", {"action": "update", "target": target, "components": components})
    assert unlike(pair.screenshot(), view) > MAX_UNLIKE


def test_both_hide_and_shrink_the_same_followers(pair):
    def agree_on(widths):
        bars = pair.page.locator(".game-ui").get_by_role("progressbar")
        expect(bars).to_have_count(len(widths))
        for name, width in widths.items():
            bar = bars.and_(pair.page.get_by_label(name))
            assert bar.bounding_box()["width"] / bar.evaluate("bar => bar.offsetWidth") == pytest.approx(
                width, abs=0.02
            )
        filled = (np.asarray(pair.screenshot(), int) @ (1, -2, 1) > 255).sum()
        scale = min(WIDTH / 1280, HEIGHT / 720)
        assert filled == pytest.approx(sum(144 * 24 * (width * scale) ** 2 for width in widths.values()), abs=60)

    pair.stage("followers", FOLLOWED)
    agree_on({"Near": 1, "Marked": 1, "Far": 0.5})
    pair.host.call("scene_object_edit", {"action": "update", "target": "Wall", "position": [0, 9, 4]})
    agree_on({"Near": 1, "Marked": 1, "Hidden": 1, "Far": 0.5})


def test_both_show_a_games_particles_as_of_its_frame(pair):
    pair.stage("particles")
    pair.play(frames=20)
    source = "async function game_init(api) { (await api.find('Wall')).burst({ count: 60, color: 'magenta' }); }"
    pair.host.call("mod_load", {"name": "pop", "source": source})
    pair.step(frames=15)
    earlier = pair.view()
    pair.step(frames=3)  # No object changes in these.
    shot, view = pair.screenshot("play"), pair.view()
    assert unlike(shot, view) <= MAX_UNLIKE < unlike(shot, earlier)
    assert (np.asarray(view) == (255, 0, 255)).all(axis=2).sum() > 100
