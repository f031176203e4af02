"""Objects' positions and axes in the world, from their local transforms."""

from pie_contracts import Vector3
from pie_contracts.world.transforms import IDENTITY, Basis, basis_of, quaternion_of, stretched, tidy, transformed
from pie_host_world.scene import SceneObject, SceneSnapshot


class WorldSpace:
    """World positions at one moment. Each ancestor's transform is worked out once, however many objects ask."""

    def __init__(self, scene: SceneSnapshot) -> None:
        self._scene = scene
        self._frames: dict[str | None, tuple[Basis, Vector3]] = {None: (IDENTITY, (0.0, 0.0, 0.0))}

    def position(self, item: SceneObject) -> Vector3:
        if item.parent is None:
            return item.position
        basis, origin = self.frame(self._scene.objects[item.parent])
        return tidy(transformed(basis, item.position, origin))

    def frame(self, item: SceneObject) -> tuple[Basis, Vector3]:
        """Where the object's own axes and origin are in the world."""
        pending = []
        key: str | None = item.id
        while key is not None and key not in self._frames:
            pending.append(self._scene.objects[key])
            key = pending[-1].parent
        for ancestor in reversed(pending):
            basis, origin = self._frames[ancestor.parent]
            turned = basis_of(quaternion_of(ancestor.rotation)) if any(ancestor.rotation) else IDENTITY
            x, y, z = (transformed(basis, axis) for axis in stretched(turned, ancestor.scale))
            self._frames[ancestor.id] = (x, y, z), transformed(basis, ancestor.position, origin)
        return self._frames[item.id]
