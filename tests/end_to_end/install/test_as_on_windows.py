"""A host in the shape that it has on Windows: the bus on TCP, no forks, and a locale that is not UTF-8."""

import psutil
import pytest

from pie_sdk.testing import ScriptedModel
from rig import tidy_host

NAME = "Äpfel 箱"


@pytest.mark.heavy
async def test_a_turns_edit_outlives_a_restart_and_the_death_of_a_worker_and_of_the_kernel(tmp_path):
    (tmp_path / "sitecustomize.py").write_text("import os\nvars(os).pop('pidfd_open', None)\ndel os.fork\n")
    env = {"PIE_BUS": "tcp", "PYTHONPATH": str(tmp_path), "LC_ALL": "C", "PYTHONUTF8": "0"}
    create = {"name": "scene_object_edit", "arguments": {"action": "create", "name": NAME}}
    with ScriptedModel([{"tool_calls": [create]}, {"text": "Made."}, {"text": "Still here."}]) as model:
        async with tidy_host(workers=["scene", "llm"], model=model, env=env) as host:
            first_key = host.instance.server_key
            assert "pie_kernel.core.boot" in psutil.Process(await host.pid("scene")).cmdline()
            assert (await host.call("chat_send", {"text": f"Make {NAME}", "wait": True}))["text"] == "Made."
            await host.kill("scene")
            await host.restart("scene")
            await host.kill("kernel")
            assert host.instance.server_key != first_key
            assert [found["name"] for found in (await host.call("scene_query"))["results"]] == [NAME]
            assert (await host.call("chat_send", {"text": "And now?", "wait": True}))["text"] == "Still here."
    assert f"Make {NAME}" in str(model.requests[-1]["messages"])
