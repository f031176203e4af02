"""Primitives with textures, for an export. Each has its image in the file, and its tiling in its coordinates."""

from collections.abc import Callable
from functools import cache
from typing import NamedTuple

from pie_contracts import Vector3
from pie_contracts.world.components import Material, Primitive
from pie_host_world.gltf.merging import Merger, painted_plain
from pie_host_world.gltf.primitives import tiled_model
from pie_host_world.gltf.tiling import Sampler, Tiles, sampler_of, tiles_on


class TextureImage(NamedTuple):
    """A PNG or a JPEG."""

    data: bytes
    mime_type: str
    longest_side: int
    has_holes: bool


ReadImage = Callable[[str], TextureImage | None]
"""By its path in the project. None if it cannot be read."""


class TexturedMeshes:
    """Adds them to a merger's output. Those that are alike share their images, materials and vertices."""

    def __init__(self, merger: Merger, read_image: ReadImage) -> None:
        self._merger, self._output, self._read_image = merger, merger.output, cache(read_image)
        self._model, self._image = cache(tiled_model), cache(self._add_image)
        self._material, self._mesh = cache(self._add_material), cache(self._add_mesh)

    def mesh(self, primitive: Primitive, paint: Material, scale: Vector3) -> int | None:
        """Its index. None if it has no image that can be read."""
        if not (paint.texture and (image := self._read_image(paint.texture))):
            return None
        material = self._material(paint, image, sampler_of(primitive, paint, image.longest_side))
        return self._mesh(primitive, tiles_on(primitive, paint, scale), material)

    def _add_mesh(self, primitive: Primitive, tiles: Tiles, material: int) -> int:
        model = self._model(primitive, tiles)
        mesh = self._merger.adapt(model, "meshes", model.item("meshes", 0))
        mesh["primitives"][0]["material"] = material
        return self._output.add("meshes", mesh)

    def _add_material(self, paint: Material, image: TextureImage, sampler: Sampler) -> int:
        texture = {"source": self._image(image), "sampler": self._output.add("samplers", dict(sampler))}
        material = painted_plain(paint, "#ffffff")
        material["name"] = paint.texture
        material["pbrMetallicRoughness"]["baseColorTexture"] = {"index": self._output.add("textures", texture)}
        if image.has_holes:
            material.setdefault("alphaMode", "MASK")
        return self._output.add("materials", material)

    def _add_image(self, image: TextureImage) -> int:
        return self._output.add(
            "images", {"bufferView": self._output.add_view(image.data), "mimeType": image.mime_type}
        )
