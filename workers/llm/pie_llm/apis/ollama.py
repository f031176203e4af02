"""Ollama's own chat API: encoding a request, and decoding a stream that has a JSON object on each line. No I/O.

Ollama also imitates OpenAI's API, but that cannot set the window, and silently drops messages.
"""

from collections.abc import Iterator
from typing import Any

from pie_contracts import JsonObject
from pie_contracts.agent.messages import Content, Image, Thinking, TokenUsage, ToolCall
from pie_contracts.workers.llm import Complete
from pie_llm.apis.decoding import Decoder, EventModel, Tokens, read_event
from pie_llm.apis.history import Round, joined_text, result_text, steps
from pie_llm.apis.schemas import functions
from pie_llm.endpoint import Endpoint
from pie_llm.errors import overflow_error, stream_error


def encode(request: Complete, endpoint: Endpoint) -> JsonObject:
    options = {
        "num_ctx": endpoint.asked_window,
        "num_predict": endpoint.max_tokens,
        "temperature": endpoint.temperature,
    }
    system = [{"role": "system", "content": request.system}] if request.system else []
    thinks = endpoint.level(request.thinking_level) != "off"
    graded = thinks and endpoint.compat.supports_thinking_levels
    body: JsonObject = {
        "model": endpoint.info.id,
        "messages": [*system, *_history(request, endpoint)],
        "stream": True,
        "think": endpoint.effort(request.thinking_level) if graded else thinks,
        "truncate": False,
        "shift": False,
        "options": {name: value for name, value in options.items() if value is not None},
    }
    if request.tools:
        body["tools"] = [{"type": "function", "function": each} for each in functions(request.tools, endpoint)]
    if endpoint.answer_schema:
        body["format"] = endpoint.answer_schema
    return body


def _history(request: Complete, endpoint: Endpoint) -> Iterator[JsonObject]:
    for step in steps(request.messages, endpoint):
        if not isinstance(step, Round):
            yield {"role": "user", **_content(step)}
            continue
        yield _reply(step)
        for result in step.results:
            call = {"tool_name": result.tool_name, "tool_call_id": result.tool_call_id}
            yield {"role": "tool", "content": result_text(result), **call}
        if shown := step.pictures():  # Most templates show only a user's.
            yield {"role": "user", **_content(shown)}


def _content(content: list[Content]) -> JsonObject:
    text = joined_text(content)
    images = [block.data for block in content if isinstance(block, Image)]
    return {"content": text, "images": images} if images else {"content": text}


def _reply(tool_round: Round) -> JsonObject:
    encoded: JsonObject = {"role": "assistant", "content": ""}
    for block in tool_round.blocks:
        if isinstance(block, ToolCall):
            call = {"id": block.id, "function": {"name": block.name, "arguments": block.arguments}}
            encoded.setdefault("tool_calls", []).append(call)
        elif isinstance(block, Thinking):
            encoded["thinking"] = encoded.get("thinking", "") + block.thinking
        else:
            encoded["content"] += block.text
    return encoded


class _Function(EventModel):
    name: str = ""
    arguments: Any = None


class _Call(EventModel):
    id: str = ""
    function: _Function


class _Message(EventModel):
    content: str | None = None
    thinking: str | None = None
    tool_calls: list[_Call] | None = None


class _Line(EventModel):
    message: _Message | None = None
    done: bool = False
    done_reason: str | None = None
    prompt_eval_count: Tokens = 0
    eval_count: Tokens = 0
    error: Any = None


class OllamaDecoder(Decoder):
    """Decodes a stream of JSON lines."""

    _cut_off = False

    def feed(self, data: str, event: str = "message") -> None:
        if self.done:
            return
        line, reply = read_event(_Line, data, event), self._reply
        if line.error:
            raise stream_error(data)
        message = line.message or _Message()
        if message.thinking:
            reply.write("thinking", message.thinking)
        if message.content:
            reply.write("text", message.content)
        for call in message.tool_calls or ():
            reply.add_call(call.function.name, call.function.arguments, call.id)
        if line.done:
            self.done, self._cut_off = True, line.done_reason == "length"
            reply.usage = TokenUsage(input=line.prompt_eval_count, output=line.eval_count)

    def _check_ending(self) -> bool:
        usage, window = self._reply.usage, self._reply.info.context_window
        # A prompt that is exactly as long as the window has been cut to it.
        if usage.input == window or (self._cut_off and usage.input + usage.output >= window):
            raise overflow_error(f"The conversation filled the {window:,} tokens that Ollama gives this model.")
        return self._cut_off
