"""Where one part of a glTF points at another by index. Checking a model and merging models both follow this table."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from pie_contracts import JsonObject

_MATERIAL_EXTENSIONS = (
    *("anisotropy", "clearcoat", "diffuse_transmission", "dispersion", "emissive_strength", "ior", "iridescence"),
    *("pbrSpecularGlossiness", "sheen", "specular", "transmission", "unlit", "variants", "volume"),
)
KNOWN_EXTENSIONS = {
    *(f"KHR_materials_{name}" for name in _MATERIAL_EXTENSIONS),
    *("KHR_texture_transform", "KHR_texture_basisu", "EXT_texture_webp", "EXT_texture_avif"),
    *("KHR_mesh_quantization", "KHR_draco_mesh_compression", "EXT_mesh_gpu_instancing", "KHR_lights_punctual"),
}
"""Those whose indices are all in the table. Any other could point at the wrong thing after a merge."""

# A step that begins with * is every item of a list, or every key that ends with the rest of it.
REFERENCES: dict[str, dict[str, str]] = {
    "scenes": {"nodes.*": "nodes"},
    "nodes": {
        "children.*": "nodes",
        "mesh": "meshes",
        "skin": "skins",
        "camera": "cameras",
        "extensions.KHR_lights_punctual.light": "lights",
        "extensions.EXT_mesh_gpu_instancing.attributes.*": "accessors",
    },
    "meshes": {
        "primitives.*.attributes.*": "accessors",
        "primitives.*.indices": "accessors",
        "primitives.*.targets.*.*": "accessors",
        "primitives.*.material": "materials",
        "primitives.*.extensions.KHR_draco_mesh_compression.bufferView": "bufferViews",
        "primitives.*.extensions.KHR_materials_variants.mappings.*.material": "materials",
        "primitives.*.extensions.KHR_materials_variants.mappings.*.variants.*": "variants",
    },
    "materials": {
        "*Texture.index": "textures",
        "pbrMetallicRoughness.*Texture.index": "textures",
        "extensions.*.*Texture.index": "textures",
    },
    "textures": {"sampler": "samplers", "source": "images", "extensions.*.source": "images"},
    "images": {"bufferView": "bufferViews"},
    "skins": {"inverseBindMatrices": "accessors", "joints.*": "nodes", "skeleton": "nodes"},
    "animations": {
        "channels.*.target.node": "nodes",
        "samplers.*.input": "accessors",
        "samplers.*.output": "accessors",
    },
    "accessors": {
        "bufferView": "bufferViews",
        "sparse.indices.bufferView": "bufferViews",
        "sparse.values.bufferView": "bufferViews",
    },
    "bufferViews": {"buffer": "buffers"},
}


class Reference(NamedTuple):
    """One index in a glTF: `holder[key]` points into the collection `target`."""

    holder: Any
    key: str | int
    target: str
    steps: tuple[str | int, ...]


def references(collection: str, item: JsonObject) -> Iterator[Reference]:
    for pattern, target in REFERENCES.get(collection, {}).items():
        yield from _follow(item, pattern.split("."), target, ())


def _follow(holder: Any, pattern: list[str], target: str, steps: tuple[str | int, ...]) -> Iterator[Reference]:
    step, *rest = pattern
    keys: list[Any] = []
    if isinstance(holder, dict):
        keys = [key for key in holder if key == step or (step[0] == "*" and key.endswith(step[1:]))]
    elif isinstance(holder, list) and step == "*":
        keys = list(range(len(holder)))
    for key in keys:
        if rest:
            yield from _follow(holder[key], rest, target, (*steps, key))
        else:
            yield Reference(holder, key, target, (*steps, key))


def extension_holders(root: JsonObject) -> Iterator[JsonObject]:
    """Every object that has `extensions`, outside of `extras`. The caller may remove some as it goes."""
    pending: list[Any] = [root]
    while pending:
        value = pending.pop()
        if isinstance(value, list):
            pending += value
        elif isinstance(value, dict):
            if isinstance(value.get("extensions"), dict):
                yield value
            pending += (child for key, child in value.items() if key != "extras")
