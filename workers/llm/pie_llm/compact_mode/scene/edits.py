"""Each action that changes the scene, as edits for `scene_object_edit`."""

import math
from collections.abc import Callable

from pie_contracts import JsonObject
from pie_contracts.world.scene import NO_PARENT, Bounds
from pie_contracts.world.transforms import decompose, tidy
from pie_llm.compact_mode.scene import colors, fields, placement
from pie_llm.compact_mode.scene.level import ORIGIN, SIZES, LevelObject, LevelView
from pie_llm.compact_mode.scene.placement import Find, destination, in_axes, local_position, one
from pie_llm.compact_mode.unclear import UnclearError

_ON: JsonObject = {"enabled": True}
OTHER_KINDS: dict[str, JsonObject] = {
    "light": {"light": _ON},
    "spotlight": {"light": {"type": "spot"}},
    "directional light": {"light": {"type": "directional"}},
    "camera": {"camera": _ON},
    "text": {"text": _ON},
    "empty": {},
}
DIMENSIONS = {"width": 0, "height": 1, "depth": 2, "x": 0, "y": 1, "z": 2}
MAX_COUNT = 200
_PAINT = {"light": "light", "text": "text"}


class EditBuilder:
    """Turns an action into edits. The verb `move` is handled by `_move`, and so on."""

    def __init__(self, level: LevelView, find: Find) -> None:
        self._level = level
        self._find = find

    def edits(self, action: JsonObject) -> list[JsonObject]:
        verb = next(iter(action))
        if verb == "create":
            return self._create(action)
        if not (items := self._level.with_ids(item.id for item in self._find(action[verb]))):
            raise UnclearError("Which object do you mean?")
        if verb in ("move", "rotate", "scale", "delete", "duplicate", "attach"):
            items = self._level.outermost(items)
        if verb == "delete":
            return [{"action": "destroy", "target": item.id} for item in items]
        if verb in ("hide", "show"):
            return [{"action": "update", "target": item.id, "active": verb == "show"} for item in items]
        if verb == "duplicate":
            return [edit for item in items for edit in self._duplicate(item, action)]
        if verb in ("swap", "move", "rename"):
            changes = getattr(self, f"_{verb}")(items, action)
        else:
            change: Callable[[LevelObject, JsonObject], JsonObject] = getattr(self, f"_{verb}")
            changes = {item.id: change(item, action) for item in items}
        return [{"action": "update", "target": key, **change} for key, change in changes.items()]

    def _create(self, action: JsonObject) -> list[JsonObject]:
        kind, size = action["create"], action.get("size", 1)
        edit: JsonObject = {"action": "create"}
        scale = list(size) if isinstance(size, list) else [size] * 3
        if kind in SIZES:
            edit["primitive"] = kind
            for key in ("width", "height", "depth"):
                if key in action and (natural := SIZES[kind][DIMENSIONS[key]]):
                    scale[DIMENSIONS[key]] = action[key] / natural
        elif kind not in OTHER_KINDS:
            edit["prefab"] = kind
        elif components := OTHER_KINDS[kind]:
            edit["components"] = {name: dict(values) for name, values in components.items()}
        extent = tidy([each * factor for each, factor in zip(SIZES.get(kind, ORIGIN), scale, strict=True)])
        low, high = (tidy([each * half for each in extent]) for half in (-0.5, 0.5))
        new = LevelObject(id="", name=kind, path=kind, world_position=ORIGIN, components=edit.get("components"))
        if kind in SIZES:
            new.bounds, new.components = Bounds(min=low, max=high, center=ORIGIN, size=extent), {"mesh": {}}
        if scale != [1, 1, 1]:
            edit["scale"] = scale
        if "parent" in action:
            new.parent = edit["parent"] = one(self._find(action["parent"]), but=new).id
            if not any(key in action for key in placement.KEYS):
                new.world_position = self._level.items[edit["parent"]].world_position
        if "tag" in action:
            edit["tags"] = [action["tag"]]
        if settings := {key: value for key, value in action.items() if key in ("physics", "text", "intensity", "mass")}:
            edit = _merged(edit, self._set(new, settings))
        return self._placed(_merged(edit, self._looks(new, action)), new, action)

    def _duplicate(self, item: LevelObject, action: JsonObject) -> list[JsonObject]:
        copy = item.model_copy(update={"id": ""})  # It may go on top of its original.
        return self._placed({"action": "duplicate", "target": item.id} | self._looks(item, action), copy, action)

    def _looks(self, item: LevelObject, action: JsonObject) -> JsonObject:
        named = {"name": action["name"]} if "name" in action else {}
        return named | (self._color(item, {"to": action["color"]}) if "color" in action else {})

    def _placed(self, edit: JsonObject, item: LevelObject, action: JsonObject) -> list[JsonObject]:
        """Several stand in a row, a stack or a circle."""
        if not 1 <= (count := action.get("count", 1)) <= MAX_COUNT:
            raise UnclearError(f"I can make from 1 to {MAX_COUNT} at a time.")
        first = destination(item, action, self._find, self._level)
        axis = DIMENSIONS[action.get("along", "x")]
        step = [0.0, 0.0, 0.0]
        step[axis] = action.get("apart") or (item.box.size[axis] or 1) * (1 if axis == 1 else 1.5)
        if edit["action"] == "duplicate" and not any(key in action for key in ("at", "to", *placement.RELATIONS)):
            if first != item.world_position:
                step = [there - here for here, there in zip(item.world_position, first, strict=True)]
            else:  # In its original's place it could not be seen.
                first = tidy([here + part for here, part in zip(first, step, strict=True)])
        elif "on" in action and axis != 1:
            first = tidy([here - part * (count - 1) / 2 for here, part in zip(first, step, strict=True)])
        edits = []
        for number in range(count):
            place = [here + part * number for here, part in zip(first, step, strict=True)]
            if radius := action.get("circle"):
                angle = math.tau * number / count
                place = [first[0] + radius * math.cos(angle), first[1], first[2] + radius * math.sin(angle)]
            numbered = {"name": f"{edit['name']} {number + 1}"} if count > 1 and "name" in edit else {}
            edits.append(edit | numbered | {"position": local_position(place, item.parent, self._level)})
        return edits

    def _move(self, items: list[LevelObject], action: JsonObject) -> dict[str, JsonObject]:
        if not any(key in action for key in placement.KEYS if key != "by") and not isinstance(action.get("by"), list):
            raise UnclearError(f'Where should "{items[0].name}" go?')
        return {item.id: self._put(item, destination(item, action, self._find, self._level)) for item in items}

    def _put(self, item: LevelObject, place: tuple[float, float, float]) -> JsonObject:
        return {"position": local_position(place, item.parent, self._level)}

    def _swap(self, items: list[LevelObject], action: JsonObject) -> dict[str, JsonObject]:
        pair = self._level.with_ids(item.id for item in [*items, *self._find(action["with"])])
        if len(pair) != 2:
            raise UnclearError("Which two objects should change places?")
        return {item.id: self._put(item, other.world_position) for item, other in (pair, pair[::-1])}

    def _rename(self, items: list[LevelObject], action: JsonObject) -> dict[str, JsonObject]:
        names = [action["to"]] if len(items) == 1 else [f"{action['to']} {n + 1}" for n in range(len(items))]
        return {item.id: {"name": name} for item, name in zip(items, names, strict=True)}

    def _rotate(self, item: LevelObject, action: JsonObject) -> JsonObject:
        angles, axis = list(item.rotation or ORIGIN), DIMENSIONS[action.get("axis", "y")]
        if "face" in action:
            there = local_position(one(self._find(action["face"]), but=item).world_position, item.parent, self._level)
            x, y, z = (end - start for start, end in zip(item.position or ORIGIN, there, strict=True))
            pitch = math.degrees(math.atan2(y, math.hypot(x, z))) if item.kind in ("camera", "light") else 0
            angles = [pitch, math.degrees(math.atan2(-x, -z)), 0]
        elif isinstance(action.get("to"), list):
            angles = action["to"]
        elif "to" in action:
            angles[axis] = action["to"]
        elif "degrees" in action:
            angles[axis] += action["degrees"]
        else:
            raise UnclearError(f'By how many degrees should "{item.name}" turn?')
        return {"rotation": tidy(angles)}

    def _scale(self, item: LevelObject, action: JsonObject) -> JsonObject:
        along = action.get("along")
        if along not in (None, *DIMENSIONS, "length") or (item.kind == "light" and "to" not in action):
            field = along or "intensity"
            if not isinstance(value := fields.value_of(item, field), int | float):
                raise UnclearError(f'"{item.name}" has no {field}.')
            return self._set(item, {field: action.get("to", value * _factor(action, value, item))})
        scale, size = list(item.scale or (1, 1, 1)), item.box.size
        world_axis = DIMENSIONS.get(along or "", size.index(max(size)))
        own_axis = world_axis if along in (None, "x", "y", "z") else self._own_axis(item, world_axis)
        if isinstance(action.get("to"), list):
            return {"scale": action["to"]}
        for axis in [own_axis] if along else range(3):
            scale[axis] = action["to"] if "to" in action else scale[axis] * _factor(action, size[world_axis], item)
        if not all(scale):
            raise UnclearError(f'That would leave nothing of "{item.name}". How large should it be?')
        return {"scale": tidy(scale)}

    def _own_axis(self, item: LevelObject, world_axis: int) -> int:
        """The one that points most nearly that way."""
        shares = [abs(axis[world_axis]) / (math.hypot(*axis) or 1) for axis in self._level.axes(item.id)]
        return shares.index(max(shares))

    def _color(self, item: LevelObject, action: JsonObject) -> JsonObject:
        color = action.get("to")
        if "like" in action:
            color = one(self._find(action["like"]), but=item).color
        elif color in colors.SHADES:
            color = item.color and colors.shaded(item.color, color)
        if not color:
            raise UnclearError(f'Which colour should "{item.name}" be?')
        return {"components": {_PAINT[item.kind]: {"color": color}}} if item.kind in _PAINT else {"color": color}

    def _attach(self, item: LevelObject, action: JsonObject) -> JsonObject:
        return self._under(item, one(self._find(action["to"]), but=item).id)

    def _detach(self, item: LevelObject, action: JsonObject) -> JsonObject:
        return self._under(item, None)

    def _under(self, item: LevelObject, parent: str | None) -> JsonObject:
        """It keeps its place, turn and size in the world."""
        outer = self._level.axes(parent)
        columns = [*(in_axes(outer, axis) for axis in self._level.axes(item.id)), ORIGIN]
        _, rotation, scale = decompose([value for column in columns for value in (*column, 0)])
        position = local_position(item.world_position, parent, self._level)
        turned = {"rotation": rotation, "scale": tidy(scale)} if outer != self._level.axes(item.parent) else {}
        return {"parent": parent or NO_PARENT, "position": position} | turned

    def _tag(self, item: LevelObject, action: JsonObject) -> JsonObject:
        used = (tag for each in self._level for tag in each.tags or () if tag.casefold() == action["as"].casefold())
        return {"tags": [*(item.tags or ()), next(used, action["as"])]}

    def _untag(self, item: LevelObject, action: JsonObject) -> JsonObject:
        kept = [tag for tag in item.tags or () if tag.casefold() != action.get("as", tag).casefold()]
        if kept == item.tags:
            raise UnclearError(f'"{item.name}" has no such tag.')
        return {"tags": kept}

    def _set(self, item: LevelObject, action: JsonObject) -> JsonObject:
        edit: JsonObject = {}
        for key, value in action.items():
            if key in ("layer", "shape"):
                edit["primitive" if key == "shape" else key] = value
            elif key in fields.SWITCHES and isinstance(value, bool):
                component = fields.SWITCHES[key]
                edit = _merged(edit, {"components": {component: _ON}} if value else {"remove": [component]})
            elif key != "set":
                edit = _merged(edit, {"components": {fields.holder(item, key): {key: value}}})
        if not edit:
            raise UnclearError(f'What should change about "{item.name}"?')
        return edit


def _factor(action: JsonObject, present: float, item: LevelObject) -> float:
    if "times" in action:
        return float(action["times"])
    if not present or not action.keys() & {"meters", "add"}:
        raise UnclearError(f'By how much should "{item.name}" change?')
    return float(action["meters"] if "meters" in action else present + action["add"]) / present


def _merged(edit: JsonObject, more: JsonObject) -> JsonObject:
    """Components' fields, and lists, add up."""
    merged = dict(edit)
    for key, value in more.items():
        if isinstance(value, dict):
            value = _merged(edit.get(key, {}), value)
        merged[key] = [*edit.get(key, ()), *value] if key == "remove" else value
    return merged
