"""A hash of all that a playtest's verdict rests on, by which an old verdict is told from a present one."""

import hashlib
import re
from collections.abc import Set
from pathlib import Path
from weakref import WeakKeyDictionary

import trio

from pie_contracts import PieError
from pie_contracts.workers.mods import MODS_FOLDER
from pie_contracts.workers.playtest import PLAYTESTS_FOLDER
from pie_contracts.workers.trees import TREES_FOLDER
from pie_contracts.world.media import MEDIA_FOLDERS, MEDIA_SUFFIXES
from pie_contracts.world.scene import FIRST_LEVEL
from pie_host_project.files.game_files import game_scripts, level_folder
from pie_host_project.files.imports import imported_by, outline_of
from pie_host_project.files.path_guard import resolve_inside
from pie_host_storage.watching import cached_until_changed
from pie_host_world.hashing import state_hash
from pie_host_world.media import media_users
from pie_host_world.scene import Scene, SceneSnapshot
from pie_scene.levels.prefabs import PREFABS
from pie_scene.levels.project_levels import Levels

_FOLDERS = (MODS_FOLDER, TREES_FOLDER, PREFABS, PLAYTESTS_FOLDER)
_KEPT_DIGESTS = 16_384
_level_hashes = WeakKeyDictionary[Scene, tuple[int, str, Set[str]]]()
"""Each with the scene's `revision` when it was hashed, and the images and sounds that it names."""
_SUFFIX = "|".join(suffix[1:] for suffixes in MEDIA_SUFFIXES.values() for suffix in suffixes)
_QUOTED_MEDIA = rf"""(?i)["'`]([^"'`\n]{{1,500}}\.(?:{_SUFFIX}))["'`]"""


async def game_revision(project: Path, scene: Scene, level: str = FIRST_LEVEL, levels: Levels | None = None) -> str:
    """Of a level with the game's files. Each is hashed again only once it has changed.

    Code may work out a level's name, so a game whose code has `loadLevel` in it can reach all of the `levels`.
    """
    project, names = project.resolve(), levels.names() if levels else [level]
    objects, media = await _hashed(scene)
    files, loads_levels = await trio.to_thread.run_sync(_hash_files, project, level, names)
    for name in names if loads_levels else ():
        try:
            other, its_media = await _hashed(await levels.for_work(name).scene() if levels else scene)
        except PieError as error:
            other, its_media = error.code, frozenset()
        objects, media = f"{objects} {name} {other}", media | its_media
    files += await trio.to_thread.run_sync(_hash_media, project, media, [name for name, _ in files])
    return hashlib.sha256(repr((objects, files)).encode()).hexdigest()[:16]


async def _hashed(scene: Scene) -> tuple[str, Set[str]]:
    hashed, objects, media = _level_hashes.get(scene, (-1, "", frozenset()))
    if hashed != (revision := scene.revision):
        objects, media = await trio.to_thread.run_sync(_hash_level, SceneSnapshot(dict(scene.objects)))
        _level_hashes[scene] = revision, objects, media
    return objects, media


def _hash_level(level: SceneSnapshot) -> tuple[str, Set[str]]:
    return state_hash(level), {use.path for use in media_users(level.objects.values())}


def _hash_media(project: Path, named: Set[str], sources: list[str]) -> list[tuple[str, str]]:
    """Those that the level names, that the game's other files quote, or that are in the folders for them."""
    names = {*named, *(name for source in sources for name in _cached_quotes(project / source))}
    for folder in MEDIA_FOLDERS.values():
        names.update(path.relative_to(project).as_posix() for path in (project / folder).rglob("[!.]*"))
    return [(name, digest) for name in sorted(names) if (digest := _media_digest(project, name))]


def _media_digest(project: Path, name: str) -> str:
    try:
        path = resolve_inside(project, name)
        return _cached_digest(path) if path.is_file() else ""
    except (PieError, OSError):
        return ""


def _quoted_media(path: Path) -> list[str]:
    """But for a playtest's, which are the screenshots that it saves."""
    try:
        return (
            [] if PLAYTESTS_FOLDER in path.as_posix() else re.findall(_QUOTED_MEDIA, path.read_text("utf-8", "ignore"))
        )
    except OSError:
        return []


def _hash_files(project: Path, level: str, levels: list[str]) -> tuple[list[tuple[str, str]], bool]:
    """Their digests, and whether they may load another level."""
    scripts = game_scripts(project)
    imported = imported_by(project, scripts)
    loads_levels = any(" loadLevel " in outline_of(path).words for path in (*scripts, *imported))
    reached = levels if loads_levels else [level]
    own = (level_folder(project / folder, name) for folder in (MODS_FOLDER, TREES_FOLDER) for name in reached)
    folders = [*(project / folder for folder in _FOLDERS), *filter(None, own)]
    paths = imported | {path for folder in folders for path in folder.glob("[!.]*") if path.is_file()}
    return sorted((path.relative_to(project).as_posix(), _cached_digest(path)) for path in paths), loads_levels


def _digest(path: Path) -> str:
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError:
        return ""


_cached_quotes = cached_until_changed(_quoted_media, _KEPT_DIGESTS)
_cached_digest = cached_until_changed(_digest, _KEPT_DIGESTS)
