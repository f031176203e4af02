"""What controls an object and what depends on it, in ways that the contract does not describe."""

from collections.abc import Collection

import bpy
from bpy.types import ID, Object


def is_driven(obj: Object) -> bool:
    """Something besides its own transform may place it."""
    animation = obj.animation_data
    return bool(obj.constraints or (animation and (animation.action or animation.drivers or animation.nla_tracks)))


def dependants(blocks: Collection[ID]) -> dict[ID, set[Object]]:
    """The objects that need each: as a parent, or for a modifier, a constraint, a driver, a node or the like."""
    users = bpy.data.user_map(subset=blocks) if blocks else {}
    return {block: _objects_behind(users[block], {block}) for block in blocks}


def _objects_behind(users: set[ID], seen: set[ID]) -> set[Object]:
    """A destroyed object is in no collection, and needs nothing."""
    found = {user for user in users - seen if isinstance(user, Object) and user.users_collection}
    between = {user for user in users - seen if user.id_type not in ("OBJECT", "COLLECTION", "SCENE")}
    further = bpy.data.user_map(subset=between).values() if between else ()
    return found.union(*(_objects_behind(each, seen | between) for each in further))
