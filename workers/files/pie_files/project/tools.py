"""The project as a whole. An attached engine answers for its own side."""

import trio

from pie_contracts import Category, ErrorCode, PieError, Risk
from pie_contracts.agent.messages import Text
from pie_contracts.bus.engines import EngineList
from pie_contracts.bus.wire import OWNER
from pie_contracts.host.project import InitProject, ProjectFiles
from pie_contracts.host.status import WorkerList
from pie_contracts.wording import counted
from pie_contracts.workers.files import MAX_BYTES, EngineLog, LogRead, LogText, ProjectInfo, Refreshed, RootInfo
from pie_files.access.roles import authors_only
from pie_files.access.roots import Roots
from pie_files.context.prompt import authors_skills
from pie_files.context.skill_search import SkillSearch
from pie_files.formats.text import tail, with_note
from pie_files.project.logs import last_lines
from pie_files.search.tools import entries_of
from pie_host_project.home import log_file
from pie_host_project.template import init_project
from pie_sdk import Call, Context, tool

_KINDS = {"unity": "ProjectSettings/ProjectVersion.txt", "godot": "project.godot", "unreal": "*.uproject"}
_ALL_OF_THE_HOST = ("active", "host", "pie")
_MAX_ENTRIES = 100
_ENGINE_SECONDS = 10


class ProjectTools:
    """The tools that describe, set up and refresh the project, and read its logs."""

    roots: Roots
    context: Context

    @tool(read_only=True, category=Category.PROJECT_READ, primary=False)
    async def project_inspect(self, call: Call) -> ProjectInfo:
        """Describe the project: its folder, its skills, the file tools' roots, the workers, and an attached engine.

        A skill is a guide, such as to mods or behavior trees. Read its `entry` with read_file.
        """
        folder, roots, default = self.roots.project, self.roots.available(call.stamp), self.roots.default(call.stamp)
        described = [
            RootInfo(
                name=name,
                path=str(root.path) if call.stamp.role == OWNER else None,
                description=root.description,
                default_prefixes=list(root.prefixes),
                default=name == default,
            )
            for name, root in roots.items()
        ]
        if call.stamp.role != OWNER:
            return ProjectInfo(summary=counted(len(roots), "root"), name="", entries=[], roots=described, workers=[])
        workers = WorkerList.model_validate(await self.context.call("worker_list")).workers
        engines = EngineList.model_validate(await self.context.call("engine_list")).engines
        info = ProjectInfo(
            summary=f"The project {folder.name}",
            name=folder.name,
            path=str(folder),
            kind=next((kind for kind, sign in _KINDS.items() if any(folder.glob(sign))), None),
            entries=entries_of(folder)[:_MAX_ENTRIES] if "project" in roots else [],
            roots=described,
            workers=[worker.name for worker in workers],
            skills=authors_skills(SkillSearch(folder)),
            worlds={engine.world: engine.title for engine in engines} or None,
            problem=self.roots.problem.message if self.roots.problem else None,
        )
        try:  # What the host knows is worth having while the engine is busy or broken.
            with trio.fail_after(_ENGINE_SECONDS):
                if await self._engine_has("engine_project_inspect"):
                    info.engine = await call.call("engine_project_inspect")
        except trio.TooSlowError:
            info.engine_error = f"The engine did not answer within {_ENGINE_SECONDS} s."
        except PieError as error:
            info.engine_error = error.message
        return info

    @tool(category=Category.COMPILATION, timeout=0, primary=False)
    async def refresh(self, call: Call) -> Refreshed:
        """Have an attached engine import and compile the files that changed. Also checks pie.toml."""
        authors_only(call.stamp, "refresh it")
        self.roots.settings()
        if self.roots.problem:
            raise self.roots.problem
        if not await self._engine_has("engine_refresh"):
            return Refreshed(summary="No engine is attached, and the host notices changed files by itself.")
        return Refreshed(summary="The engine refreshed.", engine=await call.call("engine_refresh"))

    @tool(read_only=True, category=Category.DEBUGGING, primary=False, redact_result=True)
    async def log_read(self, args: LogRead, call: Call) -> LogText:
        """Read the end of the host's logs or of an attached engine's, to find errors."""
        authors_only(call.stamp, "read logs")
        every_log = log_file(self.context.state, "*")
        logs = {path.stem: path for path in sorted(every_log.parent.glob(every_log.name))}
        if args.source not in (*logs, "host", "pie") and await self._engine_has("engine_log_read"):
            return _excerpt(args, EngineLog.model_validate(await call.call("engine_log_read", args)))
        one = logs.get(args.source)
        if not one and args.source not in _ALL_OF_THE_HOST:
            note = f'There is no log "{args.source}", and no engine is attached. There are: host, {", ".join(logs)}.'
            return _excerpt(args, EngineLog(content=note, found=False))
        paths, count = [one] if one else list(logs.values()), args.tail_lines + 1  # One more shows that there are more.
        lines = await trio.to_thread.run_sync(lambda: last_lines(paths, args.contains, count, named=not one))
        source, path = args.source if one else "host", one or every_log.parent
        return _excerpt(args, EngineLog(content="\n".join(lines), resolved_source=source, path=str(path)))

    @tool(kind="rpc", risk=Risk.MEDIUM)
    async def project_init(self, args: InitProject) -> ProjectFiles:
        """Give the project a pie.toml and its folders, and if asked an example game. Nothing is overwritten."""
        return await trio.to_thread.run_sync(lambda: init_project(self.context.project, example=args.example))

    async def _engine_has(self, name: str) -> bool:
        try:
            await self.context.call("manifest", {"name": name})
        except PieError as error:
            if error.code != ErrorCode.UNKNOWN_CAPABILITY:
                raise
            return False
        return True


def _excerpt(args: LogRead, log: EngineLog) -> LogText:
    text = tail(log.content, args.tail_lines, min(args.max_bytes, MAX_BYTES)) if log.found else log.content[:1000]
    truncated = log.truncated or text != log.content
    note = "Earlier lines are left out. Raise `tailLines`, or filter with `contains`." if truncated else ""
    source = log.resolved_source or args.source
    return LogText(
        content=[Text(text=with_note(text, note) or "[No lines.]")],
        summary=f"{counted(len(text.splitlines()), 'line')} of the {source} log" if log.found else f"No {source} log",
        truncated=truncated,
        source=args.source,
        resolved_source=source,
        found=log.found,
        path=log.path,
        bytes=len(text.encode()) if log.found else 0,
    )
