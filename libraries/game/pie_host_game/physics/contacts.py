"""Which objects touch: collision and trigger events."""

from collections import Counter
from typing import Literal

from pie_contracts.world.frames import Touched, WorldEvent
from pie_host_game.physics.body import PhysicsContext
from pie_host_game.physics.interface import Touch
from pie_host_world.names import path_of
from pie_host_world.scene import Scene, SceneObject

_Pair = tuple[Literal["collision", "trigger"], str, str]


class ContactTracker:
    """Turns the engine's touches, which are of colliders and in its own order, into repeatable events about objects."""

    def __init__(self, context: PhysicsContext) -> None:
        self._context = context
        self._pairs: dict[tuple[int | str, int], list[_Pair]] = {}
        """By two colliders that touch, or by a character and a collider that it is up against."""
        self._counts: Counter[_Pair] = Counter()
        self._grazed: set[_Pair] = set()
        """Those that met and parted in the last step, whose end is still to be told."""
        self._begun: dict[_Pair, tuple[int, WorldEvent]] = {}
        """In which turn each touch began, and its event, which can still name an object that has been destroyed."""
        self._turns = 0

    def current(self) -> list[WorldEvent]:
        return [event for _, event in self._begun.values()]

    def update(self, frame: int, touches: list[Touch]) -> list[WorldEvent]:
        """After a step. Ends come first, then starts, oldest objects first."""
        if not (touches or self._context.bumps or self._grazed):
            return []
        met, parted = self._count(touches)
        parted = (parted | self._grazed) - met
        self._grazed = {pair for pair in met if pair not in self._counts}
        over = sorted(self._begun.pop(pair) for pair in parted if pair not in self._counts and pair in self._begun)
        events = [WorldEvent(type=it.type, frame=frame, started=False, a=it.a, b=it.b) for _, it in over]
        new = [pair for pair in met if pair not in self._begun]
        scene = self._context.poses.scene
        objects = scene.objects
        references = {key: touched(scene, objects[key]) for key in {key for pair in new for key in pair[1:]}}
        for pair in sorted(new, key=lambda pair: (objects[pair[1]].rank, objects[pair[2]].rank, pair[0])):
            event = WorldEvent(type=pair[0], frame=frame, started=True, a=references[pair[1]], b=references[pair[2]])
            self._turns += 1
            self._begun[pair] = self._turns, event
            events.append(event)
        return events

    def _count(self, touches: list[Touch]) -> tuple[set[_Pair], set[_Pair]]:
        """The pairs of objects of which some parts met, and those of which some parted."""
        owners, counts, met, parted = self._context.owners, self._counts, set[_Pair](), set[_Pair]()
        changes: list[tuple[int | str, int, bool]] = [(min(a, b), max(a, b), began) for a, b, began in touches]
        changes += self._context.bumps
        self._context.bumps.clear()
        for one, other, began in changes:
            for pair in self._pairs.pop((one, other), ()):
                parted.add(pair)
                counts[pair] -= 1
                if not counts[pair]:
                    counts.pop(pair)
            if began and other in owners and (isinstance(one, str) or one in owners):
                first = (one, False) if isinstance(one, str) else owners[one][:2]
                pairs = self._pairs[one, other] = self._pairs_of(*first, *owners[other][:2])
                for pair in pairs:
                    met.add(pair)
                    counts[pair] += 1
        return met, parted

    def _pairs_of(self, one: str, is_trigger: bool, other: str, other_is_trigger: bool) -> list[_Pair]:
        if is_trigger or other_is_trigger:
            sides = (one, other, is_trigger), (other, one, other_is_trigger)
            return [("trigger", a, b) for a, b, has_trigger in sides if has_trigger]
        objects = self._context.poses.scene.objects
        return [("collision", one, other) if objects[one].rank < objects[other].rank else ("collision", other, one)]


def touched(scene: Scene, item: SceneObject) -> Touched:
    path, data = path_of(scene, item), item.components.data
    return Touched(id=item.id, name=item.name, path=path, tags=item.tags or None, data=data or None)
