"""`piehost chat`, through a pipe and on a terminal."""

import contextlib
import io
import json
import os
import re
import subprocess
import sys

import pytest
import trio
from rich.console import Console

from pie_cli.chat.markdown_printer import MarkdownPrinter
from pie_cli.chat.printer import Printer
from pie_contracts import Event
from pie_sdk.testing import ScriptedModel
from rig import calls, lines_of, next_event, piehost, piehost_command, started, tidy_host

pytestmark = pytest.mark.heavy


QUESTIONS = calls(
    "ask_user_multi", questions=[{"question": "Colour?", "options": ["red", "blue"], "allowOther": False}, "Name?"]
)
PLAN = calls("manage_todo_list", action="create", items=[{"title": "Dig"}, {"title": "Build"}])
REPLY = """\
# Title

A `List` of List<int>, and **bold**.

1. one

2. two
   more

```python
first = 1

second = 2
```

| a | b |
|---|---|
| 1 | 2 |

The end."""


def drawn(pieces):
    screen = MarkdownPrinter(Console(file=(output := io.StringIO()), width=60, force_terminal=False))
    for piece in pieces:
        screen.write(piece)
    screen.settle()
    return [line.strip() for line in output.getvalue().split("\n") if line.strip()]


def test_markdown_is_drawn_the_same_however_it_was_cut():
    assert drawn(REPLY) == drawn([REPLY])
    assert "A List of List<int>, and bold." in drawn(REPLY)


@pytest.mark.parametrize(
    "text", ["a\x1b[2Jb\x9b", "&#27;[2J&#13;", "<http://a.example/%1b[2J%07>", "```\n\x1b]0;x\x07"]
)
def test_no_control_character_is_drawn(text):
    assert re.fullmatch(r"[^\x00-\x1f\x7f-\x9f]+", "".join(drawn([text])))


def test_a_failure_among_calls_that_began_together_names_its_tool(capsys):
    printer, failure = Printer(), {"role": "toolResult", "content": [{"type": "text", "text": "No."}], "isError": True}
    for batch in "ab", "c":
        for name in batch:
            printer.print(Event(type="tool_start", data={"toolCallId": name, "name": name, "arguments": {}}))
        for name in batch:
            printer.print(Event(type="message_end", data={"message": failure | {"toolCallId": name, "toolName": name}}))
    assert capsys.readouterr().err.splitlines() == ["> a {}", "> b {}", "! a: No.", "! b: No.", "> c {}", "! No."]


def last_result(model):
    return json.loads(model.requests[-1]["messages"][-1]["content"])


async def test_piped_lines_are_messages_commands_and_answers():
    script = [PLAN, QUESTIONS, {"text": "Blue.\x1b[2J"}]
    with ScriptedModel(script) as model:
        async with tidy_host(workers=["llm"], model=model) as host:
            done = await piehost(host.home, "chat", cwd=host.project, stdin=b"/tmp/x is bad\ngreen\n2\n\n/tree\n")
            assert done.returncode == 0, done.stderr
            assert done.stdout.startswith("Blue.\\u001b[2J\n")
            assert "**you:** /tmp/x is bad" in done.stdout
            assert "[>] Dig\n[ ] Build" in done.stderr
            assert (last_result(model)["answers"], last_result(model)["skipped"]) == ({"q1": "blue"}, ["q2"])

            model.play([QUESTIONS, {"text": "Skipped."}])
            done = await piehost(host.home, "ask", "go", cwd=host.project)
            assert (done.stdout, last_result(model)["skipped"]) == ("Skipped.\n", ["q1", "q2"])


class Terminal:
    def __init__(self, stream):
        self._stream = stream
        self._unread = ""

    async def type(self, keys):
        await self._stream.send_all(keys.encode())

    async def shows(self, text):
        with trio.move_on_after(60):
            while text not in self._unread:
                self._unread += (await self._stream.receive_some()).decode(errors="replace")
        assert text in self._unread
        self._unread = self._unread.partition(text)[2]

    async def enter(self, keys):
        await self.shows("\x1b[?2004h")  # The line editor turns bracketed paste on when it starts to read.
        await self.type(keys)


@contextlib.asynccontextmanager
async def chat_on_a_terminal(host):
    ours, theirs = os.openpty()
    adopt = "import os, sys; os.login_tty(0); os.execv(sys.argv[1], sys.argv[1:])"
    command = [sys.executable, "-c", adopt, *piehost_command("chat")]
    async with (
        started(command, host.home, cwd=host.project, stdin=theirs, stderr=subprocess.STDOUT, stdout=theirs) as chat,
        trio.lowlevel.FdStream(ours) as stream,  # Closed first, or a full screen would keep chat from ending.
    ):
        os.close(theirs)
        yield chat, Terminal(stream)


@pytest.mark.skipif(sys.platform == "win32", reason="It needs a pty.")
async def test_on_a_terminal_chat_outlasts_ctrl_c_other_clients_and_the_kernel(monkeypatch):
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setenv("PROMPT_TOOLKIT_NO_CPR", "1")
    stall = {"text": "Stalling", "hang": True}
    script = [stall, QUESTIONS, PLAN, QUESTIONS, calls("demolish", label="wall"), stall, {"text": "Back."}]
    with ScriptedModel(script) as model:
        async with (
            tidy_host(workers=["probe", "llm"], model=model) as host,
            chat_on_a_terminal(host) as (chat, terminal),
        ):
            events = await host.client.events()
            for last_shown in "Stalling", "skips":  # Ctrl-C is a signal during a reply, and a key during a question.
                await terminal.enter("go\r")
                await terminal.shows(last_shown)
                await terminal.type("\x03")
                await terminal.shows("Aborted.")
            assert (await next_event(events, "turn_end")).data["outcome"] == "aborted"
            assert (await next_event(events, "question_resolved")).data["ending"] == "aborted"
            assert (await next_event(events, "turn_end")).data["outcome"] == "aborted"

            await terminal.enter("build\r")
            await terminal.shows("skips")
            (request,) = (await host.call("question_list"))["requests"]
            await host.call("question_answer", {"questionId": request["questionId"], "answers": {"q1": "red"}})
            await terminal.shows("no longer needs an answer")
            await terminal.enter("y\r")
            await terminal.shows("Stalling")
            assert lines_of(host.project / "written") == ["wall"]

            await host.kill("kernel")
            await terminal.shows("host stopped")
            await terminal.enter("go on\r")
            await terminal.shows("Back.")
            assert len((await host.call("todo_list"))["items"]) == 2

            await terminal.enter("/sess")
            await terminal.shows("/session-check")
            await terminal.type("\x03")
            await terminal.enter("\x04")
            assert await chat.wait() == 0
            (history,) = host.home.rglob("chat-history")
            assert re.findall(r"(?m)^\+(.*)", history.read_text()) == ["go", "build", "go on"]
            assert history.stat().st_mode & 0o077 == 0


@pytest.mark.skipif(sys.platform == "win32", reason="It needs a pty.")
async def test_what_is_typed_before_a_question_is_shown_does_not_answer_it(monkeypatch):
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setenv("PROMPT_TOOLKIT_NO_CPR", "1")
    script = [calls("demolish") | {"text": "Wait.", "hold": True}, {"text": "Refused."}, {"text": "Heard."}]
    with ScriptedModel(script) as model:
        async with tidy_host(workers=["probe", "llm"], model=model) as host, chat_on_a_terminal(host) as (_, terminal):
            await terminal.enter("go\r")
            await terminal.shows("Wait.")
            await terminal.type("yes\r")
            await terminal.shows("yes")
            model.release()
            await terminal.enter("n\r")
            await terminal.shows("Heard.")
            assert (lines_of(host.project / "written"), model.requests[-1]["messages"][-1]["content"]) == ([], "yes")


@pytest.mark.skipif(sys.platform == "win32", reason="It needs a pty.")
async def test_what_was_typed_or_queued_during_a_turn_that_is_stopped_is_handed_back(monkeypatch):
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setenv("PROMPT_TOOLKIT_NO_CPR", "1")
    with ScriptedModel([calls("demolish") | {"text": "Wait.", "hold": True}, {"text": "Heard.", "times": -1}]) as model:
        async with tidy_host(workers=["probe", "llm"], model=model) as host, chat_on_a_terminal(host) as (_, terminal):
            await terminal.enter("go\r")
            await terminal.shows("Wait.")
            await terminal.type("burn the barn\r")
            await terminal.shows("barn")
            await host.call("chat_follow_up", {"text": "burn the mill"})
            model.release()
            await terminal.enter("\x03")
            await terminal.shows("Not sent: burn the mill")
            await terminal.shows("pie> ")
            await terminal.shows("barn")
            await terminal.type("\x15never mind\r")
            await terminal.shows("Heard.")
            assert "burn" not in json.dumps(model.requests)
