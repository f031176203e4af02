"""Which file was attached to which project, so that Blender attaches again when that file is reopened."""

import json
import logging
from pathlib import Path

import bpy

log = logging.getLogger(__name__)

_VERSION = 1


def load() -> str | None:
    """The project that the open file was last attached to, if any."""
    match _read():
        case {"version": 1, "project": str(project), "file": bpy.data.filepath}:
            return project
    return None


def save(project: str | None) -> None:
    match _read():
        case {"version": int(version)} if version > _VERSION:
            log.warning("A newer extension wrote %s, so Blender will not attach again by itself.", _path())
        case _:
            try:
                draft = _path().with_suffix(".new")
                draft.write_text(json.dumps({"version": _VERSION, "project": project, "file": bpy.data.filepath}))
                draft.replace(_path())
            except OSError as error:
                log.warning("Blender will not attach again by itself: %s", error)


def _read() -> object:
    try:
        return json.loads(_path().read_bytes())
    except (OSError, ValueError):
        return None


def _path() -> Path:
    return Path(bpy.utils.extension_path_user(__package__, create=True), "attachment.json")
