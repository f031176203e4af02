"""Where a session stands, for a saved game, and going back there. A position is an entry's id."""

from pie_contracts import ErrorCode, PieError
from pie_kernel.agent.sessions.entries import SessionEntry, ancestry
from pie_kernel.agent.sessions.open_session import OpenSession

_START = "start"
RESUMED = "pie-resumed"
"""The `customType` of the entry that records going back. A file's last line is its leaf, so that takes a line."""


def position_of(open_session: OpenSession) -> str:
    entry = open_session.before_turn if open_session.turn else open_session.session.leaf
    while entry and entry.data.get("customType") == RESUMED:
        entry = entry.parent
    return entry.id if entry else _START


def go_back(open_session: OpenSession, position: str) -> None:
    """Continue the session from this position. What came after stays in the file, on the branch that is left."""
    open_session.require_idle()
    session = open_session.session
    entry = session.entries.get(position)
    if not (entry or position == _START) or _is_inside_a_turn(entry):
        advice = "Give one from its chat_get_state, or from the result of one of its turns."
        raise PieError(ErrorCode.NOT_FOUND, f'This session has no position "{position[:100]}". {advice}')
    if open_session.queues.waiting:
        open_session.queues.clear()
        open_session.publish_queues()
    if position == position_of(open_session):
        return
    session.branch_from(entry, "custom", customType=RESUMED)
    if open_session.character:  # A player may go back, and must not get a tool back that the game has taken away.
        open_session.set_character(open_session.character)
    open_session.publish("session_resumed", {"position": position})


def _is_inside_a_turn(entry: SessionEntry | None) -> bool:
    facts = next((each.facts for each in reversed(ancestry(entry)) if each.facts), None)
    return bool(facts and not facts.outcome)
