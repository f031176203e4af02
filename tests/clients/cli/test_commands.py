import json
import signal
import socket
import subprocess
import sys

import pytest
import trio
from click.testing import CliRunner

import module_host
from pie_cli.main import command_first
from pie_cli.main import piehost as group
from pie_host_project.discovery import running_hosts
from pie_host_project.home import log_file, state_folder
from pie_sdk import Client
from pie_sdk.testing import ScriptedModel
from rig import configure, lines_of, next_event, piehost, piehost_command, processes_of, started, tidy_host, until

CUBE = {"name": "scene_object_edit", "arguments": {"action": "create", "primitive": "cube", "name": "Crate"}}


@pytest.mark.heavy
async def test_ask_starts_a_host_builds_the_level_and_leaves_nothing_running(tmp_path):
    home, project = tmp_path / "home", tmp_path / "my game"
    project.mkdir()
    (project / "json.py").write_text("raise SystemExit('a project file was imported')")
    script = [{"tool_calls": [CUBE]}, {"text": "Made it.\x1b[2J"}, {"text": "Again."}, {"status": 400, "error": "nope"}]
    with ScriptedModel(script) as model:
        configure(home, model)
        done = await piehost(home, "ask", "make", "a crate", "--project", project)
        assert (done.returncode, done.stdout) == (0, "Made it.\\u001b[2J\n"), done.stderr
        assert "scene_object_edit" in done.stderr
        assert '"Crate"' in (project / "pie" / "scenes" / "main.json").read_text()
        assert (processes_of(home), running_hosts(home)) == ([], [])

        done = await piehost(home, "ask", "more", "--json", cwd=project)
        assert json.loads(done.stdout)["text"] == "Again."
        assert "make a crate" in json.dumps(model.requests[-1])

        done = await piehost(home, "ask", "fresh", "--new", cwd=project)
        assert (done.returncode, "nope" in done.stderr) == (1, True)
        assert "make a crate" not in json.dumps(model.requests[-1])


async def test_ask_puts_a_risky_call_to_the_user_and_ctrl_c_aborts_its_turn():
    def demolish(label):
        return {"tool_calls": [{"name": "demolish", "arguments": {"label": label}}]}

    script = [demolish("yes"), demolish("no"), demolish("silence"), {"text": "Done."}, {"text": "Never", "hang": True}]
    with ScriptedModel(script) as model:
        async with tidy_host(workers=["probe", "llm"], model=model) as host:
            done = await piehost(host.home, "ask", "go", cwd=host.project, stdin=b"y\nn\n")
            assert (done.stdout, done.stderr.count("Allow demolish (high risk)")) == ("Done.\n", 3)
            assert lines_of(host.project / "written") == ["yes"]

            if sys.platform != "win32":
                events = await host.client.events()
                async with started(
                    piehost_command("ask", "stall"), host.home, cwd=host.project, stdout=subprocess.PIPE
                ) as ask:
                    await ask.stdout.receive_some()
                    ask.send_signal(signal.SIGINT)
                    assert await ask.wait() == 130
                assert (await next_event(events, "turn_end")).data["outcome"] == "aborted"


@pytest.fixture(scope="module")
def running():
    with module_host.in_thread(tidy_host()) as host:
        yield host


@pytest.fixture
async def host(running):
    async with module_host.connected(running) as host:
        yield host


@pytest.fixture
def run(running):
    async def run(*arguments, status=0, **options):
        done = await piehost(running.home, *arguments, **options)
        assert done.returncode == status, done.stderr
        return done.stderr if status and "--json" not in arguments else done.stdout

    return run


async def test_tool_and_rpc_take_data_from_an_option_or_stdin(run):
    assert json.loads(await run("tool", "echo", "--data", '{"value": ["é"]}')) == ["é"]
    assert json.loads(await run("rpc", "echo", "--data", "-", "--json", stdin=b'{"value": 2}'))["result"] == 2


async def test_tool_fails_with_the_cause(run):
    assert "line 1 column" in await run("tool", "echo", "--data", "{value: 1}", status=1)
    assert json.loads(await run("tool", "fail", "--json", status=1))["errorCode"] == "NOT_FOUND"


async def test_a_result_that_is_an_error_fails_the_command(run):
    failed = await run("tool", "echo", "--data", '{"value": {"isError": true}}', "--json", status=1)
    assert json.loads(failed)["result"] == {"isError": True}


async def test_chat_reads_nothing_after_exit(host, run):
    assert await run("chat", cwd=host.project, stdin=b"/exit\n/help\n") == ""


async def test_health_says_that_the_host_is_ready(run):
    assert json.loads(await run("health", "--json"))["ready"] is True


async def test_manifest_filters_by_namespace_and_name(run):
    listing = await run("manifest", "--namespace", "probe")
    assert ("Give the value back" in listing, "chat_send" in listing) == (True, False)
    assert json.loads(await run("manifest", "--name", "echo"))["readOnly"] is True


async def test_a_restarted_worker_shows_in_workers_and_logs(host, run):
    restarted = await run("restart", "probe")
    pid = str(await host.pid("probe"))
    assert (pid in restarted, pid in await run("workers"), pid in await run("logs", "kernel")) == (True,) * 3


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("", "up --browser"),
        ("--help", "--help"),
        ("help model add", "model add --help"),
        ("--project tools", "up --project tools"),
        ("--project island --watch", "up --project island --watch"),
        ("--project island playtest --seed 2", "playtest --project island --seed 2"),
    ],
)
def test_the_command_may_be_left_out_or_follow_the_project(typed, meant):
    assert command_first(typed.split()) == meant.split()


def test_a_misspelled_command_gets_the_nearest():
    done = CliRunner().invoke(group, ["doctr"])
    assert (done.exit_code, 'Did you mean "doctor"?' in done.stderr) == (2, True)


def test_logs_and_audit_read_the_project_around_them_with_no_host(tmp_path, monkeypatch):
    monkeypatch.setenv("PIE_HOME", str(tmp_path / "home"))
    (tmp_path / "pie.toml").touch()
    (tmp_path / "art").mkdir()
    monkeypatch.chdir(tmp_path / "art")
    log = log_file(state_folder(tmp_path), "scene")
    log.parent.mkdir(parents=True)
    log.write_text("Its last words.\n")
    assert CliRunner().invoke(group, ["logs", "scene"]).stdout.strip() == "Its last words."
    assert "one of .txt, .jsonl, .csv" in CliRunner().invoke(group, ["audit", "-o", "calls.xlsx"]).stderr
    assert CliRunner().invoke(group, ["audit", "-o", "calls.log"]).exit_code == 0
    assert [path.name for path in (tmp_path / "art").iterdir()] == ["calls.log"]


def test_an_empty_instance_leaves_the_project_to_be_read(tmp_path, monkeypatch):
    monkeypatch.setenv("PIE_HOME", str(tmp_path / "home"))
    (tmp_path / "pie.toml").touch()
    assert CliRunner().invoke(group, ["audit", "--project", str(tmp_path), "--instance", ""]).exit_code == 0


@pytest.mark.heavy
async def test_two_projects_run_side_by_side_and_the_command_line_chooses_between_them(tmp_path):
    home = tmp_path / "home"
    async with tidy_host(tmp_path / "a" / "game", home=home, workers=[]) as first:
        async with started(piehost_command("--workers", "probe", "--no-browser"), home, cwd=tmp_path / "a") as up:
            await until(lambda: len(running_hosts(home)) == 2)
            one, two = first.instance, next(host for host in running_hosts(home) if host != first.instance)
            assert one.port != two.port
            assert one.token != two.token

            async def chosen(*arguments, cwd=None):
                return json.loads((await piehost(home, "health", "--json", *arguments, cwd=cwd)).stdout)["instanceId"]

            assert await chosen("--port", two.port) == await chosen("--instance", two.instance_id) == two.instance_id
            assert await chosen("--project", first.project) == await chosen(cwd=first.project) == one.instance_id
            for arguments in ["health"], ["health", "--port", 1]:
                unsure = await piehost(home, *arguments)
                assert (unsure.returncode, one.instance_id in unsure.stderr, two.instance_id in unsure.stderr) == (
                    2,
                    True,
                    True,
                )
            listed = await piehost(home, "instances", "--json")
            assert (len(json.loads(listed.stdout)["instances"]), one.token in listed.stdout) == (2, False)

            second = await piehost(home, "up", "--project", first.project)
            assert second.returncode == 1
            assert f"already has a host: {one.instance_id} (process {one.pid}" in second.stderr
        assert up.returncode == 0
        assert running_hosts(home) == [one]
        assert (await first.call("health"))["pid"] == one.pid


async def test_killing_up_itself_takes_the_whole_host_down_in_good_order(tmp_path):
    home = tmp_path / "home"
    async with started(piehost_command("up", "--workers", "scene"), home, cwd=tmp_path, stdout=subprocess.PIPE) as up:
        assert b"is serving" in await up.stdout.receive_some()
        await piehost(home, "tool", CUBE["name"], "--data", json.dumps(CUBE["arguments"]))
        up.kill()
        await until(lambda: not processes_of(home))
    assert '"Crate"' in (tmp_path / "pie" / "scenes" / "main.json").read_text()
    assert list((home / "instances").iterdir()) == []


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--workers", "slow_to_load,scen"], 'Did you mean "scene"'),
        (["--project", "nowhere"], "no folder"),
        (["--workers", "", "--port", "TAKEN"], "Cannot listen on port"),
    ],
)
async def test_a_host_that_cannot_start_says_why(tmp_path, arguments, cause):
    with socket.create_server(("127.0.0.1", 0)) as taken, trio.fail_after(60):
        arguments = [taken.getsockname()[1] if word == "TAKEN" else word for word in arguments]
        done = await piehost(tmp_path / "home", "up", *arguments)
    assert (done.returncode, cause in done.stderr, "Traceback" in done.stderr) == (1, True, False), done.stderr
    assert processes_of(tmp_path / "home") == []


@pytest.mark.heavy
async def test_a_command_stays_in_the_project_around_it(tmp_path):
    home, game = tmp_path / "home", tmp_path / "game"
    (game / "art").mkdir(parents=True)
    (game / "pie.toml").write_text('workers = ["scene", "llm"]')
    with ScriptedModel([{"tool_calls": [CUBE]}, {"text": "Made it."}]) as model:
        async with tidy_host(tmp_path / "other", home=home, model=model):
            assert (await piehost(home, "tool", "echo", cwd=game / "art")).returncode == 2
            assert "Using the only host" in (await piehost(home, "tool", "echo", cwd=tmp_path)).stderr
            await piehost(home, "ask", "a crate", cwd=game / "art")
    assert [path.relative_to(game).as_posix() for path in game.rglob("main.json")] == ["pie/scenes/main.json"]


async def test_a_host_that_ask_started_waits_for_another_clients_turn(tmp_path):
    home = tmp_path / "home"
    (tmp_path / "pie.toml").write_text('workers = ["llm"]')
    with ScriptedModel([{"text": "first", "hang": True}, {"text": "second", "hold": True}]) as model:
        configure(home, model)
        async with started(piehost_command("ask", "one"), home, cwd=tmp_path, stderr=subprocess.PIPE) as first:
            await until(lambda: model.requests)
            async with Client.connect(tmp_path, home=home) as client:
                theirs = (await client.call("chat_get_state"))["sessionId"]
                await client.call("session_new")
                await client.call("chat_send", turn := {"text": "two", "clientTurnId": "t"})
                await client.call("chat_abort", {"sessionId": theirs})
                assert b"Waiting for another" in await first.stderr.receive_some()
                async with trio.open_nursery() as nursery:
                    nursery.start_soon(first.wait)
                    model.release()
                    assert (await client.call("chat_send", turn | {"wait": True}))["text"] == "second"


@pytest.mark.heavy
async def test_an_edit_is_in_the_levels_file_when_the_tool_command_ends():
    async with tidy_host(workers=["scene"]) as host:
        await piehost(host.home, "tool", CUBE["name"], "--data", json.dumps(CUBE["arguments"]), cwd=host.project)
        assert '"Crate"' in (host.project / "pie/scenes/main.json").read_text()
