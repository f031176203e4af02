"""What Pi's conformance checker does not cover: its defects, our flags, questions, and attaching."""

import contextlib
import json
import signal
import subprocess
from pathlib import Path

import psutil
import pytest
import trio

from pie_contracts import Event
from pie_pi_rpc.commands import tree_json
from pie_pi_rpc.events import EventTranslator
from pie_sdk.testing import ScriptedModel
from rig import configure, is_gone, piehost, piehost_command, processes_of, started, tidy_host, until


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


async def test_pis_defects_are_not_repeated(tmp_path):
    home = tmp_path / "home"
    with ScriptedModel([HANG, HANG, {"status": 400, "error": "at most 5000 items"}, {"text": "unused"}]) as model:
        configure(home, model)
        async with pi_mode(home, tmp_path) as pi:
            await pi.send(None)
            assert (await pi.wait("response"))["command"] == "parse"
            assert not (await pi.call("set_steering_mode", mode="bogus"))["success"]

            await pi.send({"type": "prompt", "message": "one", "id": 1}, {"type": "prompt", "message": "two", "id": 2})
            assert [(await pi.wait("response", id=number))["success"] for number in (1, 2)] == [True, False]
            await until(lambda: model.requests)
            await pi.call("follow_up", message="queued")
            assert (await pi.call("abort"))["data"] == {"steering": [], "followUp": ["queued"]}
            state = (await pi.call("get_state"))["data"]
            assert (state["isStreaming"], state["pendingMessageCount"], len(model.requests)) == (False, 0, 1)

            await pi.call("prompt", message="three")
            await pi.wait("message_update")
            await pi.call("new_session")
            assert pi.types()[-5:] == ["message_end", "turn_end", "agent_end", "agent_settled", "response"]

            await pi.run("four")
            assert (len(model.requests), "auto_retry_start" in pi.types()) == (3, False)


def test_a_tree_of_any_depth_is_written():
    entries = [{"type": "message", "id": str(n), "parentId": str(n - 1) if n else None} for n in range(10_000)]
    assert tree_json(entries).endswith("]}" * 10_000 + "]")
    branched = [*entries[:2], {"type": "label", "id": "l", "parentId": "0", "targetId": "1", "label": "here"}]
    children = [{"entry": branched[1], "label": "here", "children": []}, {"entry": branched[2], "children": []}]
    assert json.loads(tree_json(branched)) == [{"entry": branched[0], "children": children}]


def test_executions_end_as_they_finish_and_their_results_follow_in_call_order():
    lines = []
    view = EventTranslator(lines.append)
    calls = [{"type": "toolCall", "id": key, "name": "look", "arguments": {}} for key in "ab"]
    result = {"role": "toolResult", "toolName": "look", "content": [], "isError": False}
    view.feed(
        Event(type="message_end", data={"message": {"role": "assistant", "content": calls, "stopReason": "toolUse"}})
    )
    for kind, key in ("tool_result_held", "b"), ("message_end", "a"), ("message_end", "b"):
        view.feed(Event(type=kind, data={"message": result | {"toolCallId": key}}))
    assert [f"{line['type']} {line.get('message', line)['toolCallId']}" for line in lines[-9:-1]] == [
        *("tool_execution_start a", "tool_execution_start b", "tool_execution_end b", "tool_execution_end a"),
        *("message_start a", "message_end a", "message_start b", "message_end b"),
    ]


def test_an_overflow_reads_as_pis_does():
    lines = []
    view = EventTranslator(lines.append)
    broken, whole = ({"role": "assistant", "content": [], "stopReason": reason} for reason in ("error", "stop"))
    for kind, data in [
        ("message_start", {"message": broken}),
        ("message_end", {"message": broken}),
        ("compaction_start", {"reason": "overflow"}),
        ("compaction_end", {"reason": "overflow", "aborted": False, "result": {}}),
        ("message_start", {"message": whole}),
        ("message_end", {"message": whole}),
        ("turn_end", {}),
    ]:
        view.feed(Event(type=kind, data=data))
    run = ["agent_start", "turn_start", "message_start", "message_end", "turn_end", "agent_end"]
    assert [line["type"] for line in lines] == [*run, "compaction_start", "compaction_end", *run, "agent_settled"]
    assert (lines[5]["willRetry"], lines[7]["willRetry"]) == (False, True)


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
    refused = await piehost(home, "--mode", "rpc", "--model", "nowhere/nothing")
    assert (refused.returncode, "nowhere" in refused.stderr, refused.stdout) == (1, True, "")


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


async def test_commands_take_effect_in_order_and_a_refused_one_changes_nothing(tmp_path):
    home = tmp_path / "home"
    with ScriptedModel([{"text": "one"}, {"text": "two"}, HANG, {"text": "three"}]) as model:
        configure(home, model)
        async with pi_mode(home, tmp_path, "--models", "scripted/*:high") as pi:
            await pi.run("half an emoji: \ud83d")
            assert model.requests[0]["messages"][-1]["content"] == "half an emoji: \ufffd"
            first = Path((await pi.call("get_state"))["data"]["sessionFile"])

            await pi.send({"type": "prompt", "message": "/new"}, {"type": "prompt", "message": "fresh"})
            await pi.wait("agent_settled")
            assert [message["content"] for message in model.requests[1]["messages"][1:]] == ["fresh"]

            await pi.call("prompt", message="stall")
            await pi.wait("message_update")
            assert not (await pi.call("fork", entryId="missing"))["success"]
            assert (await pi.call("get_state"))["data"]["isStreaming"]

            first.write_bytes(content := first.read_bytes() + b'{"torn')
            async with pi_mode(home, tmp_path, "--no-session", "--session", first) as reader:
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
