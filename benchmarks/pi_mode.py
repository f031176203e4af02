"""Pi mode beside Pi itself. Needs Linux, `npm ci`, and Node.js 22.19 or later for Pi."""

import argparse
import contextlib
import json
import multiprocessing
import os
import statistics
import subprocess
import sys
import tempfile
import time
import uuid
from collections.abc import Iterator
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

import psutil

from measure import Row, report
from pie_sdk.testing import ScriptedModel

PI = Path(__file__).parents[1] / "node_modules/@earendil-works/pi-coding-agent/dist/cli.js"
DELTAS, TOOL_ROUNDS, MESSAGES = 20_000, 100, 10_000
TARGETS = {
    "Start, ms": 0.5,
    "Idle memory, MiB PSS": 1.0,
    "A reply of 20,000 deltas, ms": 0.1,
    "The same, MB written": 0.01,
    "A tool round, ms": 0.8,
    "Open 10,000 messages, ms": 0.7,
}


class Agent:
    """While the clock runs, output is searched for a marker and not parsed."""

    def __init__(self, process: subprocess.Popen[bytes]) -> None:
        assert process.stdin
        assert process.stdout
        self._stdin, self._stdout = process.stdin, process.stdout
        self.received = 0

    def _send(self, kind: str, **fields: object) -> bytes:
        request_id = uuid.uuid4().hex
        self._stdin.write(json.dumps({"id": request_id, "type": kind, **fields}).encode() + b"\n")
        self._stdin.flush()
        return request_id.encode()

    def _line_with(self, marker: bytes) -> bytes:
        for line in self._stdout:
            self.received += len(line)
            if marker in line[:200]:
                return line
        raise EOFError("the agent ended")

    def call(self, kind: str, **fields: object) -> Any:
        response = json.loads(self._line_with(self._send(kind, **fields)))
        assert response["success"], response
        return response.get("data")

    def prompt_ms(self) -> float:
        self.call("new_session")
        start, self.received = time.perf_counter(), 0
        self._send("prompt", message="go")
        self._line_with(b'"agent_settled"')
        return (time.perf_counter() - start) * 1000


def serve_model(read_tool: str, pipe: Connection) -> None:
    script: list[dict[str, Any]] = [
        {"text": "warm"},
        {
            "tool_calls": [{"name": read_tool, "arguments": {"path": "tiny.txt"}}],
            "chunk_size": 1000,
            "times": TOOL_ROUNDS,
        },
        {"text": "done"},
        {"text": "abc " * (DELTAS - 1) + "end.", "chunk_size": 4},
    ]
    with ScriptedModel(script) as model:
        pipe.send(model.base_url)
        pipe.recv()


@contextlib.contextmanager
def scratch_home(read_tool: str) -> Iterator[Path]:
    ours, theirs = multiprocessing.Pipe()
    server = multiprocessing.Process(target=serve_model, args=(read_tool, theirs), daemon=True)
    server.start()
    profile = {"api": "openai-completions", "baseUrl": ours.recv(), "apiKey": "none", "models": [{"id": "alpha"}]}
    with tempfile.TemporaryDirectory() as folder:
        for path, key in (".pi/agent", "providers"), (".pie", "profiles"):
            Path(folder, path).mkdir(parents=True)
            Path(folder, path, "models.json").write_text(json.dumps({key: {"scripted": profile}}))
        Path(folder, "project").mkdir()
        Path(folder, "project/tiny.txt").write_text("tiny\n")
        yield Path(folder)
    ours.send(None)


def write_long_session(path: Path, project: Path, messages: int = MESSAGES) -> None:
    stamp, zeros = "2026-01-01T00:00:00.000Z", {"input": 0, "output": 0, "cacheRead": 0, "cacheWrite": 0}
    usage = {**zeros, "totalTokens": 0, "cost": {**zeros, "total": 0}}
    reply = {
        "api": "openai-completions",
        "provider": "scripted",
        "model": "alpha",
        "stopReason": "stop",
        "usage": usage,
    }
    lines: list[object] = [
        {"type": "session", "version": 3, "id": str(uuid.uuid4()), "timestamp": stamp, "cwd": str(project)}
    ]
    for n in range(messages):
        body = {"content": [{"type": "text", "text": f"{n:07} " * 50}], "timestamp": n}
        message = {"role": "assistant", **reply, **body} if n % 2 else {"role": "user", **body}
        parent = f"{n - 1:08x}" if n else None
        lines.append({"type": "message", "id": f"{n:08x}", "parentId": parent, "timestamp": stamp, "message": message})
    path.write_text("".join(json.dumps(line) + "\n" for line in lines))


def measure(command: list[str], read_tool: str) -> list[float]:
    """In the order of `TARGETS`."""
    with scratch_home(read_tool) as home:
        env = {
            "PATH": os.environ["PATH"],
            "HOME": str(home),
            "PI_OFFLINE": "1",
            "PI_SKIP_VERSION_CHECK": "1",
            "PI_TELEMETRY": "0",
        }
        command = [*command, "--mode", "rpc", "--provider", "scripted", "--model", "alpha"]
        start = time.perf_counter()
        with subprocess.Popen(
            command, 1 << 20, stdin=subprocess.PIPE, stdout=subprocess.PIPE, cwd=home / "project", env=env
        ) as process:
            agent = Agent(process)
            agent.call("get_state")
            start_ms = (time.perf_counter() - start) * 1000
            time.sleep(2)
            root = psutil.Process(process.pid)
            memory = sum(each.memory_full_info().pss for each in (root, *root.children(recursive=True))) / 2**20
            agent.prompt_ms()

            round_ms = agent.prompt_ms() / TOOL_ROUNDS
            results = [each for each in agent.call("get_messages")["messages"] if each["role"] == "toolResult"]
            assert [each["isError"] for each in results] == [False] * TOOL_ROUNDS

            stream_ms, megabytes = agent.prompt_ms(), agent.received / 1e6
            assert len(agent.call("get_last_assistant_text")["text"]) == 4 * DELTAS

            write_long_session(home / "long.jsonl", home / "project")
            start = time.perf_counter()
            agent.call("switch_session", sessionPath=str(home / "long.jsonl"))
            open_ms = (time.perf_counter() - start) * 1000
            assert agent.call("get_state")["messageCount"] == MESSAGES
            assert process.stdin
            process.stdin.close()
    return [start_ms, memory, stream_ms, megabytes, round_ms, open_ms]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=3)
    contestants = ([sys.executable, "-P", "-m", "pie_cli"], "read_file"), (["node", str(PI)], "read")
    rounds = [[measure(*contestant) for contestant in contestants] for _ in range(parser.parse_args().rounds)]
    medians = [[statistics.median(row) for row in zip(*runs, strict=True)] for runs in zip(*rounds, strict=True)]
    report([Row(work, "Pi", figures, at_most=TARGETS[work]) for work, *figures in zip(TARGETS, *medians, strict=True)])


if __name__ == "__main__":
    main()
