"""A self-contained glTF, and the two kinds of file that hold one."""

import base64
import struct
from dataclasses import dataclass, field

from pie_contracts import JsonObject
from pie_contracts.bus.codec import to_json
from pie_contracts.world.scene import ModelCounts

LIST, STRIP, FAN = 4, 5, 6
"""The modes of a primitive that make triangles."""
GLB_MAGIC = b"glTF"
_JSON_CHUNK, _BINARY_CHUNK = b"JSON", b"BIN\0"
_IN_EXTENSIONS = {"lights": "KHR_lights_punctual", "variants": "KHR_materials_variants"}


class GltfError(Exception):
    """What is wrong with a model, as a clause. Whoever catches it knows which file it is."""


@dataclass
class GltfDocument:
    """A glTF's JSON with all its data. Every buffer view points into `binary`, which is listed only when written."""

    json: JsonObject
    binary: bytearray = field(default_factory=bytearray)

    def items(self, collection: str) -> list[JsonObject]:
        extension = _IN_EXTENSIONS.get(collection)
        holder = self.json.get("extensions", {}).get(extension, {}) if extension else self.json
        found: list[JsonObject] = holder.get(collection, [])
        return found

    def item(self, collection: str, index: int) -> JsonObject:
        if index >= len(items := self.items(collection)):
            raise GltfError(f"it has no {collection}[{index}]")
        return items[index]

    def add(self, collection: str, item: JsonObject) -> int:
        extension = _IN_EXTENSIONS.get(collection)
        holder = self.json.setdefault("extensions", {}).setdefault(extension, {}) if extension else self.json
        holder.setdefault(collection, []).append(item)
        return len(holder[collection]) - 1

    def add_bytes(self, data: bytes | memoryview) -> int:
        """Returns their offset, which suits any component type."""
        self.binary += bytes(-len(self.binary) % 4)
        offset = len(self.binary)
        self.binary += data
        return offset

    def add_view(self, data: bytes | memoryview, **fields: object) -> int:
        place = {"buffer": 0, "byteOffset": self.add_bytes(data), "byteLength": len(data)}
        return self.add("bufferViews", fields | place)

    def view(self, index: int) -> memoryview:
        view = self.item("bufferViews", index)
        return memoryview(self.binary)[view["byteOffset"] : view["byteOffset"] + view["byteLength"]]

    def counts(self) -> ModelCounts:
        return ModelCounts(**{collection: len(self.items(collection)) for collection in ModelCounts.model_fields})

    def to_gltf(self) -> bytes:
        return self._text(uri=f"data:application/octet-stream;base64,{base64.b64encode(self.binary).decode()}")

    def to_glb(self) -> bytes:
        text = self._text()
        parts = _chunk(_JSON_CHUNK, text, b" ") + (_chunk(_BINARY_CHUNK, self.binary, b"\0") if self.binary else [])
        return b"".join([struct.pack("<4sII", GLB_MAGIC, 2, 12 + sum(map(len, parts))), *parts])

    def _text(self, **buffer: object) -> bytes:
        buffers = {"buffers": [{"byteLength": len(self.binary), **buffer}]} if self.binary else {}
        return to_json(self.json | buffers).encode()


def _chunk(kind: bytes, data: bytes | bytearray, filler: bytes) -> list[bytes | bytearray]:
    padding = filler * (-len(data) % 4)
    return [struct.pack("<I4s", len(data) + len(padding), kind), data, padding]


def split_glb(data: bytes) -> tuple[bytes, memoryview | None]:
    """The JSON chunk and the binary one."""
    if len(data) < 12:
        raise GltfError("it is truncated inside its header")
    _, version, length = struct.unpack_from("<4sII", data)
    if version != 2:
        raise GltfError(f"it is glTF {version}, and only glTF 2 is supported")
    if length > len(data):
        raise GltfError(f"it is truncated: its header promises {length:,} bytes, and it has {len(data):,}")
    chunks: dict[bytes, memoryview] = {}
    start = 12
    while start + 8 <= length and len(chunks) < 2:
        size, kind = struct.unpack_from("<I4s", data, start)
        start += 8 + size
        if start > length:
            raise GltfError(f"it is truncated: a chunk of {size:,} bytes runs past its end")
        chunks[kind] = memoryview(data)[start - size : start]
        if _JSON_CHUNK not in chunks:
            break
    if _JSON_CHUNK not in chunks:
        raise GltfError("it does not begin with a JSON chunk")
    return bytes(chunks[_JSON_CHUNK]), chunks.get(_BINARY_CHUNK)
