"""Loading a model file for an import, and encoding a scene for an export. Both are slow, and write nothing."""

import io
import os
from collections.abc import Callable, Iterable
from pathlib import Path

from PIL import ExifTags, Image

from pie_contracts import ErrorCode, PieError, Stamp
from pie_contracts.wording import counted
from pie_contracts.world.characters import MakeCharacter
from pie_contracts.world.scene import Exported
from pie_host_project.files.path_guard import resolve_inside
from pie_host_storage.images import pixel_size, upright_rgba
from pie_host_world.gltf.document import GltfDocument, GltfError
from pie_host_world.gltf.exporting import GltfExporter
from pie_host_world.gltf.importing import ASSETS, LoadedModel, prepare_model
from pie_host_world.gltf.limits import TooLargeError
from pie_host_world.gltf.texturing import TextureImage
from pie_host_world.media import media_users
from pie_host_world.scene import Scene, SceneObject
from pie_host_world.summaries import contents
from pie_scene.assets.character.model import character_model
from pie_scene.assets.media import ProjectMedia
from pie_scene.assets.reading import read_model, read_upload

_MAX_WARNINGS = 20


def load_model(project: Path, given: str) -> LoadedModel:
    try:
        path = Path(os.path.realpath(project / os.path.expanduser(given)))  # noqa: PTH111 - never raises for `~x`
    except ValueError as error:
        raise PieError(ErrorCode.INVALID_ARGUMENTS, f"{given!r} is not a usable path: {error}.") from None
    if not os.path.exists(path):  # noqa: PTH110 - never raises for a name that is too long
        raise PieError(ErrorCode.NOT_FOUND, f"There is no file {path}. A relative path starts from the project.")
    return _load(lambda: read_model(path, project.resolve()), Path(given).stem, str(path), project)


def load_upload(name: str, data: bytes, project: Path | None = None) -> LoadedModel:
    return _load(lambda: read_upload(data), name, f'"{name}"', project)


def load_character(args: MakeCharacter, height: float) -> LoadedModel:
    return _load(lambda: (character_model(args, height), []), "Character", "the character", None)


def _load(
    read: Callable[[], tuple[GltfDocument, list[str]]], root_name: str, what: str, project: Path | None
) -> LoadedModel:
    try:
        return prepare_model(
            *read(), root_name, pixel_size, lambda path: bool(project and ProjectMedia(project).version(path))
        )
    except TooLargeError as error:
        message = f"Cannot import {what}: {error}. Export it in smaller parts; nothing was changed."
        raise PieError(ErrorCode.TOO_LARGE, message) from None
    except (GltfError, PieError) as error:
        if isinstance(error, PieError) and error.code == ErrorCode.UNSUPPORTED_VERSION:
            raise
        message = f"Cannot import {what}: {str(error).rstrip('.')}. Mend it or export it again; nothing was changed."
        raise PieError(ErrorCode.INVALID_FILE, message) from None


def export_scene(
    project: Path, objects: Iterable[SceneObject], given: str, stamp: Stamp | None = None
) -> tuple[Exported, bytes]:
    """What to write. It takes objects, not a scene, so that it can run in a thread while the scene is edited."""
    path = resolve_inside(project, given)
    encode = {".glb": GltfDocument.to_glb, ".gltf": GltfDocument.to_gltf}.get(path.suffix.lower())
    if not encode:
        raise PieError(ErrorCode.INVALID_ARGUMENTS, f'path: "{given}" must end in .glb or .gltf.')
    if path.is_relative_to((project / ASSETS).resolve()):
        raise PieError(ErrorCode.INVALID_ARGUMENTS, f"path: {ASSETS} holds the level's own models. Export elsewhere.")
    scene = Scene(objects)
    media = ProjectMedia(project, stamp, {use.path for use in media_users(scene.objects.values())})

    def read_image(name: str) -> TextureImage | None:
        try:
            return _texture_image(media.read("image", name))
        except (PieError, OSError, SyntaxError, ValueError, Image.DecompressionBombError) as error:
            export.warnings.append(f"The texture {name} is left out. {error}")
            return None

    export = GltfExporter(scene, lambda asset: read_model(resolve_inside(project, asset), project)[0], read_image)
    document = export.build()
    data = encode(document)
    warnings, counts = export.warnings[:_MAX_WARNINGS], document.counts()
    caveat = f", with {counted(len(export.warnings), 'warning')}" if warnings else ""
    result = Exported(
        summary=f"Exported {contents(counts)} to {given}{caveat}.",
        path=str(path),
        size_bytes=len(data),
        counts=counts,
        warnings=warnings,
        truncated=f"Only the first {_MAX_WARNINGS} warnings are listed." if warnings != export.warnings else None,
    )
    return result, data


def _texture_image(data: bytes) -> TextureImage:
    """glTF takes only PNG and JPEG, and does not turn them."""
    image = Image.open(io.BytesIO(data))
    pixels, kind = upright_rgba(image), str(image.format).lower()
    if kind not in ("jpeg", "png") or image.getexif().get(ExifTags.Base.Orientation, 1) != 1:
        pixels.save(file := io.BytesIO(), kind := "png")
        data = file.getvalue()
    return TextureImage(data, f"image/{kind}", max(image.size), any(pixels.getchannel("A").histogram()[:128]))
