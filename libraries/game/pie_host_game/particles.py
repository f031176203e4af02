"""What a game does for particles: it notes when each emitter starts, and clears away bursts that are over.

Whoever draws them works out the rest from the component and the frame.
"""

import heapq
import math

from pie_contracts.world.components import Particles
from pie_contracts.world.frames import FRAMES_A_SECOND
from pie_contracts.world.transforms import decompose
from pie_host_world.scene import ObjectChanges, Scene, SceneObject
from pie_host_world.transforms import WorldSpace

_POP = Particles(lifetime=0.8, speed=4, spread=180, gravity=4, end_size=0.1)
_USUAL_BURST = 30


class Emitters:
    """The emitters of one game."""

    def __init__(self) -> None:
        self._ends: list[tuple[int, str]] = []
        """A heap of the one-off objects, by the frame in which each is over."""

    def start(self, scene: Scene, changes: ObjectChanges, frame: int) -> None:
        """Call it at the end of an edit's transaction."""
        for before, item in list(changes.values()):
            if not (item and (emitter := item.components.particles)):
                continue
            if emitter.one_off and not before:
                item, emitter = _set_free(scene, item), _burst_of(scene, item, emitter)
                heapq.heappush(self._ends, (frame + math.ceil(emitter.lifetime * FRAMES_A_SECOND), item.id))
            elif _output(item) in (None, _output(before)):
                continue
            scene.put({item.id: item.with_components(particles=emitter.model_copy(update={"started_at": frame}))})

    def ended(self, frame: int) -> list[str]:
        """The ids of the one-off objects that are now over. A mod may have destroyed some."""
        ended = []
        while self._ends and self._ends[0][0] <= frame:
            ended.append(heapq.heappop(self._ends)[1])
        return ended


def _output(item: SceneObject | None) -> tuple[bool, int | None] | None:
    """Whether it flows, and its burst. None if it is switched off."""
    emitter = item.components.particles if item and item.active else None
    return (emitter.per_second > 0, emitter.burst) if emitter and emitter.enabled else None


def _burst_of(scene: Scene, item: SceneObject, given: Particles) -> Particles:
    """What it leaves out is as its parent's particles have it, or else a pop in its parent's colour."""
    has = scene.objects[item.parent].components if item.parent else item.components
    color = has.material and has.material.color
    usual = (item.parent and has.particles) or _POP.model_copy(update={"color": color} if color else {})
    values = {"burst": usual.burst or _USUAL_BURST} | {field: getattr(given, field) for field in given.model_fields_set}
    return usual.model_copy(update=values | {"rate": 0, "enabled": True})


def _set_free(scene: Scene, item: SceneObject) -> SceneObject:
    """With no parent, where it now is."""
    if not item.parent:
        return item
    (x, y, z), origin = WorldSpace(scene).frame(item)
    position, rotation, _ = decompose([*x, 0, *y, 0, *z, 0, *origin, 1])
    return item.but(parent=None, position=position, rotation=rotation)
