"""A provider's key reaches its server, and no process that the host starts for anyone else."""

import json

import psutil
import pytest

from end_to_end.secrets.asking import put, turn
from pie_sdk.testing import ScriptedModel
from rig import calls, piehost, tidy_host, until

KEYS = {"FIRST": "first4made7up2key", "COPY": "Bearer first4made7up2key", "LATER": "later4made7up2key", "PLAIN": "kept"}
TOOL = '''import subprocess
from pie_sdk import tool

@tool
def spawn() -> str:
    """Print the environment."""
    return subprocess.check_output(["env"], text=True)
'''


def name_keys(home, model, *variables):
    profile = {"baseUrl": model.base_url, "models": [{"id": "alpha"}]}
    profiles = {name.lower(): profile | {"apiKeyEnv": name} for name in variables}
    put(home, {"models.json": json.dumps({"profiles": profiles})})


def among(text):
    return [name for name, value in KEYS.items() if f"{name}={value}" in text]


async def test_an_approved_env_in_bash_prints_no_key(tmp_path):
    with ScriptedModel() as model:
        name_keys(tmp_path, model, "FIRST")
        async with tidy_host(workers=["files", "llm"], home=tmp_path, env=KEYS) as host:
            _, sent = await turn(host, model, calls("bash", command="env"), allow=True)
            assert among(sent) == ["LATER", "PLAIN"]
            assert (host.instance.token in sent, host.instance.endpoint in sent) == (False, False)
            name_keys(tmp_path, model, "LATER", "FIRST")
            assert among((await host.call("bash", {"command": "env"}))["output"]) == ["PLAIN"]
            await host.call("chat_send", {"text": "Hi", "wait": True, "model": "later/alpha"})
        assert {each["authorization"] for each in model.headers} == {f"Bearer {KEYS[n]}" for n in ("FIRST", "LATER")}


@pytest.mark.heavy
async def test_a_projects_tools_and_the_script_sandbox_get_no_key(tmp_path):
    with ScriptedModel() as model:
        name_keys(tmp_path / "home", model, "FIRST")
        project = put(tmp_path / "game", {"pie/tools/spawn.py": TOOL})
        async with tidy_host(project, workers=["tools", "script"], home=tmp_path / "home", env=KEYS) as host:
            await host.call("project_trust", {"trusted": True})
            await host.restart("tools")
            assert among(await host.call("spawn")) == ["LATER", "PLAIN"]
            await host.call("script_run", {"script": "export function run() {}"})
            sandboxes = psutil.Process(await host.pid("script")).children()
            assert {"FIRST" in each.environ() for each in sandboxes} == {False}
            name_keys(tmp_path / "home", model, "FIRST", "LATER")
            assert among(await host.call("spawn")) == ["PLAIN"]


@pytest.mark.heavy
async def test_an_mcp_server_gets_only_the_keys_that_its_settings_name_and_bash_does_not_get_those(tmp_path):
    settings = '[mcp.servers.a]\ncommand = "sh"\nargs = ["-c", "env > a; mv a seen"]\n'
    settings += 'env = {FIRST = "${FIRST}", B = "${A_TOKEN}"}'
    project, env = put(tmp_path / "game", {"pie.toml": settings}), KEYS | {"A_TOKEN": "server4made7up"}
    with ScriptedModel() as model:
        name_keys(tmp_path / "home", model, "FIRST", "LATER")
        async with tidy_host(project, workers=["mcp", "files"], home=tmp_path / "home", env=env) as host:
            await host.call("project_trust", {"trusted": True})
            await until((project / "seen").exists)
            assert among((project / "seen").read_text()) == ["FIRST"]
            assert "server4made7up" not in (await host.call("bash", {"command": "env"}))["output"]


@pytest.mark.heavy
async def test_the_outside_agent_of_an_evaluation_gets_no_key(tmp_path, monkeypatch):
    for name, value in KEYS.items():
        monkeypatch.setenv(name, value)
    with ScriptedModel() as model:
        name_keys(tmp_path / "home", model, "FIRST")
    await piehost(tmp_path / "home", "eval", "--agent", f"sh -c 'env > {tmp_path}/seen'", "--name=rename")
    assert among((tmp_path / "seen").read_text()) == ["LATER", "PLAIN"]


@pytest.mark.heavy
async def test_a_key_that_the_user_shares_reaches_bash(tmp_path):
    with ScriptedModel() as model:
        name_keys(tmp_path, model, "FIRST", "LATER")
        async with tidy_host(workers=["files"], home=tmp_path, env=KEYS | {"PIE_SHARE_KEYS": "LATER"}) as host:
            assert among((await host.call("bash", {"command": "env"}))["output"]) == ["LATER", "PLAIN"]
