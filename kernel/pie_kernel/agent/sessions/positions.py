"""Where a session stands, for a saved game, and going back there. A position is an entry's id."""

from pie_contracts import ErrorCode, PieError
from pie_kernel.agent.sessions.entries import Entry, ancestry
from pie_kernel.agent.sessions.open_session import Conversation

_START = "start"
RESUMED = "pie-resumed"
"""The last line of a file is its leaf, so going back needs a line of its own."""


def position_of(conversation: Conversation) -> str:
    branch = conversation.session.branch
    entry = conversation.before_turn if conversation.turn else branch[-1] if branch else None
    while entry and entry.data.get("customType") == RESUMED:
        entry = entry.parent
    return entry.id if entry else _START


def go_back(conversation: Conversation, position: str) -> None:
    """What came after stays in the file, on the branch that is left."""
    conversation.require_rest()
    session = conversation.session
    entry = session.entries.get(position)
    if not (entry or position == _START) or _is_inside_a_turn(entry):
        advice = "Give one from its chat_get_state, or from the result of one of its turns."
        raise PieError(ErrorCode.NOT_FOUND, f'This session has no position "{position[:100]}". {advice}')
    if conversation.queues.waiting:
        conversation.queues.clear()
        conversation.publish("queue_changed", conversation.queues.texts().wire())
    if position == position_of(conversation):
        return
    session.branch_from(entry, "custom", customType=RESUMED)
    if conversation.character:  # A player may go back, and must not get a tool back that the game has taken away.
        conversation.become(conversation.character)
    conversation.publish("session_resumed", {"position": position})


def _is_inside_a_turn(entry: Entry | None) -> bool:
    facts = next((each.facts for each in reversed(ancestry(entry)) if each.facts), None)
    return bool(facts and not facts.outcome)
