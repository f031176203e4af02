"""The artist's work that the contract has no words for, and that an edit or an undo could therefore ruin unseen."""

import zlib
from collections.abc import Collection, Iterable

import bpy
import numpy as np
from bpy.types import ID, Curve, Material, Mesh, Object, TextCurve, bpy_prop_collection


def is_driven(obj: Object) -> bool:
    """Something besides its own transform may place it."""
    animation = obj.animation_data
    return bool(obj.constraints or (animation and (animation.action or animation.drivers or animation.nla_tracks)))


def dependants(blocks: Collection[ID]) -> dict[ID, set[Object]]:
    """The objects that need each: as a parent, or for a modifier, a constraint, a driver, a node or the like."""
    users = bpy.data.user_map(subset=blocks) if blocks else {}
    return {block: _objects_behind(users[block], {block}) for block in blocks}


def blocks_of(objects: Iterable[Object]) -> set[ID]:
    used = ((obj, obj.data, *(slot.material for slot in obj.material_slots)) for obj in objects)
    return {block for blocks in used for block in blocks if block}


def digest(block: ID) -> int:
    """It changes when the artist works on the block, and never by an edit."""
    if isinstance(block, Object):
        return hash((*block.modifiers.keys(), *block.constraints.keys(), *block.vertex_groups.keys(), is_driven(block)))
    if isinstance(block, Mesh):
        unwrapped = [_checksum(layer.uv, "vector", 2) for layer in block.uv_layers]
        painted = [_checksum(colors.data, "color", 4) for colors in block.color_attributes]
        return hash(
            (_checksum(block.vertices, "co", 3), len(block.polygons), bool(block.shape_keys), *unwrapped, *painted)
        )
    if isinstance(block, TextCurve):
        return hash(block.body)
    if isinstance(block, Curve):
        points = [_checksum(spline.points, "co", 4) for spline in block.splines]
        fields = "co", "handle_left", "handle_right"
        return hash((*points, *(_checksum(each.bezier_points, field, 3) for each in block.splines for field in fields)))
    if isinstance(block, Material) and (tree := block.node_tree):
        values = [getattr(socket, "default_value", None) for node in tree.nodes for socket in node.inputs]
        return hash((len(tree.nodes), len(tree.links), *(_plain(value) for value in values)))
    return 0


def _checksum(items: bpy_prop_collection, field: str, width: int) -> int:
    values = np.empty(len(items) * width, np.float32)
    items.foreach_get(field, values)
    return zlib.crc32(values.tobytes())


def _plain(value: object) -> object:
    return value[:] if hasattr(value, "__getitem__") and not isinstance(value, ID) else repr(value)


def _objects_behind(users: set[ID], seen: set[ID]) -> set[Object]:
    """A destroyed object is in no collection, and needs nothing."""
    found = {user for user in users - seen if isinstance(user, Object) and user.users_collection}
    between = {user for user in users - seen if user.id_type not in ("OBJECT", "COLLECTION", "SCENE")}
    further = bpy.data.user_map(subset=between).values() if between else ()
    return found.union(*(_objects_behind(each, seen | between) for each in further))
