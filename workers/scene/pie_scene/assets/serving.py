"""Handing a viewer the project's imported models."""

import os
from pathlib import Path

from pie_contracts import ErrorCode, PieError
from pie_contracts.world.watch import ASSET_PART_BYTES, AssetPart, ReadAsset
from pie_host_project.files.path_guard import resolve_inside
from pie_host_world.gltf.document import GLB_MAGIC


def read_asset(project: Path, request: ReadAsset) -> AssetPart:
    """Only a .glb, since its caller may have no right to the project's other files."""
    path, name = resolve_inside(project, request.asset), request.asset[:200]
    if not os.path.isfile(path):  # noqa: PTH113 - never raises for a name that is too long
        raise PieError(ErrorCode.NOT_FOUND, f"The model {name} is missing. Restore the file, or import it again.")
    try:
        with path.open("rb") as file:
            if file.read(len(GLB_MAGIC)) != GLB_MAGIC:
                advice = "If it is a Git LFS pointer, run `git lfs pull`."
                raise PieError(ErrorCode.INVALID_FILE, f"{name} is not a .glb. {advice}")
            size = file.seek(0, os.SEEK_END)
            file.seek(min(request.offset, size))
            return AssetPart(data=file.read(ASSET_PART_BYTES), size_bytes=size)
    except OSError as error:
        raise PieError(ErrorCode.INVALID_FILE, f"Cannot read {name}: {error.strerror}.") from None
