"""What a task may say of an object's field, and whether a value meets it."""

import math
from typing import Any

from pydantic import TypeAdapter, ValidationError

from pie_cli.evaluation.colors import check_color, is_color
from pie_contracts import JsonObject
from pie_contracts.errors import did_you_mean, explain
from pie_contracts.world.components import SETTABLE

ANY, SAME = "any", "same"
PLACEMENTS = ("onTopOf", "beside")
TOLERANCE = 0.02

_SHORT = {"color": "material.color", "primitive": "mesh.primitive"}
_VECTORS = ("position", "rotation", "scale", "size")
_OWN = ("name", "parent", "active", "tags", "layer", "prefab", "data", *_VECTORS, *PLACEMENTS)
_COMPONENT_FIELDS: dict[str, Any] = {
    f"{name}.{field.alias}": field.annotation for name, kind in SETTABLE.items() for field in kind.model_fields.values()
}
"""The type of each."""
_FIELDS = [*_OWN, *SETTABLE, *_COMPONENT_FIELDS]
_COLORS = (".color", ".emissive", ".background", "Color")
_TESTS = ("min", "max", "by", "oneOf", "contains")


def check_fields(given: JsonObject) -> JsonObject:
    """The same, under the fields' full names."""
    fields = {_SHORT.get(name, name): wanted for name, wanted in given.items()}
    if not fields:
        raise ValueError("name a field, such as `color` or `position`")
    for name, wanted in fields.items():
        if name not in (*_FIELDS, "*") and not name.startswith("data."):
            raise ValueError(f'an object has no field "{name}".{did_you_mean(name, [*_SHORT, *_FIELDS])}')
        _check(name, wanted)
    return fields


def _check(name: str, wanted: Any, *, is_axis: bool = False) -> None:
    if wanted is None:
        raise ValueError(f"`{name}` has no value. Put quotes around text that begins with #")
    if name in PLACEMENTS:
        if not isinstance(wanted, str):
            raise ValueError(f"`{name}` takes an object's name")
    elif wanted in (ANY, SAME):
        return
    elif isinstance(wanted, dict):
        _check_test(name, wanted, is_axis=is_axis)
    elif is_axis:
        if not _is_number(wanted):
            raise ValueError(f'"{wanted}" in `{name}` is not a number')
    elif name in _VECTORS:
        if not isinstance(wanted, list) or len(wanted) != 3:
            raise ValueError(f"`{name}` takes [x, y, z]")
        for each in wanted:
            _check(name, each, is_axis=True)
    elif name.endswith(_COLORS):
        check_color(str(wanted))
    elif name == "tags" and not isinstance(wanted, list):
        raise ValueError("`tags` takes a list")
    elif name in (*SETTABLE, "active") and not isinstance(wanted, bool):
        raise ValueError(f"`{name}` takes true, false or any")
    elif name in _COMPONENT_FIELDS and not isinstance(wanted, list):
        try:
            TypeAdapter(_COMPONENT_FIELDS[name]).validate_python(wanted, strict=True)
        except ValidationError as error:
            raise ValueError(f"`{name}`: {explain(error).removesuffix('.')}") from None


def _check_test(name: str, test: JsonObject, *, is_axis: bool) -> None:
    if not test or test.keys() - set(_TESTS):
        advice = f" For a component's field, write `{name}.FIELD`" if name in (*SETTABLE, "data") else ""
        raise ValueError(f"a test of `{name}` has the keys {', '.join(_TESTS)}.{advice}")
    numbers = [test[key] for key in ("min", "max", "by") if key in test]
    if not all(map(_is_number, numbers)) or (numbers and name in _VECTORS and not is_axis):
        raise ValueError(f"`min`, `max` and `by` in `{name}` each take a number, and test one number")
    if not isinstance(choices := test.get("oneOf", []), list):
        raise ValueError("`oneOf` takes a list")
    for each in choices:
        _check(name, each, is_axis=is_axis)


def meets(name: str, value: Any, wanted: Any, before: Any) -> bool:
    """`before` is the field's value when the task began."""
    if wanted == ANY:
        return True
    if wanted == SAME:
        return equal(name, value, before)
    if isinstance(wanted, dict):
        return all(_passes(name, value, test, given, before) for test, given in wanted.items())
    if name == "tags":
        return {tag.casefold() for tag in value} == {str(tag).casefold() for tag in wanted}
    if isinstance(wanted, list):
        if not isinstance(value, list | tuple) or len(value) != len(wanted):
            return False
        earlier = before if isinstance(before, list | tuple) and len(before) == len(value) else [None] * len(value)
        return all(meets(name, *each) for each in zip(value, wanted, earlier, strict=True))
    if isinstance(value, str):
        return is_color(value, wanted) if name.endswith(_COLORS) else value.casefold() == str(wanted).casefold()
    if wanted is False and name in SETTABLE:
        return value is None
    return equal(name, value, wanted, TOLERANCE)


def _passes(name: str, value: Any, test: str, given: Any, before: Any) -> bool:
    if test == "oneOf":
        return any(meets(name, value, each, before) for each in given)
    if test == "contains":
        return isinstance(value, str) and str(given).casefold() in value.casefold()
    if not _is_number(value):
        return False
    if test == "by":
        return _is_number(before) and equal(name, value, before + given, TOLERANCE)
    return bool(value >= given if test == "min" else value <= given)


def equal(name: str, one: Any, other: Any, tolerance: float = 1e-3) -> bool:
    if isinstance(one, list | tuple) and isinstance(other, list | tuple):
        return len(one) == len(other) and all(equal(name, a, b, tolerance) for a, b in zip(one, other, strict=True))
    if _is_number(one) and _is_number(other):
        difference = (one - other + 180) % 360 - 180 if name == "rotation" else one - other
        return bool(abs(difference) <= tolerance)
    return bool(type(one) is type(other) and one == other)


def _is_number(value: object) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool) and math.isfinite(value)
