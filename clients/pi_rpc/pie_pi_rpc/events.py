"""The host's events as Pi's. No I/O.

Our turn is all that Pi does up to `agent_settled`. Pi's turn is one reply with its tool calls, and its agent run ends
and starts again around each retry and each compaction that follows a reply.
"""

from collections.abc import Callable

from pie_contracts import Event, JsonObject

MAX_PARTIAL_OUTPUT = 50 * 1024
_PREFIXES = {"text": "text", "thinking": "thinking", "toolCall": "toolcall"}
_PASSED_ON = {
    "queue_changed": "queue_update",
    "thinking_level_changed": "thinking_level_changed",
    "session_renamed": "session_info_changed",
}


class EventTranslator:
    """A state machine that is fed the host's events and emits Pi's."""

    def __init__(self, emit: Callable[[JsonObject], None]) -> None:
        self.streamed = 0
        """The characters so far of the reply that is arriving. Each update repeats them all."""
        self._emit = emit
        self._run: list[JsonObject] | None = None
        self._in_turn = False
        self._partial: JsonObject | None = None
        self._reply: JsonObject = {}
        self._calls: dict[str, JsonObject] = {}
        self._outputs: dict[str, str] = {}
        self._results: list[JsonObject] = []
        self._ended_early: set[str] = set()
        self._retries = 0

    def feed(self, event: Event) -> None:
        if handle := getattr(self, f"_on_{event.type}", None):
            handle(event.data)
        elif event.type in _PASSED_ON:
            self._send(_PASSED_ON[event.type], **event.data)

    def _send(self, event_type: str, **fields: object) -> None:
        self._emit({"type": event_type, **fields})

    def _open_turn(self) -> list[JsonObject]:
        if self._run is None:
            self._run = []
            self._send("agent_start")
        if not self._in_turn:
            self._in_turn = True
            self._send("turn_start")
        return self._run

    def _close_turn(self) -> None:
        self._send("turn_end", message=self._reply, toolResults=self._results)
        self._in_turn, self._results, self._calls, self._outputs = False, [], {}, {}
        self._ended_early.clear()

    def _close_run(self, *, will_retry: bool = False) -> None:
        if self._run is not None:
            if self._in_turn:
                self._close_turn()
            self._send("agent_end", messages=self._run, willRetry=will_retry)
            self._run = None

    def _whole_message(self, message: JsonObject) -> None:
        self._open_turn().append(message)
        self._send("message_start", message=message)
        self._send("message_end", message=message)

    def _update(self, step: str, index: int, **fields: object) -> None:
        assert self._partial
        kind = f"{_PREFIXES[self._partial['content'][index]['type']]}_{step}"
        inner = {"type": kind, "contentIndex": index, **fields, "partial": self._partial}
        self._send("message_update", message=self._partial, assistantMessageEvent=inner)

    def _on_message_start(self, data: JsonObject) -> None:
        self._open_turn()
        self._partial = data["message"] | {"content": []}
        self._send("message_start", message=self._partial)

    def _on_message_delta(self, delta: JsonObject) -> None:
        if not self._partial or delta["index"] > len(self._partial["content"]):
            return  # We joined after it began.
        index, kind, blocks = delta["index"], delta["type"], self._partial["content"]
        if index == len(blocks):
            call = {"id": "", "name": delta.get("name", ""), "arguments": {}}
            blocks.append({"type": kind} | (call if kind == "toolCall" else {kind: ""}))
            self._update("start", index)
        if kind != "toolCall":
            blocks[index][kind] += delta["text"]
            self.streamed += len(delta["text"])
        if delta["text"]:
            self._update("delta", index, delta=delta["text"])

    def _on_message_end(self, data: JsonObject) -> None:
        message = data["message"]
        if message["role"] == "assistant":
            self._end_reply(message)
        elif message["role"] == "toolResult":
            self._end_tool(message)
        else:
            self._whole_message(message)

    def _end_reply(self, reply: JsonObject) -> None:
        if not self._partial:
            self._on_message_start({"message": reply})
        whole = reply["stopReason"] not in ("error", "aborted")
        self._partial, self._reply = reply, reply
        for index, block in enumerate(reply["content"] if whole else ()):
            ending = {"toolCall": block} if block["type"] == "toolCall" else {"content": block[block["type"]]}
            self._update("end", index, **ending)
        self._partial, self.streamed = None, 0
        self._open_turn().append(reply)
        self._send("message_end", message=reply)
        if whole and self._retries:
            self._send("auto_retry_end", success=True, attempt=self._retries)
            self._retries = 0
        self._calls = {block["id"]: block for block in reply["content"] if whole and block["type"] == "toolCall"}
        for call in self._calls.values():
            self._send("tool_execution_start", toolCallId=call["id"], toolName=call["name"], args=call["arguments"])
        if not self._calls:
            self._close_turn()

    def _on_tool_progress(self, data: JsonObject) -> None:
        if call := self._calls.get(data["toolCallId"]):
            new = data["data"].get("text") if isinstance(data.get("data"), dict) else None
            text = self._outputs.get(call["id"], "") + new if isinstance(new, str) else data.get("message", "")
            text = self._outputs[call["id"]] = text[-MAX_PARTIAL_OUTPUT:]
            partial = {"content": [{"type": "text", "text": text}]}
            names = {"toolCallId": call["id"], "toolName": call["name"]}
            self._send("tool_execution_update", **names, args=call["arguments"], partialResult=partial)

    def _on_tool_result_held(self, data: JsonObject) -> None:
        """Pi ends each execution as it finishes, and gives the results in call order when all have."""
        self._ended_early.add(data["message"]["toolCallId"])
        self._end_execution(data["message"])

    def _end_execution(self, message: JsonObject) -> None:
        result = {"content": message["content"], "details": message.get("details", {})}
        names = {"toolCallId": message["toolCallId"], "toolName": message["toolName"]}
        self._send("tool_execution_end", **names, result=result, isError=message["isError"])

    def _end_tool(self, message: JsonObject) -> None:
        if message["toolCallId"] not in self._ended_early:
            self._end_execution(message)
        self._results.append(message)
        if len(self._results) >= len(self._calls):
            for each in self._results:
                self._whole_message(each)
            self._close_turn()

    def _on_retry(self, data: JsonObject) -> None:
        self._close_run(will_retry=True)
        self._retries = data["attempt"]
        self._send(
            "auto_retry_start",
            attempt=data["attempt"],
            maxAttempts=data["maxAttempts"],
            delayMs=round(data["delaySeconds"] * 1000),
            errorMessage=data["error"],
        )

    def _on_compaction_start(self, data: JsonObject) -> None:
        if not self._in_turn and self._reply.get("stopReason") != "toolUse":  # A tool loop goes on around it.
            self._close_run()
        self._send("compaction_start", reason=data["reason"])

    def _on_compaction_end(self, data: JsonObject) -> None:
        outcome: JsonObject = {"willRetry": data["reason"] == "overflow" and "result" in data}
        if "result" in data:
            outcome["result"] = compaction_result(data["result"])
        elif not data["aborted"]:
            outcome["errorMessage"] = data["error"]
        self._send("compaction_end", reason=data["reason"], aborted=data["aborted"], **outcome)

    def _on_turn_end(self, data: JsonObject) -> None:
        self._close_run()
        if self._retries:
            self._send("auto_retry_end", success=False, attempt=self._retries, finalError=data.get("error", "Aborted."))
        self._retries, self._partial, self.streamed = 0, None, 0
        self._send("agent_settled")

    def _on_resync(self, _data: JsonObject) -> None:
        """Events were lost, most likely with the kernel. A client must not be left waiting for the run's end."""
        if self._run is not None or self._retries:
            self._on_turn_end({"error": "The host restarted."})


def compaction_result(compacted: JsonObject) -> JsonObject:
    return compacted | {"details": {"readFiles": [], "modifiedFiles": []}}
