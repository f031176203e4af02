"""Capabilities, results and confirmations in MCP's forms."""

import contextlib
import json
from collections.abc import Iterable, Iterator

from mcp import types

from pie_contracts import Capability, Category, ErrorCode, JsonObject, PieError, Risk
from pie_contracts.agent.messages import Image, Text
from pie_contracts.agent.truncation import bounded, output_of
from pie_contracts.bus.codec import to_json
from pie_contracts.host.confirmations import AnswerConfirmation, Confirmation
from pie_sdk.bus.peer import CallReply

_CALL_ID = "pie-host/callId"
_ERROR_CODE = "pie-host/errorCode"
_MAX_STRUCTURED_BYTES = 16 * 1024  # It repeats the text, and some clients give a model both.
_WITHIN_THE_PROJECT = (Category.PROJECT_READ, Category.CODE_EDITING, Category.SCENE_OPERATION)


def tools_of(capabilities: Iterable[Capability]) -> Iterator[types.Tool]:
    """Instructions go with the first tool that has them. A server's own are sent once, and tools come and go."""
    given: set[str] = set()
    for capability in capabilities:
        listed = tool_of(capability)
        if capability.instructions and capability.instructions not in given:
            given.add(capability.instructions)
            listed.description = f"{listed.description}\n\n{capability.instructions}"
        yield listed


def tool_of(capability: Capability) -> types.Tool:
    """A hint that the manifest cannot vouch for is left out, and MCP's defaults are the cautious ones."""
    # To MCP, only what merely adds is not destructive. Medium risk says nothing of that: a delete can be undone.
    destructive = None if capability.risk == Risk.MEDIUM else capability.risk.needs_yes
    return types.Tool(
        name=capability.name,
        title=capability.display_name,
        description=capability.guidance,
        input_schema=capability.input_schema | {"type": "object"},
        annotations=types.ToolAnnotations(
            title=capability.display_name,  # Where revisions before 2025-06-18 look for it.
            read_only_hint=capability.read_only,
            destructive_hint=False if capability.read_only else destructive,
            idempotent_hint=capability.read_only or None,
            open_world_hint=False if capability.category in _WITHIN_THE_PROJECT else None,
        ),
    )


def result_of(reply: CallReply) -> types.CallToolResult:
    if isinstance(reply.error, PieError):
        return failure_of(reply.error, reply.call_id)
    output = output_of(reply.unwrap())
    return types.CallToolResult(
        content=[_block_of(block) for block in output.content],
        structured_content=_structured(reply.result),
        is_error=bool(output.is_error),
        _meta={_CALL_ID: reply.call_id},
    )


def _block_of(block: Text | Image) -> types.ContentBlock:
    if isinstance(block, Image):
        return types.ImageContent(data=block.data, mime_type=block.mime_type)
    return types.TextContent(text=block.text)


def _structured(result: object) -> JsonObject | None:
    """None for a result with its own `content`, since some clients would show this instead of its images."""
    if isinstance(result, dict) and not isinstance(result.get("content"), list):
        with contextlib.suppress(PieError):
            if len(text := to_json(result).encode()) <= _MAX_STRUCTURED_BYTES:
                return dict(json.loads(text))
    return None


def failure_of(error: PieError, call_id: str | None = None) -> types.CallToolResult:
    text = bounded(error.message)
    if error.code == ErrorCode.NOT_CONFIRMED and error.details.get("decision") == "unattended":
        command = f"piehost tools allow {error.details.get('name')}"
        text += (
            " This MCP client cannot show a confirmation. "
            f"The user can allow the tool for good by running `{command}` in the project's folder."
        )
    meta = {_ERROR_CODE: error.code} | ({_CALL_ID: call_id} if call_id else {})
    return types.CallToolResult(content=[types.TextContent(text=text)], is_error=True, _meta=meta)


def shows_forms(capabilities: types.ClientCapabilities | None) -> bool:
    """A client that names no mode of elicitation has forms, which were once the only one."""
    modes = capabilities.elicitation if capabilities else None
    return modes is not None and (modes.form is not None or modes.url is None)


def form_of(confirmation: Confirmation) -> types.ElicitRequestFormParams:
    meanings = {"once": "this call", "always": f"never ask about {confirmation.name} again", "no": "do not run it"}
    if not confirmation.offers_always:
        del meanings["always"]
    choice = {
        "type": "string",
        "title": "Allow it?",
        "description": " ".join(f"{answer}: {meaning}." for answer, meaning in meanings.items()),
        "enum": list(meanings),
    }
    field = _field(confirmation)
    return types.ElicitRequestFormParams(
        message=f"Allow {confirmation.display_name}? Its risk is {confirmation.risk}.\n\n{confirmation.shown()}",
        requested_schema={"type": "object", "properties": {field: choice}, "required": [field]},
    )


def answer_of(confirmation: Confirmation, response: object) -> AnswerConfirmation:
    """Anything but a plain yes is no."""
    accepted = response.content if isinstance(response, types.ElicitResult) and response.action == "accept" else None
    choice = (accepted or {}).get(_field(confirmation))
    return AnswerConfirmation(
        confirmation_id=confirmation.confirmation_id, allow=choice in ("once", "always"), always=choice == "always"
    )


def _field(confirmation: Confirmation) -> str:
    """Request ids start again in a new gateway, so by id alone a late yes to an old form could fit a new one."""
    return f"allow_{confirmation.confirmation_id[:8]}"
