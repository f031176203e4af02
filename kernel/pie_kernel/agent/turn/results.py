"""A tool's outcome as the message that the model reads."""

from typing import Any

from pie_contracts import Model, PieError
from pie_contracts.agent.messages import Text, ToolCall, ToolResultMessage
from pie_contracts.agent.truncation import bounded, output_of
from pie_kernel.agent.turn.brief_results import brief_result


def succeeded(call: ToolCall, call_id: str, result: Any) -> ToolResultMessage:
    fields = dict(result) if isinstance(result, dict | Model) else {}  # The kernel's own tools give models.
    details = {"callId": call_id}
    if isinstance(fields.get("summary"), str):
        details["summary"] = fields["summary"][:2000]
    output = output_of(brief_result(_name_of(call), result))
    return ToolResultMessage(
        tool_call_id=call.id,
        tool_name=call.name,
        content=output.content,
        details=details,
        is_error=bool(output.is_error),
    )


def _name_of(call: ToolCall) -> str:
    return str(call.arguments.get("tool")) if call.name == "tool_call" else call.name


def failed(call: ToolCall, call_id: str, error: PieError) -> ToolResultMessage:
    return ToolResultMessage(
        tool_call_id=call.id,
        tool_name=call.name,
        content=[Text(text=bounded(error.message))],
        details={"callId": call_id, "errorCode": error.code},
        is_error=True,
    )
