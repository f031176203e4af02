"""The ways to shorten a result for a model, which a capability chooses from with `brief_result`.

It is done after the call, so hooks and programs get every field, and an engine's results are shortened too.
"""

from collections.abc import Callable
from typing import Any

from pie_contracts.bus.capability import BriefResult
from pie_contracts.bus.wire import AUTHORED
from pie_contracts.model import JsonObject

MAX_WHOLE_OBJECTS = 10
_PLACES = 4
_EXACT = ("data", "engineComponents")
"""The game's own values."""
_DEFAULTS: JsonObject = {
    "world": AUTHORED,
    "active": True,
    "activeInHierarchy": True,
    "enabled": True,
    "layer": 0,
    "rotation": [0, 0, 0],
    "scale": [1, 1, 1],
    "components": {},
    **{name: [] for name in ("tags", "children", "warnings")},
    **dict.fromkeys(("childCount", "created", "updated", "destroyed"), 0),
}
_TREE_REPEATS = ("found", "name", "isActive", "lastActionAtUnixMs", "lastBlackboardWriteAtUnixMs")


def shortened(way: BriefResult | None, result: Any) -> Any:
    """The result without defaults, repeats and long decimals."""
    return _SHORTENERS[way](result) if way and isinstance(result, dict) else result


def _scene(value: Any) -> Any:
    if isinstance(value, float):
        return _rounded(value)
    if isinstance(value, list | tuple):
        return [*map(_scene, value)]
    if not isinstance(value, dict):
        return value
    fields = {key: each if key in _EXACT else _scene(each) for key, each in value.items()}
    repeats = dict(_DEFAULTS)
    if "parent" not in fields:
        repeats["position"] = fields.get("worldPosition")
    if "min" in fields:
        repeats["center"] = fields.get("center")
    return {key: each for key, each in fields.items() if key not in repeats or each != repeats[key]}


def _rounded(number: float) -> float:
    """A small number keeps three digits, unless it is only the noise of arithmetic."""
    rounded = float(f"{number:.3g}") if 1e-7 <= abs(number) < 0.01 else round(number, _PLACES)
    return int(rounded) if rounded.is_integer() and abs(rounded) < 1e15 else rounded


def _with_objects(result: JsonObject) -> JsonObject:
    """The model knows what it sent, so past the first few it needs only to be able to name them."""
    brief: JsonObject = _scene(result)
    objects = brief.get("objects")
    if not (isinstance(objects, list) and all(isinstance(each, dict) for each in objects)):
        return brief
    if brief.get("createdIds") in ([], [each.get("id") for each in objects]):
        del brief["createdIds"]
    if rest := [{key: each.get(key) for key in ("id", "path")} for each in objects[MAX_WHOLE_OBJECTS:]]:
        note = f"Only the first {MAX_WHOLE_OBJECTS} are shown whole."
        brief |= {
            "objects": objects[:MAX_WHOLE_OBJECTS] + rest,
            "truncated": f"{brief.get('truncated', '')} {note}".strip(),
        }
    return brief


def _tree(status: Any) -> Any:
    """What is empty, zero or false goes, but for the outcome of an action that has run."""
    if not isinstance(status, dict):
        return status
    kept = {"lastActionSuccess"} if status.get("lastAction") else set()
    brief = {key: each for key, each in status.items() if (each or key in kept) and key not in _TREE_REPEATS}
    return brief | ({"trees": [*map(_tree, brief["trees"])]} if isinstance(brief.get("trees"), list) else {})


_SHORTENERS: dict[BriefResult, Callable[[JsonObject], Any]] = {
    "scene_values": _scene,
    "scene_objects": _with_objects,
    "tree_status": _tree,
}
