"""Which objects touch: collision and trigger events."""

from collections.abc import Iterable
from typing import Literal, NamedTuple

import rapier3d as rapier

from pie_contracts.world.frames import Touched, WorldEvent
from pie_host_game.physics.body import ColliderOwner, PhysicsContext
from pie_host_world.names import path_of


class _Pair(NamedTuple):
    type: Literal["collision", "trigger"]
    a: str
    b: str


class ContactTracker:
    """Turns rapier's events, which are about colliders and in its own order, into repeatable ones about objects."""

    def __init__(self, context: PhysicsContext) -> None:
        self._context = context
        self._collector = rapier.ChannelEventCollector()
        context.world.event_handler = self._collector  # type: ignore[assignment]  # Its stubs leave this one out.
        self._by_colliders: dict[frozenset[rapier.ColliderHandle], list[_Pair]] = {}
        self._in_contact: set[_Pair] = set()
        self._begun: dict[_Pair, WorldEvent] = {}
        """The event that began each touch, which can still name an object that has been destroyed."""

    def current(self) -> list[WorldEvent]:
        return list(self._begun.values())

    def update(self, frame: int, bumped: Iterable[tuple[str, rapier.ColliderHandle]]) -> list[WorldEvent]:
        """After a step, with what each character is up against. Ends come first, then starts, oldest objects first."""
        owners = self._context.owners
        now = self._drain() | self._in_contact
        for key, handle in bumped:
            now.update(self._pairs(ColliderOwner(key, trigger=False), owners[handle]))
        if now == self._begun.keys():
            return []
        over = [self._begun.pop(pair) for pair in list(self._begun) if pair not in now]
        objects = self._context.poses.scene.objects
        new = sorted(now - self._begun.keys(), key=lambda it: (objects[it.a].rank, objects[it.b].rank, it.type))
        for pair in new:
            a, b = self._reference(pair.a), self._reference(pair.b)
            self._begun[pair] = WorldEvent(type=pair.type, frame=frame, started=True, a=a, b=b)
        ends = [event.model_copy(update={"frame": frame, "started": False}) for event in over]
        return [*ends, *(self._begun[pair] for pair in new)]

    def _drain(self) -> set[_Pair]:
        """Returns the pairs that met in this step, even if they have already parted."""
        owners, met = self._context.owners, set[_Pair]()
        events = self._collector.drain_collision_events()
        for event in events:
            handles = frozenset((event.collider1, event.collider2))
            if event.started and owners.keys() >= handles:
                self._by_colliders[handles] = self._pairs(owners[event.collider1], owners[event.collider2])
                met.update(self._by_colliders[handles])
            else:
                self._by_colliders.pop(handles, None)
        if events:
            self._in_contact = set().union(*self._by_colliders.values())
        return met

    def _pairs(self, one: ColliderOwner, other: ColliderOwner) -> list[_Pair]:
        if one.trigger or other.trigger:
            return [_Pair("trigger", a.id, b.id) for a, b in ((one, other), (other, one)) if a.trigger]
        objects = self._context.poses.scene.objects
        a, b = (one, other) if objects[one.id].rank < objects[other.id].rank else (other, one)
        return [_Pair("collision", a.id, b.id)]

    def _reference(self, key: str) -> Touched:
        scene = self._context.poses.scene
        item = scene.objects[key]
        path, data = path_of(scene, item), item.components.data
        return Touched(id=key, name=item.name, path=path, tags=item.tags or None, data=data or None)
