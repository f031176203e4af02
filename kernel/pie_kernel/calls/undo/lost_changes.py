"""The changes that an engine lost by coming back without its unsaved work."""

from collections import Counter
from functools import cached_property

from pie_contracts import Event
from pie_contracts.bus.engines import Claim
from pie_kernel.calls.path import CallPath
from pie_kernel.calls.undo.history import Change, History, groups_of
from pie_kernel.core.events import EventLog
from pie_sdk.bus.peer import new_call_id

_LOST = "lost"


class LostChanges:
    """Records each loss in the history, where the lost changes then count as taken back."""

    def __init__(self, history: History, path: CallPath, events: EventLog) -> None:
        self._history = history
        self._path = path
        self._events = events

    @cached_property
    def _marks(self) -> list[Change]:
        found = self._history.changes(_LOST, archived=False)
        return [change for change in found if change.name == _LOST and not change.owner]

    def of(self, session_id: str) -> list[Change]:
        """Each says in `lasting` what was lost."""
        return [mark for mark in self._marks if mark.session == session_id]

    def note(self, engine: str, claim: Claim) -> None:
        """A call that is still on its way is not lost: the engine is about to get it."""

        def is_lost(change: Change) -> bool:
            return change.owner == engine and change.time > claim.saved_at and change.id not in self._path.running

        lost = self._history.standing(engine, is_lost)
        for session in dict.fromkeys(change.session for change in lost):
            its = [change for change in lost if change.session == session]
            calls = ", ".join(f"{count} of {name}" for name, count in Counter(each.name for each in its).items())
            text = f"{claim.title} was reopened, and its unsaved edits were lost. Calls since its last save: {calls}."
            mark = Change(id=new_call_id(), name=_LOST, owner="", session=session, by="kernel", lasting=text)
            mark.undoes, mark.about = [each.id for each in its], groups_of(its)
            self._marks.append(mark)  # First, or a list that is read only now would have it twice.
            self._history.add(mark)
            self._events.publish(Event(type="notice", data={"message": text}, session_id=session))
