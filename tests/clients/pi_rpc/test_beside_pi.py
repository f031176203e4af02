"""Against Pi itself, from npm, and against its conformance checker. Pi needs Node.js 22.19 or later."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from pie_sdk.testing import ScriptedModel
from rig import piehost_command

pytestmark = pytest.mark.heavy

REPO = Path(__file__).parents[3]
PI = REPO / "node_modules/@earendil-works/pi-coding-agent/dist/cli.js"
CHECKER = REPO.parent / "shared/tools/pi_conformance.py"


@pytest.mark.skipif(not CHECKER.exists(), reason="needs ../shared, which a fresh clone does not have")
@pytest.mark.timeout(900)
def test_every_case_of_the_conformance_checker_passes():
    command = [sys.executable, CHECKER, "-j", "2", "--", *piehost_command("--mode", "rpc")]
    done = subprocess.run(command, capture_output=True, text=True)
    assert (done.returncode, done.stdout.splitlines()[-1]) == (0, "37 passed, 0 failed"), done.stdout


def test_pis_own_client_drives_both_and_each_carries_on_the_others_session(tmp_path):
    ours = tmp_path / "piehost.cjs"
    ours.write_text(
        f"const [program, ...first] = {json.dumps(piehost_command())};\n"
        "const words = [...first, ...process.argv.slice(2)];\n"
        "const child = require('child_process').spawn(program, words, {stdio: 'inherit'});\n"
        "process.on('SIGTERM', () => child.kill());\n"
    )
    turns = [(PI, "one"), (ours, "two"), (PI, "three"), (ours, "four")]
    script = []
    for _, word in turns:
        script += [
            {"tool_calls": [{"name": "bash", "arguments": {"command": f"echo {word}"}}]},
            {"text": f"said {word}"},
        ]
    with ScriptedModel(script) as model:
        profile = {
            "api": "openai-completions",
            "baseUrl": model.base_url,
            "apiKey": "none",
            "models": [{"id": "alpha"}],
        }
        for folder, key in (".pi/agent", "providers"), (".pie", "profiles"):
            (tmp_path / folder).mkdir(parents=True)
            (tmp_path / folder / "models.json").write_text(json.dumps({key: {"scripted": profile}}))
        (tmp_path / "project").mkdir()
        quiet = {"PI_OFFLINE": "1", "PI_SKIP_VERSION_CHECK": "1", "PI_TELEMETRY": "0"}
        env = {"PATH": os.environ["PATH"], "HOME": str(tmp_path), **quiet}
        for count, (agent, word) in enumerate(turns, start=1):
            command = ["node", Path(__file__).with_name("drive.mjs"), agent, tmp_path / "both.jsonl", word]
            done = subprocess.run(command, env=env, cwd=tmp_path / "project", capture_output=True, text=True)
            assert done.returncode == 0, done.stderr
            seen = json.loads(done.stdout)
            assert seen["events"][-1] == "agent_settled"
            assert [m["role"] for m in seen["messages"]] == ["user", "assistant", "toolResult", "assistant"] * count
            results = [m["content"].strip() for m in model.requests[-1]["messages"] if m["role"] == "tool"]
            assert [result.split()[0] for result in results] == [word for _, word in turns[:count]]
