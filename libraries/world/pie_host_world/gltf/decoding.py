"""Making one checked, self-contained document from a glTF's JSON and the data that it refers to."""

import base64
import re
from collections.abc import Callable
from typing import Any
from urllib.parse import unquote_to_bytes

from pie_host_world.gltf.checks import check_references, check_types
from pie_host_world.gltf.data_checks import check_data
from pie_host_world.gltf.document import GltfDocument, GltfError
from pie_host_world.gltf.limits import check_bytes
from pie_host_world.gltf.references import KNOWN_EXTENSIONS, extension_holders

_ESCAPES = re.compile(r"(?:%?[^%]*){1,10000}")
"""A stretch of a URI. Unquoting takes some 50 bytes for each escape in what it is given."""
_IMAGE_SIGNATURES = {
    "image/png": rb"\x89PNG",
    "image/jpeg": rb"\xff\xd8\xff",
    "image/webp": rb"RIFF....WEBP",
    "image/ktx2": rb"\xabKTX 20",
    "image/avif": rb"....ftypavi",
}


ReadUri = Callable[[str, str], bytes]
"""Gives what a URI names. Its second argument is what to call that in an error."""


def decode(json: Any, embedded: memoryview | None, read_linked: ReadUri) -> tuple[GltfDocument, list[str]]:
    """The document, and the names of the extensions that had to be dropped. Raises `GltfError`.

    `embedded` is a .glb's binary chunk. `read_linked` is given any URI but a data URI.
    """
    total = 0

    def read(uri: str, owner: str) -> bytes:
        """Within one limit for all of the model's URIs."""
        nonlocal total
        is_data = uri[:5].lower() == "data:"
        data = _decode_data_uri(uri, owner) if is_data else read_linked(uri, f'the file "{uri[:200]}" of {owner}')
        total += len(data)
        check_bytes(total)
        return data

    _floats_to_ints(json)
    check_types(json)
    document = GltfDocument(json)
    dropped = _drop_unknown_extensions(document)
    check_references(document)
    _pack_buffers(document, read, embedded)
    _pack_images(document, read)
    check_data(document)
    return document, dropped


def _floats_to_ints(json: Any) -> None:
    """glTF allows an index or a count to be written as 1.0, and some exporters write every number so."""
    pending: list[Any] = [json] if isinstance(json, dict) else []
    while pending:
        holder = pending.pop()
        for key, value in holder.items() if isinstance(holder, dict) else enumerate(holder):
            if type(value) is float and value.is_integer() and abs(value) < 2**53:
                holder[key] = int(value)
            elif value and isinstance(value, dict | list) and key not in ("asset", "extras"):
                pending.append(value)


def _decode_data_uri(uri: str, owner: str) -> bytes:
    header, _, payload = uri.partition(",")
    try:
        data = b"".join(map(unquote_to_bytes, _ESCAPES.findall(payload) if "%" in payload else [payload]))
        return base64.b64decode(data + b"==") if header.endswith(";base64") else data
    except ValueError:
        raise GltfError(f"the data URI of {owner} is not valid base64") from None


def _drop_unknown_extensions(document: GltfDocument) -> list[str]:
    dropped: set[str] = set()
    for holder in extension_holders(document.json):
        dropped |= holder["extensions"].keys() - KNOWN_EXTENSIONS
        kept = {name: value for name, value in holder.pop("extensions").items() if name in KNOWN_EXTENSIONS}
        if kept:
            holder["extensions"] = kept
    if used := [name for name in document.json.pop("extensionsUsed", []) if name in KNOWN_EXTENSIONS]:
        document.json["extensionsUsed"] = used
    return sorted(dropped)


def _pack_buffers(document: GltfDocument, read: ReadUri, embedded: memoryview | None) -> None:
    buffers = document.json.pop("buffers", [])
    offsets = []
    for position, buffer in enumerate(buffers):
        owner = f"buffers[{position}]"
        data = read(buffer["uri"], owner) if "uri" in buffer else embedded if position == 0 else None
        if data is None:
            raise GltfError(f"{owner} is missing: it has no `uri`, and no binary chunk holds it")
        if len(data) < buffer["byteLength"]:
            raise GltfError(f"{owner} is truncated: it should have {buffer['byteLength']:,} bytes, not {len(data):,}")
        offsets.append(document.add_bytes(memoryview(data)[: buffer["byteLength"]]))
    views = document.items("bufferViews")
    for position, view in enumerate(views):
        start = view.get("byteOffset", 0)
        if start + view["byteLength"] > buffers[view["buffer"]]["byteLength"]:
            raise GltfError(f"bufferViews[{position}] runs past the end of its buffer")
        view.update(byteOffset=offsets[view["buffer"]] + start, buffer=0)
    check_bytes(sum(view["byteLength"] for view in views))  # Views may overlap, and export copies each.


def _pack_images(document: GltfDocument, read: ReadUri) -> None:
    for position, image in enumerate(document.items("images")):
        owner = f"images[{position}]"
        if "uri" in image and (data := read(image.pop("uri"), owner)):
            image["bufferView"] = document.add_view(data)
        if "bufferView" not in image:
            raise GltfError(f"{owner} has no data")
        start = bytes(document.view(image["bufferView"])[:16])
        kinds = [kind for kind, signature in _IMAGE_SIGNATURES.items() if re.match(signature, start, re.DOTALL)]
        if not kinds:
            raise GltfError(f"{owner} is not a PNG, JPEG, WebP, KTX2 or AVIF image")
        image["mimeType"] = kinds[0]
