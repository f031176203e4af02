"""A project's sessions: which are open, which is current, and which had a turn running when the host last stopped."""

import contextlib
import logging
from collections.abc import AsyncIterator, Sequence
from pathlib import Path

from pie_contracts import ErrorCode, Event, PieError
from pie_contracts.wire import OWNER
from pie_kernel.agent.conversation import Conversation, Preferences
from pie_kernel.agent.entries import Entry
from pie_kernel.agent.queues import MessageQueues
from pie_kernel.agent.session import Session
from pie_kernel.agent.transcript import Transcript
from pie_kernel.agent.undo_notes import UndoNotes
from pie_kernel.calls.path import CallPath
from pie_kernel.calls.rewind import Rewinder
from pie_kernel.core.events import EventLog
from pie_kernel.core.memory import HostMemory
from pie_sdk.home import private_folder
from pie_sdk.settings import HostSettings
from pie_sdk.storage import writing

log = logging.getLogger(__name__)

_MOST_OPEN = 32


class Sessions:
    def __init__(
        self,
        settings: HostSettings,
        state: Path,
        memory: HostMemory,
        events: EventLog,
        path: CallPath,
        rewinder: Rewinder,
    ) -> None:
        self._rewinder = rewinder
        self.folder = private_folder(settings.sessions_folder or state / "sessions")
        self.project = settings.project
        self._ephemeral = bool(settings.private_state)
        self._running = private_folder(state / "running")
        self._queues = private_folder(state / "queues")
        self._memory = memory
        self._events = events
        self._path = path
        self._open: dict[str, Conversation] = {}
        self._files: dict[str, Path] = {}
        """Of every session that has been open, since some are outside the folder."""
        self._made: set[Path] = set()
        self.preferences: dict[str, Preferences] = {}

    @property
    def current(self) -> str | None:
        """Its file."""
        return self._memory.facts.current_session

    def new(
        self, session_id: str | None = None, parent: str | None = None, branch: Sequence[Entry] = ()
    ) -> Conversation:
        if session_id and any(path.stem.partition("_")[2] == session_id for path in self.files()):
            raise PieError(ErrorCode.NAME_TAKEN, f'There is a session "{session_id}" already. Resume it instead.')
        conversation = self._keep(Session.create(self.folder, self.project, session_id, parent, branch))
        self._made.add(conversation.session.path)
        return conversation

    def make_current(self, conversation: Conversation) -> None:
        """The one that was current is let go, so that another process can open it."""
        before = self.current
        self._memory.update(current_session=str(conversation.session.path))
        for other in list(self._open.values()):
            if other is not conversation and str(other.session.path) == before and other.idle:
                self._close(other)
        self._events.publish(Event(type="session_changed", data={"sessionId": conversation.session.id}))

    def files(self) -> list[Path]:
        return list(self.folder.glob("*.jsonl"))

    def busy(self) -> set[Path]:
        return {conversation.session.path for conversation in self._open.values() if conversation.turn}

    def _find(self, wanted: str) -> Path | None:
        if wanted.endswith(".jsonl"):
            return path.resolve() if (path := self.project / wanted).is_file() else None
        if wanted in self._files and self._files[wanted].is_file():
            return self._files[wanted]
        ids = {path.stem.partition("_")[2]: path for path in self.files()}
        starting = [key for key in ids if len(wanted) >= 4 and key.startswith(wanted)]
        if wanted not in ids and len(starting) > 1:
            raise PieError(ErrorCode.AMBIGUOUS, f'Several sessions start with "{wanted}": {", ".join(starting[:5])}.')
        return ids.get(wanted) or (ids[starting[0]] if starting else None)

    def _get(self, session_id: str | None) -> Conversation:
        if session_id in self._open:
            return self._open[session_id]
        wanted = self.current if session_id is None else session_id
        if path := self._find(wanted) if wanted else None:
            already = next(
                (other for other in self._open.values() if other.session.path.resolve() == path.resolve()), None
            )
            return already or self._keep(Session(path, self.project))
        if session_id is None:
            self.make_current(conversation := self.new())
            return conversation
        raise PieError(ErrorCode.SESSION_NOT_FOUND, f'This project has no session "{session_id}". See session_list.')

    @contextlib.asynccontextmanager
    async def entered(self, session_id: str | None) -> AsyncIterator[Conversation]:
        """A session whose last turn is either running or has ended. With no id, the current one, made if need be."""
        conversation = self._get(session_id)
        async with conversation.door:
            session = conversation.session
            if not conversation.turn and (last := session.last_facts()) and not last[1].outcome:
                # Only the host that ran the turn has the journals that know what became of its calls.
                path = self._path if (self._running / session.path.name).exists() else None
                await Transcript(session, self._events, last[1].turn, OWNER).close_as_interrupted(last[0], path)
            if not conversation.turn:
                conversation.tell_of_undos()
            yield conversation
        if self._ephemeral:  # It has one client, and other processes may want the sessions that this has left.
            self._let_go(keep=0)

    def _keep(self, session: Session) -> Conversation:
        try:
            if twin := self._open.get(session.id):  # A copy of a file has the same id.
                if not twin.idle:
                    raise PieError(ErrorCode.SESSION_TURN_ACTIVE, f"{twin.session.path} has the same id, and is busy.")
                self._close(twin)
            queues = MessageQueues(self._queues / f"{session.path.stem}.json", session)
        except PieError:
            session.close()
            raise
        self._let_go(keep=_MOST_OPEN)
        if session.skipped:
            log.warning("%s", session.skipped)
            self._events.publish(Event(type="notice", data={"message": session.skipped}, session_id=session.id))
        preferences = self.preferences.setdefault(session.id, Preferences())
        self._open[session.id] = Conversation(
            session, queues, preferences, self._events, UndoNotes(session, self._rewinder)
        )
        self._files[session.id] = session.path
        return self._open[session.id]

    def _let_go(self, keep: int) -> None:
        idle = [other for other in self._open.values() if other.idle and str(other.session.path) != self.current]
        for other in idle[: max(0, len(idle) - keep)]:
            self._close(other)

    def _close(self, conversation: Conversation) -> None:
        self._open.pop(conversation.session.id).session.close()

    def close(self) -> None:
        """An ephemeral host leaves no session behind in which nothing was said."""
        for conversation in list(self._open.values()):
            self._close(conversation)
        for path in self._made if self._ephemeral else ():
            with contextlib.suppress(OSError):
                if path.stat().st_size < 4096 and b'"type":"message"' not in path.read_bytes():
                    path.unlink()

    def note_running(self, session: Session, running: bool) -> None:
        marker = self._running / session.path.name
        with writing(marker):
            if running:
                marker.touch(0o600)
                marker.write_bytes(bytes(session.path))
            else:
                marker.unlink(missing_ok=True)

    async def close_interrupted_turns(self) -> None:
        """Done at start-up, while the workers' journals still remember the calls in question."""
        for marker in list(self._running.iterdir()):
            try:
                async with self.entered(marker.read_text("utf-8", "surrogateescape")) as conversation:
                    self.note_running(conversation.session, bool(conversation.turn))
            except (PieError, OSError) as error:
                log.warning("%s", error)
                marker.unlink(missing_ok=True)
