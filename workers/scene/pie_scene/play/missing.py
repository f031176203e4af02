"""What a playtest did not find: a name that no object ever had, or a model's file."""

from pathlib import Path

from pie_contracts import ErrorCode, PieError
from pie_contracts.errors import Failure
from pie_host_storage.watching import version_of
from pie_scene.geometry import Geometry
from pie_scene.names import resolve
from pie_scene.scene import Changes, Scene, SceneObject

_MAX_NOTED = 1000


def lost_model(scene: Scene, project: Path, geometry: Geometry | None = None) -> Failure | None:
    """For the first model that an object shows, and whose file is missing or, given `geometry`, cannot be read."""
    users: dict[str, list[SceneObject]] = {}
    for item in scene.objects.values():
        mesh, source = item.components.mesh, item.components.source
        if source and mesh and not mesh.primitive:
            users.setdefault(source.asset, []).append(item)
    for asset, items in users.items():
        if not version_of(project / asset) or (geometry and not any(map(geometry.local_bounds, items))):
            problem = f'"{items[0].name}" needs {asset}, which is missing or broken.'
            return Failure(code=ErrorCode.NOT_FOUND, message=f"{problem} Restore it, or import the model again.")
    return None


class MissingObjects:
    """The targets that actions did not find in one playtest."""

    def __init__(self, scene: Scene) -> None:
        self._scene = scene
        self._former: set[str] = set()
        """The ids and names of objects that were destroyed, renamed or given another parent."""
        self._missed: dict[str, str] = {}

    def follow(self, changes: Changes) -> None:
        for before, after in changes.values():
            if before and not (after and (after.name, after.parent) == (before.name, before.parent)):
                self._former |= {before.id.casefold(), before.name.casefold()}

    def note(self, target: str, asker: str) -> None:
        """`asker` begins the sentence that tells of it, if the target is not there."""
        if target not in self._missed and len(self._missed) < _MAX_NOTED and (why := self._why_missing(target)):
            self._missed[target] = f"{asker}: {why}"

    def never_found(self) -> list[str]:
        """A sentence for each that has named no object at any time."""
        return [sentence for target, sentence in self._missed.items() if self._why_missing(target)]

    def _why_missing(self, target: str) -> str | None:
        names = target.casefold().removeprefix("/").split("/")
        if (present := set(names) - self._former) != set(names) and all(map(self._scene.named, present)):
            return None
        try:
            resolve(self._scene, target)
        except PieError as error:
            return error.message if error.code == ErrorCode.NOT_FOUND else None
        return None
