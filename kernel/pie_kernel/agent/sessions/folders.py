"""Where sessions are kept: the owner's in one folder, and each other principal's in a folder of its own below it."""

import hashlib
import os
from collections.abc import Callable
from pathlib import Path

from pie_contracts import ErrorCode, PieError
from pie_contracts.bus.wire import OWNER
from pie_host_storage.state_file import StateFile, read_replaceable_state, write_state
from pie_kernel.agent.sessions.file import id_of
from pie_kernel.core.host_state import HostState

EVERYONE = "*"


class _Current(StateFile):
    """Which of a principal's sessions is the current one."""

    file: str | None = None


class SessionFolders:
    """Finds session files, and remembers each principal's current one."""

    def __init__(self, root: Path, project: Callable[[], Path], memory: HostState) -> None:
        self._root = root
        self._others = root / "principals"
        self._project = project
        self._memory = memory

    def of(self, principal: str) -> Path:
        # A user's name may not be a file's, or may differ from another only in case.
        return self._root if principal == OWNER else self._others / hashlib.sha256(principal.encode()).hexdigest()[:32]

    def files(self, principal: str) -> list[Path]:
        if principal == EVERYONE:
            return [*self.files(OWNER), *self._others.glob("*/*.jsonl")]
        return list(self.of(principal).glob("*.jsonl"))

    def is_another_principals(self, path: Path) -> bool:
        return path.parent.parent == self._others

    def find(self, wanted: str, principal: str) -> Path | None:
        """The owner may give a file or the start of an id. Anyone else needs the whole id of one of their own."""
        if (own := self._own(wanted, principal)) or principal != OWNER:
            return own
        if wanted.endswith(".jsonl"):
            return path.resolve() if (path := self._project() / wanted).is_file() else None
        ids = {id_of(path): path for path in self.files(EVERYONE)}
        starting = [key for key in ids if len(wanted) >= 4 and key.startswith(wanted)]
        if wanted not in ids and len(starting) > 1:
            raise PieError(ErrorCode.AMBIGUOUS, f'Several sessions start with "{wanted}": {", ".join(starting[:5])}.')
        return ids.get(wanted) or (ids[starting[0]] if starting else None)

    def _own(self, session_id: str, principal: str) -> Path | None:
        """The principal's file with this id. Only names are compared, since a `Path` for each file is slow."""
        folder, ending = self.of(principal), f"{session_id}.jsonl"
        names = os.listdir(folder) if folder.is_dir() else ()  # noqa: PTH208
        paths = (folder / name for name in names if name.endswith(ending))
        return next((path for path in paths if id_of(path) == session_id), None)

    def current(self, principal: str) -> Path | None:
        if principal == OWNER:
            return Path(file) if (file := self._memory.facts.current_session) else None
        note = self.of(principal) / "current.json"
        current = read_replaceable_state(note, _Current)  # Their sessions are all still there to be resumed.
        return note.parent / current.file if current.file else None

    def set_current(self, principal: str, path: Path) -> None:
        if principal == OWNER:
            self._memory.update(current_session=str(path))
        elif self.current(principal) != path:
            write_state(self.of(principal) / "current.json", _Current(file=path.name))
