"""The artist's work that the contract has no words for, and that an edit or an undo could therefore ruin unseen."""

import zlib
from collections.abc import Collection, Iterable

import bpy
import numpy as np
from bpy.types import ID, Material, Mesh, Object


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
        return hash((*block.modifiers.keys(), *block.constraints.keys(), is_driven(block)))
    if isinstance(block, Mesh):
        points = np.empty(len(block.vertices) * 3, np.float32)
        block.vertices.foreach_get("co", points)
        return hash((zlib.crc32(points.tobytes()), len(block.polygons), bool(block.shape_keys)))
    if isinstance(block, Material) and (tree := block.node_tree):
        values = [getattr(socket, "default_value", None) for node in tree.nodes for socket in node.inputs]
        return hash((len(tree.nodes), len(tree.links), *(_plain(value) for value in values)))
    return 0


def _plain(value: object) -> object:
    return value[:] if hasattr(value, "__getitem__") and not isinstance(value, ID) else repr(value)


def _objects_behind(users: set[ID], seen: set[ID]) -> set[Object]:
    """A destroyed object is in no collection, and needs nothing."""
    found = {user for user in users - seen if isinstance(user, Object) and user.users_collection}
    between = {user for user in users - seen if user.id_type not in ("OBJECT", "COLLECTION", "SCENE")}
    further = bpy.data.user_map(subset=between).values() if between else ()
    return found.union(*(_objects_behind(each, seen | between) for each in further))
