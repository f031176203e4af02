"""The capabilities that load, list and measure mods."""

from collections import Counter
from pathlib import Path
from typing import Any

from pie_contracts import Category, ErrorCode, PieError
from pie_contracts.bus.copies import is_playtest
from pie_contracts.bus.hooks import CheckAnswer
from pie_contracts.bus.wire import AUTHORED, PLAY
from pie_contracts.errors import did_you_mean
from pie_contracts.workers.mods import (
    MOD_FAILED,
    MODS_FOLDER,
    Budgets,
    InGame,
    LoadMod,
    MeasureMods,
    ModInfo,
    ModList,
    ModReport,
    UnloadMod,
)
from pie_contracts.world.frames import WorldInfo
from pie_host_project.files.scripts import read_script, scripts_in
from pie_script.mods.mod import ModCode
from pie_script.mods.world import ModWorld
from pie_script.resources import Resources
from pie_script.world_delegate import WorldDelegate
from pie_sdk import Call, tool

_IN_A_GAME: dict[str, Any] = {"primary": False, "needs": ("play_start", PLAY)}
"""These tools need an engine that can start a game, or one that is running."""


class ModTools:
    """The mod_* tools, and the worlds that have mods."""

    def __init__(self, resources: Resources) -> None:
        self._resources = resources
        self._worlds: dict[str, ModWorld] = {}

    async def unload_all(self, name: str) -> list[ModInfo]:
        """Each as it is after its game_dispose."""
        if not (world := self._worlds.get(name)):
            return []
        return [mod.info() for each in list(world.mods) if (mod := await world.unload(each))]

    def mods_in(self, name: str) -> list[ModInfo]:
        world = self._worlds.get(name)
        return [mod.info() for mod in world.mods.values()] if world and not world.state.over else []

    @tool(primary=False, alias=True, timeout=0)
    async def mods_enter_world(self, call: Call) -> None:
        """Load the project's mods into a new copy of the level."""
        if previous := self._running(call):
            previous.end()
        if paths := scripts_in(self._resources.context.project / MODS_FOLDER):
            codes = [self._from_file(str(path), None, call) for path in paths]
            if problems := duplicate_mods(paths):
                raise PieError(MOD_FAILED, problems[0])
            await self._load(codes, call)

    @tool(**_IN_A_GAME, category=Category.SCENE_OPERATION, timeout=0, depends_on=["play_start"], playtest_safe=True)
    async def mod_load(self, args: LoadMod, call: Call) -> ModInfo:
        """Load a mod (game_init, game_update, game_onKey...) into the running game, in place of one of its name.

        Those in pie/mods/ are loaded when play starts. Use this to reload one after a change, or to try code out.
        """
        if args.path:
            code = self._from_file(args.path, args.name, call)
        else:
            code = ModCode(args.name or "inline", args.source or "", None, self._delegate(call))
        return (await self._load([code], call))[0]

    @tool(**_IN_A_GAME, category=Category.SCENE_OPERATION, timeout=0, playtest_safe=True)
    async def mod_unload(self, args: UnloadMod, call: Call) -> ModInfo:
        """Stop a mod in the running game, after its game_dispose."""
        world = self._running(call)
        if not (mod := world and await world.unload(args.name)):
            raise _no_such_mod(args.name, call, list(world.mods) if world else [])
        return mod.info()

    @tool(**_IN_A_GAME, category=Category.DEBUGGING, read_only=True)
    async def mod_list(self, args: InGame, call: Call) -> ModList:
        """List the running game's mods, with their logs, and the error of any that has failed."""
        name = (await _world_info(call)).world
        mods = self.mods_in(name)
        states = ", ".join(f"{mod.name} ({mod.state})" for mod in mods) or "none"
        return ModList(world=name, summary=f'Mods in "{name}": {states}.', mods=mods)

    @tool(**_IN_A_GAME, category=Category.DEBUGGING, playtest_safe=True)
    async def mod_perf(self, args: MeasureMods, call: Call) -> ModReport:
        """Show how long the running game's mods take each frame, or set the time budgets of all mods."""
        world = self._running(call)
        chosen = world.telemetry if world else {}
        if args.name:
            if args.name not in chosen:
                raise _no_such_mod(args.name, call, list(chosen))
            chosen = {args.name: chosen[args.name]}
        changes = {field: value for field in Budgets.model_fields if (value := getattr(args, field))}
        if changes and is_playtest(call.stamp.world):
            message = "A playtest cannot set budgets, since they apply to every game. Set them before it starts."
            raise PieError(ErrorCode.FORBIDDEN, message)
        self._resources.budgets = budgets = self._resources.budgets.model_copy(update=changes)
        report = ModReport(world=_world_of(call), budgets=budgets, mods=[each.figures() for each in chosen.values()])
        if args.reset:
            for telemetry in chosen.values():
                telemetry.reset()
        return report

    @tool(kind="rpc", hook="check", read_only=True, summed=True)
    async def script_check_mods(self) -> CheckAnswer:
        """Say which mods have failed in the running game."""
        return CheckAnswer(problems=[mod.failure.sentence for mod in self.mods_in(PLAY) if mod.failure])

    def _delegate(self, call: Call) -> WorldDelegate:
        return WorldDelegate.beyond(call, self._resources.context).in_world(_world_of(call))

    def _from_file(self, path: str, name: str | None, call: Call) -> ModCode:
        shown, source = read_script(self._resources.context.project, path)
        return ModCode(name or Path(shown).stem, source, shown, self._delegate(call).as_model())

    def _running(self, call: Call) -> ModWorld | None:
        world = self._worlds.get(_world_of(call))
        return None if not world or world.state.over else world

    async def _load(self, codes: list[ModCode], call: Call) -> list[ModInfo]:
        info = await _world_info(call)
        if not (world := self._running(call)):
            world = self._worlds[info.world] = ModWorld(self._resources, info)
            self._resources.nursery.start_soon(self._run_world, info.world, world)
        mods = await world.load(codes, info)
        if failures := [mod.failure for mod in mods if mod.failure]:
            raise PieError(MOD_FAILED, "\n".join(each.sentence for each in failures), {"phase": failures[0].phase})
        return mods

    async def _run_world(self, name: str, world: ModWorld) -> None:
        await world.run()
        if self._worlds.get(name) is world:
            del self._worlds[name]


def duplicate_mods(paths: list[Path]) -> list[str]:
    """A problem for each name that several of these files have."""
    twice = sorted(name for name, count in Counter(path.stem for path in paths).items() if count > 1)
    return [f'Two files in {MODS_FOLDER} are both the mod "{name}". Remove one.' for name in twice]


def _world_of(call: Call) -> str:
    return PLAY if call.stamp.world == AUTHORED else call.stamp.world


async def _world_info(call: Call) -> WorldInfo:
    return WorldInfo.model_validate(await call.call("world_info", {"world": _world_of(call)}))


def _no_such_mod(name: str, call: Call, known: list[str]) -> PieError:
    hint = did_you_mean(name, known) or f" There are: {', '.join(known) or 'none'}."
    return PieError(ErrorCode.NOT_FOUND, f'No mod in "{_world_of(call)}" is named "{name}".{hint}')
