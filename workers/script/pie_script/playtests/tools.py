"""The capability that runs a playtest."""

import contextlib
from pathlib import Path

import trio

from pie_contracts import Category, PieError
from pie_contracts.workers.mods import MOD_FAILED, ModInfo
from pie_contracts.workers.playtest import PLAYTESTS_FOLDER, PlaytestList, PlaytestResult, RunPlaytest
from pie_contracts.workers.script import MAX_TOTAL_MS, ScriptLimits
from pie_contracts.workers.trees import TREE_FAILED
from pie_contracts.world.frames import WORLD_ENDED
from pie_contracts.world.play import CopyWorld, GameRevision
from pie_contracts.world.scene import InLevel
from pie_host_project.files.scripts import read_script, scripts_in
from pie_script.mods.tools import ModTools
from pie_script.playtests.monitor import PlaytestMonitor
from pie_script.playtests.report import PlaytestReport
from pie_script.playtests.unused_files import unused_file_warnings
from pie_script.playtests.world_copy import worker_delegate, world_copy
from pie_script.resources import Resources
from pie_script.scripts.runner import run_script
from pie_script.scripts.script_run import Script, ScriptRun
from pie_script.world_delegate import WorldDelegate
from pie_sdk import Call, Context, tool

_CTX = Path(__file__).with_name("ctx.js")
_STEP_MS = 2000


class PlaytestTools:
    """The playtest_* tools."""

    def __init__(self, resources: Resources, mods: ModTools) -> None:
        self._resources = resources
        self._mods = mods

    @property
    def _context(self) -> Context:
        return self._resources.context

    @tool(category=Category.DEBUGGING, timeout=0, rare_arguments=["level", "args", "maxFrames"], needs=["world_copy"])
    async def playtest_run(self, args: RunPlaytest, call: Call) -> PlaytestResult:
        """Check that the game works: a script plays a throwaway copy with its mods and physics, fast and repeatably.

        It has script_run's ctx, ctx.assert(condition, message), `await ctx.hold(keys, frames)` and ctx.tap(key).
        The skill pie-host-game has the rest.
        """
        began = trio.current_time()
        name, source = read_script(self._context.project, args.path) if args.path else ("playtest", args.script or "")
        game = await self._revision(args.level, call)
        report = PlaytestReport(name, args.seed, game)
        try:
            async with world_copy(CopyWorld(seed=args.seed, level=game.level), call, self._context) as copy:
                delegate = WorldDelegate.within(call, self._context).in_world(copy.world)
                await self._play(args, source, delegate.as_model() if args.path else delegate, report)
        except PieError as error:
            if error.code != MOD_FAILED:
                raise
            report.error = error
        with contextlib.suppress(PieError):  # The verdict stands without it.
            if await self._revision(game.level, call) != game:
                report.warnings.append("The level or the game's files changed meanwhile. This tested the earlier ones.")
        return report.verdict(trio.current_time() - began)

    @tool(kind="rpc", read_only=True, summed=True)
    async def playtest_list(self) -> PlaytestList:
        """List the project's playtests."""
        found = scripts_in(self._context.project / PLAYTESTS_FOLDER)
        return PlaytestList(paths=[f"{PLAYTESTS_FOLDER}/{path.name}" for path in found])

    async def _play(self, request: RunPlaytest, source: str, delegate: WorldDelegate, report: PlaytestReport) -> None:
        monitor, world = PlaytestMonitor(request, delegate, self._context), delegate.stamp.world
        limits = ScriptLimits(
            total_timeout_ms=MAX_TOTAL_MS, per_step_timeout_ms=_STEP_MS, max_frames=request.max_frames
        )
        script = Script(
            source,
            file=report.name,
            args=request.args,
            limits=limits,
            preludes=(_CTX.read_text("utf-8"),),
            handlers=monitor.handlers,
        )
        task = ScriptRun(script, delegate)

        mods: list[ModInfo] = []

        async def finish(task: ScriptRun) -> None:
            await monitor.finish(task)
            mods.extend(await self._mods.unload_all(world))

        async with monitor.running(task):
            await run_script(self._resources, task, finish)
        if task.error and task.error.code == WORLD_ENDED:  # That says nothing about the game.
            raise task.error
        mods = mods or self._mods.mods_in(world)
        report.error, report.result, report.asserted = task.error, task.result, monitor.asserted
        # A mod that fails takes its actions from the trees, which may say so before it does.
        failed = next((mod.failure for mod in mods if mod.failure), None)
        if failed and (not task.error or (task.error.code == TREE_FAILED and failed.phase != "dispose")):
            report.error = PieError(MOD_FAILED, failed.sentence)
        report.frames = monitor.final.frame if monitor.final else task.frames
        report.state_hash = monitor.final.state_hash if monitor.final else None
        report.pictures, report.warnings = monitor.pictures, monitor.warnings
        report.warnings += unused_file_warnings(self._context.project, [mod.path for mod in mods])
        report.logs = [*task.logs, *(f"{mod.name}: {line}" for mod in mods for line in mod.logs)]

    async def _revision(self, level: str | None, call: Call) -> GameRevision:
        delegate = worker_delegate(call, self._context)
        return GameRevision.model_validate(await delegate.call("scene_game_revision", InLevel(level=level)))
