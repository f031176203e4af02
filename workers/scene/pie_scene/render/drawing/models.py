"""A glTF's meshes and materials, ready to draw."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property, lru_cache, partial
from pathlib import Path
from typing import Literal

import numpy as np
from PIL import Image

from pie_contracts import JsonObject
from pie_contracts.world.components import Material, Primitive
from pie_host_project.files.path_guard import resolve_inside
from pie_host_storage.watching import cached_until_changed
from pie_host_world.colors import to_linear
from pie_host_world.gltf.accessors import read_accessor, triangle_indices
from pie_host_world.gltf.document import GltfDocument, GltfError
from pie_host_world.gltf.primitives import SEGMENTS, primitive_model
from pie_host_world.gltf.tiling import sampler_of
from pie_scene.assets.reading import read_model
from pie_scene.render.drawing.arrays import Array
from pie_scene.render.drawing.textures import Texture


@dataclass(frozen=True)
class DrawnMaterial:
    """A material as it is drawn. Colours are linear light."""

    color: tuple[float, ...] = (0.6, 0.6, 0.6, 1)
    metallic: float = 0
    roughness: float = 0.6
    emissive: tuple[float, ...] = (0, 0, 0)
    unlit: bool = False
    fog: bool = True
    double_sided: bool = False
    alpha: Literal["OPAQUE", "MASK", "BLEND"] = "OPAQUE"
    cutoff: float = 0.5
    color_map: Texture | None = None
    metal_rough_map: Texture | None = None
    """Roughness in green, and metal in blue."""
    emissive_map: Texture | None = None
    shadows: bool = True
    tiled: Material | None = None
    """On a primitive, the component that says how `color_map` lies."""

    def under(self, material: Material | None, texture: Texture | None = None) -> "DrawnMaterial":
        """`texture` is the image that the material names, if it could be read."""
        if not (material and material.enabled):
            return self
        plain = _painted(self, material)
        if not texture:
            return plain
        return replace(
            plain,
            color=plain.color if material.color else (1, 1, 1, 1),
            alpha="MASK" if texture.has_holes and plain.alpha == "OPAQUE" else plain.alpha,
            color_map=texture,
            tiled=material,
            shadows=plain.shadows and not texture.has_holes,
        )


@lru_cache(maxsize=4096)
def _painted(look: DrawnMaterial, material: Material) -> DrawnMaterial:
    color = tuple(to_linear(material.color)) if material.color else look.color
    return replace(
        look,
        color=color,
        alpha="BLEND" if material.color and color[3] < 1 else look.alpha,
        metallic=look.metallic if material.metallic is None else material.metallic,
        roughness=look.roughness if material.roughness is None else material.roughness,
        emissive=tuple(to_linear(material.emissive)[:3]) if material.emissive else look.emissive,
        unlit=look.unlit if material.unlit is None else material.unlit,
        fog=material.fog is not False,
        shadows=material.shadows is not False,
    )


@dataclass(frozen=True, eq=False)
class Submesh:
    """Triangles with one material. Every array is (triangles, 3 corners, ...)."""

    corners: Array
    normals: Array
    uvs: Array
    tints: Array
    look: DrawnMaterial
    joints: Array | None
    weights: Array | None
    primitive: Primitive | None = None
    morph: Callable[[Sequence[float]], "Submesh"] | None = None
    """If it has morph targets: gives it bent by a weight for each."""

    def look_under(self, material: Material | None, read_texture: Callable[[str], Texture | None]) -> DrawnMaterial:
        if self.primitive and material and material.texture and (image := read_texture(material.texture)):
            return self.look.under(
                material, image.under(dict(sampler_of(self.primitive, material, image.longest_side)))
            )
        return self.look.under(material)

    @cached_property
    def is_tinted(self) -> bool:
        return bool((self.tints != 1).any())

    @cached_property
    def box(self) -> Array:
        """Its centre, and half its size."""
        low, high = self.corners.min(axis=(0, 1)), self.corners.max(axis=(0, 1))
        return np.array([(high + low) / 2, (high - low) / 2])

    def posed(self, bones: Array) -> "Submesh":
        """In the world, given each joint's (3, 4) matrix."""
        assert self.joints is not None
        assert self.weights is not None
        weights = self.weights / np.maximum(self.weights.sum(axis=-1, keepdims=True), 1e-9)
        blend = sum(bones[self.joints[..., at], :3] * weights[..., at, None, None] for at in range(weights.shape[-1]))
        turn, shift = np.split(blend, [3], axis=-1)
        corners, normals = (np.einsum("tcij,tcj->tci", turn, each) for each in (self.corners, self.normals))
        order = slice(None, None, -1 if np.linalg.det(turn[0, 0]) < 0 else 1)
        corners, normals = (corners + shift[..., 0])[:, order], normals[:, order]
        return replace(self, corners=corners, normals=normals, uvs=self.uvs[:, order], tints=self.tints[:, order])


class Asset:
    """A model, whose meshes and textures are decoded when they are first drawn."""

    def __init__(self, document: GltfDocument) -> None:
        self._document = document
        self._textures: dict[int, Texture | None] = {}
        self._images: dict[int, Texture] = {}
        self._meshes: dict[int, list[Submesh]] = {}
        self.unsupported: set[str] = set()
        """What it has that cannot be drawn."""

    def mesh(self, index: int) -> list[Submesh]:
        if index not in self._meshes:
            parts = self._document.item("meshes", index)["primitives"]
            self._meshes[index] = list(filter(None, map(self._shape, parts)))
        return self._meshes[index]

    def inverse_binds(self, index: int) -> Array:
        skin = self._document.item("skins", index)
        if "inverseBindMatrices" not in skin:
            return np.tile(np.eye(4), (len(skin["joints"]), 1, 1))
        matrices = read_accessor(self._document, skin["inverseBindMatrices"])
        return matrices.reshape(-1, 4, 4).transpose(0, 2, 1)[: len(skin["joints"])]

    def _shape(self, part: JsonObject) -> Submesh | None:
        if "KHR_draco_mesh_compression" in part.get("extensions", {}):
            raise GltfError("its mesh is compressed with Draco")
        indices = triangle_indices(self._document, part)
        if not len(indices):
            self.unsupported.add("points and lines")
            return None

        def read(name: str) -> Array | None:
            accessor = part["attributes"].get(name)
            return None if accessor is None else read_accessor(self._document, accessor, indices).astype(np.float32)

        corners, normals, colors, joints = map(read, ("POSITION", "NORMAL", "COLOR_0", "JOINTS_0"))
        assert corners is not None
        if normals is None:
            normals = _flat_normals(corners)
        tints = np.broadcast_to(np.float32(1), (len(indices), 3, 4))
        if colors is not None:
            tints = tints.copy()
            tints[..., : colors.shape[-1]] = colors
        material = self._document.item("materials", part["material"]) if "material" in part else None
        mapping = _pbr(material or {}).get("baseColorTexture", {})
        uvs = read(f"TEXCOORD_{mapping.get('texCoord', 0)}")
        shape = Submesh(
            corners=corners,
            normals=normals,
            uvs=np.zeros((len(indices), 3, 2), np.float32) if uvs is None else _transformed(uvs, mapping),
            tints=tints,
            look=self._look(material)
            if material is not None
            else DrawnMaterial()
            if colors is None
            else DrawnMaterial((1, 1, 1, 1)),
            joints=None if joints is None else joints.astype(np.intp),
            weights=read("WEIGHTS_0"),
        )
        return replace(shape, morph=partial(self._morphed, shape, part, indices)) if part.get("targets") else shape

    def _morphed(self, shape: Submesh, part: JsonObject, indices: Array, weights: Sequence[float]) -> Submesh:
        def bent(name: str, values: Array) -> Array:
            for weight, target in zip(weights, part["targets"], strict=False):
                if weight and name in target:
                    values = values + weight * read_accessor(self._document, target[name], indices)
            return values.astype(np.float32)

        corners = bent("POSITION", shape.corners)
        normals = bent("NORMAL", shape.normals) if "NORMAL" in part["attributes"] else _flat_normals(corners)
        return replace(shape, corners=corners, normals=normals)

    def _look(self, material: JsonObject) -> DrawnMaterial:
        pbr, extensions = _pbr(material), material.get("extensions", {})
        red, green, blue, alpha = map(float, pbr.get("baseColorFactor", (1, 1, 1, 1)))
        strength = extensions.get("KHR_materials_emissive_strength", {}).get("emissiveStrength", 1)
        glow_red, glow_green, glow_blue = (float(part * strength) for part in material.get("emissiveFactor", (0, 0, 0)))
        return DrawnMaterial(
            color=(red, green, blue, alpha),
            metallic=float(pbr.get("metallicFactor", 1)),
            roughness=float(pbr.get("roughnessFactor", 1)),
            emissive=(glow_red, glow_green, glow_blue),
            unlit="KHR_materials_unlit" in extensions,
            double_sided=bool(material.get("doubleSided")),
            alpha=material["alphaMode"] if material.get("alphaMode") in ("MASK", "BLEND") else "OPAQUE",
            cutoff=float(material.get("alphaCutoff", 0.5)),
            color_map=self._texture(pbr.get("baseColorTexture")),
            metal_rough_map=self._texture(pbr.get("metallicRoughnessTexture")),
            emissive_map=self._texture(material.get("emissiveTexture")),
        )

    def _texture(self, use: JsonObject | None) -> Texture | None:
        if not use:
            return None
        if (index := use["index"]) not in self._textures:
            texture = self._document.item("textures", index)
            sampler = self._document.item("samplers", texture["sampler"]) if "sampler" in texture else {}
            try:
                source = next(each for each in (texture, *texture.get("extensions", {}).values()) if "source" in each)
                self._textures[index] = self._image(source["source"]).under(sampler)
            except (OSError, StopIteration, SyntaxError, ValueError, Image.DecompressionBombError):
                self._textures[index] = None
                self.unsupported.add("textures that cannot be decoded")
        return self._textures[index]

    def _image(self, index: int) -> Texture:
        if index not in self._images:
            data = self._document.view(self._document.item("images", index)["bufferView"])
            self._images[index] = Texture(bytes(data), among=len(self._document.items("images")))
        return self._images[index]


def _flat_normals(corners: Array) -> Array:
    flat = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
    return np.repeat(flat[:, None], 3, axis=1)


def _pbr(material: JsonObject) -> JsonObject:
    if legacy := material.get("extensions", {}).get("KHR_materials_pbrSpecularGlossiness"):
        return {
            "baseColorFactor": legacy.get("diffuseFactor", (1, 1, 1, 1)),
            "baseColorTexture": legacy.get("diffuseTexture", {}),
            "metallicFactor": 0,
            "roughnessFactor": 0.6,
        }
    pbr: JsonObject = material.get("pbrMetallicRoughness", {})
    return pbr


def _transformed(uvs: Array, mapping: JsonObject) -> Array:
    transform = mapping.get("extensions", {}).get("KHR_texture_transform", {})
    sine, cosine = math.sin(angle := transform.get("rotation", 0)), math.cos(angle)
    turned = (uvs * transform.get("scale", (1, 1))) @ np.array([[cosine, -sine], [sine, cosine]])
    return np.asarray(turned + transform.get("offset", (0, 0)), np.float32)


_read_asset = cached_until_changed(lambda path, project: Asset(read_model(path, project)[0]), 32)

_read_texture = cached_until_changed(lambda path: Texture(path.read_bytes(), among=1), 32)


@cache
def primitive_shape(primitive: Primitive, segments: int = SEGMENTS) -> Submesh:
    return replace(Asset(primitive_model(primitive, segments)).mesh(0)[0], primitive=primitive)


def project_asset(project: Path, asset: str) -> Asset:
    return _read_asset(resolve_inside(project, asset), project)


def project_texture(project: Path, name: str) -> Texture:
    return _read_texture(resolve_inside(project, name))
