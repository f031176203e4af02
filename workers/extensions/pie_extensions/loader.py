"""Keeping the worker's extensions the same as the project's files."""

from pathlib import Path
from typing import NoReturn

import trio

from pie_contracts import ErrorCode, JsonObject, PieError
from pie_contracts.bus.codec import parse_json, to_json
from pie_contracts.bus.hooks import CheckAnswer, PromptAnswer
from pie_contracts.host.status import WorkerList
from pie_contracts.workers.extensions import ExtensionList
from pie_extensions.extension import LoadedExtension, with_path
from pie_extensions.runtime import WORKER, Launcher
from pie_extensions.versions import CompiledExtension, ExtensionVersion, LastGood
from pie_host_javascript.compiler import Compiler
from pie_host_process.tasks import Changes, background
from pie_host_project import trust
from pie_host_project.files.scripts import MAX_SCRIPT_BYTES
from pie_host_project.sections.extensions import Extensions, FoundExtensions, find_extensions, shown
from pie_host_project.settings import read_project_file
from pie_host_storage.user_files import read_user_text
from pie_host_storage.watching import Versions, next_versions, versions_of
from pie_sdk import Call, Tool, tool

_MAX_PROBLEM_CHARACTERS = 1000
_MAX_CONCURRENT_LOADS = 4


class ExtensionLoader:
    """Loads each extension when its file changes, and provides the tools and hooks of all."""

    def __init__(self, launcher: Launcher) -> None:
        self._context = launcher.context
        self._launcher = launcher
        self._compiler = Compiler(launcher.sandboxes)
        self._last_good = LastGood(launcher.context.state)
        self._extensions = {each.program.name: LoadedExtension(each, launcher) for each in self._last_good.versions}
        self._settings = Extensions()
        self._tried: dict[str, object] = {}
        """For each name, the file and the settings that were last loaded, with success or not."""
        self._load_errors: dict[str, str] = {}
        self._problems: list[str] = []
        self._followed: Versions = {}
        self._changes = Changes()
        self._lock = trio.Lock()
        self._loading = trio.CapacityLimiter(_MAX_CONCURRENT_LOADS)

    async def watch(self, task_status: trio.TaskStatus[None] = trio.TASK_STATUS_IGNORED) -> NoReturn:
        """It has started once the extensions that are there now have been provided."""
        versions = await self._refresh()
        task_status.started()
        while True:
            await next_versions(self._watched, versions)
            versions = await self._refresh()

    @tool(kind="rpc", read_only=True)
    async def extensions_list(self) -> ExtensionList:
        """List the project's extensions, with their tools and hooks, and what is wrong with any."""
        workers = WorkerList.model_validate(await self._context.call("worker_list")).workers
        return ExtensionList(
            extensions=[
                each.info(outdated=name in self._load_errors) for name, each in sorted(self._extensions.items())
            ],
            problems=[problem for worker in workers if worker.name == WORKER for problem in worker.problems],
        )

    @tool(kind="rpc", timeout=0)
    async def extensions_reload(self, call: Call) -> object:
        """Load every extension again, changed or not, and list them."""
        finished = trio.Event()

        async def reload() -> None:  # Apart from the call, so that a cancel leaves nothing half loaded.
            await self._refresh(again=True)
            finished.set()

        self._launcher.nursery.start_soon(reload)
        await finished.wait()
        return await call.call("extensions_list")

    @tool(kind="rpc", hook="check", read_only=True, summed=True, timeout=120)
    async def pie_extensions_check(self) -> CheckAnswer:
        """Wait until the extensions' files have been loaded, and say which of them do not compile."""
        while versions_of(self._watched()) != self._followed:
            with trio.move_on_after(1):  # A file that is put back as it was causes no load.
                await self._changes.next()
        if trust.is_trusted(self._context.state):  # Then the worker's own problems have them all.
            return CheckAnswer(problems=[])
        problems = []
        async with self._lock, background() as compiling:
            compiling.start_soon(self._compiler.run)
            for path in find_extensions(self._context.project, self._settings).files.values():
                where = shown(path, self._context.project)
                try:
                    await self._compiler.compile(_source_of(path), where, "module")
                except PieError as error:
                    problems.append(with_path(where, error).message[:_MAX_PROBLEM_CHARACTERS])
        return CheckAnswer(problems=problems)

    @tool(kind="rpc", hook="prompt", read_only=True, summed=True)
    async def extensions_prompt(self) -> PromptAnswer:
        """Give what the extensions add to the system prompt."""
        return PromptAnswer(sections=[text for each in self._in_order() for text in each.version.declaration.prompts])

    @tool(kind="rpc", read_only=True)
    async def extensions_enter_world(self) -> None:
        """Hold a new copy of the level back until its trees can use the extensions' actions."""
        for extension in self._in_order():
            await extension.actions_offered()

    def _in_order(self) -> list[LoadedExtension]:
        return [self._extensions[name] for name in sorted(self._extensions)]

    def _own_files(self) -> list[Path]:
        return [self._context.project / "pie.toml", trust.trust_file(self._context.state)]

    def _watched(self) -> list[Path]:
        return [*self._own_files(), *find_extensions(self._context.project, self._settings).seen]

    async def _refresh(self, *, again: bool = False) -> Versions:
        """Load what has changed. Returns the versions of the files that it read."""
        async with self._lock:
            versions = versions_of(self._own_files())
            trusted, unreadable = trust.is_trusted(self._context.state), self._read_settings()
            found = find_extensions(self._context.project, self._settings)
            versions |= versions_of(found.seen)
            self._problems = unreadable or [*found.problems, *self._unused_configs(found)]
            if not trusted:
                self._problems += [f"No extension was loaded. {trust.ADVICE}"] if found.files else []
                await self._load_all({}, versions)
            elif not unreadable:  # With no settings to go by, those that run are left as they are.
                if again:
                    self._tried.clear()
                await self._load_all(found.files, versions)
            self._provide()
            self._followed = versions
            self._changes.announce()
            return versions

    def _read_settings(self) -> list[str]:
        try:
            self._settings = read_project_file(self._context.project).extensions
        except PieError as error:
            return [f"Extensions are not loaded again until this is fixed. {error.message}"]
        return []

    def _unused_configs(self, found: FoundExtensions) -> list[str]:
        unused = sorted(self._settings.config.keys() - found.files.keys())
        return [f"pie.toml has [extensions.config.{name}], but no extension is named {name}." for name in unused]

    async def _load_all(self, files: dict[str, Path], versions: Versions) -> None:
        async with background() as compiling, trio.open_nursery() as nursery:
            compiling.start_soon(self._compiler.run)
            for name, path in files.items():
                config = self._settings.config.get(name, {})
                if self._tried.get(name) != (state := (path, versions.get(path), config)):
                    self._tried[name] = state
                    nursery.start_soon(self._load, name, path, config)
        # Last, so that a hook whose file was renamed guards until its successor does.
        for name in (self._tried.keys() | self._extensions.keys()) - files.keys():
            self._tried.pop(name, None)
            self._load_errors.pop(name, None)
            self._replace(name, None)

    async def _load(self, name: str, path: Path, config: JsonObject) -> None:
        where = shown(path, self._context.project)
        try:
            async with self._loading:
                code = await self._compiler.compile(_source_of(path), where, "module")
                program = CompiledExtension(name=name, path=where, code=code, config=parse_json(to_json(config)))
                runtime = self._launcher.launch(program)
                version = ExtensionVersion(program=program, declaration=await runtime.activated())
        except PieError as error:
            kept = " The last version that loaded is still in use." if name in self._extensions else ""
            self._load_errors[name] = with_path(where, error).message[:_MAX_PROBLEM_CHARACTERS] + kept
        else:
            self._load_errors.pop(name, None)
            self._replace(name, LoadedExtension(version, self._launcher, runtime))
            self._provide()

    def _replace(self, name: str, successor: LoadedExtension | None) -> None:
        if old := self._extensions.pop(name, None):
            old.retire()
        if successor:
            self._extensions[name] = successor

    def _provide(self) -> None:
        """Of two tools with one name, the earlier extension's is provided."""
        extensions = self._in_order()
        own: list[Tool] = [self.extensions_list, self.extensions_reload, self.pie_extensions_check]
        own += [hook for each in extensions for hook in each.hooks(self._settings.hook_seconds)]
        if any(each.version.declaration.prompts for each in extensions):
            own.append(self.extensions_prompt)
        if any(each.version.declaration.actions for each in extensions):
            own.append(self.extensions_enter_world)
        problems = [*self._problems, *(self._load_errors[name] for name in sorted(self._load_errors))]
        holders = {each.capability.name: "the host" for each in own}
        for extension in extensions:
            for declared in extension.tools():
                if (name := declared.capability.name) in holders:
                    problems.append(f"{extension.path}: {holders[name]} already has a tool named {name}. Rename it.")
                else:
                    holders[name] = extension.path
                    own.append(declared)
        self._last_good.keep([each.version for each in extensions])
        self._context.provide(own, problems)


def _source_of(path: Path) -> str:
    if not path.is_file():  # A pipe would never end.
        raise PieError(ErrorCode.INVALID_FILE, "It is not a file. Is it a link to one that is gone?")
    return read_user_text(path, MAX_SCRIPT_BYTES) or ""
