"""How much a model may hold. Its parts can share data, so a small file can stand for a vast one."""

from collections import Counter
from collections.abc import Callable

from pie_contracts import JsonObject
from pie_host_world.gltf.document import FAN, STRIP, GltfDocument, GltfError

_MIB = 2**20
MAX_MODEL_BYTES = 512 * _MIB
MAX_JSON_VALUES = 10_000_000
MAX_ACCESSOR_BYTES = 1024 * _MIB
MAX_TRIANGLES = 25_000_000
MAX_PLACED_PARTS = 1_000_000
MAX_BOUND_JOINTS = 1_000_000
MAX_IMAGE_SIDE = 16_384
MAX_PIXELS = 1 << 32


PixelSize = Callable[[memoryview, str], tuple[int, int] | None]
"""Gives the width and height in an image's header, from its bytes and its MIME type."""


class TooLargeError(GltfError):
    """A model is over one of the limits."""


def check_bytes(size: int) -> None:
    if size > MAX_MODEL_BYTES:
        raise TooLargeError(f"it is larger than the limit of {MAX_MODEL_BYTES // _MIB} MiB")


def check_amount(amount: int, most: int, what: str) -> None:
    if amount > most:
        raise TooLargeError(f"it has {amount:,} {what}, and the limit is {most:,}")


def check_instances(document: GltfDocument) -> None:
    """What its nodes make of its meshes and skins."""
    meshes, skins = document.items("meshes"), document.items("skins")
    triangles = [sum(_triangles(document, part) for part in mesh["primitives"]) for mesh in meshes]
    placed = [node for node in document.items("nodes") if "mesh" in node]
    skinned = [node for node in placed if "skin" in node]
    # Nodes share a mesh, but each one with a skin bends a copy of its own.
    copies = Counter(node["mesh"] for node in skinned)
    check_amount(sum(count * (copies[mesh] or 1) for mesh, count in enumerate(triangles)), MAX_TRIANGLES, "triangles")
    parts = sum(len(meshes[node["mesh"]]["primitives"]) for node in placed)
    check_amount(parts, MAX_PLACED_PARTS, "primitives, counted for each node that shows them")
    joints = sum(len(skins[node["skin"]]["joints"]) for node in skinned)
    check_amount(joints, MAX_BOUND_JOINTS, "joints, counted for each node that they bend")


def _triangles(document: GltfDocument, part: JsonObject) -> int:
    """Three points, or three ends of lines, count as one."""
    accessor = part.get("indices", part["attributes"].get("POSITION"))
    corners: int = 0 if accessor is None else document.item("accessors", accessor)["count"]
    return corners if part.get("mode") in (STRIP, FAN) else corners // 3


def check_images(document: GltfDocument, pixel_size: PixelSize) -> None:
    sizes: dict[int, tuple[int, int]] = {}
    pixels = 0
    for position, image in enumerate(document.items("images")):
        if (view := image["bufferView"]) not in sizes:
            sizes[view] = pixel_size(document.view(view), image["mimeType"]) or (0, 0)
        width, height = sizes[view]
        check_amount(max(width, height), MAX_IMAGE_SIDE, f"pixels on a side of images[{position}]")
        pixels += width * height
    check_amount(pixels, MAX_PIXELS, "pixels in its images")
