"""What actions look up about an object in every frame, kept until an edit could change it."""

from functools import cached_property

from pie_host_game.physics.plans import moving_kind, owner_of
from pie_host_world.names import resolve
from pie_host_world.scene import ObjectChanges, Scene, SceneObject

_MAX_TARGETS = 50_000


class Found:
    """An object's place in the hierarchy."""

    def __init__(self, scene: Scene, item: SceneObject) -> None:
        self.id = item.id
        self.active = scene.is_active(item)
        """It is, and so are all its ancestors."""
        self._scene = scene

    @cached_property
    def bodies(self) -> frozenset[str]:
        """The ids by which physics knows it and its parts."""
        item = self._scene.objects[self.id]
        return frozenset([owner_of(self._scene, item), *(part.id for part in self._scene.subtree(item))])


class Lookups(dict[str, Found]):
    """Objects by id, path or name. It raises what `resolve` does."""

    def __init__(self, scene: Scene) -> None:
        self._scene = scene

    def __missing__(self, target: str) -> Found:
        if len(self) >= _MAX_TARGETS:
            self.clear()
        found = self[target] = Found(self._scene, resolve(self._scene, target))
        return found

    def follow(self, changes: ObjectChanges) -> None:
        if self and any(_standing(before) != _standing(after) for before, after in changes.values()):
            self.clear()


def _standing(item: SceneObject | None) -> object:
    return item and (item.name, item.parent, item.active, moving_kind(item))
