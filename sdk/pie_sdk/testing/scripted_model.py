"""A scripted OpenAI Chat Completions server, for tests only.

    with ScriptedModel([{"text": "hi"}]) as model:
        ...                        # point a profile at model.base_url
        model.requests             # every request body, in order of arrival
        model.headers              # and each one's headers, with their names in lower case

A script is a list of replies; request N gets reply N. Every key is optional:

    text, thinking   streamed as `content` and `reasoning_content`
    tool_calls       [{"name": ..., "arguments": {...} or a raw string, "id": ...}]
    raw              strings to send exactly as they are, as the whole stream
    chunk_size       characters per delta (default 16)
    delay            seconds between deltas
    finish_reason    default "tool_calls" when there are calls, else "stop"
    usage            keys that override the estimate (characters / 4), e.g. prompt_tokens
    status           answer with this HTTP status and an error body instead of a stream
    error            the error body's message
    retry_after      value of the Retry-After header
    hang             after `after` deltas, go silent until the client leaves
    drop             after `after` deltas, cut the connection
    hold             after `after` deltas, wait for release(), then finish normally
    after            default 1; with 0 it happens before any delta
    times            serve this reply that many times; -1 means for ever

A request past the end of the script gets HTTP 400, which clients do not retry.
"""

from __future__ import annotations

import json
import socket
import sys
import threading
import time
from collections import deque
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

Json = dict[str, Any]


@dataclass(frozen=True)
class Reply:
    """One scripted answer. The module docstring describes the fields."""

    text: str = ""
    thinking: str = ""
    tool_calls: Sequence[Mapping[str, Any]] = ()
    raw: Sequence[str] = ()
    chunk_size: int = 16
    delay: float = 0.0
    finish_reason: str | None = None
    usage: Mapping[str, Any] = field(default_factory=dict)
    status: int = 200
    error: str = "scripted failure"
    retry_after: float | str | None = None
    hang: bool = False
    drop: bool = False
    hold: bool = False
    after: int = 1
    times: int = 1

    def __post_init__(self) -> None:
        if self.chunk_size < 1 or self.after < 0 or self.times == 0:
            raise ValueError("need chunk_size >= 1, after >= 0 and times != 0")
        if any("name" not in call for call in self.tool_calls):
            raise ValueError("every tool call needs a name")

    def arguments(self) -> list[str]:
        """Each tool call's, as the text that is sent."""
        given = [call.get("arguments", {}) for call in self.tool_calls]
        return [each if isinstance(each, str) else json.dumps(each) for each in given]

    def deltas(self, serial: int) -> list[Json]:
        """Thinking, then text, then tool calls, cut into chunk_size pieces. Default ids are unique per request."""
        deltas: list[Json] = [{"reasoning_content": piece} for piece in self._cut(self.thinking)]
        deltas += [{"content": piece} for piece in self._cut(self.text)]
        for index, (call, arguments) in enumerate(zip(self.tool_calls, self.arguments(), strict=True)):
            opening = {"index": index, "id": call.get("id", f"call_{serial}_{index}"), "type": "function"}
            deltas.append({"tool_calls": [opening | {"function": {"name": call["name"], "arguments": ""}}]})
            for piece in self._cut(arguments):
                deltas.append({"tool_calls": [{"index": index, "function": {"arguments": piece}}]})
        return deltas

    def _cut(self, text: str) -> Iterator[str]:
        return (text[i : i + self.chunk_size] for i in range(0, len(text), self.chunk_size))


class ScriptedModel:
    """A model server that plays a script. It listens on 127.0.0.1 for the length of a `with` block."""

    def __init__(self, script: Iterable[Mapping[str, Any]] = ()) -> None:
        self.requests: list[Json] = []
        self.headers: list[dict[str, str]] = []
        self.hung_up = threading.Event()  # a client left before its reply was complete
        self._closing = threading.Event()
        self._releases = threading.Semaphore(0)
        self._lock = threading.Lock()
        self._script: deque[Reply] = deque()
        self.play(script)
        self._server = _Server(self)
        self.base_url = f"http://127.0.0.1:{self._server.server_address[1]}/v1"

    def __enter__(self) -> ScriptedModel:
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self._closing.set()
        self._server.shutdown()
        self._server.server_close()

    def play(self, script: Iterable[Mapping[str, Any]]) -> None:
        """Replace what is left of the script."""
        replies = deque(Reply(**reply) for reply in script)
        with self._lock:
            self._script = replies

    def release(self) -> None:
        """Let one `hold` reply finish, now or when it gets there."""
        self._releases.release()

    def _take(self, body: Json, headers: dict[str, str]) -> tuple[int, Reply]:
        """Record a request; return its serial number (from 1) and its reply."""
        with self._lock:
            self.headers.append(headers)
            self.requests.append(body)
            if not self._script:
                return len(self.requests), Reply(status=400, error="the script has no more replies")
            reply = self._script.popleft()
            if reply.times != 1:
                self._script.appendleft(replace(reply, times=reply.times - 1))
            return len(self.requests), reply


class _Server(ThreadingHTTPServer):
    request_queue_size = 1024

    def __init__(self, model: ScriptedModel) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.model = model

    def handle_error(self, request: Any, client_address: Any) -> None:
        if not isinstance(sys.exc_info()[1], ConnectionError):
            super().handle_error(request, client_address)


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    server: _Server

    def log_message(self, format: str, *args: Any) -> None:
        pass

    def do_GET(self) -> None:
        if self.path.endswith("/models"):
            self._json(200, {"object": "list", "data": [{"id": "scripted", "object": "model"}]})
        else:
            self._error(404, "no such route")

    def do_POST(self) -> None:
        raw = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        if not self.path.endswith("/chat/completions"):
            return self._error(404, "no such route")
        try:
            body = json.loads(raw)
        except ValueError:
            body = None
        if not isinstance(body, dict):
            self.close_connection = True
            return self._error(400, "the body must be a JSON object with a Content-Length")
        serial, reply = self.server.model._take(body, {name.lower(): value for name, value in self.headers.items()})
        if reply.status != 200:
            return self._error(reply.status, reply.error, reply.retry_after)
        try:
            self._answer(body, len(raw), serial, reply)
        except ConnectionError:
            self.close_connection = True
            self.server.model.hung_up.set()

    def _answer(self, body: Json, size: int, serial: int, reply: Reply) -> None:
        written = len("".join([reply.text, reply.thinking, *reply.arguments()]))
        usage = {"prompt_tokens": size // 4, "completion_tokens": written // 4 + 1, **reply.usage}
        usage.setdefault("total_tokens", usage["prompt_tokens"] + usage["completion_tokens"])
        finish = reply.finish_reason or ("tool_calls" if reply.tool_calls else "stop")
        head = {"id": f"chatcmpl-{serial}", "created": int(time.time()), "model": body.get("model")}
        head["object"] = "chat.completion.chunk"

        def send(delta: Json, reason: str | None = None) -> None:
            choice = {"index": 0, "delta": delta, "finish_reason": reason}
            self._event(json.dumps({**head, "choices": [choice]}))

        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.send_header("Transfer-Encoding", "chunked")
        self.end_headers()
        if reply.raw:
            for piece in filter(None, reply.raw):
                self._chunk(piece)
            if self._interrupt(reply):
                self._chunk("")
            return
        send({"role": "assistant", "content": ""})
        deltas = reply.deltas(serial)
        for part, is_first in (deltas[: reply.after], True), (deltas[reply.after :], False):
            for delta in part:
                send(delta)
                if reply.delay:
                    time.sleep(reply.delay)
            if is_first and not self._interrupt(reply):
                return
        send({}, finish)
        self._event(json.dumps({**head, "choices": [], "usage": usage}))
        self._event("[DONE]", trailer=b"0\r\n\r\n")

    def _interrupt(self, reply: Reply) -> bool:
        """Apply hang, drop or hold. True means the reply goes on."""
        model = self.server.model
        if not (reply.hang or reply.drop or reply.hold):
            return True
        while not reply.drop and not model._closing.is_set():
            if reply.hold and model._releases.acquire(timeout=0.1):  # Hundreds may be held, so none may spin.
                return True
            if self._client_leaves(within=0.001 if reply.hold else 0.01):
                raise ConnectionResetError
        self.close_connection = True
        return False

    def _client_leaves(self, within: float) -> bool:
        """Not by `select`, which cannot take a descriptor past 1,023."""
        self.connection.settimeout(within)
        try:
            return not self.connection.recv(1, socket.MSG_PEEK)
        except TimeoutError:
            return False
        finally:
            self.connection.settimeout(None)

    def _event(self, data: str, trailer: bytes = b"") -> None:
        self._chunk(f"data: {data}\n\n", trailer)

    def _chunk(self, text: str, trailer: bytes = b"") -> None:
        payload = text.encode()
        self.wfile.write(b"%x\r\n%s\r\n%s" % (len(payload), payload, trailer))

    def _error(self, status: int, message: str, retry_after: float | str | None = None) -> None:
        self._json(status, {"error": {"message": message, "type": "scripted"}}, retry_after)

    def _json(self, status: int, value: object, retry_after: float | str | None = None) -> None:
        payload = json.dumps(value).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(payload)))
        if retry_after is not None:
            self.send_header("Retry-After", str(retry_after))
        self.end_headers()
        self.wfile.write(payload)
