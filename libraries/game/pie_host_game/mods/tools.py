"""What the mod_* tools do in one world."""

from collections import Counter
from collections.abc import Iterable
from pathlib import PurePath

from pie_contracts import ErrorCode, PieError, Stamp
from pie_contracts.bus.copies import is_playtest
from pie_contracts.errors import did_you_mean
from pie_contracts.workers.mods import (
    MOD_FAILED,
    Budgets,
    LoadMod,
    MeasureMods,
    ModInfo,
    ModList,
    ModReport,
)
from pie_contracts.world.frames import WorldInfo
from pie_host_game.callers import WorldCaller, as_model
from pie_host_game.mods.mod import ModCode
from pie_host_game.mods.world import ModWorld


async def load_projects_mods(world: ModWorld, starter: Stamp, now: WorldInfo) -> None:
    if paths := world.host.files.mod_paths(now.level):
        codes = [await _code_of(world, LoadMod(path=path, name=_name_of(path, paths)), starter) for path in paths]
        if problems := duplicate_mods(paths):
            raise PieError(MOD_FAILED, problems[0])
        await _load(world, codes, now)


async def load_mod(world: ModWorld, args: LoadMod, author: Stamp, now: WorldInfo) -> ModInfo:
    if args.path and not args.name:
        args = args.model_copy(update={"name": _name_of(args.path, world.host.files.mod_paths(now.level))})
    return (await _load(world, [await _code_of(world, args, author)], now))[0]


async def unload_mod(world: ModWorld, name: str) -> ModInfo:
    if not (mod := await world.unload(name)):
        raise _no_such_mod(world, name, world.mods)
    return mod.info()


def list_mods(world: ModWorld) -> ModList:
    name, mods = world.state.info.world, [mod.info() for mod in world.mods.values()]
    states = ", ".join(f"{mod.name} ({mod.state})" for mod in mods) or "none"
    return ModList(world=name, summary=f'Mods in "{name}": {states}.', mods=mods)


async def measure_mods(world: ModWorld, args: MeasureMods) -> ModReport:
    name, chosen = world.state.info.world, world.telemetry
    if args.name:
        if args.name not in chosen:
            raise _no_such_mod(world, args.name, chosen)
        chosen = {args.name: chosen[args.name]}
    changes = {field: value for field in Budgets.model_fields if (value := getattr(args, field))}
    if changes and is_playtest(name):
        message = "A playtest cannot set budgets, since they apply to every game. Set them before it starts."
        raise PieError(ErrorCode.FORBIDDEN, message)
    budgets = world.state.budgets = await world.host.files.budgets(changes)
    report = ModReport(world=name, budgets=budgets, mods=[each.figures() for each in chosen.values()])
    if args.reset:
        for telemetry in chosen.values():
            telemetry.reset()
    return report


def duplicate_mods(paths: Iterable[str | PurePath]) -> list[str]:
    """A problem for each name that several of these files have."""
    twice = sorted(
        bare for bare, count in Counter(PurePath(path).with_suffix("") for path in paths).items() if count > 1
    )
    return [f'Two files in {bare.parent.as_posix()} are both the mod "{bare.name}". Remove one.' for bare in twice]


def _name_of(path: str, paths: list[str]) -> str:
    """A level's own mod has its folder in its name, if a mod of every level has the same."""
    file = PurePath(path)
    has_twin = any(other.stem == file.stem and other.parent == file.parent.parent for other in map(PurePath, paths))
    return f"{file.parent.name}/{file.stem}" if has_twin else file.stem


async def _code_of(world: ModWorld, args: LoadMod, author: Stamp) -> ModCode:
    stamp = author.model_copy(update={"world": world.state.info.world})
    if not args.path:
        return ModCode(args.name or "inline", args.source or "", None, WorldCaller(await world.host.caller(stamp)))
    shown, source = world.host.files.read_mod(args.path)
    return ModCode(
        args.name or PurePath(shown).stem, source, shown, WorldCaller(await world.host.caller(as_model(stamp)))
    )


async def _load(world: ModWorld, codes: list[ModCode], now: WorldInfo) -> list[ModInfo]:
    mods = await world.load(codes, now)
    if failures := [mod.failure for mod in mods if mod.failure]:
        raise PieError(MOD_FAILED, "\n".join(each.sentence for each in failures), {"phase": failures[0].phase})
    return mods


def _no_such_mod(world: ModWorld, name: str, known: Iterable[str]) -> PieError:
    hint = did_you_mean(name, known) or f" There are: {', '.join(known) or 'none'}."
    return PieError(ErrorCode.NOT_FOUND, f'No mod in "{world.state.info.world}" is named "{name}".{hint}')
