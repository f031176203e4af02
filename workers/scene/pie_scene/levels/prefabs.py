"""Prefabs: an object and everything under it, kept in a file of the level's format to be made again."""

from pathlib import Path

from pie_contracts import ErrorCode, PieError
from pie_host_storage.watching import cached_until_changed
from pie_host_world.level_format import encode_level
from pie_host_world.scene import MAX_NEW_OBJECTS, SceneObject
from pie_scene.levels.json_folder import JsonFolder, spelling
from pie_scene.levels.level_file import check_size, decode_level, read_level

PREFABS = "pie/prefabs"


class Prefabs(JsonFolder):
    """The project's prefabs."""

    def __init__(self, project: Path) -> None:
        super().__init__(project, PREFABS, "prefab", "scene_prefab_save makes one.")
        self._read = cached_until_changed(read_prefab, 64)

    def load(self, name: str) -> list[SceneObject]:
        """Its root first, and parents before their children."""
        if not (path := self.path(name)).exists():
            path = self.path(spelling(name, self.names()) or name)
        if not (objects := self._read(path)):
            raise self.missing(name)
        return objects


def encode_prefab(subtree: list[SceneObject]) -> bytes:
    """Ids are kept, so that saving it again changes few lines."""
    if len(subtree) > MAX_NEW_OBJECTS:
        raise PieError(ErrorCode.TOO_LARGE, f"A prefab can have {MAX_NEW_OBJECTS:,} objects. Save a smaller part.")
    root, *rest = subtree
    data = encode_level([root.but(parent=None, position=(0.0, 0.0, 0.0)), *rest])
    check_size(data, Path(PREFABS))
    return data


def read_prefab(path: Path) -> list[SceneObject]:
    if (data := read_level(path)) is None:
        return []
    scene = decode_level(data, path)
    if len(roots := scene.children(None)) != 1 or len(scene.objects) > MAX_NEW_OBJECTS:
        rule = f"a prefab has exactly one object with no parent, and at most {MAX_NEW_OBJECTS:,} in all"
        raise PieError(ErrorCode.INVALID_FILE, f"{path}: {rule}. Mend the file, or save the prefab again.")
    return scene.subtree(roots[0])
