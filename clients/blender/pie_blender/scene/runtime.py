"""`scene_runtime`: bpy by dotted paths, in Blender's own axes and units."""

import itertools
import math
from collections.abc import Iterable
from typing import Any

import bpy

from ..errors import Json, PieError, did_you_mean

_MAX_ITEMS = 1000
_MAX_DEPTH = 4
_NOT_FOUND = "RUNTIME_PATH_NOT_FOUND"


def use_runtime(args: Json) -> Json:
    path = args.get("path") or ""
    try:
        found = _find(path)
    except PieError:
        if args["op"] == "has":
            return {"value": False}
        raise
    if args["op"] == "call":
        found = _call(path, found, args.get("args") or [])
    return {"value": True if args["op"] == "has" else _members(found) if args["op"] == "members" else _plain(found)}


def _set(path: str, value: object) -> None:
    holder, _, name = path.rpartition(".")
    _find(path)
    if name.isdecimal():
        _find(holder)[int(name)] = value
    else:
        setattr(_find(holder), name, value)


def _find(path: str) -> Any:
    found: Any = {"app": bpy.app, "context": bpy.context, "data": bpy.data, "ops": bpy.ops, "set": _set}
    steps = path.split(".") if path else []
    while steps:
        keys = _keys(found)
        # The longest first, since Blender's names have dots in them.
        if length := next((n for n in range(len(steps), 0, -1) if ".".join(steps[:n]) in keys), 0):
            found = found[".".join(steps[:length])]
        elif steps[0].isdecimal() and not keys and hasattr(found, "__len__") and int(steps[0]) < len(found):
            found = found[int(steps[0])]
        elif _has_attribute(found, steps[0]):
            found = getattr(found, steps[0])
        else:
            hint = did_you_mean(steps[0], _members(found))
            raise PieError(_NOT_FOUND, f'Blender has no "{steps[0]}" on the path "{path}".{hint}')
        del steps[: length or 1]
    return found


def _keys(found: Any) -> list[str]:
    try:
        return [key for key in found.keys() if isinstance(key, str)]  # noqa: SIM118 - a collection iterates its values
    except (AttributeError, TypeError):
        return []


def _has_attribute(found: object, name: str) -> bool:
    """`bpy.ops` makes up any name that it is asked for, and `bpy.app` has names that it does not list."""
    return name in _attributes(found) or (found is bpy.app and not name.startswith("_") and hasattr(found, name))


def _attributes(found: object) -> list[str]:
    plain = isinstance(found, dict | list | tuple | str | int | float | None)
    return [] if plain else [name for name in dir(found) if not name.startswith("_")]


def _members(found: object) -> list[str]:
    return [*_keys(found), *_attributes(found)][:_MAX_ITEMS]


def _call(path: str, function: Any, arguments: list[Any]) -> Any:
    if not callable(function):
        raise PieError("RUNTIME_MEMBER_NOT_CALLABLE", f'"{path}" is not a function. To change it, call "set".')
    named = arguments.pop() if function is not _set and arguments and _is_keywords(arguments[-1]) else {}
    try:
        return function(
            *map(_resolved, arguments),
            **{name: _resolved(value) for name, value in named.items()},
        )
    except PieError:
        raise
    except Exception as error:
        raise PieError("RUNTIME_CALL_FAILED", f"{path}: {type(error).__name__}: {error}") from None


def _is_keywords(value: object) -> bool:
    return isinstance(value, dict) and "$path" not in value


def _resolved(value: Any) -> Any:
    return _find(str(value["$path"])) if isinstance(value, dict) and "$path" in value else value


def _plain(value: Any, depth: int = 0) -> Any:
    if value is None or isinstance(value, str | int) or (isinstance(value, float) and math.isfinite(value)):
        return value
    if isinstance(value, bytes):
        return value.decode(errors="replace")
    if isinstance(value, bpy.types.bpy_struct) or depth == _MAX_DEPTH:
        return repr(value)
    if isinstance(value, dict):
        return {str(key): _plain(item, depth + 1) for key, item in itertools.islice(value.items(), _MAX_ITEMS)}
    if isinstance(value, Iterable) or hasattr(value, "__len__"):
        return [_plain(item, depth + 1) for item in itertools.islice(value, _MAX_ITEMS)]
    return repr(value)
