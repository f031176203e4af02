"""The capabilities that run and compile scripts."""

import contextlib
from collections.abc import AsyncIterator
from pathlib import Path, PurePath
from typing import Any

import trio

from pie_contracts import Category, ErrorCode, PieError, Risk
from pie_contracts.bus.copies import is_playtest
from pie_contracts.workers.files import FileWritten, WriteFile
from pie_contracts.workers.script import (
    MAX_TOTAL_MS,
    CancelScript,
    CompiledScript,
    CompileScript,
    RunScript,
    ScriptBrief,
    Scripts,
    ScriptStatus,
    ScriptTask,
)
from pie_host_game.scripts.script_run import ScriptRun
from pie_script.resources import Resources
from pie_script.scripts.read_source import read_source
from pie_script.scripts.running import RunningScript
from pie_script.scripts.saved_results import SavedResult, SavedResults
from pie_sdk import Call, tool
from pie_sdk.bus.delegation import Delegate
from pie_sdk.bus.peer import new_call_id

KEPT_SECONDS = 60
MAX_KEPT = 100
_STOPPING_SECONDS = 1.5  # Less than the kernel allows for an answer to a cancel.
_PIE_DIALECT = Path(__file__).with_name("pie_dialect.js")
_RUNS_A_SCRIPT: dict[str, Any] = {"risk": Risk.MEDIUM, "category": Category.SCENE_OPERATION, "undoable": True}


class ScriptTools:
    """The script_* tools, and the scripts that run or have lately ended."""

    _saved: SavedResults

    def __init__(self, resources: Resources) -> None:
        self._resources = resources
        self._tasks: dict[str, RunningScript] = {}

    @contextlib.asynccontextmanager
    async def keeping_results(self) -> AsyncIterator[None]:
        """Read the results that the previous process saved, and afterwards save this one's."""
        self._saved = SavedResults(self._resources.context.state, KEPT_SECONDS)
        yield
        self._forget_old()
        ended = [
            SavedResult(principal=task.script.stamp.principal, status=task.script.status())
            for task in self._tasks.values()
        ]
        self._saved.save(ended, MAX_KEPT)

    @tool(
        **_RUNS_A_SCRIPT,
        timeout=MAX_TOTAL_MS / 1000 + 60,
        rare_arguments=["level", "name", "args", "totalTimeoutMs", "perStepTimeoutMs", "maxFrames", "dialect"],
    )
    async def script_run(self, args: RunScript, call: Call) -> ScriptStatus:
        """Run JavaScript or TypeScript, for work that needs a loop, arithmetic or several frames.

        Await each of: ctx.query(args), ctx.inspect(target) and ctx.edit(args), which are the scene tools;
        ctx.call(tool, args); ctx.waitFrames(n), and in the world "play", ctx.input({down, up, tap}).
        ctx.log(...), ctx.screenshot(args) and what `run` returns come back to you. See the skill pie-host-script.
        """
        task = await self._task_for(args, call, Delegate.within(call, self._resources.context))
        call.progress(data={"taskId": task.script.id})
        self._resources.nursery.start_soon(task.run, self._resources)
        with contextlib.suppress(trio.Cancelled):  # A caller who cancels is still told what was applied.
            await task.ended.wait()
        task.cancel()
        with trio.move_on_after(_STOPPING_SECONDS, shield=True):
            await task.ended.wait()
        return task.script.status()

    @tool(**_RUNS_A_SCRIPT, primary=False, recommended_next=["script_status"], playtest_safe=True)
    async def script_start(self, args: RunScript, call: Call) -> ScriptStatus:
        """Start a script as `script_run` does, and return its `taskId` at once. It runs on in the background."""
        delegate = Delegate.beyond(call, self._resources.context)
        delegate.stamp = call.stamp.model_copy(update={"started_by": call.id})  # Its edits are undone with this call.
        task = await self._task_for(args, call, delegate)
        await self._resources.nursery.start(self._run_in_background, task)
        return task.script.status()

    async def _run_in_background(self, task: RunningScript, task_status: trio.TaskStatus[None]) -> None:
        with self._resources.context.working("script_start"):
            task_status.started()
            await task.run(self._resources)

    @tool(read_only=True, category=Category.DEBUGGING, primary=False)
    async def script_status(self, args: ScriptTask, call: Call) -> ScriptStatus:
        """See how far a script has come, or how it ended. One that has ended is kept for a minute."""
        return self._saved.visible_to(call.stamp).get(args.task_id) or self._find(args.task_id, call).script.status()

    @tool(category=Category.SCENE_OPERATION, primary=False, playtest_safe=True)
    async def script_cancel(self, args: CancelScript, call: Call) -> ScriptStatus:
        """Stop a script. What it has applied stays."""
        if ended := self._saved.visible_to(call.stamp).get(args.task_id):
            return ended
        task = self._find(args.task_id, call)
        if is_playtest(call.stamp.world) and task.script.stamp.world != call.stamp.world:
            raise PieError(ErrorCode.FORBIDDEN, "A playtest can cancel only the scripts of its own world.")
        task.cancel(args.reason)
        await task.ended.wait()
        return task.script.status()

    @tool(read_only=True, category=Category.DEBUGGING, primary=False)
    async def script_list(self, call: Call) -> Scripts:
        """List the scripts that are running, or that ended in the last minute."""
        statuses = [
            *self._saved.visible_to(call.stamp).values(),
            *(task.script.status() for task in self._visible_to(call).values()),
        ]
        return Scripts(tasks=[ScriptBrief(**dict(status)) for status in statuses])

    @tool(risk=Risk.MEDIUM, category=Category.COMPILATION, undoable=True, primary=False, timeout=120)
    async def script_compile(self, args: CompileScript, call: Call) -> CompiledScript:
        """Compile one TypeScript file, which has no imports, to a JavaScript module with the same lines."""
        stem, _, suffix = args.path.rpartition(".")
        if suffix.lower() not in ("ts", "mts"):
            raise PieError(ErrorCode.INVALID_ARGUMENTS, f"{args.path} is not TypeScript. Give a .ts file.")
        output = args.output_path or f"{stem}.mjs"
        if PurePath(output).suffix.lower() not in (".mjs", ".js"):
            raise PieError(ErrorCode.INVALID_ARGUMENTS, f"`outputPath` must end in .mjs or .js, and is {output}.")
        code = await self._resources.compiler.compile(await read_source(call, args.path), args.path, "esm")
        written = FileWritten.model_validate(await call.call("write_file", WriteFile(path=output, content=code)))
        return CompiledScript(summary=f"Compiled {args.path} to {output}.", output_path=output, bytes=written.bytes)

    async def _task_for(self, args: RunScript, call: Call, delegate: Delegate) -> RunningScript:
        source = await read_source(call, args.path) if args.path else args.script or ""
        delegate = delegate.as_model() if args.path else delegate
        script = ScriptRun(
            new_call_id(),
            delegate.stamp,
            trio.current_time,
            file=args.path or "script",
            name=args.name,
            args=args.args,
            limits=args,
            preludes=(_PIE_DIALECT.read_text("utf-8"),) if args.dialect else (),
        )
        self._forget_old()
        task = self._tasks[script.id] = RunningScript(script, source, delegate)
        return task

    def _forget_old(self) -> None:
        ended = sorted((task.script for task in self._tasks.values() if task.script.ended), key=lambda it: -it.ended_at)
        for place, script in enumerate(ended):
            if place >= MAX_KEPT or script.ended_at < trio.current_time() - KEPT_SECONDS:
                del self._tasks[script.id]

    def _visible_to(self, call: Call) -> dict[str, RunningScript]:
        self._forget_old()
        return {key: task for key, task in self._tasks.items() if call.stamp.reaches(task.script.stamp.principal)}

    def _find(self, task_id: str, call: Call) -> RunningScript:
        if task := self._visible_to(call).get(task_id):
            return task
        advice = f"One that has ended is kept for {KEPT_SECONDS} s, and none outlasts a crash of the script worker."
        raise PieError(ErrorCode.NOT_FOUND, f'There is no script "{task_id[:100]}". {advice}')
