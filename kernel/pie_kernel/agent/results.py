"""A tool's outcome as the message that the model reads."""

from typing import Any

from pie_contracts import PieError
from pie_contracts.codec import to_json
from pie_contracts.messages import Text, ToolCall, ToolResultMessage

MOST_BYTES = 50 * 1024
_CUT = "\n[The result was too long and has been cut. Ask for less: add a filter, lower `limit`, or page with `cursor`.]"
_STEPS = ((200, 20_000), (50, 4_000), (10, 500))


def succeeded(call: ToolCall, call_id: str, result: Any) -> ToolResultMessage:
    try:
        text = bounded(result)
    except PieError as error:
        text = f"The call succeeded, but its result cannot be shown. {error.message}"
    details = {"callId": call_id}
    if isinstance(result, dict) and isinstance(result.get("summary"), str):
        details["summary"] = result["summary"][:2000]
    return ToolResultMessage(tool_call_id=call.id, tool_name=call.name, content=[Text(text=text)], details=details)


def failed(call: ToolCall, call_id: str, error: PieError) -> ToolResultMessage:
    return ToolResultMessage(
        tool_call_id=call.id,
        tool_name=call.name,
        content=[Text(text=bounded(error.message))],
        details={"callId": call_id, "errorCode": error.code},
        is_error=True,
    )


def bounded(result: Any) -> str:
    """As text of at most `MOST_BYTES`. Long lists and strings are shortened first, so that it stays whole JSON."""
    text = result if isinstance(result, str) else "Done." if result is None else to_json(result)
    if len(text.encode()) <= MOST_BYTES:
        return text
    room = MOST_BYTES - len(_CUT)
    for items, characters in () if isinstance(result, str) else _STEPS:
        text = to_json(_shortened(result, items, characters))
        if len(text.encode()) <= room:
            break
    return text.encode()[:room].decode(errors="ignore") + _CUT


def _shortened(value: Any, items: int, characters: int, depth: int = 0) -> Any:
    if isinstance(value, str) and len(value) > characters:
        return f"{value[:characters]}… [{len(value) - characters:,} more characters]"
    if depth > 50:
        return "…"
    if isinstance(value, list):
        kept = [_shortened(item, items, characters, depth + 1) for item in value[:items]]
        return kept if len(value) <= items else [*kept, f"… [{len(value) - items:,} more items]"]
    if isinstance(value, dict):
        return {key: _shortened(item, items, characters, depth + 1) for key, item in value.items()}
    return value
