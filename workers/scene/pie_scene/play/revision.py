"""A hash of all that a playtest's verdict rests on, by which an old verdict is told from a present one."""

import hashlib
from pathlib import Path
from weakref import WeakKeyDictionary

import trio

from pie_contracts.workers.mods import MODS_FOLDER
from pie_contracts.workers.playtest import PLAYTESTS_FOLDER
from pie_contracts.workers.trees import TREES_FOLDER
from pie_host_storage.watching import cached_until_changed
from pie_host_world.hashing import state_hash
from pie_host_world.scene import Scene, SceneSnapshot
from pie_scene.levels.prefabs import PREFABS

_FOLDERS = (MODS_FOLDER, TREES_FOLDER, PREFABS, PLAYTESTS_FOLDER)
_KEPT_DIGESTS = 16_384
_level_hashes = WeakKeyDictionary[Scene, tuple[int, str]]()
"""Each with the scene's `revision` when it was hashed."""


async def game_revision(project: Path, scene: Scene) -> str:
    """Of a level with the game's files. Each is hashed again only once it has changed."""
    hashed, objects = _level_hashes.get(scene, (-1, ""))
    if hashed != (revision := scene.revision):
        objects = await trio.to_thread.run_sync(state_hash, SceneSnapshot(dict(scene.objects)))
        _level_hashes[scene] = revision, objects
    files = await trio.to_thread.run_sync(_hash_files, project)
    return hashlib.sha256(repr((objects, files)).encode()).hexdigest()[:16]


def _hash_files(project: Path) -> list[tuple[str, str]]:
    paths = (path for folder in _FOLDERS for path in (project / folder).glob("[!.]*") if path.is_file())
    return sorted((path.relative_to(project).as_posix(), _cached_digest(path)) for path in paths)


def _digest(path: Path) -> str:
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError:
        return ""


_cached_digest = cached_until_changed(_digest, _KEPT_DIGESTS)
