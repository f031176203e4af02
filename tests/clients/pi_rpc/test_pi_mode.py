"""What Pi's conformance checker does not cover: its defects, our flags, questions, and attaching."""

import contextlib
import json
import signal
import subprocess
import sys
from pathlib import Path

import psutil
import pytest
import trio

from pie_sdk.testing import ScriptedModel
from rig import calls, configure, is_gone, piehost, piehost_command, processes_of, started, tidy_host, until


class PiClient:
    def __init__(self, process):
        self.process = process
        self.lines = []
        self._unread = b""

    async def send(self, *commands):
        await self.process.stdin.send_all(b"".join(json.dumps(command).encode() + b"\n" for command in commands))

    async def wait(self, kind, **fields):
        with trio.fail_after(60):
            while True:
                while b"\n" not in self._unread:
                    self._unread += (piece := await self.process.stdout.receive_some())
                    assert piece, self.lines
                line, _, self._unread = self._unread.partition(b"\n")
                self.lines.append(found := json.loads(line))
                if found["type"] == kind and fields.items() <= found.items():
                    return found

    async def call(self, kind, **fields):
        await self.send({"type": kind, **fields})
        return await self.wait("response", command=kind)

    async def run(self, message):
        assert (await self.call("prompt", message=message))["success"]
        await self.wait("agent_settled")

    def types(self):
        return [line["type"] for line in self.lines]


@contextlib.asynccontextmanager
async def pi_mode(home, project, *flags):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    async with started(piehost_command("--mode", "rpc", *flags), home, cwd=project, **pipes) as process:
        yield PiClient(process)


HANG = {"text": "part NEVER", "chunk_size": 4, "hang": True}


@contextlib.asynccontextmanager
async def scripted_pi(folder, script, *flags):
    with ScriptedModel(script) as model:
        configure(folder / "home", model)
        async with pi_mode(folder / "home", folder, *flags) as pi:
            yield pi, model


async def test_a_line_that_is_no_valid_command_gets_an_error(tmp_path):
    async with scripted_pi(tmp_path, []) as (pi, _):
        await pi.send(None)
        assert (await pi.wait("response"))["command"] == "parse"
        assert not (await pi.call("set_steering_mode", mode="bogus"))["success"]
        for name in "bogus", "_state", "shells":
            assert "There is no command" in (await pi.call(name))["error"]


async def test_a_second_prompt_is_refused_and_an_abort_hands_back_what_was_queued(tmp_path):
    async with scripted_pi(tmp_path, [HANG, {"text": "unused"}]) as (pi, model):
        await pi.send({"type": "prompt", "message": "one", "id": 1}, {"type": "prompt", "message": "two", "id": 2})
        assert [(await pi.wait("response", id=number))["success"] for number in (1, 2)] == [True, False]
        await until(lambda: model.requests)
        await pi.call("follow_up", message="queued")
        assert (await pi.call("abort"))["data"] == {"steering": [], "followUp": ["queued"]}
        state = (await pi.call("get_state"))["data"]
        assert (state["isStreaming"], state["pendingMessageCount"], len(model.requests)) == (False, 0, 1)


async def test_a_refused_fork_leaves_a_run_going_and_a_new_session_ends_it_with_all_its_events(tmp_path):
    async with scripted_pi(tmp_path, [HANG]) as (pi, _):
        await pi.call("prompt", message="stall")
        await pi.wait("message_update")
        assert not (await pi.call("fork", entryId="missing"))["success"]
        assert (await pi.call("get_state"))["data"]["isStreaming"]
        await pi.call("new_session")
        assert pi.types()[-5:] == ["message_end", "turn_end", "agent_end", "agent_settled", "response"]


async def test_a_refusal_that_only_mentions_500_is_not_retried(tmp_path):
    async with scripted_pi(tmp_path, [{"status": 400, "error": "at most 5000 items"}, {"text": "unused"}]) as (
        pi,
        model,
    ):
        await pi.run("go")
        assert (len(model.requests), "auto_retry_start" in pi.types()) == (1, False)


async def test_abort_bash_stops_a_command_that_was_sent_just_before_it(tmp_path):
    async with scripted_pi(tmp_path, []) as (pi, _):
        await pi.send({"type": "bash", "command": "sleep 300"}, {"type": "abort_bash"})
        assert (await pi.wait("response", command="bash"))["data"]["cancelled"]


async def test_it_is_ephemeral_shares_its_folder_and_ends_with_all_that_it_started(tmp_path):
    home = tmp_path / "home"
    bash = {"name": "bash", "arguments": {"command": "echo $$ > pid.tmp; mv pid.tmp pid; sleep 300"}}
    with ScriptedModel([{"text": "first"}, {"tool_calls": [bash]}]) as model:
        configure(home, model)
        flags = ["--tools", "read,bash", "--system-prompt", "OWN", "--append-system-prompt", "MORE", "--offline"]
        async with pi_mode(home, tmp_path, *flags) as pi, pi_mode(home, tmp_path) as other:
            await pi.run("remember me")
            assert [tool["function"]["name"] for tool in model.requests[0]["tools"]] == ["bash", "read_file"]
            assert model.requests[0]["messages"][0]["content"] == "OWN\n\nMORE"
            path = (await pi.call("get_state"))["data"]["sessionFile"]
            assert "Another process" in (await other.call("switch_session", sessionPath=path))["error"]

            listening = [c for p in processes_of(home) for c in p.net_connections() if c.status == psutil.CONN_LISTEN]
            assert (listening, (home / "instances").exists()) == ([], False)

            await pi.call("prompt", message="stall")
            await until((tmp_path / "pid").exists)
            pi.process.send_signal(signal.SIGTERM)
            await other.process.stdin.aclose()
            assert (await pi.process.wait(), await other.process.wait()) == (143, 0)
        assert processes_of(home) == []
        await until(lambda: is_gone(int((tmp_path / "pid").read_text())))
        assert [str(each) for each in home.rglob("sessions/*.jsonl")] == [path]

        async with pi_mode(home, tmp_path, "--continue") as pi:
            messages = (await pi.call("get_messages"))["data"]["messages"]
            assert [message["role"] for message in messages][:5] == ["user", "assistant"] * 2 + ["toolResult"]


async def test_a_model_that_does_not_exist_stops_it_before_any_output(tmp_path):
    with ScriptedModel() as model:
        configure(home := tmp_path / "home", model)
        refused = await piehost(home, "--mode", "rpc", "--model", "nowhere/nothing")
    assert (refused.returncode, "nowhere" in refused.stderr, refused.stdout) == (1, True, "")


@pytest.mark.parametrize("forks", [sys.platform == "linux", pytest.param(False, marks=pytest.mark.heavy)])
async def test_the_chat_worker_is_a_fork_or_else_serves_inside_its_own_process(tmp_path, monkeypatch, forks):
    if not forks:  # A fork could not be put in UTF-8 mode.
        for name, value in {"LC_ALL": "C", "PYTHONCOERCECLOCALE": "0", "PYTHONUTF8": "0"}.items():
            monkeypatch.setenv(name, value)
    home = tmp_path / "home"
    with ScriptedModel([calls("manage_todo_list", action="read"), {"text": "Nothing to do."}]) as model:
        configure(home, model)
        async with pi_mode(home, tmp_path) as pi:
            await pi.run("Look at the list")
            assert "There is no to-do list." in model.requests[1]["messages"][-1]["content"]
            assert (await pi.call("export_html", outputPath="page.html"))["success"]
            assert "Nothing to do." in (tmp_path / "page.html").read_text()
            assert len(psutil.Process(pi.process.pid).children()) == 2 + forks  # With the files and llm workers.


async def test_attached_it_has_the_hosts_tools_and_puts_questions_as_ui_requests():
    ask = {"name": "ask_user_multi", "arguments": {"questions": ["Colour? | red | blue", "Name?"]}}
    with ScriptedModel([{"tool_calls": [ask, {"name": "demolish"}]}, {"text": "done"}]) as model:
        async with tidy_host(workers=["probe", "llm"], model=model) as host:
            theirs = (await host.call("chat_get_state"))["sessionId"]
            async with pi_mode(host.home, host.project, "--attach") as pi:
                await pi.call("prompt", message="go")
                for method, answer in [
                    ("select", {"value": "blue"}),
                    ("input", {"cancelled": True}),
                    ("confirm", {"confirmed": True}),
                ]:
                    request = await pi.wait("extension_ui_request", method=method)
                    await pi.send({"type": "extension_ui_response", "id": request["id"], **answer})
                await pi.wait("agent_settled")
                answers = json.loads(model.requests[1]["messages"][-2]["content"])
                assert (answers["answers"], answers["skipped"]) == ({"q1": "blue"}, ["q2"])
                assert (host.project / "written").exists()
                assert (await host.call("chat_get_state"))["sessionId"] == theirs

                before = (await pi.call("get_state"))["data"]["sessionId"]
                await pi.call("prompt", message="/new")
                assert (await pi.call("get_state"))["data"]["sessionId"] != before
            assert (await host.call("health"))["ready"]


async def test_half_an_emoji_reaches_the_model_as_a_replacement_character(tmp_path):
    async with scripted_pi(tmp_path, [{"text": "one"}], "--models", "scripted/*:high") as (pi, model):
        await pi.run("half an emoji: \ud83d")
        assert model.requests[0]["messages"][-1]["content"] == "half an emoji: \ufffd"


async def test_a_slash_command_takes_effect_before_the_next_command(tmp_path):
    async with scripted_pi(tmp_path, [{"text": "one"}, {"text": "two"}]) as (pi, model):
        await pi.run("old")
        await pi.send({"type": "prompt", "message": "/new"}, {"type": "prompt", "message": "fresh"})
        await pi.wait("agent_settled")
        assert [message["content"] for message in model.requests[1]["messages"][1:]] == ["fresh"]


async def test_with_no_session_a_damaged_file_is_read_and_left_as_it_is(tmp_path):
    async with scripted_pi(tmp_path, [{"text": "one"}, {"text": "two"}]) as (pi, model):
        await pi.run("remember me")
        first = Path((await pi.call("get_state"))["data"]["sessionFile"])
        await pi.call("new_session")
        first.write_bytes(content := first.read_bytes() + b'{"torn')
        async with pi_mode(tmp_path / "home", tmp_path, "--no-session", "--session", first) as reader:
            await reader.run("only a look")
            assert "damaged" in reader.lines[0]["message"]
        assert (len(model.requests[-1]["messages"]), first.read_bytes()) == (4, content)


@pytest.mark.heavy
async def test_the_next_start_clears_what_a_killed_one_left_and_spares_one_that_runs(tmp_path, monkeypatch):
    (temporary := tmp_path / "t").mkdir()
    monkeypatch.setenv("TMPDIR", str(temporary))
    home, command = tmp_path / "home", piehost_command("--mode", "rpc", "--no-session")
    async with pi_mode(home, tmp_path, "--no-session") as running:
        await running.call("get_state")
        spared = set(temporary.iterdir())
        async with started(command, home, cwd=tmp_path, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as killed:
            await PiClient(killed).call("get_state")
            [left] = set(temporary.iterdir()) - spared
            killed.kill()
        async with pi_mode(home, tmp_path, "--no-session") as next_one:
            await next_one.call("get_state")
            assert (left.exists(), spared < set(temporary.iterdir())) == (False, True)
