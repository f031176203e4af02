"""Following the project's folder while the host runs."""

import logging
from pathlib import Path
from typing import NoReturn

import trio

from pie_contracts import PieError
from pie_host_project import trust
from pie_host_project.identity.folders import HeldFolder
from pie_host_project.identity.record import landmarks_of, read_record, seen_now, write_record
from pie_host_project.keeper import project_gone
from pie_host_project.settings import HostSettings
from pie_host_storage import folder_guard
from pie_host_storage.watching import Version, version_of
from pie_kernel.core.bus import Connection
from pie_kernel.core.events import EventLog
from pie_kernel.core.supervisor import Supervisor

log = logging.getLogger(__name__)

_POLL_SECONDS = 0.25


class ProjectMoves:
    """Notices that the folder has moved. Calls then wait while each worker is replaced by one with the new path."""

    def __init__(
        self, settings: HostSettings, folder: HeldFolder, state: Path, supervisor: Supervisor, events: EventLog
    ) -> None:
        self._gone: PieError | None = None
        """Why the host must stop."""
        self._settings = settings
        self._folder = folder
        self._state = state
        self._supervisor = supervisor
        self._events = events
        self._seen: Version | None = None
        folder_guard.guard(settings.project, folder.id)

    def before_dispatch(self, connection: Connection | None) -> None:
        """It takes one `stat`, unless the folder itself has changed."""
        if version_of(self._settings.project) != self._seen:
            self._check()
        self._supervisor.prioritize(connection)

    def _check(self) -> None:
        if self._gone:
            return
        old, new = self._settings.project, self._folder.locate()
        if not new:
            self._give_up(f"{old} has been deleted, or moved to another disk.")
        elif (seen := version_of(new)) != self._seen or new != old:
            self._seen = seen
            if not self._record(new):
                self._give_up(f"{new} holds another project now.")
            elif new != old:
                self._move(new)

    def _record(self, project: Path) -> bool:
        """False if the folder's contents are no longer the project."""
        try:
            if not (before := read_record(self._state)):
                return True
            if before.was_refilled(project):
                if [*landmarks_of(project)] != ["pie"]:  # That one is made again by our own saves.
                    return False
                trust.set_trusted(self._state, False)
            if (record := seen_now(before, project, self._state)) != before:
                write_record(self._state, record)
        except PieError as error:
            log.warning("%s", error)
        return True

    def _move(self, project: Path) -> None:
        folder_guard.release(self._settings.project)
        self._settings.project = project
        self._supervisor.welcome.project_path = str(project)
        self._supervisor.mark_outdated()
        folder_guard.guard(project, self._folder.id)
        self._events.notice(
            f"The project has moved to {project}. The workers restart there, which ends play and running scripts."
        )

    def _give_up(self, cause: str) -> None:
        self._gone = project_gone(cause)
        self._supervisor.mark_outdated()

    async def follow(self) -> NoReturn:
        """Raises when the project is gone."""
        while not self._gone:
            self._check()
            await trio.sleep(0 if self._gone else _POLL_SECONDS)
        raise self._gone
