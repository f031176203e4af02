"""The real transport against a canned answer."""

import base64
import io
import json
from dataclasses import replace

import httpx
import pytest
from PIL import Image

from pie_contracts import PieError
from pie_contracts.workers.llm import Complete, ModelInfo
from pie_host_models.servers import Server
from pie_host_process.tasks import background
from pie_llm.abilities.compat import Compat
from pie_llm.endpoint import LEVELS, Endpoint
from pie_llm.reply.builder import ReplyBuilder
from pie_llm.transport.client import Transport

INFO = ModelInfo(provider="p", id="m", name="m", api="openai-completions", context_window=1000, max_tokens=100)
ENDPOINT = Endpoint(INFO, Server("http://model.invalid/v1"))
USER = {"role": "user", "content": "hi"}
IMAGE = {"type": "image", "data": "QUJD", "mimeType": "image/png"}


def capable(api, model="m", **compat):
    """A model that reasons and sees."""
    able = {"reasoning": True, "thinking_levels": list(LEVELS[:5]), "input": ["text", "image"]}
    info = INFO.model_copy(update={"api": api, "id": model, "context_window": 200_000, "max_tokens": 16_384, **able})
    return replace(ENDPOINT, info=info, compat=Compat(**compat))


def picture(width=4, height=4, kind="png"):
    Image.new("RGB", (width, height), "red").save(file := io.BytesIO(), kind)
    return {"type": "image", "data": base64.b64encode(file.getvalue()).decode(), "mimeType": f"image/{kind}"}


def result(call_id, *content):
    blocks = list(content) or [{"type": "text", "text": "ok"}]
    return {"role": "toolResult", "toolCallId": call_id, "toolName": "f", "content": blocks}


def calling(*ids):
    return {"role": "assistant", "content": [{"type": "toolCall", "id": each, "name": "f"} for each in ids]}


def stored(message):
    """After a trip through a session file."""
    return json.loads(json.dumps(message.wire()))


def stream(*events):
    """An event that is a string is sent as it is. The bytes arrive a few at a time."""
    data = "".join(e if isinstance(e, str) else f"data: {json.dumps(e, ensure_ascii=False)}\n\n" for e in events)

    async def dribble(body):
        for start in range(0, len(body), 7):
            yield body[start : start + 7]

    return httpx.Response(200, headers={"content-type": "text/event-stream"}, content=dribble(data.encode()))


async def complete(response, history=(USER,), endpoint=ENDPOINT, seen=None, **options):
    def answer(request):
        if seen is not None:
            seen.append(request)
        if isinstance(response, Exception):
            raise response
        return response

    request = Complete(messages=list(history), **options)
    async with background() as nursery:
        transport = Transport(httpx.AsyncClient(transport=httpx.MockTransport(answer)), nursery)
        return await transport.complete(endpoint, request, ReplyBuilder(endpoint.info, request.messages))


async def failure(response, **options):
    with pytest.raises(PieError) as caught:
        await complete(response, **options)
    assert caught.value.code == "MODEL_ERROR"
    return caught.value
