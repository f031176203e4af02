"""The viewport, the hierarchy, the inspector and play mode, checked by what is on the screen and in the scene."""

import base64
import io
import json
import math
import shutil
import time
from pathlib import Path

import pytest
from PIL import Image, ImageChops
from playwright.sync_api import expect

from browser_rig import GAMEPAD, PATIENCE_MS, blocking_host
from pie_scene.assets.reading import read_upload
from workers.scene.gltf_fixtures import puppet

pytestmark = pytest.mark.heavy

EXAMPLE = Path(__file__).parents[3] / "examples" / "game"
SMALL = {"width": 1100, "height": 480}
HUES = {
    "red": ((120, 255), (0, 60), (0, 60)),
    "blue": ((0, 60), (0, 60), (120, 255)),
    "magenta": ((120, 255), (0, 60), (120, 255)),
    "collider": ((0, 130), (215, 255), (60, 170)),
    "outline": ((250, 255), (135, 150), (15, 35)),
    "grass": ((100, 150), (160, 205), (70, 115)),
}
DROP = """([name, data]) => {
    const dataTransfer = new DataTransfer();
    dataTransfer.items.add(new File([Uint8Array.from(atob(data), (letter) => letter.charCodeAt(0))], name));
    document.querySelector("canvas").dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true }));
}"""
WATCHER = """
let camera;
const note = (...words) => camera.setData({ seen: words.join(" ") });
async function game_init(api) { camera = await api.find("Camera"); }
function game_onClick(api, { object }) { note("click", object?.name); }
function game_onKey(api, key) { note("key", key); if (key === "l") api.mouse.lock(); }
function game_update(api) { if (api.mouse.wheel) note("wheel", api.mouse.wheel); }
"""
ENGINE = """(token) => {
    const socket = new WebSocket(`ws://${location.host}/ws`);
    const send = (kind, id, body) => socket.send(JSON.stringify({ v: 1, kind, id, body }));
    const claim = { title: "Toy Engine 1.0", provides: ["scene_watch"], epoch: "1" };
    const components = { mesh: { primitive: "cube" }, material: { color: "#0000ff" } };
    const scene = { level: "toy", cursor: "1", reset: true, objects: [{ id: "a", name: "Theirs", components }] };
    socket.onopen = () => send("hello", undefined, { token, name: "toy", claim });
    socket.onmessage = ({ data }) => {
        const { kind, id, body } = JSON.parse(data);
        if (kind === "ping") send("ping");
        if (kind === "cancel") send("error", id, { code: "CANCELLED", message: "Cancelled." });
        if (kind === "call" && !body.cursor) send("result", id, { world: "authored", ...scene });
    };
}"""


@pytest.fixture(scope="module")
def host(tmp_path_factory):
    project = shutil.copytree(EXAMPLE, tmp_path_factory.mktemp("viewport") / "game")
    with blocking_host(project, workers=["scene", "script", "behavior_tree"]) as started:
        yield started


def eventually(page, read, wanted=bool):
    """Pixels and the scene announce nothing, so this looks again after each of the page's frames."""
    deadline = time.monotonic() + PATIENCE_MS / 1000
    while not wanted(value := read()):
        assert time.monotonic() < deadline, f"It is still {value!r}."
        page.evaluate("new Promise(requestAnimationFrame)")
    return value


def patch_of(page, hue):
    """The box around the viewport's pixels of a hue, in the page, or None."""
    box = page.locator("canvas").bounding_box()
    bands = Image.open(io.BytesIO(page.screenshot(clip=box))).convert("RGB").split()
    mask = Image.new("L", bands[0].size, 255)
    for band, (low, high) in zip(bands, HUES[hue], strict=True):
        mask = ImageChops.darker(mask, band.point([255 * (low <= value <= high) for value in range(256)]))
    if mask.histogram()[255] < 50:
        return None
    left, top, right, bottom = mask.getbbox()
    return box["x"] + left, box["y"] + top, box["x"] + right, box["y"] + bottom


def see(page, hue):
    return eventually(page, lambda: patch_of(page, hue))


def see_no(page, hue):
    eventually(page, lambda: patch_of(page, hue), lambda patch: patch is None)


def middle(patch):
    return (patch[0] + patch[2]) / 2, (patch[1] + patch[3]) / 2


def row(page, name):
    return page.get_by_role("treeitem", name=name, exact=True)


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def field(page, name):
    return page.get_by_role("textbox", name=name, exact=True)


def enter(page, name, text):
    field(page, name).fill(text)
    field(page, name).press("Enter")


def stage(host, level, *objects):
    host.call("scene_open", {"name": level, "create": True})
    host.call("scene_object_edit", {"edits": [{"action": "create"} | each for each in objects]})


def inspect(host, target, world="authored"):
    return host.call("scene_object_inspect", {"target": target, "world": world})


def test_edits_show_live_and_an_object_can_be_picked_edited_and_put_back(host, open_workbench):
    stage(host, "edits", {"name": "Box", "primitive": "cube", "color": "red"})
    page = open_workbench(host, webgl=True)
    see(page, "red")
    markup = "<img src=x onerror=alert(1)>"
    ball = {"action": "create", "name": markup, "primitive": "sphere", "color": "blue", "position": [2, 0, 0]}
    host.call("scene_object_edit", ball)
    page.mouse.click(*middle(see(page, "blue")))
    expect(row(page, markup)).to_have_attribute("aria-selected", "true")
    expect(page.get_by_role("region", name="Chat").get_by_text(markup)).to_be_visible()
    left, top, right, bottom = see(page, "outline")
    x, y = middle(see(page, "blue"))
    assert left < x < right
    assert top < y < bottom

    page.mouse.move((left + right) / 2, (top + bottom) / 2)
    page.mouse.down()
    page.mouse.move(x, y - 60)
    page.mouse.up()
    eventually(page, lambda: inspect(host, markup)["position"][1] > 0.1)
    page.keyboard.press("Control+z")
    expect(field(page, "Position Y")).to_have_value("0")

    page.get_by_role("tree").press("ArrowUp")
    expect(field(page, "Name")).to_have_value("Box")
    enter(page, "Color", "magenta")
    see(page, "magenta")
    page.keyboard.press("Control+z")
    see(page, "red")
    expect(field(page, "Color")).to_have_value("#ff0000")
    page.keyboard.press("Control+Shift+z")
    expect(field(page, "Color")).to_have_value("#ff00ff")
    enter(page, "Position Z", "1e99")
    expect(page.get_by_text("each number must be between")).to_be_visible()
    expect(field(page, "Position Z")).to_have_value("0")

    host.kill("scene")
    host.call("scene_object_edit", {"action": "destroy", "target": markup})
    see_no(page, "blue")
    page.get_by_role("tree").press("Control+z")
    see(page, "red")

    page.evaluate(
        "window.loss = document.querySelector('canvas').getContext('webgl2').getExtension('WEBGL_lose_context')"
    )
    page.evaluate("loss.loseContext()")
    expect(page.get_by_text("The browser has taken WebGL away")).to_be_visible()
    page.evaluate("loss.restoreContext()")
    see(page, "red")


def test_the_check_finds_an_invisible_wall_and_its_collider_can_be_shown(host, open_workbench):
    stage(
        host,
        "checked",
        {"name": "Floor", "primitive": "plane", "scale": [8, 1, 8], "color": "gray", "components": {"collider": {}}},
        {"name": "Ghost", "position": [0, 1, 0], "components": {"collider": {"size": [2, 2, 0.3]}}},
    )
    page = open_workbench(host, webgl=True, viewport=SMALL)
    button(page, "Check the level").click()
    page.get_by_role("menuitem", name='"Ghost" is solid where nothing can be seen').click()
    expect(row(page, "Ghost")).to_have_attribute("aria-selected", "true")
    see(page, "collider")
    button(page, "Colliders").click()
    see_no(page, "collider")


def test_a_dropped_model_is_drawn_bent_by_its_joints_and_undone_in_one_step(host, open_workbench):
    stage(host, "models", {"name": "Nothing"})
    model = puppet()
    model["materials"][0] = {"pbrMetallicRoughness": {"baseColorTexture": {"index": 0}}, "doubleSided": True}
    model["materials"][0]["extensions"] = {"KHR_materials_unlit": {}}
    model["extensionsUsed"].append("KHR_materials_unlit")
    glb = read_upload(json.dumps(model).encode())[0].to_glb()
    page = open_workbench(host, webgl=True)
    expect(row(page, "Nothing")).to_be_visible()
    page.evaluate(DROP, ["Puppet.glb", base64.b64encode(glb).decode()])
    expect(row(page, "Puppet")).to_have_attribute("aria-selected", "true")
    tall = see(page, "red")
    host.call("scene_object_edit", {"action": "update", "target": "Hand", "position": [0, 0, 0]})
    eventually(page, lambda: patch_of(page, "red"), lambda patch: patch and patch[1] > tall[1] + 50)
    host.call("call_undo")
    eventually(page, lambda: patch_of(page, "red"), lambda patch: patch == tall)
    host.call("scene_object_edit", {"action": "update", "target": "Body", "components": {"morph": {"weights": [0]}}})
    eventually(page, lambda: patch_of(page, "red"), lambda patch: patch and abs(patch[0] - tall[0]) > 10)
    host.call("call_undo")
    host.call("scene_object_edit", {"action": "update", "target": "Puppet", "components": {"animator": {}}})
    expect(page.get_by_role("combobox", name="Clip").get_by_role("option")).to_have_text(["(none)", "Wave"])
    host.call("call_undo")
    button(page, "Undo").click()
    expect(row(page, "Puppet")).to_have_count(0)
    see_no(page, "red")
    page.evaluate(DROP, ["Broken.glb", base64.b64encode(glb[:100]).decode()])
    expect(page.get_by_text('Cannot import "Broken"')).to_be_visible()


def test_an_engine_that_only_lets_itself_be_watched_is_shown_and_cannot_be_edited(host, open_workbench):
    stage(host, "claimed", {"name": "Ours"})
    page = open_workbench(host, webgl=True, viewport=SMALL)
    expect(row(page, "Ours")).to_be_visible()
    page.evaluate(ENGINE, host.token)
    expect(page.get_by_text("Toy Engine 1.0", exact=True)).to_be_visible()
    page.mouse.click(*middle(see(page, "blue")))
    expect(field(page, "Name")).to_have_value("Theirs")
    expect(row(page, "Ours")).to_have_count(0)
    for control in field(page, "Name"), button(page, "Play"), button(page, "Level"), button(page, "Add an object"):
        expect(control).to_be_disabled()
    host.call("engine_release", {"name": "toy"})
    expect(row(page, "Ours")).to_be_visible()
    expect(button(page, "Play")).to_be_enabled()


def test_without_webgl_a_large_level_can_still_be_searched_and_edited(host, open_workbench):
    crates = [{"name": f"Crate {number}", "parent": "Pile"} for number in range(1500)]
    stage(host, "large", {"name": "Pile"}, *crates)
    page = open_workbench(host)
    expect(page.get_by_text("This browser has no WebGL 2")).to_be_visible()
    expect(button(page, "Play")).to_be_enabled()  # The last page of objects has come.
    for key in "Home", "ArrowRight", "End":
        page.get_by_role("tree").press(key)
    expect(row(page, "Crate 1499")).to_be_in_viewport()
    assert page.get_by_role("treeitem").count() < 30
    page.get_by_label("Find objects").fill("crate 777")
    row(page, "Crate 777").click()
    expect(field(page, "Name")).to_have_value("Crate 777")

    enter(page, "Tags", "heavy, wooden")
    button(page, "Add a component").click()
    page.get_by_role("menuitem", name="Rigid body").click()
    enter(page, "Mass", "4")
    eventually(page, lambda: inspect(host, "Crate 777")["components"]["rigidBody"]["mass"] == 4)
    assert inspect(host, "Crate 777")["tags"] == ["heavy", "wooden"]
    button(page, "Remove Rigid body").click()
    expect(field(page, "Mass")).to_have_count(0)
    button(page, "Add a component").click()
    page.get_by_role("menuitem", name="Environment").click()
    enter(page, "Fog color", "red")
    page.get_by_role("switch", name="Shadows", exact=True).click()
    air = {"enabled": True, "fogColor": "#ff0000", "shadows": False}
    eventually(page, lambda: inspect(host, "Crate 777")["components"]["environment"] == air)
    page.get_by_label("Find objects").fill("heavy")
    button(page, "Duplicate").click()
    expect(page.get_by_role("treeitem")).to_have_count(2)
    expect(page.get_by_role("treeitem").last).to_have_attribute("aria-selected", "true")
    button(page, "Delete").click()
    expect(page.get_by_role("treeitem")).to_have_count(1)

    page.get_by_label("Find objects").clear()
    button(page, "Level").click()
    enter(page, "New level", "cave")
    expect(page.get_by_text("No objects yet")).to_be_visible()
    button(page, "Add an object").click()
    page.get_by_role("menuitem", name="Capsule").click()
    expect(field(page, "Name")).to_have_value("Capsule")
    assert host.call("scene_list")["level"] == "cave"


def test_the_inspector_sets_a_reference_and_reverts_and_unlinks_an_instance(host, open_workbench):
    stage(host, "linked", {"name": "Sign", "components": {"text": {"text": "Hi"}}})
    host.call("scene_prefab_save", {"target": "Sign"})
    host.call("scene_object_edit", {"action": "create", "prefab": "Sign", "name": "Mine"})
    page = open_workbench(host)
    row(page, "Mine").click()
    section = page.get_by_role("region", name="Prefab")
    expect(button(page, "Revert")).to_be_disabled()
    enter(page, "Follow", "sign")
    expect(section).to_contain_text("text.follow")
    host.call("scene_object_edit", {"action": "update", "target": "Sign", "name": "Post"})
    expect(field(page, "Follow")).to_have_value("Post")
    button(page, "Revert").click()
    expect(field(page, "Follow")).to_have_value("")
    button(page, "Unlink").click()
    expect(section).to_have_count(0)
    assert "prefab" not in inspect(host, "Mine")


def test_a_game_is_played_with_the_mouse_fingers_and_a_gamepad(host, open_workbench):
    def in_play(name):
        return inspect(host, name, "play")

    def until_seen(line):
        eventually(page, lambda: in_play("Camera")["components"].get("data", {}).get("seen") == line)

    def turn(act):
        before = in_play("Camera")["rotation"][1]
        act()
        eventually(page, lambda: in_play("Camera")["rotation"][1], lambda yaw: yaw < before - 1)

    def drag():
        page.mouse.down(button="right")
        page.mouse.move(x + 20, y, steps=2)
        page.mouse.up(button="right")

    def touch(kind, *points):
        points = [{"x": x, "y": y} for x, y in points]
        devtools.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})

    def center_of(element):
        place = element.bounding_box()
        return place["x"] + place["width"] / 2, place["y"] + place["height"] / 2

    def is_locked():
        return page.evaluate("document.pointerLockElement !== null")

    stage(
        host,
        "pointing",
        {"primitive": "plane", "scale": [200, 1, 200], "components": {"collider": {}}},
        {"name": "Player", "position": [0, 1.01, 0], "components": {"characterController": {"keys": True}}},
        {"name": "Chest", "primitive": "cube", "color": "red", "position": [4, 2, 0]},
        {"name": "Camera", "position": [0, -50, 0], "components": {"camera": {"follow": "Player"}}},
    )
    assert '"Chest"' in host.call("scene_screenshot", {"width": 160, "height": 90})["summary"]
    page = open_workbench(host, webgl=True, viewport=SMALL)
    button(page, "Game camera").click()
    box = page.locator("canvas").bounding_box()
    expected = (box["x"] + box["width"] / 2 + box["height"] * 0.49, box["y"] + box["height"] * 0.475)
    eventually(page, lambda: patch_of(page, "red"), lambda patch: patch and math.dist(middle(patch), expected) < 15)
    x, y = middle(see(page, "red"))
    button(page, "Play").click()
    expect(page.get_by_text("Playing", exact=True)).to_be_visible()
    host.call("mod_load", {"name": "watcher", "source": WATCHER})
    page.mouse.click(x, y)
    until_seen("click Chest")
    page.mouse.wheel(0, 200)
    until_seen("wheel 2")
    devtools = page.context.new_cdp_session(page)
    stick, jump = page.get_by_role("img", name="Drag to walk"), page.get_by_text("Jump", exact=True)
    expect(stick).to_have_count(0)
    touch("touchStart", (x, y))
    touch("touchEnd")
    until_seen("click Chest")
    turn(drag)

    touch("touchStart", (box["x"] + 60, y + 40))
    touch("touchMove", (box["x"] + 60, y - 20))
    until_seen("key w")
    eventually(page, lambda: in_play("Player")["position"][2] < -0.2)
    assert center_of(stick) == pytest.approx((box["x"] + 60, y + 40), abs=1)
    touch("touchEnd")
    # The example's own mod has failed in this level, and the notices of that lie over the button.
    button(page, "Dismiss").evaluate_all("(all) => all.forEach((each) => each.click())")
    expect(button(page, "Dismiss")).to_have_count(0)
    touch("touchStart", center_of(jump))
    until_seen("key space")
    touch("touchEnd")
    page.keyboard.press("q")
    until_seen("key q")
    turn(lambda: page.evaluate(GAMEPAD, [[0, 0, 1, 0], 0]))
    until_seen("key space")
    page.evaluate(GAMEPAD, [[0, 0, 0, 0], 2])
    until_seen("key e")

    page.keyboard.press("l")
    until_seen("key l")
    page.mouse.move(x, y)
    eventually(page, is_locked)
    turn(lambda: page.mouse.move(x + 50, y))
    host.call("play_stop")
    eventually(page, is_locked, lambda locked: not locked)


def test_the_example_is_played_with_keys_and_playtested(host, open_workbench):
    def held():
        return host.call("world_info", {"world": "play"})["held"]

    host.call("scene_open", {"name": "main"})
    page = open_workbench(host, webgl=True, viewport=SMALL)
    button(page, "Play").click()
    expect(page.get_by_text("Playing", exact=True)).to_be_visible()
    expect(button(page, "Game camera")).to_have_attribute("aria-pressed", "true")
    page.keyboard.down("d")
    eventually(page, lambda: inspect(host, "Pip", "play")["position"][0] > 0.5)
    assert held() == ["d"]
    button(page, "Pause").click()
    eventually(page, held, lambda keys: keys == [])
    page.keyboard.up("d")
    expect(button(page, "Resume")).to_be_visible()
    frame = host.call("world_info", {"world": "play"})["frame"]
    button(page, "Step one frame").click()
    expect(page.get_by_text(f"Paused at frame {frame + 1}")).to_be_visible()
    host.call("play_step", {"frames": 2})
    expect(page.get_by_text(f"Paused at frame {frame + 3}")).to_be_visible()
    see(page, "grass")
    expect(page.get_by_text("/ 7")).to_be_visible()

    host.call("mod_load", {"name": "faulty", "source": "export function game_update() { throw Error('No fish'); }"})
    button(page, "Step one frame").click()
    expect(page.get_by_role("alert").filter(has_text='The mod "faulty" failed')).to_contain_text("No fish")
    host.kill("scene")
    expect(button(page, "Stop the game")).to_be_disabled()

    for name, check in ("fails", "false"), ("passes", "true"):
        script = f"export async function run(ctx) {{ ctx.assert({check}, 'No gems'); }}"
        (host.project / f"pie/playtests/{name}.ts").write_text(script)
    for name in "guard", "win":  # They take long, and have tests of their own.
        (host.project / f"pie/playtests/{name}.ts").unlink()
    host.call("scene_open", {"name": "bare", "create": True})
    shutil.rmtree(host.project / "pie/mods")
    button(page, "Playtests").click()
    button(page, "Run all").click()
    expect(page.get_by_role("listitem", name="passes.ts")).to_contain_text("Passed")
    expect(page.get_by_role("listitem", name="fails.ts")).to_contain_text("No gems")
