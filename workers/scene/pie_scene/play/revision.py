"""A hash of all that a playtest's verdict rests on, by which an old verdict is told from a present one."""

import hashlib
from pathlib import Path
from weakref import WeakKeyDictionary

import trio

from pie_contracts.workers.mods import MODS_FOLDER
from pie_contracts.workers.playtest import PLAYTESTS_FOLDER
from pie_contracts.workers.trees import TREES_FOLDER
from pie_host_game.game import state_hash
from pie_host_storage.watching import Version, versions_of
from pie_host_world.scene import Scene, SceneSnapshot
from pie_scene.levels.prefabs import PREFABS

_FOLDERS = (MODS_FOLDER, TREES_FOLDER, PREFABS, PLAYTESTS_FOLDER)


class Revisions:
    """Hashes a level with the game's files. Each is hashed again only once it has changed."""

    def __init__(self, project: Path) -> None:
        self._project = project
        self._levels = WeakKeyDictionary[Scene, tuple[int, str]]()
        self._files: dict[Path, tuple[Version, str]] = {}

    async def of(self, scene: Scene) -> str:
        hashed, objects = self._levels.get(scene, (-1, ""))
        if hashed != (revision := scene.revision):
            objects = await trio.to_thread.run_sync(state_hash, SceneSnapshot(dict(scene.objects)))
            self._levels[scene] = revision, objects
        files = await trio.to_thread.run_sync(self._hash_files)
        return hashlib.sha256(repr((objects, files)).encode()).hexdigest()[:16]

    def _hash_files(self) -> list[tuple[str, str]]:
        paths = (path for folder in _FOLDERS for path in (self._project / folder).glob("[!.]*") if path.is_file())
        known = self._files
        self._files = files = {
            path: known[path] if path in known and known[path][0] == version else (version, _digest(path))
            for path, version in versions_of(paths).items()
        }
        return sorted((path.relative_to(self._project).as_posix(), digest) for path, (_, digest) in files.items())


def _digest(path: Path) -> str:
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError:
        return ""
