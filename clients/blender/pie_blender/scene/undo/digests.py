"""Detects the artist's work on meshes, curves and materials, which records do not show and an undo would discard."""

from collections.abc import Iterable

from bpy.types import ID, Curve, Material, Mesh, Object, TextCurve

from ..arrays import checksum
from ..editing.dependencies import is_driven


def blocks_of(objects: Iterable[Object]) -> set[ID]:
    used = ((obj, obj.data, *(slot.material for slot in obj.material_slots)) for obj in objects)
    return {block for blocks in used for block in blocks if block}


def digest(block: ID) -> int:
    """It changes when the artist works on the block, and never by an edit."""
    if isinstance(block, Object):
        return hash((*block.modifiers.keys(), *block.constraints.keys(), *block.vertex_groups.keys(), is_driven(block)))
    if isinstance(block, Mesh):
        uv_sums = [checksum(layer.uv, "vector", 2) for layer in block.uv_layers]
        color_sums = [checksum(colors.data, "color", 4) for colors in block.color_attributes]
        return hash(
            (checksum(block.vertices, "co", 3), len(block.polygons), bool(block.shape_keys), *uv_sums, *color_sums)
        )
    if isinstance(block, TextCurve):
        return hash(block.body)
    if isinstance(block, Curve):
        points = [checksum(spline.points, "co", 4) for spline in block.splines]
        fields = "co", "handle_left", "handle_right"
        return hash((*points, *(checksum(each.bezier_points, field, 3) for each in block.splines for field in fields)))
    if isinstance(block, Material) and (tree := block.node_tree):
        values = [getattr(socket, "default_value", None) for node in tree.nodes for socket in node.inputs]
        return hash((len(tree.nodes), len(tree.links), *(_hashable(value) for value in values)))
    return 0


def _hashable(value: object) -> object:
    return value[:] if hasattr(value, "__getitem__") and not isinstance(value, ID) else repr(value)
