"""Merges an edit into a component, and checks it against the contract's schema. The build writes schemas.json."""

import functools
import json
from collections.abc import Callable
from pathlib import Path

import fastjsonschema

from ...errors import Json, did_you_mean, invalid

_RULES: Json = json.loads(Path(__file__).with_name("schemas.json").read_bytes())
_SCHEMAS: dict[str, Json] = _RULES["schemas"]


def merged(name: str, old: Json | None, fields: Json | None) -> Json | None:
    """The whole component. Fields that are left out stay, and null resets one."""
    if name != "data" and name not in _SCHEMAS:
        known = [*_SCHEMAS, "data"]
        hint = did_you_mean(name, known) or f" An edit can set: {', '.join(known)}."
        raise invalid(f'components: "{name[:100]}" is not a component that can be set.{hint}')
    if fields is None:
        return None
    if name != "data":
        _check_fields(name, fields)
    values = {key: value for key, value in ((old or {}) | fields).items() if value is not None or key not in fields}
    if name == "data":
        return _checked_data(values)
    if name == "mesh" and fields.get("primitive"):
        values.pop("index", None)
    if name == "camera":
        flat = values.get("projection") == "orthographic"
        if (other := "fov" if flat else "height") not in fields:
            values.pop(other, None)
        values = _RULES["cameraDefaults"]["orthographic" if flat else "perspective"] | values
    try:
        values = _validator(name)(values)
    except fastjsonschema.JsonSchemaValueException as error:
        raise invalid(f"components.{name}{error.message.removeprefix('data')}.") from None
    if problem := _contradiction(name, values, old or {}):
        raise invalid(f"components.{name}: {problem}.")
    return values


def defaults(name: str) -> Json:
    fields = _SCHEMAS.get(name, {}).get("properties", {})
    return {field: rules["default"] for field, rules in fields.items() if "default" in rules}


def without_defaults(components: Json) -> Json:
    return {
        name: {field: value for field, value in values.items() if (field, value) not in defaults(name).items()}
        for name, values in components.items()
    }


@functools.cache
def _validator(name: str) -> Callable[[Json], Json]:
    """It also fills in the defaults."""
    validate: Callable[[Json], Json] = fastjsonschema.compile(_SCHEMAS[name])
    return validate


def _check_fields(name: str, fields: Json) -> None:
    known = _SCHEMAS[name]["properties"]
    for field in fields:
        if field not in known:
            hint = did_you_mean(field, known) or f" It has: {', '.join(known)}."
            raise invalid(f'components.{name} has no field "{field[:100]}".{hint}')


def _contradiction(name: str, values: Json, old: Json) -> str | None:
    """What a schema cannot say."""
    if name == "mesh" and values.get("index", old.get("index")) != old.get("index"):
        return "`index` cannot be edited"
    if name == "mesh" and ("primitive" in values) == ("index" in values):
        return "give it a `primitive`"
    if name == "light" and values["innerAngle"] >= values["outerAngle"]:
        return "`innerAngle` must be less than `outerAngle`"
    if name == "camera" and values["far"] <= values["near"]:
        return "`far` must be more than `near`"
    if name == "camera" and "fov" in values and ("height" in values or not values["near"]):
        return "a perspective camera has a `fov` and a `near` above 0, and an orthographic one has a `height`"
    return None


def _checked_data(data: Json) -> Json:
    if len(json.dumps(data, ensure_ascii=False, separators=(",", ":")).encode()) > _RULES["dataBytes"]:
        raise invalid(f"components.data may take {_RULES['dataBytes'] // 1024} KiB as JSON.")
    if _depth(data) > _RULES["dataDepth"]:
        raise invalid(f"components.data may be nested {_RULES['dataDepth']} deep.")
    return data


def _depth(value: object) -> int:
    inner = list(value.values()) if isinstance(value, dict) else value
    return 1 + max(map(_depth, inner)) if isinstance(inner, list) and inner else 0
