"""Finding the mods and playtests that do not compile, without running any."""

from pathlib import Path

from pie_contracts import PieError
from pie_contracts.bus.hooks import CheckAnswer
from pie_contracts.workers.mods import MODS_FOLDER
from pie_contracts.workers.playtest import PLAYTESTS_FOLDER
from pie_host_game.mods.tools import duplicate_mods
from pie_host_javascript.compiler import CodeKind
from pie_host_javascript.steps import SCRIPT_ERROR
from pie_host_project.files.game_files import level_folder, level_names
from pie_host_project.files.scripts import read_script, scripts_in
from pie_script.resources import Resources
from pie_sdk import tool


class CompileCheck:
    """The `check` hook. The compiler's cache spares it the files that have not changed."""

    def __init__(self, resources: Resources) -> None:
        self._resources = resources

    @tool(kind="rpc", hook="check", read_only=True, summed=True, timeout=120)
    async def script_check(self) -> CheckAnswer:
        """Say which of the project's mods and playtests do not compile."""
        project = self._resources.context.project
        folders = [top := project / MODS_FOLDER, *(level_folder(top, level) for level in level_names(project))]
        mods = [path for folder in folders if folder for path in scripts_in(folder)]
        playtests = scripts_in(project / PLAYTESTS_FOLDER)
        problems = [await self._problem_of(path, "script") for path in mods]
        problems += [await self._problem_of(path, "module") for path in playtests]
        twice = duplicate_mods(path.relative_to(project) for path in mods)
        return CheckAnswer(problems=[*filter(None, dict.fromkeys(problems)), *twice])

    async def _problem_of(self, path: Path, kind: CodeKind) -> str | None:
        try:
            shown, source = read_script(self._resources.context.project, path)
            await self._resources.compile(source, shown, kind)
        except PieError as error:
            return (
                error.message
                if path.name in error.message or error.code == SCRIPT_ERROR
                else f"{path.name}: {error.message}"
            )
        return None
