"""A server's result, in the shape that a model reads."""

import base64
import json
from typing import Any

from mcp import types

from pie_contracts import PieError
from pie_contracts.agent.messages import Image, Text, ToolOutput
from pie_contracts.bus.codec import pack, to_json
from pie_mcp.launch import Secrets

# A provider refuses any other, and with it every later request of the session.
_IMAGE_TYPES = ("image/png", "image/jpeg", "image/gif", "image/webp")


class McpResult(ToolOutput):
    """The result of a server's tool, with its structured data beside the content."""

    structured_content: Any = None


def result_of(answer: types.CallToolResult, secrets: Secrets) -> McpResult:
    content = [_block_of(each) for each in answer.content]
    structured = secrets.hide_keys(answer.structured_content)
    if structured is not None and not _is_said(answer):
        content.append(Text(text=json.dumps(structured, ensure_ascii=False)))
    for block in content:
        if isinstance(block, Text):
            block.text = secrets.hide_keys(block.text)
    return McpResult(
        content=content or [Text(text="It failed, and gave no reason." if answer.is_error else "Done.")],
        is_error=answer.is_error or None,
        structured_content=structured if _can_be_sent(structured) else None,
    )


def _is_said(answer: types.CallToolResult) -> bool:
    """Whether its content has its structured data already.

    Servers wrap a bare value in an object, give a list's items as a text each, or put words around the JSON.
    """
    data, texts = answer.structured_content, [each.text for each in answer.content if each.type == "text"]
    parsed = [_parsed(text) for text in texts]
    blocks = [each.model_dump(by_alias=True, exclude_none=True) for each in answer.content]
    forms = [data, *data.values()] if isinstance(data, dict) and len(data) == 1 else [data]
    if blocks and any(form in (*texts, *parsed, blocks) or (texts and form in (texts, parsed)) for form in forms):
        return True
    return "".join(json.dumps(data, ensure_ascii=False).split()) in "".join("".join(texts).split())


def _parsed(text: str) -> object:
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return text


def _block_of(block: types.ContentBlock) -> Text | Image:
    if isinstance(block, types.TextContent):
        return Text(text=block.text)
    if isinstance(block, types.ResourceLink):
        return Text(text=" ".join(filter(None, [f"[Resource {block.name}: {block.uri}]", block.description])))
    if not isinstance(block, types.EmbeddedResource):
        return _binary(block.data, block.mime_type, block.type.capitalize())
    resource = block.resource
    if isinstance(resource, types.TextResourceContents):
        return Text(text=f"[Resource {resource.uri}]\n{resource.text}")
    return _binary(resource.blob, resource.mime_type or "no type", f"Resource {resource.uri}")


def _binary(data: str, mime_type: str, what: str) -> Text | Image:
    try:
        decoded = base64.b64decode("".join(data.split()), validate=True)
    except ValueError:
        return Text(text=f"[{what}: not valid base64]")
    if decoded and mime_type in _IMAGE_TYPES:
        return Image(data=base64.b64encode(decoded).decode(), mime_type=mime_type)
    return Text(text=f"[{what}: {mime_type}, {len(decoded):,} bytes, not shown]")


def _can_be_sent(data: object) -> bool:
    """Not with NaN or a number past 64 bits in it. The text has the same facts."""
    try:
        pack(data)
        to_json(data)
    except PieError:
        return False
    return True
