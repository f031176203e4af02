"""What is wrong with the files of the project's levels and prefabs, for `health`."""

import os
from collections.abc import Callable
from pathlib import Path

import trio

from pie_contracts import PieError
from pie_host_storage.watching import Version, version_of
from pie_scene.levels.level_file import decode_level, read_level
from pie_scene.levels.prefabs import read_prefab
from pie_scene.state import WorkerState


class FileChecks:
    """Finds the levels and prefabs that cannot be read or saved. A file is read again only when it has changed."""

    def __init__(self, state: WorkerState) -> None:
        self._state = state
        self._verdicts: dict[Path, tuple[Version, str | None]] = {}
        self._lock = trio.Lock()

    async def problems(self) -> list[str]:
        levels, prefabs = self._state.levels, self._state.prefabs
        found: list[str | None] = []
        try:
            if lost := self._state.geometry.lost_model(await levels.current.scene()):
                found.append(lost.message)
        except PieError as error:
            found.append(None if levels.current.save_failure else error.message)
        found += [level.save_failure for level in levels.unsaved()]
        others = [name for name in levels.names() if name != levels.current.name]
        async with self._lock:
            for folder, names, read in ((levels.folder, others, _read_level), (prefabs, prefabs.names(), read_prefab)):
                for name in names:
                    try:
                        found.append(await self._problem_of(folder.path(name), read))
                    except PieError as error:
                        found.append(error.message)
        return [problem.replace(f"{self._state.project}{os.sep}", "") for problem in found if problem]

    async def _problem_of(self, path: Path, read: Callable[[Path], object]) -> str | None:
        def check(version: Version) -> None:
            try:
                read(path)
            except PieError as error:
                self._verdicts[path] = version, error.message
            else:
                self._verdicts[path] = version, None

        version = version_of(path)
        if path not in self._verdicts or self._verdicts[path][0] != version:
            # The thread keeps the verdict, so a level too large for one call's time is known by the next.
            await trio.to_thread.run_sync(check, version, abandon_on_cancel=True)
        return self._verdicts[path][1]


def _read_level(path: Path) -> None:
    if (data := read_level(path)) is not None:
        decode_level(data, path)
