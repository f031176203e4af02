"""The commands that call a running host with no event loop."""

import json
import signal
import subprocess
import sys

import pytest
import trio

import module_host
from rig import environment, lines_of, next_event, piehost, piehost_command, started, tidy_host, until

SLOW_TO_LOAD = {"trio", "pydantic", "pydantic_core", "asyncio"}


@pytest.fixture(scope="module")
def running():
    with module_host.in_thread(tidy_host(env={"PIE_BUS": "tcp"})) as host:
        yield host


@pytest.fixture
async def host(running):
    async with module_host.connected(running) as host:
        yield host


def gated_call(host, name, label):
    command = piehost_command("tool", name, "--json", "--data", json.dumps({"label": label, "gate": label}))
    return started(command, host.home, cwd=host.project, stdout=subprocess.PIPE)


@pytest.mark.parametrize("typed", ["--help", 'tool echo --data {"value":1}', "health", "workers", "manifest", "tools"])
def test_a_short_command_loads_no_event_loop_and_no_models(running, typed):
    command = [sys.executable, "-X", "importtime", *piehost_command(*typed.split())[1:]]
    done = subprocess.run(command, env=environment(running.home), cwd=running.project, capture_output=True, text=True)
    loaded = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert (done.returncode, "click" in loaded, loaded & SLOW_TO_LOAD) == (0, True, set())


@pytest.mark.parametrize("data", ['{"value": NaN}', '{"value": "\\ud800"}'])
async def test_data_that_only_python_takes_for_json_is_refused(running, data):
    assert "--data is not valid JSON" in (await piehost(running.home, "tool", "echo", "--data", data)).stderr


@pytest.mark.skipif(sys.platform == "win32", reason="It sends a signal.")
async def test_ctrl_c_cancels_the_call(host):
    events = await host.client.events()
    async with gated_call(host, "write", "cancelled") as command:
        await until(lambda: "cancelled" in lines_of(host.project / "started"))
        command.send_signal(signal.SIGINT)
        assert await command.wait() == 130
    await host.restart("probe")  # It would wait for a call that still ran.
    assert (await next_event(events, "worker_changed")).data["state"] == "serving"


@pytest.mark.heavy
@pytest.mark.parametrize(("name", "code"), [("record", None), ("write", "OUTCOME_UNKNOWN")])
async def test_a_call_that_loses_its_kernel_is_sent_again_only_if_that_is_safe(host, name, code):
    async with gated_call(host, name, name) as command:
        await until(lambda: name in lines_of(host.project / "started"))
        await host.kill("kernel")
        (host.project / name).touch()
        with trio.fail_after(60):
            reply = json.loads(b"".join([piece async for piece in command.stdout]))
    assert reply["errorCode"] == code
