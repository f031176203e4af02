"""The sentences that tell a person what happened. They are made from objects as read back, never from arguments."""

from collections.abc import Collection
from typing import cast, get_args

from pie_contracts import Vector3
from pie_contracts.wording import counted, listing
from pie_contracts.world.components import Camera, Component, ComponentName, Material, Mesh
from pie_contracts.world.scene import ModelCounts
from pie_host_world.scene import Scene, SceneObject

_FIELDS = ("name", "position", "rotation", "scale", *get_args(ComponentName), "parent", "active", "tags", "layer")


def contents(counts: ModelCounts) -> str:
    singular = {"meshes": "mesh"}
    parts = [counted(number, singular.get(kind, kind[:-1]), kind) for kind, number in counts if number]
    return listing(parts) or "an empty scene"


def describe(scene: Scene, item: SceneObject) -> str:
    """`cube "Cube" at (0, 1, 0), colour #ff0000`: its kind and place, and whatever else is not the default."""
    components = item.components
    if components.mesh:
        kind: str = components.mesh.primitive or "mesh"
    elif components.camera:
        kind = "camera"
    elif components.light:
        kind = f"{components.light.type} light"
    elif components.button or components.bar or components.image:
        kind = "button" if components.button else "bar" if components.bar else "image"
    elif components.text:
        kind = "text"
    else:
        kind = "group" if scene.child_ids(item.id) else "empty object"
    unusual = {
        "rotation": any(item.rotation),
        "scale": item.scale != (1, 1, 1),
        "material": components.material,
        "parent": item.parent,
        "active": not item.active,
        "tags": item.tags,
        "layer": item.layer,
    }
    details = values(scene, item, [field for field, shown in unusual.items() if shown])
    return ", ".join([f'{kind} "{item.name}" at {_vector(item.position)}', *details])


def values(scene: Scene, item: SceneObject, fields: Collection[str]) -> list[str]:
    """A phrase for each of these fields and components."""
    return [_phrase(scene, item, field) for field in _FIELDS if field in fields]


def _phrase(scene: Scene, item: SceneObject, field: str) -> str:
    match field:
        case "name":
            return f'name "{item.name}"'
        case "position" | "rotation" | "scale":
            return f"{field} {_vector(getattr(item, field))}"
        case "parent":
            return f'under "{scene.objects[item.parent].name}"' if item.parent else "no parent"
        case "active":
            return "active" if item.active else "inactive"
        case "tags":
            return f"tagged {listing(item.tags, most=len(item.tags))}" if item.tags else "no tags"
        case "layer":
            return f"layer {item.layer}"
        case _:
            return _component(item, cast(ComponentName, field))


def _component(item: SceneObject, name: ComponentName) -> str:
    match item.components.get(name):
        case None:
            return f"no {name}"
        case Component(enabled=False):
            return f"{name} disabled"
        case Mesh(primitive=str(primitive)):
            return f"shape {primitive}"
        case Material(color=color, texture=str(texture)):
            return f"texture {texture}" + (f" tinted {color}" if color else "")
        case Material(color=str(color)):
            return f"colour {color}"
        case Camera(projection=projection):
            return f"{projection} camera"
        case _:
            return f"{name} set"


def _vector(vector: Vector3) -> str:
    x, y, z = vector
    return f"({x + 0.0:.7g}, {y + 0.0:.7g}, {z + 0.0:.7g})"
