"""Reading and replacing what a project's authors tell the agent."""

import os
from pathlib import Path

from pie_contracts import ErrorCode, PieError
from pie_contracts.host.project import SetInstructions
from pie_files.context.markdown import MAX_BYTES, decode, read_bytes
from pie_host_project.files.path_guard import resolve_inside
from pie_host_project.settings import read_project_file
from pie_host_storage.atomic import write_if_unchanged
from pie_host_storage.reencoding import encode_like

_SETTINGS = "pie.toml"
_KEY = "system_prompt"


def read_instructions(project: Path, file: str) -> str:
    if file == _SETTINGS:
        return read_project_file(project).system_prompt.replace("\r\n", "\n")
    path = resolve_inside(project, file)
    return decode(_contents(path), path)


def write_instructions(project: Path, change: SetInstructions) -> None:
    path = resolve_inside(project, change.file)
    existed, before = path.exists(), _contents(path)
    if (current := read_instructions(project, change.file)) != change.replacing:
        raise PieError(ErrorCode.FILE_CHANGED, f"{change.file} was changed since you read it, so nothing was saved.")
    if (text := change.text.replace("\r\n", "\n")) == current:
        return
    if change.file == _SETTINGS:
        text = _with_prompt(decode(before, path), text)
    if len(data := encode_like(before, text, change.file)) > MAX_BYTES:
        raise PieError(ErrorCode.TOO_LARGE, f"{change.file} would be over 1 MiB, so nothing was saved. Shorten it.")
    write_if_unchanged(path, before if existed else None, data)


def _contents(path: Path) -> bytes:
    return read_bytes(path) if os.path.lexists(path) else b""


def _with_prompt(settings: str, prompt: str) -> str:
    import tomlkit  # It keeps comments and layout. Only an edit pays for its import.

    document = tomlkit.parse(settings or "version = 1\n")
    if prompt:
        # TOML drops a line break that comes right after the opening quotes.
        document[_KEY] = tomlkit.string(prompt, multiline="\n" in prompt and not prompt.startswith("\n"))
    else:
        del document[_KEY]
    return tomlkit.dumps(document)
