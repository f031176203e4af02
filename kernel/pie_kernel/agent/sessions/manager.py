"""Opening and closing sessions."""

import contextlib
import logging
from collections.abc import AsyncIterator, Sequence
from pathlib import Path

from pie_contracts import ErrorCode, Event, PieError, Stamp
from pie_contracts.bus.wire import OWNER
from pie_host_project.settings import HostSettings
from pie_host_storage.atomic import private_folder, writing
from pie_kernel.agent.prompt.undo_notes import UndoNotes
from pie_kernel.agent.sessions.entries import SessionEntry, SessionOptions
from pie_kernel.agent.sessions.file import Session, id_of
from pie_kernel.agent.sessions.folders import EVERYONE, SessionFolders
from pie_kernel.agent.sessions.open_session import OpenSession, Preferences, character_of
from pie_kernel.agent.sessions.queues import MessageQueues
from pie_kernel.agent.turn.pending_results import PendingResults
from pie_kernel.agent.turn.recorder import TurnRecorder
from pie_kernel.calls.access.policy import Policy
from pie_kernel.calls.path import CallPath
from pie_kernel.calls.undo.rewind import Rewinder
from pie_kernel.core.events import EventLog
from pie_kernel.core.host_state import HostState

log = logging.getLogger(__name__)

_MAX_IDLE = 256
"""Beyond these, the session that was used longest ago is closed. It opens again when it is next entered."""


class Sessions:
    """A project's sessions: who may enter which, which are open, and which were in mid-turn when the host stopped."""

    def __init__(
        self,
        settings: HostSettings,
        state: Path,
        memory: HostState,
        events: EventLog,
        path: CallPath,
        rewinder: Rewinder,
        policy: Policy,
    ) -> None:
        self._settings = settings
        root = private_folder(settings.sessions_folder or state / "sessions")
        self.folders = SessionFolders(root, lambda: self.project, memory)
        self.preferences: dict[str, Preferences] = {}
        """By session id: those of the open sessions, and of closed ones that were configured."""
        self._ephemeral = bool(settings.private_state)
        self._running = private_folder(state / "running")
        self._queues = private_folder(state / "queues")
        self._events = events
        self._path = path
        self._rewinder = rewinder
        self._policy = policy
        self._open: dict[str, OpenSession] = {}
        """The one that was used longest ago comes first."""
        self._files: dict[str, Path] = {}
        """By session id: the files that the owner opened by path, since the id alone may not find them."""
        self._made: set[Path] = set()

    @property
    def project(self) -> Path:
        return self._settings.project

    def new(
        self,
        options: SessionOptions,
        session_id: str | None = None,
        parent: str | None = None,
        branch: Sequence[SessionEntry] = (),
    ) -> OpenSession:
        if session_id and session_id in map(id_of, self.folders.files(EVERYONE)):
            raise PieError(ErrorCode.NAME_TAKEN, f'There is a session "{session_id}" already. Resume it instead.')
        with writing(folder := self.folders.of(options.stamp.principal)):
            private_folder(folder)
        open_session = self._register(Session.create(folder, self.project, session_id, parent, branch, options))
        self._files.pop(open_session.session.id, None)
        if self._ephemeral:
            self._made.add(open_session.session.path)
        return open_session

    def make_current(self, open_session: OpenSession, caller: Stamp) -> None:
        self.folders.set_current(caller.principal, open_session.session.path)
        if caller.role == OWNER:  # Their clients follow this event, so nobody else's choice may send it.
            self._events.publish(Event(type="session_changed", data={"sessionId": open_session.session.id}))
            self._close_idle(keep=0)  # Another process may want the session that they have left.

    def busy(self) -> list[Session]:
        return [open_session.session for open_session in self._open.values() if open_session.turn]

    @contextlib.asynccontextmanager
    async def entered(self, session_id: str | None, caller: Stamp) -> AsyncIterator[OpenSession]:
        """A session that the caller may reach, whose last turn is either running or has ended.

        With no id, the caller's current one, made if need be.
        """
        open_session = self._get(session_id, caller)
        session = open_session.session
        self._open[session.id] = self._open.pop(session.id)
        async with open_session.lock:
            if not open_session.turn:
                last, unsent = session.last_facts(), None
                if last and last[1].outcome != "completed" and any(item.turn for item in open_session.queues.waiting):
                    unsent = open_session.hand_back()  # The host stopped before the turn could.
                if last and not last[1].outcome:
                    # Only the host that ran the turn has the journals that know what became of its calls.
                    path = self._path if (self._running / session.path.name).exists() else None
                    recorder = TurnRecorder(open_session, last[1].turn)
                    await recorder.close_as_interrupted(last[0], path, unsent)
                open_session.catch_up()
            yield open_session
        if self._ephemeral:  # It has one client, and other processes may want the sessions that this has left.
            self._close_idle(keep=0)

    def _get(self, session_id: str | None, caller: Stamp) -> OpenSession:
        open_session = self._open.get(session_id) if session_id else None
        if not open_session and (path := self._file_of(session_id, caller)):
            already = next((other for other in self._open.values() if other.session.is_in(path)), None)
            open_session = already or self._register(Session(path, self.project))
            if not already and caller.role == OWNER and open_session.session.id != session_id:
                self._files[open_session.session.id] = path
        if open_session and caller.reaches(open_session.session.stamp.principal):
            return open_session
        if session_id is not None:
            raise PieError(ErrorCode.SESSION_NOT_FOUND, f'There is no session "{session_id[:300]}". See session_list.')
        self.make_current(open_session := self.new(SessionOptions.of(caller)), caller)
        return open_session

    def _file_of(self, session_id: str | None, caller: Stamp) -> Path | None:
        if session_id is None:
            return path if (path := self.folders.current(caller.principal)) and path.is_file() else None
        if caller.role == OWNER and (path := self._files.get(session_id)) and path.is_file():
            return path
        return self.folders.find(session_id, caller.principal) if session_id else None

    def _register(self, session: Session) -> OpenSession:
        try:
            if session.stamp.role == OWNER and self.folders.is_another_principals(session.path):
                # To go on would give the owner's tools to a conversation that someone else has steered.
                message = f"{session.path}, line 1: it no longer says whose session it is. Restore that line."
                raise PieError(ErrorCode.INVALID_FILE, message)
            if twin := self._open.get(session.id):  # A copy of a file has the same id.
                if not twin.idle:
                    raise PieError(ErrorCode.SESSION_LOCKED, f"{twin.session.path} has the same id, and is busy. Wait.")
                self._close(twin)
            queues = MessageQueues(self._queues / f"{session.path.stem}.json", session)
            character = character_of(session)
        except PieError:
            session.close()
            raise
        self._close_idle(keep=_MAX_IDLE)
        if session.skipped:
            log.warning("%s", session.skipped)
            self._events.notice(session.skipped, session.stamp)
        preferences = self.preferences.setdefault(session.id, Preferences())
        held = PendingResults(self._queues / f"{session.path.stem}.results.jsonl")
        notes = UndoNotes(session, self._rewinder)
        open_session = OpenSession(session, queues, held, preferences, self._events, notes, self._policy, character)
        self._open[session.id] = open_session
        return open_session

    def _close_idle(self, keep: int) -> None:
        if len(self._open) > keep:
            current = self.folders.current(OWNER)
            idle = [other for other in self._open.values() if other.idle and other.session.path != current]
            for other in idle[: max(0, len(idle) - keep)]:
                self._close(other)

    def _close(self, open_session: OpenSession) -> None:
        self._open.pop(open_session.session.id).session.close()
        if open_session.preferences == Preferences():
            del self.preferences[open_session.session.id]

    def close(self) -> None:
        """An ephemeral host leaves no session behind in which nothing was said."""
        for open_session in list(self._open.values()):
            self._close(open_session)
        for path in self._made:
            with contextlib.suppress(OSError):
                if path.stat().st_size < 4096 and b'"type":"message"' not in path.read_bytes():
                    path.unlink()

    def mark_running(self, session: Session, running: bool) -> None:
        marker = self._running / session.path.name
        with writing(marker):
            if running:
                marker.touch(0o600)
                marker.write_bytes(bytes(session.path))
            else:
                marker.unlink(missing_ok=True)

    async def close_interrupted_turns(self) -> None:
        """Call it at start-up, while the workers' journals still remember the calls in question."""
        for marker in list(self._running.iterdir()):
            try:
                async with self.entered(marker.read_text("utf-8", "surrogateescape"), Stamp()) as open_session:
                    self.mark_running(open_session.session, bool(open_session.turn))
            except (PieError, OSError) as error:
                log.warning("%s", error)
                marker.unlink(missing_ok=True)
