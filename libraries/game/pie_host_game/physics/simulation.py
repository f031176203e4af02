"""The physics of one game."""

import math
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence, Set
from typing import NamedTuple, NoReturn

from pie_contracts import ErrorCode, PieError, Vector3
from pie_contracts.world.frames import WorldEvent
from pie_host_game.input.controls import Controls
from pie_host_game.physics.body import Body, ColliderOwner, DynamicBody, KinematicBody, OutOfReachError, PhysicsContext
from pie_host_game.physics.character_controller import CharacterBody
from pie_host_game.physics.contacts import ContactTracker
from pie_host_game.physics.interface import MAX_REACH, PhysicsWorld, Solids
from pie_host_game.physics.joints import Joints
from pie_host_game.physics.placement import ParentSpace, parent_space
from pie_host_game.physics.plans import BodyPlan, owner_of, plan_for
from pie_host_game.poses import Poses
from pie_host_world.geometry import Geometry
from pie_host_world.scene import SceneObject

_CLASSES = {"static": Body, "kinematic": KinematicBody, "dynamic": DynamicBody, "character": CharacterBody}
_STEPS_BETWEEN_REACH_CHECKS = 60
"""For dynamic bodies. Checking them as they are read would make a game depend on who is looking at it."""


class BodyHit(NamedTuple):
    """The body that a ray hit, by the id of its root."""

    id: str
    distance: float


class Physics:
    """A physics world that follows a game's objects. It is called in an order that depends only on the scene."""

    def __init__(self, world: PhysicsWorld, poses: Poses, geometry: Geometry, notify: Callable[[str], None]) -> None:
        self._context = PhysicsContext(world, poses, geometry)
        self._notify = notify
        self.contacts = ContactTracker(self._context)
        self._gravity: Vector3 | None = None
        self._bodies: dict[str, Body] = {}
        self.joints = Joints(self._context, self._bodies, notify)
        self._characters: dict[str, CharacterBody] = {}
        self._driven: dict[str, KinematicBody] = {}
        """The kinematic bodies that have a velocity."""
        self._dynamic: dict[str, DynamicBody] = {}
        self._awake: set[str] = set()
        """The dynamic bodies that were awake when they were last read or changed, and so move in the next step."""
        self._asleep: set[str] = set()
        """Those that were asleep. Any other is unread already, so a step need not ask about it."""
        self._plans: dict[str, BodyPlan] = {}
        """Also of those that are out of reach, which come back if they are moved back."""
        self._dependents: dict[str, set[str]] = {}
        """The roots of the bodies that depend on each object."""
        self._carriers: set[str] = set()
        """The objects on which several bodies depend."""
        self._to_plan: set[str] = set()
        self._to_refit: set[str] = set()
        self._to_follow: set[str] = set()
        self._reported: set[str] = set()
        self._ignored_by_ray: set[str] = set()
        self._seen_by_ray = world.solids(ignored=self._ignored_by_ray)
        poses.fetch = self._fetch

    def moved(self, ids: Iterable[str]) -> None:
        """Others changed the pose or velocity of these objects."""
        for key in self._dependents.keys() & ids:
            for root in self._dependents[key]:
                plan = self._plans[root]
                if key in plan.placed_by:
                    self._to_follow.add(root)
                elif key in plan.shaped_by:
                    self._to_refit.add(root)

    def edited(self, ids: Iterable[str]) -> None:
        """These objects were made, destroyed, or changed in more than their pose."""
        scene, seen = self._context.poses.scene, set[str]()
        for key in ids:
            self._to_plan.update(self._dependents.get(key, ()))
            if key not in scene.objects:
                self.joints.edited(key, None)
            elif key not in seen:
                branch = scene.subtree(scene.objects[key])
                seen.update(item.id for item in branch)
                self._to_plan.update(owner_of(scene, item) for item in branch)
                self._to_plan.update(item.id for item in branch if item.id in self._plans)
                for item in branch:
                    self.joints.edited(item.id, item)

    def step(self, frame: int, controls: Controls, gravity: Vector3) -> list[WorldEvent]:
        context = self._context
        try:
            self.catch_up()
            if gravity != self._gravity:
                self._gravity, context.disturbed = gravity, True
                context.world.set_gravity(gravity)
            moved: dict[str, Body] = dict(self._driven)
            for body in self._driven.values():
                body.drive()
            for key, character in self._characters.items():
                if character.walk(controls, gravity[1]):
                    moved[key] = character
            touches = context.world.step()
            context.steps, context.disturbed = context.steps + 1, False
            for character in self._characters.values():
                character.feel()
            events = self.contacts.update(frame, touches)
            self._report(moved)
            if self._dynamic and not context.steps % _STEPS_BETWEEN_REACH_CHECKS:
                self._check_reach()
        except BaseException as error:
            _raise_as_ordinary(error)
        return events

    def ray(self, origin: Vector3, to: Vector3, ignore: Collection[str] = ()) -> BodyHit | None:
        """The first solid body between two points, other than those whose roots have the ids in `ignore`."""
        if not ((length := math.dist(origin, to)) and math.hypot(*origin) <= MAX_REACH):
            return None
        direction = (to[0] - origin[0]) / length, (to[1] - origin[1]) / length, (to[2] - origin[2]) / length
        try:
            self.catch_up()
            self._ignored_by_ray.clear()
            self._ignored_by_ray.update(ignore)
            hit = self._seen_by_ray.ray(origin, direction, length if length < 2 * MAX_REACH else 2 * MAX_REACH)
        except BaseException as error:
            _raise_as_ordinary(error)
        return hit and BodyHit(self._context.owners[hit[0]].id, hit[1])

    def obstacles_to(self, item: SceneObject, ignore: Collection[str], *, characters: bool) -> Solids:
        """What is solid to this object as of the last `catch_up`, but for the bodies whose roots are in `ignore`."""
        collider = item.components.collider
        layers = item.layer, collider.ignore_layers if collider else ()
        return self._context.world.solids(layers=layers, ignored=ignore, characters=characters)

    @property
    def owners(self) -> Mapping[int, ColliderOwner]:
        """By the numbers that queries give."""
        return self._context.owners

    def catch_up(self) -> None:
        """Take in what others have done to the scene."""
        if not (self._to_follow or self._to_plan or self._to_refit or self.joints.is_behind):
            return
        if self.joints.is_behind:
            self._to_plan |= self.joints.plan()
        replanned, refitted = self._to_plan, self._to_plan | self._to_refit
        keys, poses = self._to_follow | refitted, self._context.poses
        self._to_plan, self._to_refit, self._to_follow = set(), set(), set()
        objects, spaces = poses.scene.objects, dict[str | None, ParentSpace]()
        for _, key in sorted([(objects[key].order if key in objects else -1, key) for key in keys]):
            if key in replanned:
                self._replan(key)
            if key not in self._plans:
                continue
            item, body = objects[key], self._bodies[key] if key in self._bodies else self._add(key, self._plans[key])
            if item.parent not in spaces:
                spaces[item.parent] = parent_space(poses, item)
            try:
                body.follow(item, spaces[item.parent], refit=key in refitted)
            except OutOfReachError:
                self._leave_out(body)
                continue
            if key in self._dynamic:
                self._dynamic[key].take_velocity()
                self._awake.add(key)
            elif type(body) is KinematicBody:
                body.take_velocity()
                if body.is_driven:
                    self._driven[key] = body
                else:
                    self._driven.pop(key, None)
        if self.joints.is_behind:
            self.joints.join()

    def _replan(self, key: str) -> None:
        scene = self._context.poses.scene
        if old := self._plans.pop(key, None):
            for each in old.depends_on:
                self._dependents[each].remove(key)
                if len(self._dependents[each]) == 1:
                    self._carriers.remove(each)
                elif not self._dependents[each]:
                    del self._dependents[each]
        is_jointed = key in self.joints.dependents
        plan = plan_for(scene, scene.objects[key], is_jointed=is_jointed) if key in scene.objects else None
        if body := self._bodies.get(key):
            if plan and plan.kind == body.plan.kind:
                body.plan = plan
            else:
                self._remove(body)
        if plan:
            self._plans[key] = plan
            for each in plan.depends_on:
                self._dependents.setdefault(each, set()).add(key)
                if len(self._dependents[each]) == 2:
                    self._carriers.add(each)

    def _add(self, key: str, plan: BodyPlan) -> Body:
        body = self._bodies[key] = _CLASSES[plan.kind](self._context, key, plan)
        if isinstance(body, DynamicBody):
            self._dynamic[key] = body
        elif isinstance(body, CharacterBody):
            self._characters[key] = body
        self.joints.body_changes(key)
        return body

    def _remove(self, body: Body) -> None:
        self._context.poses.read_in([body.id])
        del self._bodies[body.id]
        self._characters.pop(body.id, None)
        self._driven.pop(body.id, None)
        self._dynamic.pop(body.id, None)
        self._awake.discard(body.id)
        self._asleep.discard(body.id)
        self.joints.body_changes(body.id)
        body.remove()

    def _leave_out(self, body: Body) -> None:
        self._remove(body)
        if body.id not in self._reported:
            self._reported.add(body.id)
            causes = f"it is over {MAX_REACH:,.0f} m away or across, or is under a parent that is scaled to nothing"
            self._notify(f'Physics leaves out "{body.item.name}": {causes}.')

    def _report(self, moved: dict[str, Body]) -> None:
        """Write what physics did into the poses, parents first. Dynamic bodies are only marked as unread."""
        poses, fallen, self._awake = self._context.poses, self._awake, set()
        if self._asleep:
            fallen.update(self._context.world.awake(self._asleep))
        if fallen:
            self._asleep -= fallen
            poses.unread |= fallen
            poses.changed(fallen)
        if carriers := self._carriers and (self._carriers & fallen) | (moved.keys() & self._carriers):
            moved = self._with_passengers(moved, carriers)
        for body in moved.values():
            try:
                body.report()
            except OutOfReachError:
                self._leave_out(body)
        poses.changed(moved)

    def _with_passengers(self, moved: dict[str, Body], carriers: Set[str]) -> dict[str, Body]:
        """What is free stays where it is in the world, and what is kinematic is carried along."""
        under = {key for parent in carriers for key in self._dependents[parent] if key != parent} & self._bodies.keys()
        carried = {key for key in under if self._plans[key].kind == "kinematic"}
        self._to_follow |= carried
        nested = sorted(under - (carried - moved.keys()), key=lambda key: (len(self._plans[key].placed_by), key))
        return {key: self._bodies[key] for key in [*(key for key in moved if key not in under), *nested]}

    def _fetch(self, keys: Sequence[str]) -> None:
        for key, state in zip(keys, self._context.world.states(keys), strict=True):
            self._dynamic[key].take_state(state)
        awake = self._context.world.awake(read := set(keys))
        self._awake.update(awake)
        self._asleep |= read.difference(awake)

    def _check_reach(self) -> None:
        awake = sorted(self._context.world.awake(self._dynamic.keys()))
        for key, (position, _, velocity, spin) in zip(awake, self._context.world.states(awake), strict=True):
            if not (math.hypot(*position) <= MAX_REACH and math.hypot(*velocity, *spin) <= MAX_REACH):
                self._leave_out(self._dynamic[key])


def _raise_as_ordinary(error: BaseException) -> NoReturn:
    if type(error).__name__ != "PanicException":  # It is no `Exception`, and there is no module to import it from.
        raise error
    raise PieError(ErrorCode.INTERNAL, f"the physics engine crashed ({error}).") from None
