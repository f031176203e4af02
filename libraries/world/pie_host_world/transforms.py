"""Objects' positions and axes in the world, from their local transforms."""

from pie_contracts import Vector3
from pie_contracts.world.transforms import (
    IDENTITY,
    Basis,
    basis_of,
    cross,
    dot,
    quaternion_of,
    scaled,
    tidy,
    transformed,
)
from pie_host_world.scene import Follower, Scene, SceneObject, SceneSnapshot

Space = tuple[Basis, Vector3]
"""Where an object's axes and origin are in the world."""
TOP_SPACE: Space = (IDENTITY, (0.0, 0.0, 0.0))

_UNSTRETCHED = 8e-15


def child_space(parent: Space, position: Vector3, rotation: Vector3, scale: Vector3) -> Space:
    basis, origin = parent
    origin = transformed(basis, position, origin)
    if any(rotation):
        (a, b, c), (d, e, f), (g, h, i) = basis_of(quaternion_of(rotation))
    elif scale == (1, 1, 1):
        return basis, origin
    else:
        return (scaled(basis[0], scale[0]), scaled(basis[1], scale[1]), scaled(basis[2], scale[2])), origin
    x, y, z = scale
    return (
        transformed(basis, (a * x, b * x, c * x)),
        transformed(basis, (d * y, e * y, f * y)),
        transformed(basis, (g * z, h * z, i * z)),
    ), origin


def inverse_rows(basis: Basis) -> list[Vector3] | None:
    rows = [cross(basis[at - 2], basis[at - 1]) for at in range(3)]
    volume = dot(basis[0], rows[0])
    return [(x / volume, y / volume, z / volume) for x, y, z in rows] if abs(volume) > 1e-100 else None


def rotation_between(before: Basis, after: Basis) -> Basis | None:
    """What turns the one into the other. None if that would stretch it too."""
    if before == after:
        return IDENTITY
    if not (rows := inverse_rows(before)):
        return None
    x, y, z = (transformed(after, column) for column in zip(*rows, strict=True))
    errors = dot(x, x) - 1, dot(y, y) - 1, dot(z, z) - 1, dot(x, y), dot(y, z), dot(z, x)
    return (x, y, z) if all(abs(error) <= _UNSTRETCHED for error in errors) else None


class WorldSpace:
    """World positions at one moment. Each ancestor's transform is worked out once, however many objects ask."""

    def __init__(self, scene: SceneSnapshot) -> None:
        self._objects = scene.objects
        self._frames: dict[str | None, Space] = {None: TOP_SPACE}

    def position(self, item: SceneObject) -> Vector3:
        if item.parent is None:
            return item.position
        basis, origin = self._frames.get(item.parent) or self._work_out(item.parent)
        return tidy(transformed(basis, item.position, origin))

    def frame(self, item: SceneObject) -> Space:
        parent = self._frames.get(item.parent) or self._work_out(item.parent)
        return child_space(parent, item.position, item.rotation, item.scale)

    def _work_out(self, parent: str | None) -> Space:
        pending, key = [], parent
        while key is not None and key not in self._frames:
            pending.append(self._objects[key])
            key = pending[-1].parent
        for each in reversed(pending):
            self._keep(each, self.frame(each))
        return self._frames[parent]

    def _keep(self, item: SceneObject, frame: Space) -> None:
        self._frames[item.id] = frame


class CurrentSpace(WorldSpace, Follower):
    """A scene's world positions as they now are. A change costs only the transforms that were worked out under it."""

    follows_poses = True

    def __init__(self, scene: Scene) -> None:
        WorldSpace.__init__(self, scene)
        Follower.__init__(self, scene)
        self._kept_under: dict[str | None, set[str]] = {}

    def replaced(self, key: str, old: SceneObject | None, new: SceneObject | None) -> None:
        if old and key in self._frames:
            self._kept_under[old.parent].remove(key)
            for each in (stale := [key]):
                del self._frames[each]
                stale += self._kept_under.pop(each, ())

    def _keep(self, item: SceneObject, frame: Space) -> None:
        super()._keep(item, frame)
        self._kept_under.setdefault(item.parent, set()).add(item.id)
