"""The capability that runs a playtest."""

import contextlib
import dataclasses
from pathlib import Path

import trio

from pie_contracts import Category, PieError
from pie_contracts.bus.wire import AUTHORED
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
from pie_script.resources import Resources
from pie_script.scripts.runner import run_script
from pie_script.scripts.script_run import ScriptRun
from pie_script.world_delegate import WorldDelegate
from pie_sdk import Call, tool
from pie_sdk.bus.delegation import Delegate
from pie_sdk.bus.held_calls import holding

_CTX = Path(__file__).with_name("ctx.js").read_text("utf-8")
_STEP_MS = 2000


class PlaytestTools:
    """The playtest_* tools."""

    def __init__(self, resources: Resources, mods: ModTools) -> None:
        self._resources = resources
        self._mods = mods

    @tool(category=Category.DEBUGGING, timeout=0, rare_arguments=["level", "args", "maxFrames"], needs=["world_copy"])
    async def playtest_run(self, args: RunPlaytest, call: Call) -> PlaytestResult:
        """Check that the game works: a script plays a throwaway copy with its mods and physics, fast and repeatably.

        It has script_run's ctx, ctx.assert(condition, message), `await ctx.hold(keys, frames)` and ctx.tap(key).
        The skill pie-host-game has the rest.
        """
        began, context = trio.current_time(), self._resources.context
        name, source = read_script(context.project, args.path) if args.path else ("playtest", args.script or "")
        game = await self._revision(args.level, call)
        report = PlaytestReport(name, args.seed, game)
        request, delegate = CopyWorld(seed=args.seed, level=game.level), self._own_delegate(call)
        try:
            async with holding(lambda tell: delegate.call("world_copy", request, on_progress=tell)) as copy:
                if isinstance(copy, PieError):
                    raise copy
                author = WorldDelegate.within(call, context).in_world(copy.world)
                await self._play(args, source, author.as_model() if args.path else author, report)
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
        found = scripts_in(self._resources.context.project / PLAYTESTS_FOLDER)
        return PlaytestList(paths=[f"{PLAYTESTS_FOLDER}/{path.name}" for path in found])

    async def _play(self, request: RunPlaytest, source: str, delegate: WorldDelegate, report: PlaytestReport) -> None:
        monitor, world = PlaytestMonitor(request, delegate, self._resources.context, report), delegate.stamp.world
        limits = ScriptLimits(
            total_timeout_ms=MAX_TOTAL_MS, per_step_timeout_ms=_STEP_MS, max_frames=request.max_frames
        )
        task = ScriptRun(
            source, delegate, report.name, args=request.args, limits=limits, preludes=(_CTX,), handlers=monitor.handlers
        )
        mods: list[ModInfo] = []

        async def finish(task: ScriptRun) -> None:
            await monitor.finish(task)
            mods.extend(await self._mods.unload_all(world))

        async with monitor.running(task):
            await run_script(self._resources, task, finish)
        if task.error and task.error.code == WORLD_ENDED:  # That says nothing about the game.
            raise task.error
        mods = mods or self._mods.mods_in(world)
        report.error, report.result, report.frames = task.error, task.result, report.frames or task.frames
        # A mod that fails takes its actions from the trees, which may say so before it does.
        failed = next((mod.failure for mod in mods if mod.failure), None)
        if failed and (not task.error or (task.error.code == TREE_FAILED and failed.phase != "dispose")):
            report.error = PieError(MOD_FAILED, failed.sentence)
        report.warnings += unused_file_warnings(self._resources.context.project, [mod.path for mod in mods])
        report.logs = [*task.logs, *(f"{mod.name}: {line}" for mod in mods for line in mod.logs)]

    async def _revision(self, level: str | None, call: Call) -> GameRevision:
        delegate = self._own_delegate(call)
        return GameRevision.model_validate(await delegate.call("scene_game_revision", InLevel(level=level)))

    def _own_delegate(self, call: Call) -> Delegate:
        """For the worker's own rpcs, which a model may not call. The mods that they load still call as models."""
        stamp = call.stamp.model_copy(update={"origin": "person", "world": AUTHORED})
        return dataclasses.replace(Delegate.beyond(call, self._resources.context), stamp=stamp)
