"""The targets that a playtest's trees named, and that no object ever had."""

from pie_contracts import ErrorCode, PieError
from pie_host_world.names import resolve
from pie_host_world.scene import ObjectChanges, Scene

_MAX_NOTED = 1000


class MissingObjects:
    """The targets that actions did not find in one playtest."""

    def __init__(self, scene: Scene) -> None:
        self._scene = scene
        self._former: set[str] = set()
        """The ids and names of objects that were destroyed, renamed or given another parent."""
        self._missed: dict[str, str] = {}

    def follow(self, changes: ObjectChanges) -> None:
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
