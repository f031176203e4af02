"""The `material` component, as the Principled BSDF of an object's materials."""

import bpy
from bpy.types import Material, Node, NodeSocket, Object

from ...errors import Json
from ..objects.transforms import tidy
from .colors import from_linear, to_linear

PLAIN: Json = {"color": "#cccccc", "metallic": 0, "roughness": 0.6, "emissive": "#000000"}
_NUMBERS = {"metallic": "Metallic", "roughness": "Roughness"}
_TINT = "Pie Tint"
_MIX_A, _MIX_B, _MIX_RESULT = 6, 7, 2  # A Mix node has sockets of the same names for each type, and these are colours.


def read_material(obj: Object) -> Json | None:
    """The values that all of its materials share. What a texture decides is left out."""
    each = [values_of(slot.material) for slot in obj.material_slots if slot.material]
    if not each:
        return None
    return {field: value for field, value in each[0].items() if all(other.get(field) == value for other in each)}


def values_of(material: Material) -> Json:
    if not (shader := shader_of(material)):
        return {"color": from_linear(material.diffuse_color, material.diffuse_color[3])}
    inputs = shader.inputs
    values: Json = {
        field: min(1, max(0, tidy(inputs[name].default_value)))
        for field, name in _NUMBERS.items()
        if not inputs[name].is_linked
    }
    if not (color := _color_socket(shader)).is_linked:
        values["color"] = from_linear(color.default_value, inputs["Alpha"].default_value)
    glow = from_linear(
        [part * inputs["Emission Strength"].default_value for part in inputs["Emission Color"].default_value]
    )
    if glow != PLAIN["emissive"] and not inputs["Emission Color"].is_linked:
        values["emissive"] = glow
    return values


def repainted(base: Material | None, changes: Json) -> Material:
    """A new material, since other objects may have this one, and an undo puts it back."""
    if base and shader_of(base):
        material = base.copy()
        material.use_fake_user = False
    else:
        material, changes = bpy.data.materials.new("Pie"), PLAIN | changes
        material.use_nodes = True
    shader = shader_of(material)
    assert shader
    if "color" in changes:
        material.diffuse_color = color = to_linear(changes["color"])
        _tintable(shader).default_value = (*color[:3], 1)
        shader.inputs["Alpha"].default_value = color[3]
    for field in _NUMBERS.keys() & changes:
        _set(shader.inputs[_NUMBERS[field]], changes[field])
        setattr(material, field, changes[field])
    if "emissive" in changes:
        _set(shader.inputs["Emission Color"], to_linear(changes["emissive"]))
        _set(shader.inputs["Emission Strength"], float(changes["emissive"] != PLAIN["emissive"]))
    return material


def shader_of(material: Material) -> Node | None:
    nodes = material.node_tree.nodes if material.use_nodes and material.node_tree else ()
    return next((node for node in nodes if node.type == "BSDF_PRINCIPLED" and node.outputs[0].is_linked), None)


def untinted(shader: Node) -> NodeSocket:
    """Where the base colour's texture goes in, if it has one."""
    socket = _color_socket(shader)
    return socket.node.inputs[_MIX_A] if socket.node.name == _TINT else socket


def _color_socket(shader: Node) -> NodeSocket:
    socket = shader.inputs["Base Color"]
    source = socket.links[0].from_node if socket.is_linked else None
    return source.inputs[_MIX_B] if source and source.name == _TINT else socket


def _tintable(shader: Node) -> NodeSocket:
    """A colour multiplies a texture, as in glTF."""
    if (socket := _color_socket(shader)).is_linked:
        tree = shader.id_data
        tint = tree.nodes.new("ShaderNodeMix")
        tint.name, tint.label, tint.data_type, tint.blend_type = _TINT, _TINT, "RGBA", "MULTIPLY"
        tint.location = shader.location.x - 200, shader.location.y + 250
        tint.inputs[0].default_value = 1
        tree.links.new(socket.links[0].from_socket, tint.inputs[_MIX_A])
        tree.links.new(tint.outputs[_MIX_RESULT], socket)
        return tint.inputs[_MIX_B]
    return socket


def _set(socket: NodeSocket, value: object) -> None:
    for link in socket.links if socket.is_linked else ():
        socket.id_data.links.remove(link)
    socket.default_value = value
