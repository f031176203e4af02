"""The physics of one game."""

import contextlib
import math
from collections.abc import Callable, Collection, Iterable, Iterator, Set
from typing import NamedTuple

import rapier3d as rapier

from pie_contracts import ErrorCode, PieError, Vector3
from pie_contracts.world.frames import WorldEvent
from pie_host_game.physics.body import Body, DynamicBody, KinematicBody, OutOfReachError, PhysicsContext, groups_of
from pie_host_game.physics.character_controller import CharacterBody
from pie_host_game.physics.contacts import ContactTracker
from pie_host_game.physics.placement import MAX_REACH, within_reach
from pie_host_game.physics.plans import BodyPlan, owner_of, plan_for
from pie_host_game.poses import Poses
from pie_host_world.geometry import Geometry
from pie_host_world.scene import SceneObject

_CLASSES = {"static": Body, "kinematic": KinematicBody, "dynamic": DynamicBody, "character": CharacterBody}
_Moving = KinematicBody | DynamicBody | CharacterBody


class BodyHit(NamedTuple):
    """The body that a ray hit, by the id of its root."""

    id: str
    distance: float


class Physics:
    """A rapier world that follows a game's objects. It calls rapier in an order that depends only on the scene."""

    def __init__(
        self, world: rapier.PhysicsWorld, poses: Poses, geometry: Geometry, notify: Callable[[str], None]
    ) -> None:
        world.set_num_threads(1)  # For a level of ordinary size, handing over to a pool takes longer than the step.
        self._context = PhysicsContext(world, poses, geometry)
        self._notify = notify
        self.contacts = ContactTracker(self._context)
        self._gravity: Vector3 | None = None
        self._bodies: dict[str, Body] = {}
        self._characters: dict[str, CharacterBody] = {}
        self._kinematic: dict[str, KinematicBody] = {}
        self._dynamic: dict[rapier.RigidBodyHandle, DynamicBody] = {}
        self._awake: list[DynamicBody] = []
        self._plans: dict[str, BodyPlan] = {}
        """Also of those that are out of reach, which come back if they are moved back."""
        self._dependents: dict[str, set[str]] = {}
        self._to_plan: set[str] = set()
        self._to_follow: set[str] = set()
        self._reported: set[str] = set()

    def moved(self, ids: Iterable[str]) -> None:
        """Others changed the pose or velocity of these objects."""
        for key in self._dependents.keys() & ids:
            self._to_follow |= self._dependents[key]

    def edited(self, ids: Iterable[str]) -> None:
        """These objects were made, destroyed, or changed in more than their pose."""
        scene, seen = self._context.poses.scene, set[str]()
        for key in ids:
            self._to_plan.update(self._dependents.get(key, ()))
            if key in scene.objects and key not in seen:
                branch = scene.subtree(scene.objects[key])
                seen.update(item.id for item in branch)
                self._to_plan.update(owner_of(scene, item) for item in branch)
                self._to_plan.update(item.id for item in branch if item.id in self._plans)

    def step(self, frame: int, held: Set[str], gravity: Vector3) -> list[WorldEvent]:
        world = self._context.world
        with _catching_panics():
            self.catch_up()
            if gravity != self._gravity:
                self._gravity, world.gravity = gravity, rapier.Vec3(*gravity)
                world.wake_up_all()
            driven = [body for body in self._kinematic.values() if body.drive()]
            for character in self._characters.values():
                character.walk(held, gravity[1])
            world.step()
            bumped = [(body.id, each) for body in self._characters.values() for each in body.touched()]
            events = self.contacts.update(frame, bumped)
            # One that has just fallen asleep still has its last pose to report.
            were_awake = self._awake
            self._awake = [self._dynamic[handle] for handle in world.active_bodies() if handle in self._dynamic]
            self._report([*driven, *self._characters.values(), *self._awake, *were_awake])
        return events

    def ray(self, origin: Vector3, to: Vector3, ignore: Collection[str] = ()) -> BodyHit | None:
        """The first solid body between two points, other than those whose roots have the ids in `ignore`."""
        length, owners = math.dist(origin, to), self._context.owners
        if not (length and within_reach(origin)):
            return None
        with _catching_panics():
            self.catch_up()
            solids = rapier.QueryFilter().exclude_sensors()
            if ignore:
                solids = solids.predicate(lambda handle, _: owners[handle].id not in ignore)
            x, y, z = ((end - start) / length for start, end in zip(origin, to, strict=True))
            hit = self.queries.cast_ray(rapier.Ray(origin, (x, y, z)), min(length, 2 * MAX_REACH), True, solids)
        return hit and BodyHit(owners[hit[0]].id, hit[1])

    @property
    def queries(self) -> rapier.QueryPipeline:
        """As of the last `catch_up`."""
        return self._context.world.query_pipeline

    def obstacles_to(self, item: SceneObject, ignore: Collection[str], *, characters: bool) -> rapier.QueryFilter:
        """What is solid to this object, other than the bodies whose roots have the ids in `ignore`."""
        owners, collider = self._context.owners, item.components.collider

        def counts(handle: rapier.ColliderHandle, _: rapier.Collider) -> bool:
            key = owners[handle].id
            return key not in ignore and (characters or key not in self._characters)

        groups = groups_of(item.layer, collider.ignore_layers if collider else ())
        return rapier.QueryFilter().exclude_sensors().groups(groups).predicate(counts)

    def catch_up(self) -> None:
        """Take in what others have done to the scene."""
        if not (self._to_plan or self._to_follow):
            return
        replanned, followed = self._to_plan, self._to_follow
        self._to_plan, self._to_follow = set(), set()
        objects = self._context.poses.scene.objects
        for key in sorted(replanned | followed, key=lambda key: objects[key].rank if key in objects else (-1, key)):
            if key in replanned:
                self._replan(key)
            if plan := self._plans.get(key):
                body = self._bodies.get(key) or self._add(key, plan)
                try:
                    body.follow(plan if key in replanned else None)
                except OutOfReachError:
                    self._leave_out(body)
        self._context.world.update_query_pipeline()

    def _replan(self, key: str) -> None:
        scene = self._context.poses.scene
        if old := self._plans.pop(key, None):
            for each in old.depends_on:
                self._dependents[each].remove(key)
                if not self._dependents[each]:
                    del self._dependents[each]
        plan = plan_for(scene, scene.objects[key]) if key in scene.objects else None
        if (body := self._bodies.get(key)) and not (plan and plan.kind == body.plan.kind):
            self._remove(body)
        if plan:
            self._plans[key] = plan
            for each in plan.depends_on:
                self._dependents.setdefault(each, set()).add(key)

    def _add(self, key: str, plan: BodyPlan) -> Body:
        body = self._bodies[key] = _CLASSES[plan.kind](self._context, key, plan)
        if isinstance(body, DynamicBody):
            self._dynamic[body.handle] = body
        elif isinstance(body, KinematicBody):
            self._kinematic[key] = body
        elif isinstance(body, CharacterBody):
            self._characters[key] = body
        return body

    def _remove(self, body: Body) -> None:
        del self._bodies[body.id]
        self._characters.pop(body.id, None)
        self._kinematic.pop(body.id, None)
        self._dynamic.pop(body.handle, None)
        body.remove()

    def _leave_out(self, body: Body) -> None:
        self._remove(body)
        if body.id not in self._reported:
            self._reported.add(body.id)
            causes = f"it is over {MAX_REACH:,.0f} m away or across, or is under a parent that is scaled to nothing"
            self._notify(f'Physics leaves out "{body.item.name}": {causes}.')

    def _report(self, moved: list[_Moving]) -> None:
        """Write what physics did into the poses, parents first."""
        poses = self._context.poses
        bodies = {body.id: body for body in moved if self._bodies.get(body.id) is body}
        under = {key for parent in bodies for key in self._dependents[parent] if key != parent}
        for key in under:
            # What is free stays where it is in the world, and what is kinematic is carried along.
            if isinstance(body := self._bodies.get(key), DynamicBody):
                bodies[key] = body
            elif isinstance(body, KinematicBody):
                self._to_follow.add(key)
        nested = sorted(under & bodies.keys(), key=lambda key: (len(list(poses.scene.lineage(bodies[key].item))), key))
        for key in [*(key for key in bodies if key not in under), *nested]:
            try:
                bodies[key].report()
            except OutOfReachError:
                self._leave_out(bodies[key])
        poses.changed(bodies)


@contextlib.contextmanager
def _catching_panics() -> Iterator[None]:
    try:
        yield
    except BaseException as error:
        if type(error).__name__ != "PanicException":  # It is no `Exception`, and there is no module to import it from.
            raise
        raise PieError(ErrorCode.INTERNAL, f"the physics engine crashed ({error}).") from None
