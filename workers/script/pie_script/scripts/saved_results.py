"""The results of scripts that have ended, saved so that a restart of the worker loses none."""

import logging
from pathlib import Path

import trio

from pie_contracts import Model, PieError, Stamp
from pie_contracts.workers.script import ScriptStatus
from pie_host_storage.atomic import delete_file
from pie_host_storage.state_file import StateFile, read_state, write_state

log = logging.getLogger(__name__)


class SavedResult(Model):
    """How a script ended, and whose it was."""

    principal: str
    status: ScriptStatus


class _File(StateFile):
    scripts: list[SavedResult] = []


class SavedResults:
    """The file of results, which exists only between one process's end and the next one's start."""

    def __init__(self, state: Path, kept_seconds: float) -> None:
        self._path = state / "ended-scripts.json"
        self._kept_until = trio.current_time() + kept_seconds
        self._scripts: list[SavedResult] = []
        try:
            self._scripts = read_state(self._path, _File, "It is passed over.").scripts
            delete_file(self._path)
        except PieError as error:
            log.warning("%s", error)

    def _kept(self) -> list[SavedResult]:
        return self._scripts if trio.current_time() < self._kept_until else []

    def visible_to(self, caller: Stamp) -> dict[str, ScriptStatus]:
        return {each.status.task_id: each.status for each in self._kept() if caller.reaches(each.principal)}

    def save(self, scripts: list[SavedResult], max_count: int) -> None:
        if scripts := [*self._kept(), *scripts][-max_count:]:
            try:
                write_state(self._path, _File(scripts=scripts))
            except PieError as error:
                log.warning("%s", error)
