"""The capability that runs a playtest."""

import contextlib
from collections.abc import AsyncIterator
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
from pie_host_javascript.compiler import Compiler
from pie_host_javascript.sandbox import Sandboxes
from pie_host_project.files.scripts import read_script, scripts_in
from pie_script.mods.deputy import CopyDeputy
from pie_script.mods.tools import ModTools
from pie_script.playtests.copies import as_the_worker, world_copy
from pie_script.playtests.referee import Referee
from pie_script.playtests.strays import stray_files
from pie_script.playtests.verdict import Outcome
from pie_script.scripts.runner import ScriptRunner
from pie_script.scripts.task import Script, Task
from pie_sdk import Call, Context, tool

_CTX = Path(__file__).with_name("ctx.js")
_STEP_MS = 2000


class PlaytestTools:
    _context: Context
    _runner: ScriptRunner

    def __init__(self, sandboxes: Sandboxes, compiler: Compiler, mods: ModTools) -> None:
        self._sandboxes = sandboxes
        self._compiler = compiler
        self._mods = mods

    @contextlib.asynccontextmanager
    async def serving(self, context: Context) -> AsyncIterator[None]:
        self._context, self._runner = context, ScriptRunner(context, self._sandboxes, self._compiler)
        yield

    @tool(category=Category.DEBUGGING, timeout=0, rare_arguments=["level", "args", "maxFrames"], needs="copy")
    async def playtest_run(self, args: RunPlaytest, call: Call) -> PlaytestResult:
        """Check that the game works: a script plays a throwaway copy with its mods and physics, fast and repeatably.

        It has script_run's ctx, ctx.assert(condition, message), `await ctx.hold(keys, frames)` and ctx.tap(key).
        The skill pie-host-game has the rest.
        """
        began = trio.current_time()
        name, source = read_script(self._context.project, args.path) if args.path else ("playtest", args.script or "")
        game = await self._revision(args.level, call)
        outcome = Outcome(name, args.seed, game)
        try:
            async with world_copy(CopyWorld(seed=args.seed, level=game.level), call, self._context) as copy:
                deputy = CopyDeputy.within(call, self._context).in_world(copy.world)
                await self._play(args, source, deputy.as_model() if args.path else deputy, outcome)
        except PieError as error:
            if error.code != MOD_FAILED:
                raise
            outcome.error = error
        with contextlib.suppress(PieError):  # The verdict stands without it.
            if await self._revision(game.level, call) != game:
                outcome.warnings.append("The level or the game's files changed meanwhile. This is about how they were.")
        return outcome.verdict(trio.current_time() - began)

    @tool(kind="rpc", read_only=True, summed=True)
    async def playtest_list(self) -> PlaytestList:
        """List the project's playtests."""
        found = scripts_in(self._context.project / PLAYTESTS_FOLDER)
        return PlaytestList(paths=[f"{PLAYTESTS_FOLDER}/{path.name}" for path in found])

    async def _play(self, request: RunPlaytest, source: str, deputy: CopyDeputy, outcome: Outcome) -> None:
        referee, world = Referee(request, deputy, self._context), deputy.stamp.world
        limits = ScriptLimits(
            total_timeout_ms=MAX_TOTAL_MS, per_step_timeout_ms=_STEP_MS, max_frames=request.max_frames
        )
        script = Script(
            source,
            file=outcome.name,
            args=request.args,
            limits=limits,
            preludes=(_CTX.read_text("utf-8"),),
            handlers=referee.handlers,
        )
        task = Task(script, deputy)

        mods: list[ModInfo] = []

        async def finish(task: Task) -> None:
            await referee.blow_whistle(task)
            mods.extend(await self._mods.unload_all(world))

        async with referee.overseeing(task):
            await self._runner.run(task, finish)
        if task.error and task.error.code == WORLD_ENDED:  # That says nothing about the game.
            raise task.error
        mods = mods or self._mods.mods_in(world)
        outcome.error, outcome.result, outcome.asserted = task.error, task.result, referee.asserted
        # A mod that fails takes its actions from the trees, which may say so before it does.
        failed = next((mod.failure for mod in mods if mod.failure), None)
        if failed and (not task.error or (task.error.code == TREE_FAILED and failed.phase != "dispose")):
            outcome.error = PieError(MOD_FAILED, failed.sentence)
        outcome.frames = referee.final.frame if referee.final else task.frames
        outcome.state_hash = referee.final.state_hash if referee.final else None
        outcome.pictures, outcome.warnings = referee.pictures, referee.warnings
        outcome.warnings += stray_files(self._context.project, [mod.path for mod in mods])
        outcome.logs = [*task.logs, *(f"{mod.name}: {line}" for mod in mods for line in mod.logs)]

    async def _revision(self, level: str | None, call: Call) -> GameRevision:
        deputy = as_the_worker(call, self._context)
        return GameRevision.model_validate(await deputy.call("scene_game_revision", InLevel(level=level)))
