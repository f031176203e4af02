"""Reading a .glb or .gltf, and everything that it refers to, into one checked document."""

import base64
import re
from pathlib import Path
from typing import Any
from urllib.parse import unquote, unquote_to_bytes

from pie_contracts import PieError
from pie_contracts.bus.codec import parse_json
from pie_host_project.files.path_guard import resolve_inside
from pie_host_project.secrets.files import secret_in
from pie_host_storage.user_files import decode_text, has_more_values
from pie_scene.gltf.checks import check_references, check_types
from pie_scene.gltf.data_checks import check_data
from pie_scene.gltf.document import GLB_MAGIC, Document, GltfError, split_glb
from pie_scene.gltf.limits import MAX_JSON_VALUES, TooLargeError, check_bytes
from pie_scene.gltf.references import KNOWN_EXTENSIONS, extension_holders

_ESCAPES = re.compile(r"(?:%?[^%]*){1,10000}")
"""A stretch of a URI. Unquoting takes some 50 bytes for each escape in what it is given."""
_NOT_GLTF = "it is neither a binary glTF nor JSON in UTF-8. FBX, OBJ and the like must be converted to .glb first"
_IMAGE_SIGNATURES = {
    "image/png": rb"\x89PNG",
    "image/jpeg": rb"\xff\xd8\xff",
    "image/webp": rb"RIFF....WEBP",
    "image/ktx2": rb"\xabKTX 20",
    "image/avif": rb"....ftypavi",
}


def read_model(path: Path, project: Path) -> tuple[Document, list[str]]:
    """The model, and the names of the extensions that had to be dropped. Raises `GltfError`."""
    resources = _Resources(path.parent, project if path.is_relative_to(project) else path.parent)
    return _decode(_read_file(path, "it"), path, resources)


def read_upload(data: bytes) -> tuple[Document, list[str]]:
    """As `read_model`, for one that is in no folder."""
    return _decode(data, Path(), _Resources())


def _decode(data: bytes, path: Path, resources: "_Resources") -> tuple[Document, list[str]]:
    text, embedded = split_glb(data) if data.startswith(GLB_MAGIC) else (data, None)
    json = _parse(text, path)
    _make_whole(json)
    check_types(json)
    document = Document(json)
    dropped = _drop_unknown_extensions(document)
    check_references(document)
    _pack_buffers(document, resources, embedded)
    _pack_images(document, resources)
    check_data(document)
    return document, dropped


class _Resources:
    """What a model's URIs may name: their own data, or a file under `root`."""

    def __init__(self, folder: Path | None = None, root: Path | None = None) -> None:
        self._folder = folder
        self._root = root
        self._total = 0

    def read(self, uri: str, owner: str) -> bytes:
        data = _decode_data_uri(uri, owner) if uri[:5].lower() == "data:" else self._read_linked(uri, owner)
        self._total += len(data)
        check_bytes(self._total)
        return data

    def _read_linked(self, uri: str, owner: str) -> bytes:
        what = f'the file "{uri[:200]}" of {owner}'
        if not (self._folder and self._root):
            raise GltfError(f"{what} did not come with it, as it would in a .glb")
        relative = uri.replace("\\", "/")
        if re.match(r"[A-Za-z][A-Za-z0-9+.-]*:|/", relative):
            raise GltfError(f"{what} is not a relative path, and nothing is fetched from elsewhere")
        try:
            # Some exporters do not escape their URIs, so a file may really have a % in its name.
            decoded, raw = (resolve_inside(self._root, self._folder / name) for name in (unquote(relative), relative))
        except PieError:
            raise GltfError(f"{what} is outside {self._root}") from None
        path = raw if _is_file(raw) and not _is_file(decoded) else decoded
        if secret := secret_in(path):  # Its bytes would be copied into the level's assets, and from there to exports.
            raise GltfError(f"{what} was not read: {secret.reason}")
        return _read_file(path, what)


def _is_file(path: Path) -> bool:
    try:
        return path.is_file()
    except OSError:
        return False


def _read_file(path: Path, what: str) -> bytes:
    try:
        check_bytes(path.stat().st_size)
        if not path.is_file():  # Reading a pipe or a device may never end.
            raise GltfError(f"{what} is not a file")
        return path.read_bytes()
    except FileNotFoundError:
        raise GltfError(f"{what} is missing") from None
    except OSError as error:
        raise GltfError(f"{what} cannot be read: {error.strerror}") from None


def _parse(text: bytes, path: Path) -> Any:
    if not text.strip():
        raise GltfError("it is empty")
    if text.startswith(b"version https://git-lfs"):
        raise GltfError("it is only a Git LFS pointer, which `git lfs pull` replaces with the model")
    if has_more_values(text, MAX_JSON_VALUES):
        raise TooLargeError(f"its JSON has more values than the limit of {MAX_JSON_VALUES:,}")
    try:
        source = decode_text(text, path)
    except PieError:
        raise GltfError(_NOT_GLTF) from None
    if not source.lstrip().startswith(("{", "[")):
        raise GltfError(_NOT_GLTF)
    try:
        return parse_json(source.rstrip("\0"))
    except ValueError as error:
        raise GltfError(f"it is not valid JSON: {error}") from None


def _make_whole(json: Any) -> None:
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


def _drop_unknown_extensions(document: Document) -> list[str]:
    dropped: set[str] = set()
    for holder in extension_holders(document.json):
        dropped |= holder["extensions"].keys() - KNOWN_EXTENSIONS
        kept = {name: value for name, value in holder.pop("extensions").items() if name in KNOWN_EXTENSIONS}
        if kept:
            holder["extensions"] = kept
    if used := [name for name in document.json.pop("extensionsUsed", []) if name in KNOWN_EXTENSIONS]:
        document.json["extensionsUsed"] = used
    return sorted(dropped)


def _pack_buffers(document: Document, resources: _Resources, embedded: memoryview | None) -> None:
    buffers = document.json.pop("buffers", [])
    offsets = []
    for position, buffer in enumerate(buffers):
        owner = f"buffers[{position}]"
        data = resources.read(buffer["uri"], owner) if "uri" in buffer else embedded if position == 0 else None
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


def _pack_images(document: Document, resources: _Resources) -> None:
    for position, image in enumerate(document.items("images")):
        owner = f"images[{position}]"
        if "uri" in image and (data := resources.read(image.pop("uri"), owner)):
            image["bufferView"] = document.add_view(data)
        if "bufferView" not in image:
            raise GltfError(f"{owner} has no data")
        start = bytes(document.view(image["bufferView"])[:16])
        kinds = [kind for kind, signature in _IMAGE_SIGNATURES.items() if re.match(signature, start, re.DOTALL)]
        if not kinds:
            raise GltfError(f"{owner} is not a PNG, JPEG, WebP, KTX2 or AVIF image")
        image["mimeType"] = kinds[0]
