"""A request to OpenAI's Responses API. Nothing is stored there, so reasoning comes back encrypted and is sent again."""

from collections.abc import Iterator

from pie_contracts.agent.messages import AssistantMessage, Content, Image, Text, Thinking, ToolCall
from pie_contracts.bus.codec import to_json
from pie_contracts.model import JsonObject
from pie_contracts.workers.llm import Complete
from pie_llm.apis.history import Round, data_url, reply_limit, steps, stored_signature
from pie_llm.apis.schemas import functions
from pie_llm.endpoint import Endpoint

_MIN_LIMIT = 16


def encode(request: Complete, endpoint: Endpoint) -> JsonObject:
    compat = endpoint.compat
    body: JsonObject = {"model": endpoint.info.id, "input": [*_history(request, endpoint)], "stream": True}
    if request.system:
        body["instructions"] = request.system
    if compat.supports_store:
        body["store"] = False
    if request.session_id:
        body["prompt_cache_key"] = request.session_id[:64]
    if endpoint.max_tokens:
        body["max_output_tokens"] = max(reply_limit(request, endpoint), _MIN_LIMIT)
    if request.tools:
        kind = {"type": "function", "strict": False} if compat.supports_strict_mode else {"type": "function"}
        body["tools"] = [kind | each for each in functions(request.tools, endpoint)]
    if request.choose and endpoint.can_force(request.thinking_level):
        body |= {"tool_choice": "required", "parallel_tool_calls": False}
    if endpoint.temperature is not None and compat.supports_temperature:
        body["temperature"] = endpoint.temperature
    if schema := endpoint.answer_schema:
        body["text"] = {"format": {"type": "json_schema", "name": "answer", "schema": schema, "strict": False}}
    if endpoint.info.reasoning:
        body["include"] = ["reasoning.encrypted_content"]
        if (effort := endpoint.effort(request.thinking_level)) and compat.supports_reasoning_effort:
            body["reasoning"] = {"effort": effort} | ({"summary": "auto"} if compat.supports_reasoning_summary else {})
    return body


def items_of(message: AssistantMessage, endpoint: Endpoint) -> list[JsonObject]:
    """A reply as the next request will have it."""
    return [item for step in steps([message], endpoint) if isinstance(step, Round) for item in _reply(step)]


def _history(request: Complete, endpoint: Endpoint) -> Iterator[JsonObject]:
    for step in steps(request.messages, endpoint):
        if not isinstance(step, Round):
            yield {"role": "user", "content": _content(step)}
            continue
        yield from _reply(step)
        for result in step.results:
            yield {"type": "function_call_output", "call_id": result.tool_call_id, "output": _content(result.content)}


def _content(content: list[Content]) -> str | list[JsonObject]:
    if not any(isinstance(block, Image) for block in content):
        return "\n".join(block.text for block in content if isinstance(block, Text))
    return [
        {"type": "input_text", "text": block.text}
        if isinstance(block, Text)
        else {"type": "input_image", "detail": "auto", "image_url": data_url(block)}
        for block in content
    ]


def _reply(played: Round) -> Iterator[JsonObject]:
    """The server refuses reasoning with no item after it, and an item's id without the reasoning that led to it."""
    waiting: list[JsonObject] = []
    with_ids = False
    for block in played.blocks:
        if isinstance(block, Thinking):
            item = stored_signature(block.thinking_signature, dict)
            if with_ids := bool(item.get("encrypted_content") or item.get("content")):
                waiting.append(item)
            continue
        yield from waiting
        waiting.clear()
        yield _call(block, with_ids) if isinstance(block, ToolCall) else _message(block, with_ids)


def _call(call: ToolCall, with_id: bool) -> JsonObject:
    item = {"type": "function_call", "call_id": call.id, "name": call.name, "arguments": to_json(call.arguments)}
    return (call.provider_fields or {}) | item if with_id else item


def _message(text: Text, with_id: bool) -> JsonObject:
    stored = stored_signature(getattr(text, "textSignature", None), dict)
    item: JsonObject = {"type": "message", "role": "assistant", "content": text.text}
    if with_id and stored.get("id"):
        part = {"type": "output_text", "text": text.text, "annotations": []}
        item |= {"id": stored["id"], "status": "completed", "content": [part]}
    return item | {"phase": stored["phase"]} if stored.get("phase") else item
