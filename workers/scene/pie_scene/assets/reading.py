"""Reading a .glb or .gltf, and everything that it refers to, into one checked document."""

import os
import re
from functools import partial
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from pie_contracts import PieError
from pie_contracts.bus.codec import parse_json
from pie_host_project.files.path_guard import resolve_inside
from pie_host_project.secrets.files import secret_in
from pie_host_storage.user_files import decode_text, has_more_values
from pie_host_world.gltf.decoding import ReadUri, decode
from pie_host_world.gltf.document import GLB_MAGIC, GltfDocument, GltfError, split_glb
from pie_host_world.gltf.limits import MAX_JSON_VALUES, TooLargeError, check_bytes

_NOT_GLTF = "it is neither a binary glTF nor JSON in UTF-8. FBX, OBJ and the like must be converted to .glb first"


def read_model(path: Path, project: Path) -> tuple[GltfDocument, list[str]]:
    """The model, and the names of the extensions that had to be dropped. Raises `GltfError`."""
    root = project if path.is_relative_to(project) else path.parent
    return _decode(_read_file(path, "it"), path, partial(_read_linked, path.parent, root))


def read_upload(data: bytes) -> tuple[GltfDocument, list[str]]:
    """As `read_model`, for one that is in no folder."""

    def refuse(_uri: str, what: str) -> bytes:
        raise GltfError(f"{what} did not come with it, as it would in a .glb")

    return _decode(data, Path(), refuse)


def _decode(data: bytes, path: Path, read_linked: ReadUri) -> tuple[GltfDocument, list[str]]:
    text, embedded = split_glb(data) if data.startswith(GLB_MAGIC) else (data, None)
    return decode(_parse(text, path), embedded, read_linked)


def _read_linked(folder: Path, root: Path, uri: str, what: str) -> bytes:
    """A file that a model in `folder` names, which must be under `root`."""
    relative = uri.replace("\\", "/")
    if re.match(r"[A-Za-z][A-Za-z0-9+.-]*:|/", relative):
        raise GltfError(f"{what} is not a relative path, and nothing is fetched from elsewhere")
    try:
        # Some exporters do not escape their URIs, so a file may really have a % in its name.
        decoded, raw = (resolve_inside(root, folder / name) for name in (unquote(relative), relative))
    except PieError:
        raise GltfError(f"{what} is outside {root}") from None
    path = raw if os.path.isfile(raw) and not os.path.isfile(decoded) else decoded  # noqa: PTH113 - never raises
    if secret := secret_in(path):  # Its bytes would be copied into the level's assets, and from there to exports.
        raise GltfError(f"{what} was not read: {secret.reason}")
    return _read_file(path, what)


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
