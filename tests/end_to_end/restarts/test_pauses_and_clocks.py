"""Neither a pause of every process, as in a laptop's sleep, nor a step of the wall clock harms work in flight."""

import contextlib
import subprocess

import psutil
import pytest
import trio

from pie_sdk import Client
from pie_sdk.client import peer_of
from pie_sdk.testing import Host, ScriptedModel
from rig import PROBE, configure, lines_of, next_event, piehost_command, processes_of, started, tidy_host, until

pytestmark = pytest.mark.heavy

SCRIPT = 'export async function run(ctx) { await ctx.call("look", {label: "script", gate: "open"}); return "ran"; }'
MOD = "export function game_update(api, dt) {}"
STEPPED_CLOCK = """
import os, time
real = time.time
def stepped():
    with open(os.environ["CLOCK_STEP"]) as file:
        return real() + float(file.read() or 0)
time.time = stepped
"""


@contextlib.asynccontextmanager
async def kept_by_piehost_up(project, home):
    """So that the keeper can be stopped too."""
    project.mkdir()
    (project / "pie.toml").write_text('workers = ["probe", "llm", "scene", "script"]')
    async with started(piehost_command("up", "--project", project), home, stdout=subprocess.PIPE) as up:
        await up.stdout.receive_some()
        async with Client.connect(project, home=home) as client:
            yield Host(client, project, home)


@contextlib.contextmanager
def all_stopped(host):
    processes = processes_of(host.home)
    for process in processes:
        with contextlib.suppress(psutil.NoSuchProcess):
            process.suspend()
    try:
        yield
    finally:
        for process in processes:
            with contextlib.suppress(psutil.NoSuchProcess):
                process.resume()


async def test_calls_a_script_a_turn_and_a_game_go_on_after_a_pause_longer_than_their_deadlines(tmp_path):
    project, results = tmp_path / "game", {}

    async def call(name, arguments, **options):
        results[name] = await host.call(name, arguments, **options)

    with ScriptedModel([{"text": "Half of it, and the rest.", "hold": True}]) as model:
        configure(tmp_path / "home", model)
        async with kept_by_piehost_up(project, tmp_path / "home") as host:
            events = await host.client.events()
            await host.call("play_start")
            await host.call("mod_load", {"source": MOD})
            async with trio.open_nursery() as nursery:
                nursery.start_soon(call, "chat_send", {"text": "go", "wait": True})
                await next_event(events, "message_delta")
                nursery.start_soon(call, "script_run", {"script": SCRIPT, "totalTimeoutMs": 10_000})
                await until(lambda: lines_of(project / "started"))
                nursery.start_soon(call, "demolish", {"gate": "open"})  # Its time limit is 10 seconds.
                await until(lambda: len(lines_of(project / "started")) == 2)
                with all_stopped(host):
                    await trio.sleep(11)
                await host.call("echo")
                (project / "open").touch()
                model.release()
            assert results["script_run"].get("result") == "ran"
            assert results["chat_send"]["text"] == "Half of it, and the rest."
            assert lines_of(project / "written") == ["x"]
            health = await host.call("health")
            assert (health["playModeActive"], {each["restarts"] for each in health["workers"]}) == (True, {0})


@pytest.mark.parametrize("step", [3600, -3600])
async def test_a_step_of_the_wall_clock_changes_no_calls_outcome_duration_or_undo(tmp_path, step):
    (tmp_path / "sitecustomize.py").write_text(STEPPED_CLOCK)
    (offset := tmp_path / "step").touch()
    env = {"PYTHONPATH": f"{tmp_path}:{PROBE}", "CLOCK_STEP": str(offset)}
    async with tidy_host(tmp_path / "game", workers=["probe", "files"], env=env) as host:
        await host.call("write_file", {"path": "note.txt", "content": "before"})
        async with trio.open_nursery() as nursery:
            nursery.start_soon(host.call, "demolish", {"gate": "open"})
            await until(lambda: lines_of(host.project / "started"))
            offset.write_text(str(step))
            (host.project / "open").touch()
        reply = await peer_of(host.client).exchange("write_file", {"path": "note.txt", "content": "after"})
        await host.call("call_undo", {"callId": reply.call_id})
        assert (host.project / "note.txt").read_text() == "before"
        (entry,) = (await host.call("audit_read", {"tool": "demolish"}))["entries"]
        assert 0 <= entry["durationMs"] < 600_000
