"""scene_screenshot in a running host."""

import base64
import json
import os
import signal
from pathlib import Path

import psutil
import pytest
from PIL import Image

from pie_sdk.client import peer_of
from pie_sdk.testing import ScriptedModel
from rig import is_gone, piehost, refused, tidy_host, until, web

pytestmark = pytest.mark.heavy

SMALL = {"width": 64, "height": 64}
BOX = {"action": "create", "name": "Box", "primitive": "cube", "color": "red"}


def camera(name, *, enabled=True, **fields):
    lens = {"enabled": enabled, "background": "#00ff00"}
    return {"action": "create", "name": name, "position": [0, 0, 5], "components": {"camera": lens}, **fields}


def middle(result):
    with Image.open(result["path"]) as image:
        return image.getpixel((image.width // 2, image.height // 2))


@pytest.fixture
async def shoot(scene_host):
    """Takes a small picture of a level with a red box and four cameras."""
    cameras = [camera("Off", enabled=False), camera("Hidden", active=False), camera("Main"), camera("Later")]
    await scene_host.call("scene_object_edit", {"edits": [BOX, *cameras]})
    return lambda **arguments: scene_host.call("scene_screenshot", SMALL | arguments)


async def test_the_first_working_camera_takes_the_picture(shoot):
    shot = await shoot()
    assert (shot["camera"], middle(shot)) == ("Main", pytest.approx((255, 0, 0), abs=40))
    assert shot["content"][0]["text"] == 'A 64x64 picture through "Main", with "Box" in view.'


async def test_the_picture_is_kept_in_the_home_folder(scene_host, shoot):
    shot = await shoot()
    assert base64.b64decode(shot["content"][1]["data"]) == Path(shot["path"]).read_bytes()
    assert Path(shot["path"]).is_relative_to(scene_host.home)


async def test_a_view_uses_no_camera(shoot):
    assert "camera" not in await shoot(view=[1, 2, 3])


async def test_a_misspelt_target_gets_a_suggestion(shoot):
    assert '"Box"' in await refused(shoot(target="Bax"), "NOT_FOUND")


@pytest.mark.parametrize(
    ("arguments", "code"),
    [
        ({"camera": "Box"}, "INVALID_ARGUMENTS"),
        ({"path": "../out.png"}, "OUTSIDE_ROOT"),
        ({"world": "play"}, "WORLD_ENDED"),
        ({"path": "pie.toml"}, "INVALID_ARGUMENTS"),
        ({"width": 63}, "INVALID_ARGUMENTS"),
        ({"view": [0, 0, 0]}, "INVALID_ARGUMENTS"),
        ({"camera": "Main", "target": "Box"}, "INVALID_ARGUMENTS"),
    ],
)
async def test_wrong_arguments_are_refused(shoot, arguments, code):
    await refused(shoot(**arguments), code)


async def test_a_saved_picture_of_the_game_can_be_undone(scene_host, shoot):
    host = scene_host
    await host.call("play_start", {"paused": True})
    await host.call("scene_object_edit", {"world": "play", "action": "destroy", "target": "Box"})
    saved = await peer_of(host.client).exchange("scene_screenshot", SMALL | {"world": "play", "path": "a/b.png"})
    assert (saved.unwrap()["world"], middle(saved.unwrap())) == ("play", (0, 255, 0))
    assert (host.project / "a/b.png").exists()
    await host.call("call_undo", {"callId": saved.call_id})
    assert not (host.project / "a").exists()


async def test_pies_name_for_the_tool_can_use_a_camera_that_is_off(scene_host, shoot):
    async with web(scene_host) as http:
        reply = await http.post("/tool/unity_screenshot", json=SMALL | {"cameraName": "Off", "includeUI": False})
    assert (reply.json()["result"]["cameraName"], middle(reply.json()["result"])) == ("Off", middle(await shoot()))


async def test_the_command_line_prints_the_image_only_as_json(scene_host, shoot):
    command = scene_host.home, "tool", "scene_screenshot", "--project", scene_host.project, "--data", json.dumps(SMALL)
    assert "characters of base64" in (await piehost(*command)).stdout
    assert json.loads((await piehost(*command, "--json")).stdout)["result"]["content"] == (await shoot())["content"]


async def test_the_drawing_process_ends_with_its_worker_and_the_next_draws_alike(scene_host, shoot):
    shot, worker = await shoot(), await scene_host.pid("scene")
    [drawer] = (each for each in psutil.Process(worker).children() if "drawing" in " ".join(each.cmdline()))
    os.kill(worker, signal.SIGKILL)
    await until(lambda: is_gone(drawer.pid))
    await scene_host.replaced(worker)
    assert middle(await shoot()) == middle(shot)


async def test_a_model_sees_the_picture_and_only_a_saved_one_is_a_change():
    with ScriptedModel([]) as model:
        async with tidy_host(workers=["scene", "llm"], model=model) as host:

            async def turn(name, **arguments):
                call = {"name": "scene_screenshot", "arguments": SMALL | arguments}
                model.play([{"tool_calls": [call]}, {"text": "Seen."}])
                await host.call("chat_send", {"text": "Look", "clientTurnId": name, "wait": True})
                return await host.call("turn_diff", {"clientTurnId": name})

            models = json.loads((host.home / "models.json").read_text())
            models["profiles"]["scripted"]["models"][0]["input"] = ["text"]
            (host.home / "models.json").write_text(json.dumps(models))
            diff = await turn("blind")
            assert (diff["changes"], diff["notUndoable"]) == ([], [])
            assert "An image was left out" in json.dumps(model.requests[-1])
            assert "scene_screenshot_save" not in json.dumps(model.requests[-1]["tools"])

            del models["profiles"]["scripted"]["models"][0]["input"]
            (host.home / "models.json").write_text(json.dumps(models))
            diff = await turn("sighted", path="shot.png")
            assert [(each["action"], each["subject"]) for each in diff["changes"]] == [("created", "shot.png")]
            encoded = base64.b64encode((host.project / "shot.png").read_bytes()).decode()
            shown = model.requests[-1]["messages"][-1]["content"][-1]
            assert shown["image_url"]["url"] == f"data:image/png;base64,{encoded}"
            await host.call("turn_rewind", {"clientTurnId": "sighted"})
            assert not (host.project / "shot.png").exists()
