"""Where an action's words put an object, worked out from bounds. Left is -X, up is +Y and forward is -Z."""

import math
from collections.abc import Callable, Sequence

from pie_contracts import JsonObject, Vector3
from pie_contracts.world.transforms import Basis, cross, dot, tidy
from pie_host_world.placement.boxes import to_side, to_top
from pie_llm.compact_mode.scene.level import LevelObject, LevelView
from pie_llm.compact_mode.unclear import UnclearError

STEPS = {
    "left": (0, -1),
    "right": (0, 1),
    "up": (1, 1),
    "down": (1, -1),
    "forward": (2, -1),
    "back": (2, 1),
    "north": (2, -1),
    "south": (2, 1),
    "east": (0, 1),
    "west": (0, -1),
    "dx": (0, 1),
    "dy": (1, 1),
    "dz": (2, 1),
}
"""Keys whose value is a distance, each with its axis and direction."""
_SIDES = {
    "left_of": (0, -1),
    "right_of": (0, 1),
    "above": (1, 1),
    "below": (1, -1),
    "behind": (2, -1),
    "front_of": (2, 1),
}
RELATIONS = ("on", "beside", *_SIDES, "of", "toward", "away_from", "between")
"""Keys whose value is another object."""
KEYS = ("at", "to", "x", "y", "z", *STEPS, *RELATIONS, "by")
_GAP_METRES = 0.5

Find = Callable[[str], list[LevelObject]]


def destination(item: LevelObject, action: JsonObject, find: Find, level: LevelView) -> Vector3:
    """Of the object's origin, in the world."""
    place = list(item.world_position)
    steps = [(axis, sign * action[key]) for key, (axis, sign) in STEPS.items() if action.get(key)]
    spot, by = action.get("at", action.get("to")), action.get("by")
    if isinstance(spot, list):
        place = list(spot)
    relation = next((key for key in RELATIONS if key in action), "at" if isinstance(spot, str) else None)
    if relation == "between":
        ends = [each.world_position for phrase in action[relation] for each in find(phrase)]
        if len({*ends}) < 2:
            raise UnclearError(f'Between which two objects should "{item.name}" go?')
        place = [sum(end[axis] for end in ends) / len(ends) for axis in range(3)]
    elif relation:
        anchor = one(find(str(action.get(relation, spot))), but=item)
        if relation in ("of", "at", "beside", *_SIDES) and len(steps) == 1:  # "Two to the left of the well".
            axis, distance = steps.pop()
            place = _at_side(item, anchor, axis, math.copysign(1, distance), abs(distance))
        else:
            place = _related(item, anchor, relation, by if isinstance(by, int | float) else None, level)
    for axis, key in enumerate("xyz"):
        place[axis] = action.get(key, place[axis])
    for axis, distance in [*steps, *(enumerate(by) if isinstance(by, list) else ())]:
        place[axis] += distance
    return tidy(place)


def one(items: list[LevelObject], but: LevelObject) -> LevelObject:
    if len(others := [each for each in items if each.id != but.id]) != 1:
        raise UnclearError(f'Which one object should "{but.name}" go by?')
    return others[0]


def _related(item: LevelObject, anchor: LevelObject, relation: str, by: float | None, level: LevelView) -> list[float]:
    if relation == "on":
        return _moved(item, to_top(item.box, anchor.box, level.top_of(anchor)))
    if relation in ("toward", "away_from"):
        way = [there - here for here, there in zip(item.world_position, anchor.world_position, strict=True)]
        way[1] = way[1] if math.hypot(way[0], way[2]) < 1e-6 else 0
        if not (length := math.hypot(*way)):
            raise UnclearError(f'"{item.name}" is just where "{anchor.name}" is. Which way should it go?')
        share = min((by or 1) / length, 1) if relation == "toward" else -(by or 1) / length
        return [here + part * share for here, part in zip(item.world_position, way, strict=True)]
    if relation == "beside":
        places = [_at_side(item, anchor, axis, sign, by) for axis in (0, 2) for sign in (1, -1)]
        return next((place for place in places if _is_free(item, place, level)), places[0])
    if relation in _SIDES:
        axis, sign = _SIDES[relation]
        faces_forward = anchor.kind == "camera" or anchor.component("characterController") is not None
        return _at_side(item, anchor, axis, -sign if axis == 2 and faces_forward else sign, by)
    return list(anchor.world_position)


def _at_side(item: LevelObject, anchor: LevelObject, axis: int, sign: float, distance: float | None) -> list[float]:
    """A distance is between their middles, unless they would then overlap."""
    touching = (item.box.size[axis] + anchor.box.size[axis]) / 2
    gap = distance - touching if distance and distance >= touching else distance or _GAP_METRES
    return _moved(item, to_side(item.box, anchor.box, axis, sign, gap, level=bool(item.bounds and anchor.bounds)))


def _moved(item: LevelObject, shift: list[float]) -> list[float]:
    return [here + part for here, part in zip(item.world_position, shift, strict=True)]


def _is_free(item: LevelObject, place: list[float], level: LevelView) -> bool:
    shift = [there - here for here, there in zip(item.world_position, place, strict=True)]
    low, high = ([corner[axis] + shift[axis] for axis in range(3)] for corner in (item.box.min, item.box.max))
    others = (each.box for each in level if each.component("mesh") is not None and each.id != item.id)
    return not any(all(low[k] < box.max[k] - 0.01 and box.min[k] + 0.01 < high[k] for k in range(3)) for box in others)


def local_position(place: Sequence[float], parent: str | None, level: LevelView) -> Vector3:
    """A place in the world, as the position of an object under this parent."""
    if not (holder := level.items.get(parent or "")):
        return tidy(place)
    offset = [there - origin for there, origin in zip(place, holder.world_position, strict=True)]
    return in_axes(level.axes(parent), offset)


def in_axes(axes: Basis, vector: Sequence[float]) -> Vector3:
    """How much of each axis makes up the vector."""
    x, y, z = axes
    if abs(volume := dot(x, cross(y, z))) < 1e-18:
        raise UnclearError("Its parent is scaled to nothing, so it cannot be placed.")
    return tidy([dot(vector, normal) / volume for normal in (cross(y, z), cross(z, x), cross(x, y))])
