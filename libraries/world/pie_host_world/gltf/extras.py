"""What glTF has no place for, carried in each node's `extras` so that an export can be imported whole."""

import math
from typing import Literal

from pydantic import Field, ValidationError

from pie_contracts import ErrorCode, JsonObject, PieError
from pie_contracts.errors import explain
from pie_contracts.world.components import Components, Coordinates, Frozen, Layer, Mesh
from pie_contracts.world.scene import Tags
from pie_contracts.world.transforms import quaternion_of
from pie_host_world.gltf.document import GltfDocument, GltfError
from pie_host_world.gltf.references import references
from pie_host_world.scene import SceneObject

_KEY = "pieHost"
_VERSION = 1


class _Hidden(Frozen):
    """The fields of a node that would make a viewer draw it."""

    mesh: int
    skin: int | None = None
    weights: list[float] | None = None
    extensions: dict[Literal["EXT_mesh_gpu_instancing"], JsonObject] | None = None


class Extras(Frozen):
    """Our fields in a node's `extras`."""

    version: Literal[1]
    id: str | None = Field(default=None, description="What other nodes' components refer to it by, if any do.")
    active: bool = True
    layer: Layer = 0
    tags: Tags = Field(default_factory=list)
    rotation: Coordinates | None = Field(default=None, description="A quaternion forgets which angles made it.")
    components: Components = Components()
    hidden: _Hidden | None = None

    def without_texture(self) -> "Extras":
        """A primitive then comes in as the file's own mesh, which has the image on it."""
        mesh, material = self.components.mesh, self.components.material
        parts = {
            "mesh": mesh and Mesh(index=0, enabled=mesh.enabled),
            "material": material and material.model_copy(update=dict.fromkeys(("texture", "tile_size", "tiling"))),
        }
        return self.model_copy(update={"components": self.components.model_copy(update=parts)})

    def restore(self, item: SceneObject, node: JsonObject) -> SceneObject:
        """`item` is what the node's standard fields give."""
        carried = {name: part for name, part in self.components if part is not None and name not in ("skin", "source")}
        if (mesh := self.components.mesh) and mesh.primitive:
            carried["skin"] = None
        elif mesh:  # Only the node knows the index, since another program may have renumbered the meshes.
            carried["mesh"] = item.components.mesh and item.components.mesh.model_copy(update={"enabled": mesh.enabled})
        item = item.with_components(**carried).but(active=item.active and self.active, layer=self.layer, tags=self.tags)
        if self.rotation and "matrix" not in node:
            apart = math.dist(quaternion_of(self.rotation), node.get("rotation", (0, 0, 0, 1)))
            return item.but(rotation=self.rotation) if apart < 1e-6 else item
        return item


def add_extras(node: JsonObject, item: SceneObject, hidden: JsonObject, is_referred_to: bool) -> None:
    carried = item.model_dump(include={"active", "layer", "tags", "rotation"}, exclude_defaults=True)
    if is_referred_to:
        carried["id"] = item.id
    components = item.components.model_dump(exclude={"skin", "source"}, exclude_defaults=True)
    if components.get("mesh", {}).keys() == {"index"}:
        del components["mesh"]
    carried |= {field: value for field, value in (("components", components), ("hidden", hidden)) if value}
    if carried:
        others = node.get("extras", {})
        node["extras"] = (others if isinstance(others, dict) else {"value": others}) | {
            _KEY: {"version": _VERSION} | carried
        }


def take_extras(document: GltfDocument, node: JsonObject) -> Extras | None:
    """Remove ours from the node, and give it back what was hidden. Raises `GltfError` if they are malformed."""
    if not isinstance(node.get("extras"), dict) or _KEY not in node["extras"]:
        return None
    given = node["extras"].pop(_KEY)
    if isinstance(given, dict) and isinstance(version := given.get("version"), int) and version > _VERSION:
        message = f"A newer release exported this file, with extras in format version {version}. Upgrade Pie Host."
        raise PieError(ErrorCode.UNSUPPORTED_VERSION, message)
    if not node["extras"]:
        del node["extras"]
    try:
        extras = Extras.model_validate(given)
    except ValidationError as error:
        raise GltfError(explain(error).removesuffix(".")) from None
    hidden = extras.hidden.wire() if extras.hidden else {}
    for holder, key, target, _ in references("nodes", hidden):
        if type(holder[key]) is not int or not 0 <= holder[key] < len(document.items(target)):
            raise GltfError(f"they name one of the {target} that the file does not have")
    node.update(hidden)
    return extras
