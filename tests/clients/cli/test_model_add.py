"""How `piehost model add` reads a key and a model's id."""

import json
import os
import subprocess
import sys

import pytest
import trio

from loopback_server import LoopbackServer, QuietHandler
from rig import environment, piehost, piehost_command

pytestmark = pytest.mark.heavy


class TwoModels(QuietHandler):
    """With only one, nothing would be asked."""

    def do_GET(self):
        self.send_response(200 if self.path == "/v1/models" else 404)
        self.end_headers()
        self.wfile.write(json.dumps({"data": [{"id": "alpha"}, {"id": "beta"}]}).encode())


@pytest.fixture
def add():
    with LoopbackServer(TwoModels) as server:
        yield ["model", "add", "custom", "--base-url", f"{server.origin}/v1"]


def profile_in(home):
    return json.loads((home / "models.json").read_text())["profiles"]["custom"]


async def test_a_pipe_gives_the_key_and_then_the_model(tmp_path, add):
    done = await piehost(tmp_path / "home", *add, "--key-stdin", stdin=b"made-up-key\nbeta\n")
    assert done.returncode == 0, done.stderr
    profile = profile_in(tmp_path / "home")
    assert (profile["apiKey"], profile["models"][0]["id"]) == ("made-up-key", "beta")


@pytest.mark.skipif(sys.platform == "win32", reason="It needs a pty.")
async def test_a_model_may_be_typed_before_it_is_asked_for(tmp_path, add):
    ours, theirs = os.openpty()
    with os.fdopen(ours, "wb", 0) as keyboard, os.fdopen(theirs, "rb", 0) as terminal:
        keyboard.write(b"beta\n")
        command, env = piehost_command(*add), environment(tmp_path / "home")
        done = await trio.run_process(
            command, stdin=terminal, stdout=subprocess.DEVNULL, capture_stderr=True, env=env, cwd=tmp_path
        )
    assert done.stderr.endswith(b"Which model? ")
    assert profile_in(tmp_path / "home")["models"][0]["id"] == "beta"
