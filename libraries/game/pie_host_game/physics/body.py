"""One body in rapier, kept in step with the objects that it is made from."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

import rapier3d as rapier

from pie_contracts import Vector3
from pie_contracts.world.components import MAX_COORDINATE, STILL, Collider
from pie_contracts.world.frames import FRAMES_A_SECOND
from pie_contracts.world.transforms import tidy
from pie_host_game.physics.placement import Placement, local_pose, placement_of, within_reach
from pie_host_game.physics.plans import BodyPlan
from pie_host_game.physics.shapes import shape_of
from pie_host_game.poses import Poses
from pie_host_world.geometry import Geometry
from pie_host_world.scene import SceneObject

STEP_SECONDS = 1 / FRAMES_A_SECOND
DIGITS = 6
"""Of the positions and velocities that physics reports."""

_MAX_SIMULATED_SPEED = 10_000.0
_MAX_SWEEP = 1.0
"""What is moved further than this in one frame is put there, and does not throw what is in its way."""
_TYPES = rapier.RigidBodyType


class ColliderOwner(NamedTuple):
    """The object that a collider's events name: a trigger's own object, or else the root of its body."""

    id: str
    trigger: bool


@dataclass
class PhysicsContext:
    """What the bodies of a copy share."""

    world: rapier.PhysicsWorld
    poses: Poses
    geometry: Geometry
    owners: dict[rapier.ColliderHandle, ColliderOwner] = field(default_factory=dict)


class OutOfReachError(Exception):
    """A body is too far away, too large or too flat to be simulated."""


class _BodyPart(NamedTuple):
    """One collider of a body. It is built again when its signature changes."""

    signature: tuple[object, ...]
    handle: rapier.ColliderHandle
    center: Vector3


class Body:
    """A static collider, and the base of those that move. It is in the world until `remove`."""

    _TYPE = _TYPES.FIXED
    _COLLIDES_WITH = rapier.ActiveCollisionTypes.default_types()

    def __init__(self, context: PhysicsContext, key: str, plan: BodyPlan) -> None:
        self.id = key
        self.plan = plan
        self._context = context
        self.handle = context.world.add_body(rapier.RigidBody.new_body(self._TYPE))
        self._body = context.world.rigid_bodies[self.handle]
        self._parts: dict[str, _BodyPart] = {}
        self._placed: Placement | None = None

    @property
    def item(self) -> SceneObject:
        return self._context.poses.scene.objects[self.id]

    def follow(self, plan: BodyPlan | None = None) -> None:
        """Take up what others did to its objects: to their poses, and with a new plan to anything."""
        place, last = self._placement(self.item), self._placed
        self.plan, self._placed = plan or self.plan, place
        if plan or not last or last.scale != place.scale or self.plan.colliders.keys() - {self.id}:
            self._fit(place)
        if last:
            self._move(last, place)
        else:
            self._body.position = isometry(place)
        self._take_velocity()

    def remove(self) -> None:
        for part in self._parts.values():
            del self._context.owners[part.handle]
        self._context.world.remove_body(self.handle)

    def _take_velocity(self) -> None:
        """A static collider has none."""

    def _move(self, last: Placement, place: Placement) -> None:
        if last[:2] == place[:2]:
            return
        if self._body.is_fixed:
            self._body.body_type = _TYPES.KINEMATIC_POSITION_BASED  # From now on it pushes and carries things.
        if math.dist(last.position, place.position) > _MAX_SWEEP:
            self._body.position = isometry(place)
        self._body.set_next_kinematic_position(isometry(place))

    def _placement(self, item: SceneObject) -> Placement:
        if not (place := placement_of(self._context.poses, item)):
            raise OutOfReachError
        return place

    def _fit(self, place: Placement) -> None:
        """A part whose shape is unchanged is kept, and with it its contacts."""
        context, to_body = self._context, isometry(place).inverse()
        for key in [key for key in self._parts if key not in self.plan.colliders]:
            self._detach(self._parts.pop(key).handle)
        for key, collider in self.plan.colliders.items():
            item = context.poses.scene.objects[key]
            at = place if key == self.id else self._placement(item)
            signature = (collider, item.layer, item.components.mesh, item.components.source, tidy(at.scale, 4))
            if key in self._parts and self._parts[key].signature != signature:
                self._detach(self._parts.pop(key).handle)
            if key not in self._parts:
                convex = collider.trigger or self.plan.kind == "dynamic"
                if not (shaped := shape_of(context.geometry, item, collider, at.scale, convex=convex)):
                    raise OutOfReachError
                self._parts[key] = _BodyPart(signature, self._attach(shaped[0], item, collider), shaped[1])
            offset = rapier.Isometry3(self._parts[key].center)
            relative = offset if key == self.id else to_body * isometry(at) * offset
            context.world.colliders[self._parts[key].handle].position_wrt_parent = relative

    def _attach(self, shape: rapier.SharedShape, item: SceneObject, collider: Collider) -> rapier.ColliderHandle:
        builder = (
            rapier.Collider.new(shape)
            .sensor(collider.trigger)
            .density(0)
            .friction(collider.friction)
            .restitution(collider.restitution)
            .restitution_combine_rule(rapier.CoefficientCombineRule.MAX)
            .collision_groups(groups_of(item.layer, collider.ignore_layers))
            .active_events(rapier.ActiveEvents.COLLISION_EVENTS)
            .active_collision_types(self._COLLIDES_WITH)
        )
        handle = self._context.world.add_collider(builder, self.handle)
        self._context.owners[handle] = ColliderOwner(item.id if collider.trigger else self.id, collider.trigger)
        return handle

    def _detach(self, handle: rapier.ColliderHandle) -> None:
        del self._context.owners[handle]
        self._context.world.remove_collider(handle)

    def _report_pose(self, *, turned: bool = True) -> None:
        poses, body = self._context.poses, self._body
        position, turn = body.translation.to_tuple(), body.rotation.to_tuple()
        local = local_pose(poses, self.item, position, turn) if within_reach(position) else None
        if not (local and self._placed and math.hypot(*local[0]) <= MAX_COORDINATE):
            raise OutOfReachError
        self._placed = Placement(position, turn, self._placed.scale)
        poses.positions[self.id] = tidy(local[0], DIGITS)
        if turned:
            poses.rotations[self.id] = local[1]

    def _velocities(self) -> tuple[Vector3, Vector3]:
        """In metres and radians a second."""
        item, poses = self.item, self._context.poses
        assert item.components.rigid_body
        x, y, z = map(math.radians, poses.spins.get(self.id, item.components.rigid_body.angular_velocity))
        return limited(poses.velocity(item)), limited((x, y, z))


class KinematicBody(Body):
    """A body that moves at its set velocity, and that nothing pushes."""

    _TYPE = _TYPES.KINEMATIC_POSITION_BASED
    _COLLIDES_WITH = rapier.ActiveCollisionTypes.all()

    def drive(self) -> bool:
        """Before a step. False if it has no velocity, and so will have nothing to report."""
        velocity, spin = self._velocities()
        if velocity == spin == STILL:
            return False
        start = self._body.next_position
        turn = rapier.Rotation3.from_scaled_axis(rapier.Vec3(*spin) * STEP_SECONDS) * start.rotation
        turn = rapier.Rotation3.from_quaternion(turn.w, turn.i, turn.j, turn.k)
        shift = rapier.Vec3(*velocity) * STEP_SECONDS
        self._body.set_next_kinematic_position(rapier.Isometry3(start.translation + shift, turn))
        return True

    def report(self) -> None:
        self._report_pose()


class DynamicBody(Body):
    """A body that gravity and collisions move."""

    _TYPE = _TYPES.DYNAMIC

    def report(self) -> None:
        self._report_pose()
        velocity, spin = self._body.linvel.to_tuple(), self._body.angvel.to_tuple()
        if not (within_reach(velocity) and within_reach(spin)):
            raise OutOfReachError
        self._context.poses.velocities[self.id] = tidy(velocity, DIGITS)
        self._context.poses.spins[self.id] = tidy(map(math.degrees, spin), 4)

    def _move(self, last: Placement, place: Placement) -> None:
        self._body.position = isometry(place)

    def _take_velocity(self) -> None:
        self._body.linvel, self._body.angvel = (rapier.Vec3(*each) for each in self._velocities())
        self._body.wake_up()

    def _fit(self, place: Placement) -> None:
        super()._fit(place)
        body, settings, colliders = self._body, self.item.components.rigid_body, self._context.world.colliders
        assert settings
        body.gravity_scale, body.ccd_enabled = settings.gravity_scale, True
        body.linear_damping, body.angular_damping = settings.linear_damping, settings.angular_damping
        body.enabled_rotations = (not settings.lock_rotation,) * 3
        solids = [each for part in self._parts.values() if not (each := colliders[part.handle]).is_sensor]
        mass, volume = max(settings.mass, 1e-6), sum(solid.volume for solid in solids)
        for solid in solids:
            solid.density = mass / volume if volume else 0
        body.set_additional_mass(0 if volume else mass)
        body.recompute_mass_properties_from_colliders(colliders)


def isometry(place: Placement) -> rapier.Isometry3:
    return rapier.Isometry3(place.position, place.rotation)


def groups_of(layer: int, ignored: Iterable[int]) -> rapier.InteractionGroups:
    heeded = (1 << 32) - 1 - sum(1 << each for each in set(ignored))
    return rapier.InteractionGroups(rapier.Group(1 << layer), rapier.Group(heeded))


def limited(velocity: Vector3) -> Vector3:
    if (speed := math.hypot(*velocity)) <= _MAX_SIMULATED_SPEED:
        return velocity
    return tidy((part * _MAX_SIMULATED_SPEED / speed for part in velocity), DIGITS)
