"""The body of an object that has a character controller."""

import math
from collections.abc import Set

import rapier3d as rapier

from pie_contracts.world.components import CharacterController, Collider
from pie_contracts.world.transforms import tidy
from pie_host_game.physics.body import (
    DIGITS,
    STEP_SECONDS,
    Body,
    OutOfReachError,
    PhysicsContext,
    groups_of,
    isometry,
    limited,
)
from pie_host_game.physics.capsule_move import CHARACTER, GAP, Capsule, CapsuleMove, Contact
from pie_host_game.physics.placement import MAX_REACH, Placement
from pie_host_game.physics.plans import BodyPlan
from pie_host_game.physics.shapes import capsule

_PUSHING_KILOGRAMS = 3.0
"""At a walk, this shifts a crate of 100 kg and not one of 500."""
_DIRECTION_KEYS = ({"a", "left"}, {"d", "right"}, {"w", "up"}, {"s", "down"})


class CharacterBody(Body):
    """An upright capsule that walks, by the keys or at a set velocity."""

    _TYPE = rapier.RigidBodyType.KINEMATIC_POSITION_BASED
    _COLLIDES_WITH = rapier.ActiveCollisionTypes.all()

    def __init__(self, context: PhysicsContext, key: str, plan: BodyPlan) -> None:
        super().__init__(context, key, plan)
        self._capsule: rapier.ColliderHandle | None = None
        self._signature: tuple[object, ...] = ()
        self._steered = False
        self._was_put = True
        self._bumped: list[rapier.ColliderHandle] = []
        self._floor_y: float | None = None
        self._body.user_data = CHARACTER

    @property
    def _settings(self) -> CharacterController:
        settings = self.item.components.character_controller
        assert settings
        return settings

    def walk(self, held: Set[str], gravity: float) -> None:
        """Before a step."""
        poses, settings = self._context.poses, self._settings
        x, y, z = poses.velocity(self.item)
        if settings.keys:
            x, z = self._steer(held, settings.speed) or (x, z)
            if "space" in held and poses.grounded.get(self.id, settings.grounded):
                y = settings.jump_speed
        x, y, z = limited((x, y + gravity * STEP_SECONDS, z))
        start, velocity = self._body.translation, rapier.Vec3(x, y, z)
        if self._was_put:
            start, self._was_put = self._shape.stood_up(start), False
        move = CapsuleMove(self._shape, start, velocity * STEP_SECONDS, self._floor_y if y <= 0 else None)
        walls = {wall.collider: wall for wall in move.walls}
        self._bumped = list(walls)
        for wall in walls.values():
            if wall.body.is_dynamic:
                _push(wall, velocity)
        ground = move.ground if y <= 0 else None
        ride = _ride(ground) if ground else rapier.Vec3.zeros()
        self._floor_y = ground.point.y + ride.y if ground else None
        self._body.set_next_kinematic_translation(move.position + ride)
        if ground or (y > 0 and move.hit_ceiling):
            y = 0.0
        poses.velocities[self.id], poses.grounded[self.id] = tidy((x, y, z), DIGITS), bool(ground)

    def report(self) -> None:
        self._report_pose(turned=self.item.parent is not None)

    def touched(self) -> list[rapier.ColliderHandle]:
        """The solid colliders that it is up against. Because of the gap that it keeps, rapier sees no contact."""
        found = list(self._bumped)
        place = rapier.Isometry3(self._body.translation)
        self._context.world.query_pipeline.intersect_shape(place, self._probe, found.append, self._obstacles)
        return found

    def remove(self) -> None:
        if self._capsule:
            self._detach(self._capsule)
        super().remove()

    def _steer(self, held: Set[str], speed: float) -> tuple[float, float] | None:
        """None while the keys are left alone, so that a velocity from elsewhere holds."""
        left, right, forward, back = (not keys.isdisjoint(held) for keys in _DIRECTION_KEYS)
        was_steered, self._steered = self._steered, left or right or forward or back
        if not (self._steered or was_steered):
            return None
        x, z = right - left, back - forward
        pace = speed / (math.hypot(x, z) or 1)
        return x * pace, z * pace

    def _move(self, last: Placement, place: Placement) -> None:
        self._body.position = isometry(place)
        self._was_put |= math.dist(last.position, place.position) > GAP
        self._stand_upright(place)

    def _stand_upright(self, place: Placement) -> None:
        """The body turns with its object, for the sake of the colliders under it."""
        assert self._capsule
        self._context.world.colliders[self._capsule].rotation_wrt_parent = isometry(place).rotation.inverse()

    def _fit(self, place: Placement) -> None:
        super()._fit(place)
        item, settings, (x, y, z) = self.item, self._settings, map(abs, tidy(place.scale, 4))
        radius, height = max(settings.radius * max(x, z), GAP), settings.height * y
        if max(radius, height) > MAX_REACH:
            raise OutOfReachError
        ignored = item.components.collider.ignore_layers if item.components.collider else ()
        if self._signature != (signature := (radius, height, item.layer, ignored)):
            if self._capsule:
                self._detach(self._capsule)
            self._signature = signature
            self._probe = capsule(radius + 3 * GAP, height + 6 * GAP)
            self._capsule = self._attach(capsule(radius, height), item, Collider(ignore_layers=ignored))
            solids = rapier.QueryFilter().exclude_sensors().exclude_rigid_body(self.handle)
            self._obstacles = solids.groups(groups_of(item.layer, ignored))
        self._stand_upright(place)
        half_axis, slope = max(height / 2 - radius, 0), math.radians(settings.max_slope)
        self._shape = Capsule(self._context.world, self._obstacles, radius, half_axis, settings.step_height, slope)


def _push(contact: Contact, velocity: rapier.Vec3) -> None:
    body, inwards = contact.body, rapier.Vec3(-contact.normal.x, 0, -contact.normal.z)
    if (closing := (velocity - body.linvel).dot(inwards)) > 0:
        body.apply_impulse(inwards * (closing * min(body.mass, _PUSHING_KILOGRAMS)))


def _ride(ground: Contact) -> rapier.Vec3:
    """How far the point that it stands on is about to move."""
    body = ground.body
    if not body.is_kinematic:
        return body.velocity_at_point(ground.point) * STEP_SECONDS
    destination = body.next_position.transform_point(body.position.inverse().transform_point(ground.point))
    return destination.coords - ground.point
