"""Objects' positions and axes in the world, from their local transforms."""

from pie_contracts import Vector3
from pie_contracts.world.transforms import IDENTITY, Basis, basis_of, quaternion_of, stretched, tidy, transformed
from pie_host_world.scene import SceneObject, SceneSnapshot

Space = tuple[Basis, Vector3]
"""Where an object's axes and origin are in the world."""
TOP_SPACE: Space = (IDENTITY, (0.0, 0.0, 0.0))


def child_space(parent: Space, position: Vector3, rotation: Vector3, scale: Vector3) -> Space:
    basis, origin = parent
    turned = basis_of(quaternion_of(rotation)) if any(rotation) else IDENTITY
    x, y, z = (transformed(basis, axis) for axis in stretched(turned, scale))
    return (x, y, z), transformed(basis, position, origin)


class WorldSpace:
    """World positions at one moment. Each ancestor's transform is worked out once, however many objects ask."""

    def __init__(self, scene: SceneSnapshot) -> None:
        self._scene = scene
        self._frames: dict[str | None, Space] = {None: TOP_SPACE}

    def position(self, item: SceneObject) -> Vector3:
        if item.parent is None:
            return item.position
        basis, origin = self.frame(self._scene.objects[item.parent])
        return tidy(transformed(basis, item.position, origin))

    def frame(self, item: SceneObject) -> Space:
        pending = []
        key: str | None = item.id
        while key is not None and key not in self._frames:
            pending.append(self._scene.objects[key])
            key = pending[-1].parent
        for each in reversed(pending):
            self._frames[each.id] = child_space(self._frames[each.parent], each.position, each.rotation, each.scale)
        return self._frames[item.id]
