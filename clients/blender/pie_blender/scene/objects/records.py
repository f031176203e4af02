"""An object as the contract has it."""

from bpy.types import Object

from ...errors import Json
from ..components.cameras import read_camera
from ..components.lights import read_light
from ..components.materials import read_material
from ..components.merging import defaults
from ..components.primitives import PRIMITIVES, origin_of
from .index import ObjectIndex
from .notes import notes_of
from .transforms import read_pose
from .visibility import is_active


def record_of(index: ObjectIndex, obj: Object) -> Json:
    """All that an edit can set. An undo compares these, to see whether an object has changed since."""
    notes, parent = notes_of(obj), index.parent(obj)
    return {
        "id": index.id(obj),
        "name": index.name(obj),
        "parent": index.id(parent) if parent else None,
        "active": is_active(obj),
        "tags": notes.get("tags", []),
        "layer": notes.get("layer", 0),
        **read_pose(obj)._asdict(),
        "components": components_of(index, obj),
    }


def components_of(index: ObjectIndex, obj: Object) -> Json:
    """Blender's own values, over those that the notes keep."""
    kept, native = notes_of(obj).get("components", {}), native_components(index, obj)
    names = [*native, *(name for name in kept if name not in ("mesh", "light", "camera"))]
    return {name: defaults(name) | kept.get(name, {}) | native.get(name, {}) for name in names}


def native_components(index: ObjectIndex, obj: Object) -> Json:
    holders, found = index.holders(obj), {}
    if mesh := holders.get("mesh"):
        found["mesh"] = {"primitive": origin} if (origin := origin_of(mesh)) in PRIMITIVES else {"index": 0}
        if (material := read_material(mesh)) is not None:
            found["material"] = material
    if light := holders.get("light"):
        found["light"] = read_light(light.data)
    if camera := holders.get("camera"):
        found["camera"] = read_camera(camera.data)
    return found
