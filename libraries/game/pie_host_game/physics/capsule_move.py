"""A character controller: an upright capsule goes forward in short steps, and is pushed back out of what it enters.

Rapier's own controller casts the shape, which on a large floor stalls every few frames. It also leaves a capsule that
starts inside something there, and lets one jump up a cliff. Nearest points have none of these faults.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

import rapier3d as rapier
from rapier3d import Vec3

GAP = 0.01
"""It keeps this far from what is solid."""
CHARACTER = 1
"""The `user_data` of a character's body."""

_SLACK = 1e-4
_MAX_STEPS = 32
_MAX_PASSES = 4
_MAX_SPHERES = 8
_UP = Vec3(0, 1, 0)


class Contact(NamedTuple):
    """Where a capsule meets a collider, and how far in it is."""

    collider: rapier.ColliderHandle
    body: rapier.RigidBody
    point: Vec3
    normal: Vec3
    depth: float


@dataclass(frozen=True)
class Capsule:
    """A character's shape and limits, with its queries of the physics world."""

    world: rapier.PhysicsWorld
    obstacles: rapier.QueryFilter
    radius: float
    half_axis: float
    step_height: float
    max_slope: float
    """In radians."""

    def is_walkable(self, normal: Vec3) -> bool:
        return normal.y >= max(math.cos(self.max_slope) - 1e-3, 0.05)

    def stood_up(self, position: Vec3) -> Vec3:
        """If a floor passes through it, the place on top of that floor."""
        reach = self.half_axis + self.radius
        drop = self.floor_below(position + _UP * reach, 2 * reach)
        return position + _UP * (2 * reach - drop) if drop else position

    def floor_below(self, point: Vec3, within: float) -> float | None:
        ray = rapier.Ray(point, (0, -1, 0))
        hit = self.world.query_pipeline.cast_ray_and_get_normal(ray, within, True, self.obstacles)
        return hit[1].time_of_impact if hit and self.is_walkable(hit[1].normal) else None

    def contact(self, position: Vec3, height: float) -> Contact | None:
        """With whatever is nearest to the point on its axis that is `height` above its middle."""
        reach = self.radius + GAP
        found = self.world.query_pipeline.project_point(position + _UP * height, False, self.obstacles, 1.5 * reach)
        if not found:
            return None
        collider, point = self.world.colliders[found[0]], found[1].point.coords
        inside = found[1].is_inside and collider.shape.shape_type != rapier.ShapeType.TRIMESH
        if not inside:
            height = min(max(point.y - position.y, -self.half_axis), self.half_axis)
        away = position + _UP * height - point
        distance = -away.norm() if inside else away.norm()
        if not (distance < reach - _SLACK and collider.parent):
            return None
        normal = away / distance if abs(distance) > 1e-9 else _UP
        return Contact(found[0], self.world.rigid_bodies[collider.parent], point, normal, reach - distance)


class CapsuleMove:
    """One frame's movement of a capsule: where it ends up, and what it met."""

    def __init__(self, shape: Capsule, start: Vec3, shift: Vec3, floor_y: float | None) -> None:
        """`floor_y` is the height of the ground that it sets off from, unless it is in the air."""
        self.position = start
        self.ground: Contact | None = None
        self.walls: list[Contact] = []
        self.hit_ceiling = False
        self._shape, self._start, self._floor_y = shape, start, floor_y
        spaces = min(math.ceil(2 * shape.half_axis / shape.radius), _MAX_SPHERES) or 1
        # From the head down, so that the floor has the last word.
        self._heights = [shape.half_axis * (1 - 2 * place / spaces) for place in range(spaces + 1)]
        longest = 0.4 * shape.radius
        steps = math.ceil(shift.norm() / longest) or 1
        for _ in range(min(steps, _MAX_STEPS)):
            self._step(shift / steps)
            if self._floor_y is not None and not self.ground:
                self._keep_to_the_ground(min(longest, shape.step_height + GAP))
            if self._floor_y is not None:
                self._floor_y = self.ground.point.y if self.ground else None

    def _keep_to_the_ground(self, within: float) -> None:
        """Downhill, it would otherwise go in hops."""
        in_air = self.position
        self._step(_UP * -within)
        if not self.ground:
            self.position = in_air

    def _step(self, shift: Vec3) -> None:
        self.position, self.ground = self.position + shift, None
        for _ in range(_MAX_PASSES):
            before = self.position
            for height in self._heights:
                if (contact := self._shape.contact(self.position, height)) and (out := self._way_out(contact)):
                    self.position += out
            if self.position is before:
                return

    def _way_out(self, contact: Contact) -> Vec3 | None:
        normal, depth, reach = contact.normal, contact.depth, self._shape.radius + GAP
        level = math.hypot(normal.x, normal.z)
        if self._shape.is_walkable(normal) or self._is_step(contact):
            self.ground = contact  # Straight up, so that it does not creep down a slope.
            distance = reach - depth
            return _UP * (math.sqrt(max(reach**2 - (distance * level) ** 2, 0)) - distance * normal.y)
        self.walls.append(contact)
        if contact.body.is_dynamic or contact.body.user_data == CHARACTER:  # These block it, but do not shove it.
            depth = min(depth, (self._start - self.position).dot(normal))
            if depth < _SLACK:
                return None
        self.hit_ceiling |= normal.y < -0.5
        if normal.y > 0:  # Too steep: straight out, so that it gains no height.
            return Vec3(normal.x, 0, normal.z) * (depth / max(level**2, 0.01))
        return normal * depth

    def _is_step(self, contact: Contact) -> bool:
        """It has met the edge of something low, with a floor on top."""
        shape, normal = self._shape, contact.normal
        if self._floor_y is None or normal.y < 0.1 or contact.point.y - self._floor_y > shape.step_height + 1e-3:
            return False
        beyond = contact.point + Vec3(-normal.x, 3, -normal.z) * GAP
        return not contact.body.is_dynamic and shape.floor_below(beyond, 6 * GAP) is not None
