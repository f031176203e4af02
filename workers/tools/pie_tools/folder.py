"""The files in the tools folder, and which of them import which. Nothing here runs them."""

import ast
import importlib.util
import os
import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from types import CodeType

from pie_contracts import PieError
from pie_contracts.bus.codec import fingerprint
from pie_host_project.trust import TOOLS_FOLDER
from pie_host_storage.user_files import decode_text
from pie_host_storage.watching import Versions

INIT = "__init__.py"


@dataclass
class SourceFile:
    """A Python file of the folder, compiled but not run."""

    path: Path
    shown: str
    """Its path within the project."""
    code: CodeType | None = None
    problem: str | None = None
    """Why there is no code."""
    imports: set[Path] = field(default_factory=set)

    def at(self, line: int | None) -> str:
        return f"{self.shown}, line {line}" if line else self.shown


class ToolsFolder:
    """A snapshot of pie/tools: its files, and the imports between them."""

    def __init__(self, root: Path, versions: Versions) -> None:
        self.root = root
        self._versions = versions
        self._folders = {parent for path in versions for parent in path.parents if parent.is_relative_to(root)}
        self.sources = {path: self._read(path) for path in sorted(versions, key=lambda path: path.with_suffix(""))}

    def _read(self, path: Path) -> SourceFile:
        source = SourceFile(path, f"{TOOLS_FOLDER}/{path.relative_to(self.root).as_posix()}")
        try:
            tree = ast.parse(_decode(path.read_bytes(), source.shown), path)
            source.code = compile(tree, path, "exec", dont_inherit=True)
        except PieError as error:
            source.problem = error.message
        except OSError as error:
            source.problem = f"{source.shown} cannot be read: {error.strerror}."
        except SyntaxError as error:
            source.problem = f"{source.at(error.lineno)}: {type(error).__name__}: {error.msg}"
        except (ValueError, RecursionError, MemoryError) as error:
            source.problem = f"{source.shown} cannot be compiled: {error!r}"
        else:
            places = (place for name, level in _imports(tree) for place in self.route(path, name, level))
            source.imports = {file for place in places if (file := self.file_of(place))}
        return source

    def file_of(self, place: Path) -> Path | None:
        """A place is where a module is: a folder, or a file's path without its `.py`."""
        return next((file for file in (place / INIT, Path(f"{place}.py")) if file in self._versions), None)

    def has(self, place: Path) -> bool:
        return place in self._folders or bool(self.file_of(place))

    def route(self, importer: Path, name: str, level: int) -> Sequence[Path]:
        """The places that an import passes through, outermost first. There are none if it is not the folder's.

        A plain name means a library if there is one, or else what is beside the importer or at the top of the folder.
        """
        first, *rest = name.split(".")
        if level:
            start = importer.parents[min(level, len(importer.parents)) - 1]
            places, rest = [start], [first, *rest] if name else []
        else:
            places = [place for place in (importer.parent / first, self.root / first) if self.has(place)][:1]
        if not (places and self.has(places[0])) or (not level and _is_library(first)):
            return []
        for part in rest:
            places.append(places[-1] / part)
        return places

    def stamp(self, path: Path) -> str:
        """It changes when the file is saved, or any that it imports, however indirectly."""
        reached, waiting = set(), {path}
        while waiting:
            reached |= waiting
            waiting = {file for each in waiting for file in self.sources[each].imports} - reached
        return fingerprint([(os.fsencode(file), self._versions[file]) for file in (path, *sorted(reached))])


def _decode(data: bytes, shown: str) -> str:
    try:
        return importlib.util.decode_source(data)
    except (SyntaxError, ValueError, LookupError):  # Python's own error would not give the line.
        return decode_text(data, Path(shown))


def _imports(tree: ast.AST) -> Iterator[tuple[str, int]]:
    """Each name that may be a module, with its number of leading dots. Those inside functions count too."""
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from ((alias.name, 0) for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from ((".".join(filter(None, (node.module, alias.name))), node.level) for alias in node.names)


def _is_library(name: str) -> bool:
    return name in sys.modules or importlib.util.find_spec(name) is not None
