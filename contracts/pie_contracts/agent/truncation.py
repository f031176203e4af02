"""Any result as content that fits in a model's context."""

import contextlib
from typing import Any

from pydantic import ValidationError

from pie_contracts import PieError
from pie_contracts.agent.messages import Image, Text, ToolOutput
from pie_contracts.bus.codec import to_json

MAX_BYTES = 52 * 1024  # Room for a tool's own 50 KiB and its note on how to get the rest.
_CUT = "\n[The result was too long and has been cut. Ask for less: add a filter, lower `limit`, or page with `cursor`.]"
_STEPS = ((200, 20_000), (50, 4_000), (10, 500))


def output_of(result: Any) -> ToolOutput:
    if isinstance(result, dict) and isinstance(result.get("content"), list):
        with contextlib.suppress(ValidationError):
            output = ToolOutput.model_validate(result)
            if len(text := "\n".join(b.text for b in output.content if isinstance(b, Text)).encode()) > MAX_BYTES:
                output.content = [
                    Text(text=bounded(text.decode())),
                    *(b for b in output.content if isinstance(b, Image)),
                ]
            return output
    try:
        return ToolOutput(content=[Text(text=bounded(result))])
    except PieError as error:
        return ToolOutput(content=[Text(text=f"The call succeeded, but its result cannot be shown. {error.message}")])


def bounded(result: Any) -> str:
    """As text of at most `MAX_BYTES`. Long lists and strings are shortened first, so that it stays whole JSON."""
    text = result if isinstance(result, str) else "Done." if result is None else to_json(result)
    if len(text.encode()) <= MAX_BYTES:
        return text
    room = MAX_BYTES - len(_CUT)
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
