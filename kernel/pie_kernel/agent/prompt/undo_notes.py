"""Telling the model what was undone, restored or lost, since its own messages no longer say how things stand."""

from collections.abc import Iterable, Iterator

from pie_kernel.agent.sessions.entries import SessionEntry
from pie_kernel.agent.sessions.file import Session
from pie_kernel.calls.undo.rewind import Rewind, Rewinder

UNDO_NOTE = "pie-undo"
_MAX_LISTED = 40
_NOW = {"created": "is gone", "changed": "is as it was before", "deleted": "is back"}
_RESTORED = {"created": "is gone again", "changed": "is as you left it again", "deleted": "is back"}
"""What a redo did to a thing, by what the undo had done to it."""


class UndoNotes:
    """Adds those notes to one session. The session shows which it has, so no restart loses or doubles one."""

    def __init__(self, session: Session, rewinder: Rewinder) -> None:
        self._session = session
        self._rewinder = rewinder
        self._settled: set[object] = set()
        """What this branch has been told, or need not be."""
        self._branch: list[SessionEntry] | None = None

    def add_new(self) -> Iterator[SessionEntry]:
        """Append the notes that the branch lacks, and yield each. Never between a tool call and its result."""
        session = self._session
        rewinds, losses = self._rewinder.done(), self._rewinder.losses.of(session.id)
        rewinds = [each for each in rewinds if session.forked_at or session.id in each.sessions]
        if (rewinds or losses) and self._branch is not session.branch:
            self._branch, self._settled = session.branch, _told_in(session.branch)
        rewinds = [each for each in rewinds if each.id not in self._settled]
        notes = {each.id: _note(each) for each in rewinds if self._concerns(each)}
        for loss in losses:
            if loss.id not in self._settled:
                notes[loss.id] = f"[From the host] {loss.lasting} Look at the scene before you go on."
        for note_id, text in notes.items():
            yield session.append("custom_message", customType=UNDO_NOTE, content=text, display=True, undoId=note_id)
            self._settled.add(note_id)
        self._settled.update(each.id for each in rewinds)

    def _concerns(self, rewind: Rewind) -> bool:
        """A fork, or a branch that has left the note behind, is told if it has the turn."""
        session, turn = self._session, rewind.result.client_turn_id
        if not rewind.result.total or (rewind.stamp.origin == "model" and rewind.stamp.session == session.id):
            return False
        is_ours = session.id in rewind.sessions
        if is_ours and rewind.id not in _told_in(session.entries.values()):
            return True
        times = (str(each.data.get("timestamp")) for each in session.branch if each.facts and each.facts.turn == turn)
        return any(is_ours or time <= (session.forked_at or "") for time in times)


def _told_in(entries: Iterable[SessionEntry]) -> set[object]:
    return {entry.data.get("undoId") for entry in entries if entry.data.get("customType") == UNDO_NOTE}


def _note(rewind: Rewind) -> str:
    result, now = rewind.result, _RESTORED if rewind.restores else _NOW
    lines = [f"- {each.subject} ({each.kind}) {now[each.action]}" for each in result.changes[:_MAX_LISTED]]
    if result.total > len(lines):
        lines.append(f"- and {result.total - len(lines):,} more")
    who = "Another agent" if rewind.stamp.origin == "model" else "The user"
    if rewind.restores:
        lead = f"[From the host] {who} restored work of yours that had been undone. It is back."
        return "\n".join([lead, *lines, "What you were told of that undo no longer holds."])
    lead = f"[From the host] {who} undid some of your work. {result.summary}"
    return "\n".join([lead, *lines, "Earlier results about these are out of date. Do not redo the work unless asked."])
