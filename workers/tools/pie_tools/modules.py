"""Running the folder's files as modules.

They get an `__import__` of their own. With the folder on `sys.path`, its `json.py` would be the worker's too, there
would be bytecode to go stale, and a file that never finished would hold its import lock for good.
"""

import builtins
import logging
import sys
import traceback
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from types import ModuleType

from pie_tools.folder import INIT, SourceFile, ToolsFolder
from pie_tools.load_guard import LoadGuard, LoadTimeout

log = logging.getLogger(__name__)

_PACKAGE = "project_tools"


@dataclass
class LoadedFile:
    """A file's module, or the problem that kept it from loading."""

    source: SourceFile
    stamp: str
    module: ModuleType
    problem: str | None = None
    finished: bool = False


class Modules:
    """The modules of one snapshot. They import only each other, so a running call never meets newer code."""

    def __init__(self, folder: ToolsFolder, guard: LoadGuard) -> None:
        self._folder = folder
        self._guard = guard
        self._loaded: dict[Path, LoadedFile] = {}
        self._bare_folders: dict[Path, ModuleType] = {}

    def successor(self, folder: ToolsFolder) -> "Modules":
        """It takes over the modules that the change does not reach."""
        successor = Modules(folder, self._guard)
        for path, loaded in self._loaded.items():
            if path in folder.sources and folder.stamp(path) == loaded.stamp:
                successor._loaded[path] = loaded
            else:
                sys.modules.pop(loaded.module.__name__, None)
        sys.modules.setdefault(_PACKAGE, ModuleType(_PACKAGE))  # pickle looks for it.
        return successor

    async def load_all(self) -> list[LoadedFile]:
        for path in sorted(self._folder.sources, key=lambda path: path.name != INIT):  # A package before its parts.
            while path not in self._loaded:
                await self._guard.run(partial(self._load, path))
                # If the guard gave up, it now has a reason to skip one of the unfinished, which the next round meets.
                self._loaded = {path: loaded for path, loaded in list(self._loaded.items()) if loaded.finished}
        return [self._loaded[path] for path in self._folder.sources]

    def _new_module(self, place: Path) -> ModuleType:
        return ModuleType(".".join((_PACKAGE, *place.relative_to(self._folder.root).parts)))

    def _load(self, path: Path) -> LoadedFile:
        if path in self._loaded:
            return self._loaded[path]
        source, stamp = self._folder.sources[path], self._folder.stamp(path)
        module = self._new_module(path.parent if path.name == INIT else path.with_suffix(""))
        vars(module).update(
            __file__=str(path), __builtins__=vars(builtins) | {"__import__": partial(self._import, path)}
        )
        problem = source.problem or self._guard.why_skipped(source, stamp)
        loaded = self._loaded[path] = LoadedFile(source, stamp, module, problem)
        if source.code and not loaded.problem:
            sys.modules[module.__name__] = module  # Where dataclasses and pydantic look up the names in annotations.
            try:
                with self._guard.running(source, stamp):
                    exec(source.code, vars(module))
            except LoadTimeout:
                raise
            except BaseException as error:
                log.exception("%s did not load.", source.shown)
                loaded.problem = _describe(error, source)
        loaded.finished = True
        return loaded

    def _module_at(self, place: Path) -> ModuleType:
        if file := self._folder.file_of(place):
            loaded = self._load(file)
            if loaded.problem:
                raise ImportError(f"{loaded.source.shown} did not load")
            return loaded.module
        if not self._folder.has(place):
            raise ModuleNotFoundError(f"No module named {'.'.join(place.relative_to(self._folder.root).parts)!r}")
        return self._bare_folders.setdefault(place, self._new_module(place))

    def _attach(self, place: Path) -> ModuleType:
        """Make a module an attribute of its package, unless the package has another use for the name."""
        package, module = self._module_at(place.parent), self._module_at(place)
        if isinstance(vars(package).get(place.name, module), ModuleType):
            setattr(package, place.name, module)
        return module

    def _import(
        self,
        importer: Path,
        name: str,
        globals: Mapping[str, object] | None = None,
        locals: Mapping[str, object] | None = None,
        fromlist: Sequence[str] | None = (),
        level: int = 0,
    ) -> ModuleType:
        if not (places := self._folder.route(importer, name, level)):
            if level:
                raise ImportError("this reaches outside the tools folder")
            return builtins.__import__(name, globals, locals, fromlist or ())
        modules = [self._module_at(places[0]), *map(self._attach, places[1:])]
        for member in fromlist or ():
            if self._folder.has(places[-1] / member):
                self._attach(places[-1] / member)
        return modules[-1 if fromlist else 0]


def _describe(error: BaseException, source: SourceFile) -> str:
    lines = [frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename == str(source.path)]
    what = "".join(traceback.format_exception_only(error)).strip()
    return f"{source.at(lines[-1] if lines else None)}: {what}"
