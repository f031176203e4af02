"""A game's UI in the page, played with real keys and a real pointer, and that play saved as a playtest."""

import io

import pytest
from PIL import Image, ImageChops, ImageStat
from playwright.sync_api import expect

from browser_rig import GAMEPAD, blocking_host

pytestmark = pytest.mark.heavy

MARKUP = "<b>Go</b> & <img src=x>"
LEVEL = {
    "Camera": {"position": [0, 6, 9], "rotation": [-30, 0, 0], "components": {"camera": {"background": "#204060"}}},
    "Floor": {"position": [0, -0.5, 0], "components": {"collider": {"size": [400, 1, 400]}}},
    "Hero": {"position": [-5, 1.01, 0], "components": {"characterController": {"keys": True, "speed": 1}}},
    "Health": {"components": {"bar": {"follow": "Hero", "above": 1, "value": 60, "max": 100, "width": 200}}},
    "Logo": {"components": {"image": {"path": "pie/logo.png", "anchor": "top-right", "width": 200, "alt": "A logo"}}},
    "Fire": {"components": {"button": {"anchor": "bottom-right", "background": "gold", "font": "serif", "bold": True}}},
    "Menu": {"components": {"image": {"color": "#00000080"}}},
    "Help": {"parent": "Menu", "components": {"button": {"offset": [0, -80]}}},
    "Load": {"parent": "Menu", "components": {"button": {"disabled": True}}},
    "Start": {"parent": "Menu", "components": {"button": {"text": MARKUP, "offset": [0, 80], "width": 400}}},
    "Panel": {"parent": "Menu", "components": {"image": {"width": 500, "height": 300, "color": "#a03030"}}},
}
MOD = """
let menu, health;
async function game_init(api) {
  [menu, health] = [await api.find("Menu"), await api.find("Health")];
  api.pause();
}
function game_onKey(api, key) {
  if (key === "h") health.value += 1;
}
function game_onClick() {
  health.value -= 10;
}
async function game_onButton(api, { button }) {
  if (button.name === "Start") (menu.active = false), api.resume();
  if (button.name !== "Fire") return;
  const components = { rigidBody: { gravityScale: 0 }, collider: {} };
  const shot = await api.spawn({ name: "Shot", position: [0, 5, 0], components });
  shot.velocity = [Math.random(), 0, -1];
  button.text = "Again";
}"""
KEY_LOG = """
const keys = [];
async function game_onKey(api, key) {
  keys.push(key);
  (await api.find("Fire")).text = `Keys: ${keys}`;
}"""


@pytest.fixture(scope="module")
def host(tmp_path_factory):
    project = tmp_path_factory.mktemp("game_ui")
    (project / "pie/mods").mkdir(parents=True)
    (project / "pie/mods/menu.js").write_text(MOD)
    Image.new("RGB", (40, 20), "orange").save(project / "pie/logo.png")
    with blocking_host(project, workers=["scene", "script"]) as started:
        edits = [{"action": "create", "name": name} | fields for name, fields in LEVEL.items()]
        started.call("scene_object_edit", {"edits": edits})
        yield started


def test_a_menu_is_drawn_as_in_a_screenshot_and_played_and_the_play_is_replayed_exactly(host, open_workbench):
    page = open_workbench(host, webgl=True, viewport={"width": 1200, "height": 420})
    canvas, ui = page.locator("canvas"), page.locator(".game-ui")
    health, start = ui.get_by_role("progressbar", name="Health"), ui.get_by_role("button", name=MARKUP)
    page.get_by_role("button", name="Game camera").click()
    expect(ui.get_by_role("img", name="A logo")).to_be_visible()
    expect(ui.get_by_role("button", name="Load")).to_be_disabled()
    expect(ui.get_by_role("button", name="Fire")).to_have_css("font-weight", "700")
    expect(health).to_have_attribute("aria-valuenow", "60")

    seen = Image.open(io.BytesIO(canvas.screenshot())).convert("RGB")
    with Image.open(host.call("scene_screenshot", {"width": seen.width, "height": seen.height})["path"]) as drawn:
        assert max(ImageStat.Stat(ImageChops.difference(seen, drawn)).mean) < 4

    page.get_by_role("button", name="Play", exact=True).click()
    expect(ui.get_by_role("button", name="Help")).to_be_focused()
    page.keyboard.press("h")
    expect(health).to_have_attribute("aria-valuenow", "61")
    page.keyboard.press("ArrowDown")
    expect(start).to_be_focused()
    page.keyboard.press("Enter")
    expect(start).to_be_hidden()
    expect(canvas).to_be_focused()

    page.keyboard.down("d")
    ui.get_by_role("button", name="Fire").click()
    expect(ui.get_by_role("button", name="Again")).to_be_visible()
    expect(canvas).to_be_focused()
    canvas.click(position={"x": 30, "y": 30})
    expect(health).to_have_attribute("aria-valuenow", "51")
    page.keyboard.up("d")

    page.get_by_role("button", name="Pause", exact=True).click()
    expect(page.get_by_role("button", name="Resume")).to_be_visible()
    page.get_by_role("button", name="Save this play as a playtest").click()
    expect(page.get_by_text("as pie/playtests/recorded.js")).to_be_visible()
    game = host.call("world_info", {"world": "play", "hash": True})
    replay = host.call("playtest_run", {"path": "pie/playtests/recorded.js"})
    assert (replay["verdict"], replay["seed"], replay["frames"]) == ("passed", game["seed"], game["frame"])
    assert replay["stateHash"] == game["stateHash"]


def test_a_gamepad_works_a_menu_and_its_press_does_not_reach_the_game(host, open_workbench):
    def press(button):
        for down in button, None:
            page.evaluate(GAMEPAD, [[0, 0, 0, 0], down])

    a, up, down = 0, 12, 13
    host.call("play_stop")
    page = open_workbench(host, webgl=True, viewport={"width": 1200, "height": 300})
    first, start = (page.locator(".game-ui").get_by_role("button", name=name) for name in ("Help", MARKUP))
    page.get_by_role("button", name="Play", exact=True).click()
    expect(first).to_be_focused()
    host.call("mod_load", {"name": "keys", "source": KEY_LOG})
    for button, focused in (down, start), (down, first), (up, start):  # It skips a disabled one, and wraps round.
        press(button)
        expect(focused).to_be_focused()
    press(a)
    expect(start).to_be_hidden()
    expect(page.locator("canvas")).to_be_focused()
    press(up)
    expect(page.get_by_role("button", name="Keys: up", exact=True)).to_be_visible()
    host.call("play_stop")
