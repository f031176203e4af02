"""Which calls "undo that" and "redo it" take back."""

from pie_contracts.agent.messages import ToolResultMessage
from pie_llm.compact_mode.history import ChatExchange
from pie_llm.compact_mode.unclear import UnclearError

UNDO = "call_undo"
WORDS = {
    "undo": r"un-?d\w+|rev\w+|restore|back|cancel|oops|mistake|wrong|never ?mind|scratch|before|previous|last|was|no",
    "redo": r"re-?d\w+|re-?appl\w+",
}
"""An undo has no target that could be checked against the request, so the request must have one of these words."""


def calls_to_undo(exchanges: list[ChatExchange], changing: set[str], requests: int, *, redo: bool) -> list[str]:
    """The ids of all the calls of the latest requests that still stand, the newest first. A redo undoes an undo.

    `changing` names the tools that change something.
    """
    undone: set[str] = set()
    undos: set[str] = set()
    found: list[str] = []
    for exchange in reversed(exchanges):
        arguments = {call.id: call.arguments for call in exchange.calls}
        own = []
        for result in reversed(exchange.results):
            if result.is_error or not (call_id := _call_id(result)) or call_id in undone:
                continue
            if result.tool_name == UNDO:
                undone.add(str(arguments.get(result.tool_call_id, {}).get("callId")))
                undos.add(call_id)
            if result.tool_name == UNDO or result.tool_name in changing:
                own.append(call_id)
        is_an_undo = bool(exchange.plan and any("undo" in action for action in exchange.plan.actions))
        if own := [each for each in own if (each in undos and is_an_undo) == redo]:
            found += own
            if not (requests := requests - 1):
                break
    if not found:
        raise UnclearError(f"This conversation has nothing to {'redo' if redo else 'undo'}.")
    return found


def _call_id(result: ToolResultMessage) -> str | None:
    return result.details.get("callId") if isinstance(result.details, dict) else None
