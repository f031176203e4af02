"""Merges an edit into a component. The host has checked each value by itself. The build writes contract.json."""

import json
from pathlib import Path

from ...errors import Json, did_you_mean, invalid

_CONTRACT: Json = json.loads(Path(__file__).with_name("contract.json").read_bytes())
_DEFAULTS: dict[str, Json] = _CONTRACT["defaults"] | {"data": {}}
_compact = json.JSONEncoder(ensure_ascii=False, separators=(",", ":")).encode


def merged(name: str, old: Json | None, fields: Json | None) -> Json | None:
    """The whole component. Fields that are left out stay, and null resets one."""
    if name not in _DEFAULTS:
        hint = did_you_mean(name, _DEFAULTS) or f" An edit can set: {', '.join(_DEFAULTS)}."
        raise invalid(f'components: "{name[:100]}" is not a component that can be set.{hint}')
    if fields is None:
        return None
    kept = {key: value for key, value in ((old or {}) | fields).items() if value is not None or key not in fields}
    values = _DEFAULTS[name] | kept
    if name == "mesh" and fields.get("primitive"):
        values.pop("index", None)
    if name == "camera":
        other = "fov" if values["projection"] == "orthographic" else "height"
        is_above_target = other == "height" and "follow" in values and "fov" in values
        if other not in fields and not is_above_target:
            values.pop(other, None)
        values = _CONTRACT["cameraDefaults"][values["projection"]] | values
    if problem := _problem(name, values, old or {}):
        raise invalid(f"components.{name}: {problem}.")
    return values


def defaults(name: str) -> Json:
    return _DEFAULTS.get(name, {})


def without_defaults(components: Json) -> Json:
    return {
        name: {field: value for field, value in values.items() if (field, value) not in defaults(name).items()}
        for name, values in components.items()
    }


def _problem(name: str, values: Json, old: Json) -> str | None:
    """What is wrong with its values together."""
    if name == "mesh" and values.get("index", old.get("index")) != old.get("index"):
        return "`index` cannot be edited"
    if name == "mesh" and ("primitive" in values) == ("index" in values):
        return "give it a `primitive`"
    if name == "light" and values["innerAngle"] >= values["outerAngle"]:
        return "`innerAngle` must be less than `outerAngle`"
    if name == "camera" and values["far"] <= values["near"]:
        return "`far` must be more than `near`"
    if name == "camera" and "fov" in values and (("height" in values and "follow" not in values) or not values["near"]):
        return "a perspective camera has a `fov` and a `near` above 0, and an orthographic one has a `height`"
    if name == "data" and len(_compact(values).encode()) > _CONTRACT["dataBytes"]:
        return f"it may take {_CONTRACT['dataBytes'] // 1024} KiB as JSON"
    return None
