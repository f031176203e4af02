"""A request to Ollama's own chat API. Its imitation of OpenAI's cannot set the window, and silently drops messages."""

from collections.abc import Iterator

from pie_contracts.agent.messages import Content, Image, Text, Thinking, ToolCall
from pie_contracts.model import JsonObject
from pie_contracts.workers.llm import Complete
from pie_llm.apis.history import Round, result_text, steps
from pie_llm.apis.schemas import functions
from pie_llm.endpoint import Endpoint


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
    text = "\n".join(block.text for block in content if isinstance(block, Text))
    images = [block.data for block in content if isinstance(block, Image)]
    return {"content": text, "images": images} if images else {"content": text}


def _reply(played: Round) -> JsonObject:
    encoded: JsonObject = {"role": "assistant", "content": ""}
    for block in played.blocks:
        if isinstance(block, ToolCall):
            call = {"id": block.id, "function": {"name": block.name, "arguments": block.arguments}}
            encoded.setdefault("tool_calls", []).append(call)
        elif isinstance(block, Thinking):
            encoded["thinking"] = encoded.get("thinking", "") + block.thinking
        else:
            encoded["content"] += block.text
    return encoded
