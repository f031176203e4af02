"""Telling the model where it is. Workers say it through `situation` hooks, and the session keeps what they said."""

import logging

from pydantic import ValidationError

from pie_contracts import Model, PieError, Stamp
from pie_contracts.agent.chat import SITUATION
from pie_contracts.bus.hooks import SituationAnswer, SituationRequest
from pie_kernel.agent.prompt.undo_notes import UNDO_NOTE
from pie_kernel.agent.sessions.entries import SessionEntry
from pie_kernel.agent.sessions.file import Session
from pie_kernel.agent.sessions.open_session import RESUMED
from pie_kernel.agent.turn.abortable import Abortable
from pie_kernel.calls.call import kernel_call
from pie_kernel.calls.undo.history import History

log = logging.getLogger(__name__)

MAX_CHARACTERS = 4_000


class _StoredSituation(Model):
    """The `data` of a `custom` entry, which Pi leaves alone and no client shows."""

    text: str
    session: str
    """A fork has its parent's entries, and the hooks cannot know that the parent's edits were its own."""
    cursors: dict[str, str]


class Situation:
    """Asks the hooks during one turn, whenever something may have changed."""

    def __init__(self, session: Session, stamp: Stamp, hooks: list[str], history: History, work: Abortable) -> None:
        self._session = session
        self._stamp = stamp
        self._hooks = hooks
        self._history = history
        self._work = work
        self._asked: tuple[int, int] | None = None
        """The length of the branch and the history's mark, when the hooks were last asked."""

    async def catch_up(self) -> None:
        """Call it before each request. The model's own rounds of tool calls cost no call of a hook."""
        if not (self._hooks and self._is_due()):
            return
        session, old = self._session, self._cursors()
        cursors, texts, mark = dict(old), [], self._history.mark
        for name in self._hooks:
            call = kernel_call(name, SituationRequest(cursor=old.get(name)), self._stamp)
            try:
                answer = SituationAnswer.model_validate(await self._work.call(call))
            except (PieError, ValidationError) as error:
                log.log(logging.DEBUG if self._work.aborted else logging.WARNING, "%s failed. %s", name, error)
            else:
                cursors[name] = answer.cursor
                texts += [answer.text[:MAX_CHARACTERS]] if answer.text else []
        if texts or cursors != old:
            told = _StoredSituation(text="\n\n".join(texts), session=session.id, cursors=cursors)
            session.append("custom", customType=SITUATION, data=told)
        self._asked = len(session.branch), mark

    def _is_due(self) -> bool:
        if not self._asked:
            return True
        length, mark = self._asked
        news = (_outdates(entry) or entry.role == "user" for entry in self._session.branch[length:])
        return any(news) or self._history.others_wrote(self._session.id, mark)

    def _cursors(self) -> dict[str, str]:
        """Empty if the model must be told everything again."""
        for entry in reversed(self._session.branch):
            if _outdates(entry):
                break
            if entry.data.get("customType") == SITUATION:
                try:
                    told = _StoredSituation.model_validate(entry.data.get("data"))
                except ValidationError:
                    break
                return told.cursors if told.session == self._session.id else {}
        return {}


def _outdates(entry: SessionEntry) -> bool:
    return entry.type == "compaction" or entry.data.get("customType") in (UNDO_NOTE, RESUMED)
