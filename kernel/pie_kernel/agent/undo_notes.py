"""Telling the model what was taken back, since its own messages still say that it did those things."""

from pie_contracts.undo import Diff
from pie_kernel.agent.entries import Entry
from pie_kernel.agent.session import Session
from pie_kernel.calls.rewind import Rewinder

_TYPE = "pie-undo"
_LISTED = 40
_NOW = {"created": "is gone", "changed": "is as it was before", "deleted": "is back"}


class UndoNotes:
    """The session itself shows which have been told, so none is lost or doubled by a restart."""

    def __init__(self, session: Session, rewinder: Rewinder) -> None:
        self._session = session
        self._rewinder = rewinder
        self._told: set[object] | None = None

    def add_new(self) -> list[Entry]:
        """Not between a tool call and its result."""
        session, added = self._session, []
        for rewind in self._rewinder.done_in(session.id):
            if self._told is None:
                notes = (entry.data for entry in session.entries.values() if entry.data.get("customType") == _TYPE)
                self._told = {note.get("undoId") for note in notes}
            its_own = rewind.stamp.origin == "model" and rewind.stamp.session == session.id
            if rewind.id not in self._told and rewind.result.total and not its_own:
                text = _note(rewind.result)
                added.append(
                    session.append("custom_message", customType=_TYPE, content=text, display=True, undoId=rewind.id)
                )
                self._told.add(rewind.id)
        return added


def _note(undone: Diff) -> str:
    lines = [f"- {each.subject} ({each.kind}) {_NOW[each.action]}" for each in undone.changes[:_LISTED]]
    if undone.total > len(lines):
        lines.append(f"- and {undone.total - len(lines):,} more")
    lead = f"[From the host] The user undid some of your work. {undone.summary}"
    return "\n".join([lead, *lines, "Earlier results about these are out of date. Do not redo the work unless asked."])
