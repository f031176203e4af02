"""A project's sessions: which are open, which is current, and which had a turn running when the host last stopped."""

import logging
from dataclasses import dataclass, field
from pathlib import Path

import trio

from pie_contracts import ErrorCode, Event, PieError
from pie_kernel.agent.session import Session
from pie_kernel.agent.turn import RunningTurn
from pie_kernel.core.events import EventLog
from pie_kernel.core.memory import HostMemory
from pie_sdk.home import private_folder
from pie_sdk.storage import writing

log = logging.getLogger(__name__)

_MOST_OPEN = 32


@dataclass
class OpenSession:
    session: Session
    turn: RunningTurn | None = None
    door: trio.Lock = field(default_factory=trio.Lock)
    """Held while a turn is being started or an interrupted one closed."""


class Sessions:
    def __init__(self, project: Path, state: Path, memory: HostMemory, events: EventLog) -> None:
        self._project = project
        self._folder = private_folder(state / "sessions")
        self._running = private_folder(state / "running")
        self._memory = memory
        self._events = events
        self._open: dict[str, OpenSession] = {}

    def new(self) -> OpenSession:
        opened = self._keep(Session.create(self._folder, self._project))
        self.make_current(opened)
        return opened

    def make_current(self, opened: OpenSession) -> None:
        self._memory.update(current_session=opened.session.id)
        self._events.publish(Event(type="session_changed", data={"sessionId": opened.session.id}))

    def get(self, session_id: str | None) -> OpenSession:
        """With no id, the current session, which is made if there is none."""
        wanted = self._memory.facts.current_session if session_id is None else session_id
        if wanted in self._open:
            return self._open[wanted]
        if path := next((path for path in self._folder.glob("*.jsonl") if path.stem.endswith(f"_{wanted}")), None):
            return self._keep(Session(path))
        if session_id is None:
            return self.new()
        raise PieError(ErrorCode.SESSION_NOT_FOUND, f'This project has no session "{session_id}". See {self._folder}.')

    def _keep(self, session: Session) -> OpenSession:
        idle = [key for key, other in self._open.items() if not other.turn and not other.door.locked()]
        for key in idle[: max(0, len(idle) - _MOST_OPEN)]:
            self._open.pop(key).session.close()
        if session.damaged_lines:
            message = f"{session.path}: skipped damaged lines {', '.join(map(str, session.damaged_lines[:20]))}."
            log.warning("%s", message)
            self._events.publish(Event(type="notice", data={"message": message}, session_id=session.id))
        self._open[session.id] = OpenSession(session)
        return self._open[session.id]

    def note_running(self, session: Session, running: bool) -> None:
        marker = self._running / session.path.name
        with writing(marker):
            if running:
                marker.touch(0o600)
            else:
                marker.unlink(missing_ok=True)

    def left_running(self) -> list[str]:
        return [marker.stem.partition("_")[2] for marker in self._running.iterdir()]
