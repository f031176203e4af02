"""Finding the mods and playtests that do not compile, without running any."""

import contextlib
from collections.abc import AsyncIterator
from pathlib import Path

from pie_contracts import PieError
from pie_contracts.bus.hooks import CheckAnswer
from pie_contracts.workers.mods import MODS_FOLDER
from pie_contracts.workers.playtest import PLAYTESTS_FOLDER
from pie_host_javascript.compiler import Compiler, Kind
from pie_host_javascript.sandbox import SCRIPT_ERROR
from pie_host_project.files.scripts import read_script, scripts_in
from pie_host_storage.watching import Version, version_of
from pie_sdk import Context, tool


class Check:
    _project: Path

    def __init__(self, compiler: Compiler) -> None:
        self._compiler = compiler
        self._known: dict[Path, tuple[Version, str | None]] = {}

    @contextlib.asynccontextmanager
    async def serving(self, context: Context) -> AsyncIterator[None]:
        self._project = context.project
        yield

    @tool(kind="rpc", hook="check", read_only=True, summed=True, timeout=120)
    async def script_check(self) -> CheckAnswer:
        """Say which of the project's mods and playtests do not compile."""
        mods, playtests = scripts_in(self._project / MODS_FOLDER), scripts_in(self._project / PLAYTESTS_FOLDER)
        self._known = {path: self._known[path] for path in (*mods, *playtests) if path in self._known}
        problems = [await self._problem_of(path, "script") for path in mods]
        problems += [await self._problem_of(path, "module") for path in playtests]
        names = [path.stem for path in mods]
        twice = sorted({name for name in names if names.count(name) > 1})
        problems += [f'Two files in {MODS_FOLDER} are both the mod "{name}". Remove one.' for name in twice]
        return CheckAnswer(problems=list(filter(None, problems)))

    async def _problem_of(self, path: Path, kind: Kind) -> str | None:
        version, problem = version_of(path), None
        if (known := self._known.get(path)) and known[0] == version:
            return known[1]
        try:
            shown, source = read_script(self._project, path)
            await self._compiler.compile(source, shown, kind)
        except PieError as error:
            problem = error.message if path.name in error.message else f"{path.name}: {error.message}"
            if error.code != SCRIPT_ERROR:  # It may not be the file's fault.
                return problem
        self._known[path] = version, problem
        return problem
