"""How `piehost model add` reads a key and a model's id."""

import json
import os
import subprocess
import sys

import pytest
import trio

from pie_sdk.testing import ScriptedModel
from rig import environment, piehost, piehost_command

pytestmark = pytest.mark.heavy


def profile_in(home):
    return json.loads((home / "models.json").read_text())["profiles"]["ollama"]


async def test_a_pipe_gives_the_key_and_then_the_model(tmp_path):
    with ScriptedModel() as model:
        add = ["model", "add", "ollama", "--base-url", model.base_url, "--key-stdin"]
        done = await piehost(tmp_path / "home", *add, stdin=b"made-up-key\nbeta\n")
    assert done.returncode == 0, done.stderr
    profile = profile_in(tmp_path / "home")
    assert (profile["apiKey"], profile["models"][0]["id"]) == ("made-up-key", "beta")


@pytest.mark.skipif(sys.platform == "win32", reason="It needs a pty.")
async def test_a_model_may_be_typed_before_it_is_asked_for(tmp_path):
    ours, theirs = os.openpty()
    with ScriptedModel() as model, os.fdopen(ours, "wb", 0) as keyboard, os.fdopen(theirs, "rb", 0) as terminal:
        keyboard.write(b"beta\n")
        command = piehost_command("model", "add", "ollama", "--base-url", model.base_url)
        env = environment(tmp_path / "home")
        done = await trio.run_process(
            command, stdin=terminal, stdout=subprocess.DEVNULL, capture_stderr=True, env=env, cwd=tmp_path
        )
    assert done.stderr.endswith(b"Which model? ")
    assert profile_in(tmp_path / "home")["models"][0]["id"] == "beta"
