"""A tool's outcome as the message that the model reads."""

from typing import Any

from pie_contracts import Model, PieError
from pie_contracts.agent.brief_results import shortened
from pie_contracts.agent.messages import Text, ToolCall, ToolResultMessage
from pie_contracts.agent.truncation import bounded, output_of
from pie_kernel.calls.call import RoutedCall


def succeeded(call: ToolCall, routed: RoutedCall, result: Any) -> ToolResultMessage:
    fields = dict(result) if isinstance(result, dict | Model) else {}  # The kernel's own tools give models.
    details = {"callId": routed.id}
    if isinstance(fields.get("summary"), str):
        details["summary"] = fields["summary"][:2000]
    output = output_of(shortened(routed.capability.brief_result if routed.capability else None, result))
    return ToolResultMessage(
        tool_call_id=call.id,
        tool_name=call.name,
        content=output.content,
        details=details,
        is_error=bool(output.is_error),
    )


def failed(call: ToolCall, call_id: str, error: PieError) -> ToolResultMessage:
    return ToolResultMessage(
        tool_call_id=call.id,
        tool_name=call.name,
        content=[Text(text=bounded(error.message))],
        details={"callId": call_id, "errorCode": error.code},
        is_error=True,
    )
