"""Changes to animated values that have no keyframe yet, such as a pose in the making. A render resets them."""

import contextlib
from collections.abc import Iterator
from typing import Any

import bpy
from bpy.types import ID, Action

_KINDS = ("objects", "meshes", "curves", "shape_keys", "lights", "cameras", "materials", "worlds", "node_groups")


@contextlib.contextmanager
def keeping_unkeyed_values() -> Iterator[None]:
    blocks = [block for kind in _KINDS for block in getattr(bpy.data, kind)]
    blocks += [tree for block in blocks if (tree := getattr(block, "node_tree", None))]
    values = {(block, path): _read(block, path) for block in blocks for path in _animated_paths(block)}
    try:
        yield
    finally:
        for (block, path), value in values.items():
            if _read(block, path) != value:
                _write(block, path, value)


def _animated_paths(block: ID) -> set[str]:
    if not (animation := block.animation_data):
        return set()
    actions = {animation.action, *(strip.action for track in animation.nla_tracks for strip in track.strips)}
    return {curve.data_path for action in actions if action for curve in _curves(action)}


def _curves(action: Action) -> list[Any]:
    """Actions have had layers since Blender 4.4."""
    if not getattr(action, "layers", None):
        return list(getattr(action, "fcurves", ()))
    bags = (bag for layer in action.layers for strip in layer.strips for bag in strip.channelbags)
    return [curve for bag in bags for curve in bag.fcurves]


def _read(block: ID, path: str) -> Any:
    try:
        value = block.path_resolve(path)
    except ValueError:  # An action may have curves for what this block lacks.
        return None
    return value[:] if hasattr(value, "__len__") else value


def _write(block: ID, path: str, value: Any) -> None:
    custom = path.endswith('"]')
    above, _, name = path.removesuffix('"]').rpartition('["' if custom else ".")
    owner = block.path_resolve(above) if above else block
    if custom:
        owner[bpy.utils.unescape_identifier(name)] = value
    else:
        setattr(owner, name, value)
    block.update_tag()
