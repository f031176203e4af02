"""Joining a file and those that it imports into one script. It has no I/O: it is handed a reader and a compiler."""

import functools
import json
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from pathlib import Path

from pydantic import Field

from pie_contracts import ErrorCode, Model, PieError
from pie_contracts.bus.codec import parse_json
from pie_contracts.errors import did_you_mean
from pie_host_javascript.steps import SCRIPT_ERROR, source_name

MAX_FILES = 200
MAX_CHARACTERS = 4_000_000
_MAX_NAMED = 20
_BEGINNING = '"use strict";const __file=(0,eval)('

ReadImport = Callable[[str, str], Awaitable[tuple[str, str]]]
"""Given the importer's path and what it imports. Gives the path and the text of that file."""


class Import(Model):
    """One `import`, or one `export ... from`."""

    specifier: str
    line: int
    names: list[str]
    """Those that the other file must export."""
    all: bool = False
    """It is an `export *`."""


class Compiled(Model):
    """One file, as compiler.js answers."""

    code: str = ""
    imports: list[Import] = Field(default_factory=list)
    exports: list[str] = Field(default_factory=list)
    problem: str | None = None
    line: int | None = None

    def checked(self, name: str) -> "Compiled":
        if self.problem:
            raise PieError(SCRIPT_ERROR, f"{self.problem} ({f'{name}, line {self.line}' if self.line else name})")
        return self


@dataclass(eq=False)
class _File:
    name: str
    compiled: Compiled
    imported: list["_File"] = field(default_factory=list)

    def exports(self) -> set[str]:
        passed_on = [self]
        for file in passed_on:
            pairs = zip(file.compiled.imports, file.imported, strict=True)
            passed_on += [other for each, other in pairs if each.all and other not in passed_on]
        others = {name for file in passed_on for name in file.compiled.exports} - {"default"}
        return {*self.compiled.exports, *others}


def has_imports(code: str) -> bool:
    """Whether compiled code has files of the project in it."""
    return code.startswith(_BEGINNING)


async def link(
    name: str, entry: Compiled, read: ReadImport, compile_imported: Callable[[str, str], Awaitable[Compiled]]
) -> str:
    """The entry's code, with the same lines. The other files go on its first, as text to evaluate under their names."""
    if not entry.imports:
        return entry.code
    files, size = [_File(name, entry)], 0
    for file in files:
        for each in file.compiled.imports:
            try:
                path, source = await read(file.name, each.specifier)
            except PieError as error:
                if error.code == ErrorCode.NOT_RUN:
                    raise
                raise _failure(file, each, f'It cannot import "{each.specifier}". {error.message}') from None
            if not (other := next((known for known in files if known.name == path), None)):
                if len(files) > MAX_FILES or (size := size + len(source)) > MAX_CHARACTERS:
                    limit = f"Code can import {MAX_FILES} files, with {MAX_CHARACTERS:,} characters in all."
                    raise _failure(file, each, limit)
                is_json = path.endswith(".json")
                files.append(
                    other := _File(path, _json(path, source) if is_json else await compile_imported(source, path))
                )
            file.imported.append(other)
    for file in files:
        _check_names(file)
    table = [
        {"name": source_name(file.name), "imports": [*map(files.index, file.imported)]}
        | ({} if file is files[0] else {"code": file.compiled.code})
        for file in files
    ]
    return f"{_BEGINNING}{_loader()})({json.dumps(table)});{entry.code}"


@functools.cache
def _loader() -> str:
    return json.dumps(Path(__file__).with_name("modules.js").read_text("utf-8") + "//# sourceURL=pie:modules")


def _json(path: str, text: str) -> Compiled:
    """Its value is the default export, and an object's members are exports too."""
    try:
        value = parse_json(text)
    except ValueError as error:
        raise PieError(SCRIPT_ERROR, f"{path} is not valid JSON: {error}.") from None
    names = [name for name in value if name.isidentifier() and name != "default"] if isinstance(value, dict) else []
    names = [name for name in names if not name.startswith("__")]
    getters = f"Object.fromEntries({json.dumps(names)}.map((name) => [name, () => value[name]]))"
    code = f"const value = JSON.parse({json.dumps(text)}); __file.export({{ ...{getters}, default: () => value }});"
    return Compiled(code=code, exports=["default", *names])


def _check_names(file: _File) -> None:
    for each, other in zip(file.compiled.imports, file.imported, strict=True):
        exports = sorted(other.exports()) if each.names else []
        for name in [name for name in each.names if name not in exports]:
            listed = f" It exports {', '.join(exports[:_MAX_NAMED])}." if exports else ""
            if name == "default":
                advice = f"{listed} Import those in braces." if exports else " Write `export default` there."
                raise _failure(file, each, f"{other.name} has no default export.{advice}")
            advice = did_you_mean(name, exports) or f"{listed} Put `export` before its declaration."
            raise _failure(file, each, f"{other.name} does not export `{name}`.{advice}")


def _failure(file: _File, at: Import, problem: str) -> PieError:
    return PieError(SCRIPT_ERROR, f"{problem} ({file.name}, line {at.line})")
