"""One host for each file's tests. Each test gets the same level, and no mods or trees."""

import json
import shutil
from functools import partial

import pytest
from anyio.from_thread import start_blocking_portal

from rig import tidy_host

LEVEL = [
    {"name": "Floor", "primitive": "plane", "scale": [40, 1, 40], "components": {"collider": {}}},
    {"name": "Box", "primitive": "cube", "position": [5, 0.5, 5], "components": {"data": {"hp": 3, "items": []}}},
    {"name": "Hero", "position": [0, 1.01, 0], "components": {"characterController": {"keys": True}}},
    {"name": "Enemy", "position": [0, 1.01, 9], "components": {"characterController": {}}},
    {"name": "Coin", "position": [0, 1, 0], "tags": ["coin"], "components": {"collider": {"trigger": True}}},
    {"name": "Lamp", "components": {"light": {}}},
    {"name": "Score", "components": {"text": {}}},
]
TOOLS = '''
from pathlib import Path

from pie_sdk import SyncCall, tool


@tool
def scribble() -> None:
    """It writes a file behind the host's back."""
    Path("save.txt").write_text("scribbled")


@tool(undoable=True)
def save_game(call: SyncCall) -> None:
    """It writes a file by a nested call."""
    call.call("write_file", {"path": "save.txt", "content": "nested"})
'''


class Game:
    def __init__(self, host, portal):
        self.host, self.portal, self.project = host, portal, host.project

    def call(self, name, arguments=None):
        return self.portal.call(partial(self.host.call, name, arguments))

    def write(self, path, text):
        (file := self.project / path).parent.mkdir(parents=True, exist_ok=True)
        file.write_text(text)

    def mod(self, source, name="m"):
        self.write(f"pie/mods/{name}.js", source)

    def tree(self, root, **fields):
        self.write("pie/trees/t.json", json.dumps({"playOnly": True, "root": root} | fields))

    def request(self, body):
        return {"script": f"export async function run(ctx) {{\n{body}\n}}", "maxFrames": 216_000}

    def playtest(self, body="await ctx.waitFrames(3);"):
        return self.call("playtest_run", self.request(body))

    def failure(self, *body):
        result = self.playtest(*body)
        assert result["verdict"] == "failed", result["summary"]
        return result["failure"]

    def passes(self, *body):
        result = self.playtest(*body)
        assert result["verdict"] == "passed", result["summary"]
        return result


@pytest.fixture(scope="module")
def shared_game(tmp_path_factory):
    project = tmp_path_factory.mktemp("verdicts")
    (project / "pie/tools").mkdir(parents=True)
    (project / "pie/tools/saving.py").write_text(TOOLS)
    host = tidy_host(project, workers=["scene", "script", "behavior_tree", "files", "tools"], confirm="allow")
    with start_blocking_portal("trio") as portal, portal.wrap_async_context_manager(host) as running:
        game = Game(running, portal)
        game.call("project_trust", {"trusted": True})
        game.call("worker_restart", {"name": "tools"})
        game.call("tool_configure", {"name": "scene_screenshot", "enabled": False})  # A picture takes a second.
        game.call("scene_object_edit", {"edits": [{"action": "create"} | each for each in LEVEL]})
        yield game


@pytest.fixture
def game(shared_game):
    for folder in "pie/mods", "pie/trees", "saves":
        shutil.rmtree(shared_game.project / folder, ignore_errors=True)
    shared_game.write("save.txt", "real")
    return shared_game
