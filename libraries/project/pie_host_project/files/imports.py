"""The files that a script imports."""

import contextlib
import os
import posixpath
import re
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from pie_contracts import ErrorCode, PieError
from pie_host_project.files.path_guard import resolve_inside
from pie_host_project.files.scripts import MAX_SCRIPT_BYTES, read_script
from pie_host_project.home import pie_home
from pie_host_project.secrets.files import secret_in
from pie_host_storage.user_files import read_user_text
from pie_host_storage.watching import cached_until_changed

_SUFFIXES = (".ts", ".js", ".mjs", ".mts", ".json")
_WRITTEN_AS = {".js": ".ts", ".mjs": ".mts"}
"""TypeScript's own way is to name the file that a compiler would write."""
_QUOTED = r""""(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'"""
_TOKENS = re.compile(
    rf"""//.*|/\*[\s\S]*?\*/|(?:\bfrom|\bimport)\s*["'](?P<file>\.\.?/[^"'\n]*)["']|{_QUOTED}|(?P<word>[\w$]+)"""
)
_KEPT_OUTLINES = 4096


class Outline(NamedTuple):
    """What a glance at a script shows, with no compiler."""

    imports: tuple[str, ...] = ()
    words: str = ""
    """Those of its code, without comments and quoted text, each between spaces."""


def _outline_of(path: Path) -> Outline:
    text = ""
    with contextlib.suppress(PieError):  # Whoever runs it says what is wrong.
        text = "" if path.suffix == ".json" else read_user_text(path, MAX_SCRIPT_BYTES) or ""
    found = _TOKENS.findall(text)
    return Outline(tuple(file for file, _ in found if file), f" {' '.join(word for _, word in found if word)} ")


outline_of = cached_until_changed(_outline_of, _KEPT_OUTLINES)


def find_import(project: Path, importer: str, specifier: str) -> Path | None:
    """`importer` is a path from the project. Code that is in no file imports from the project's folder."""
    named = posixpath.normpath(posixpath.join(posixpath.dirname(importer), specifier))
    stem, suffix = posixpath.splitext(named)
    exact = [named] if suffix in _SUFFIXES else []
    written = [stem + _WRITTEN_AS[suffix]] if suffix in _WRITTEN_AS else []
    for each in *exact, *written, *(f"{named}{index}{suffix}" for index in ("", "/index") for suffix in _SUFFIXES):
        if os.path.isfile(file := resolve_inside(project, f"./{each}" if each[0] == "~" else each)):  # noqa: PTH113
            return file
    return None


def read_import(project: Path, importer: str, specifier: str) -> tuple[str, str]:
    """Its path from the project, and its text."""
    if not (file := find_import(project, importer, specifier)):
        raise PieError(ErrorCode.NOT_FOUND, f"There is no such file. {_advice(project, importer, specifier)}")
    shown = file.relative_to(project.resolve())
    if any(part.startswith(".") for part in shown.parts) or file.is_relative_to(pie_home().resolve()):
        raise PieError(ErrorCode.FORBIDDEN, "Hidden files, and the host's own, cannot be imported.")
    if secret := secret_in(file):
        raise PieError(ErrorCode.FORBIDDEN, f"{shown.as_posix()} was not read: {secret.reason}.")
    if file.suffix not in _SUFFIXES:
        raise PieError(ErrorCode.INVALID_FILE, f"It leads to {shown.as_posix()}, which is no script or JSON file.")
    return read_script(project, file)


def _advice(project: Path, importer: str, specifier: str) -> str:
    stem = Path(specifier).stem.casefold()
    alike = (path for path in (project / "pie").rglob("*") if path.suffix in _SUFFIXES and path.stem.casefold() == stem)
    if meant := min(alike, key=lambda path: (path.suffix == ".json", path), default=None):
        way = Path(os.path.relpath(meant, (project / importer).parent)).as_posix()
        return f'Did you mean "{way if way.startswith("../") else f"./{way}"}"?'
    return f"A .ts, .js or .json file is looked for from {posixpath.dirname(importer) or 'the top of the project'}."


def imported_by(project: Path, files: Iterable[Path]) -> set[Path]:
    """The real paths of all that they import, however indirectly."""
    root, found, waiting = project.resolve(), set[Path](), [file.resolve() for file in files]
    for file in waiting:
        for specifier in outline_of(file).imports if file.is_relative_to(root) else ():
            with contextlib.suppress(PieError):
                imported = find_import(project, file.relative_to(root).as_posix(), specifier)
                if imported and imported not in found:
                    found.add(imported)
                    waiting.append(imported)
    return found
