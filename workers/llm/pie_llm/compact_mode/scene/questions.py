"""Answers about the level. Code writes them from what it has read, so they cannot be made up."""

import math

from pie_contracts import Vector3
from pie_contracts.wording import listing
from pie_llm.compact_mode.scene import colors, fields
from pie_llm.compact_mode.scene.level import ORIGIN, LevelObject, LevelView
from pie_llm.compact_mode.scene.selectors import extreme

_MAX_DESCRIBED = 10
_AXES = {"x": 0, "y": 1, "z": 2}
_DIMENSIONS = {"width": (0, "wide"), "height": (1, "tall"), "depth": (2, "deep")}
COMPARATIVES = ("taller", "shorter", "bigger", "smaller", "wider", "longer", "higher", "lower", "heavier", "brighter")


def about_matches(verb: str, phrase: str, items: list[LevelObject]) -> str:
    """The answer to `count`, `exists` or `find`."""
    if not items:
        lead = {"count": "There are none (0): nothing", "exists": "No, nothing", "find": "Nothing"}[verb]
        return f'{lead} in the level fits "{phrase}".'
    if verb == "count":
        return f"There {'is' if len(items) == 1 else 'are'} {len(items):,}."
    names = listing([item.name for item in items], most=40)
    return f"Yes: {names}." if verb == "exists" else f"{names}."


def distances(items: list[LevelObject], others: list[LevelObject]) -> str:
    pairs = [(item, other) for item in items[:_MAX_DESCRIBED] for other in others if item is not other]
    lines = (
        f"{_number(math.dist(item.world_position, other.world_position))} m from {item.name} to {other.name}."
        for item, other in pairs[:_MAX_DESCRIBED]
    )
    return "\n".join(lines) or "That is one and the same object."


def compared(items: list[LevelObject], comparative: str) -> str:
    best = extreme(comparative, items)
    return f"{best[0].name} is {comparative}." if len(best) == 1 else f"Neither is {comparative}: they are the same."


def described(items: list[LevelObject], attribute: str, level: LevelView) -> str:
    lines = [f"{item.name} {_about(item, attribute, level)}." for item in items[:_MAX_DESCRIBED]]
    more = [f"There are {len(items) - len(lines):,} more."] if len(items) > len(lines) else []
    return "\n".join(lines + more)


def _about(item: LevelObject, attribute: str, level: LevelView) -> str:
    if attribute in _AXES:
        return f"is at {attribute} = {_number(item.world_position[_AXES[attribute]])}"
    if attribute in _DIMENSIONS:
        axis, word = _DIMENSIONS[attribute]
        return f"is {_number(item.box.size[axis])} m {word}"
    match attribute:
        case "position":
            return f"is at {_vector(item.world_position)}"
        case "rotation":
            return f"has the rotation {_vector(item.rotation or ORIGIN)}, in degrees"
        case "scale":
            return f"has the scale {_vector(item.scale or (1, 1, 1))}"
        case "size":
            return "is {} m wide, {} m tall and {} m deep".format(*map(_number, item.box.size))
        case "color":
            return f"is {_color(item.color)}" if item.color else "has no colour of its own"
        case "shape":
            return f"is a {item.kind}"
        case "tags":
            return f"is tagged {listing(item.tags)}" if item.tags else "has no tags"
        case "parent":
            return f"is under {parent.name}" if (parent := level.items.get(item.parent or "")) else "has no parent"
        case "children":
            names = [each.name for each in level.children(item)]
            return f"has {len(names):,} under it: {listing(names)}" if names else "has no children"
        case "visible":
            hidden = any(each.active is False for each in (item, *level.ancestors(item)))
            return "is hidden: no, it is not active" if hidden else "is visible: yes, it is active"
        case "components":
            return f"has {listing([*(item.components or ())]) or 'no components'}"
        case "everything":
            shown = ["shape", "position", *["size"] * bool(item.bounds), *["color"] * bool(item.color)]
            shown += [*["tags"] * bool(item.tags), *["parent"] * bool(item.parent), "components"]
            return "; ".join(_about(item, each, level) for each in shown)
    if attribute in fields.SWITCHES:
        return f"has {'no' if item.component(fields.SWITCHES[attribute]) is None else 'a'} {fields.SWITCHES[attribute]}"
    value = fields.value_of(item, attribute)
    return f"has no {attribute}" if value is None else f"has the {attribute} {_number(value)}"


def _color(color: str) -> str:
    names = colors.names_of(color)
    everyday = [name for name in names[1:] if name not in names[0] and name != "grey"][-1:]
    return f"{names[0]} ({', '.join([*everyday, color])})"


def _number(value: object) -> str:
    return f"{round(value, 2) + 0.0:.12g}" if isinstance(value, float) else str(value)


def _vector(vector: Vector3) -> str:
    return f"({', '.join(map(_number, vector))})"
