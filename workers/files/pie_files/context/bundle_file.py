"""The file in which a shipped workspace carries its skills. The same skills always give the same bytes."""

import base64
import json
import re
from functools import lru_cache
from pathlib import Path

from pydantic import ValidationError

from pie_contracts import ErrorCode, Model, PieError
from pie_contracts.errors import check_version, explain
from pie_files.context.packing import FILE_NAME, SKILL_NAME
from pie_files.context.skill import ENTRY
from pie_host_project.files.path_guard import resolve_inside
from pie_host_storage.reencoding import write_text
from pie_host_storage.user_files import MIB, read_user_text
from pie_host_storage.watching import Version, version_of

BUNDLE = "pie/bundle.json"
_FORMAT = 1
_MAX_BYTES = 64 * MIB

Bundle = dict[str, dict[str, bytes]]
"""By each skill's name, its files."""


class _Binary(Model):
    base64: str


class _File(Model):
    skills: dict[str, dict[str, str | _Binary]]


def write_bundle(workspace: Path, bundle: Bundle) -> Path:
    path = resolve_inside(workspace, BUNDLE)
    try:
        read_bundle(workspace)
    except PieError as error:  # A damaged one is replaced.
        if error.code == ErrorCode.UNSUPPORTED_VERSION:
            raise
    skills = {name: {file: _stored(files[file]) for file in sorted(files)} for name, files in sorted(bundle.items())}
    text = json.dumps({"version": _FORMAT, "skills": skills}, indent=2, ensure_ascii=False)
    if len(f"{text}\n".encode()) > _MAX_BYTES:
        advice = "Mark some skills `editor-only`, or make them smaller"
        raise PieError(
            ErrorCode.TOO_LARGE, f"{path} was not written: it would be over {_MAX_BYTES // MIB} MiB. {advice}."
        )
    write_text(path, f"{text}\n", is_json=True)
    return path


def read_bundle(workspace: Path) -> Bundle:
    """Empty if the workspace has none."""
    path = workspace / BUNDLE
    return _read(path, version) if (version := version_of(path)) else {}


def _stored(data: bytes) -> str | dict[str, str]:
    try:
        return data.decode()
    except UnicodeDecodeError:
        return {"base64": base64.b64encode(data).decode()}


def _restored(data: str | _Binary) -> bytes:
    return data.encode() if isinstance(data, str) else base64.b64decode(data.base64, validate=True)


@lru_cache(maxsize=1)
def _read(path: Path, _version: Version) -> Bundle:
    def damaged(cause: str) -> PieError:
        return PieError(ErrorCode.INVALID_FILE, f"{path} is damaged: {cause} Make it again with `piehost bundle`.")

    try:
        stored = json.loads(read_user_text(path, _MAX_BYTES) or "")
        check_version(path, stored.get("version") if isinstance(stored, dict) else None, _FORMAT)
        bundle = {
            name: {file: _restored(data) for file, data in files.items()}
            for name, files in _File.model_validate(stored).skills.items()
        }
    except ValidationError as error:
        raise damaged(explain(error)) from None
    except (ValueError, RecursionError) as error:
        raise damaged(f"{error}.") from None
    for name, files in bundle.items():  # They become paths.
        if not (re.fullmatch(SKILL_NAME, name) and ENTRY in files and all(re.fullmatch(FILE_NAME, f) for f in files)):
            raise damaged(f"the skill {name!r:.80} has a name that is not allowed, or no {ENTRY}.")
    return bundle
