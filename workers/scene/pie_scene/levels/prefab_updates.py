"""Saving a prefab and updating its instances in every level, as one record of the journal."""

import contextlib
import re

import trio

from pie_contracts import ErrorCode, PieError
from pie_contracts.wording import counted, listing
from pie_contracts.world.scene import SavedPrefab, SavePrefab
from pie_host_world.names import resolve
from pie_host_world.prefabs.following import follow_prefabs, outdated
from pie_host_world.prefabs.instances import Instances, prefab_rooted_at
from pie_host_world.prefabs.library import PrefabLibrary
from pie_host_world.prefabs.saving import draft_prefab, link_sources
from pie_host_world.scene import HierarchyError, LoadPrefab, Scene
from pie_scene.levels.json_folder import spelling
from pie_scene.levels.level import Level
from pie_scene.levels.prefabs import PREFABS, encode_prefab
from pie_scene.levels.records import effect_and_inverse
from pie_scene.state import WorkerState, World
from pie_sdk import Call


async def save_prefab(state: WorkerState, args: SavePrefab, call: Call) -> SavedPrefab:
    world, prefabs = state.world(call), state.prefabs
    scene = await world.scene()
    root = resolve(scene, args.target)
    own = prefab_rooted_at(root)
    name = args.name or (own if own and re.fullmatch(rf"{re.escape(own)} \d+", root.name) else root.name)
    name = spelling(name, prefabs.names()) or name
    path = prefabs.path(name)
    async with state.file_writer.lock, contextlib.AsyncExitStack() as stack:
        source, scenes, passed_over = await _borrow_levels(state, world, name, stack)
        scene = source or scene
        root = resolve(scene, root.id)
        draft = await trio.to_thread.run_sync(lambda: draft_prefab(scene, root, name, prefabs.stored(name)))
        data = await trio.to_thread.run_sync(encode_prefab, draft.objects)
        load = PrefabLibrary(lambda each: (name, draft.objects) if each == name else prefabs.read(each)).load
        with contextlib.ExitStack() as transactions:
            changes = {level.key: transactions.enter_context(each.transaction()) for level, each in scenes.items()}
            if world in scenes:
                await trio.to_thread.run_sync(lambda: link_sources(scene, draft, load(name)))
            counts = {level.name: await trio.to_thread.run_sync(_update, s, name, load) for level, s in scenes.items()}
            result = SavedPrefab(
                level=world.name if isinstance(world, Level) else None,  # A call sent again is answered as journaled.
                summary=f'Saved "{root.name}" as the prefab "{name}", with {counted(len(draft.objects), "object")}.'
                + _outcome(counts, passed_over)
                + (
                    f' To change its own prefab, give the `name` "{own}".'
                    if own and own != name and not args.name
                    else ""
                ),
                prefab=name,
                path=f"{PREFABS}/{name}.json",
                object_count=len(draft.objects),
                updated_instances=sum(counts.values()),
            )
            lines = await trio.to_thread.run_sync(effect_and_inverse, changes)
            await state.write_locked(call, path, str(path), data, result, is_json=True, lines=lines)
        for level in scenes:
            if changes[level.key]:
                level.note_edit(state.journal.last_number, changes[level.key])
    return world.with_notices(result)


async def _borrow_levels(
    state: WorkerState, world: World, name: str, stack: contextlib.AsyncExitStack
) -> tuple[Scene | None, dict[Level, Scene], list[str]]:
    """The call's own level, those that have instances, and the names of any of these that cannot be changed."""
    names = state.levels.names() if state.prefabs.path(name).exists() else []
    levels = {*map(state.levels.named, names), *([world] if isinstance(world, Level) else [])}
    source, scenes, passed_over = None, {}, []
    for level in sorted(levels, key=lambda each: each.key):  # As an undo takes them, so there is no deadlock.
        scene = None
        try:
            if level is world or await level.may_link_to(name):
                scene = await stack.enter_async_context(level.borrowed())
                source = scene if level is world else source
                if name in scene.follower(Instances).linked:
                    level.check_writable()
                    scenes[level] = scene
        except PieError:
            if level is world and not scene:
                raise
            passed_over.append(level.name)
    return source, scenes, passed_over


def _update(scene: Scene, name: str, load: LoadPrefab) -> int:
    """Its own instances, and those of the prefabs that it is nested in."""
    try:
        return follow_prefabs(scene, outdated(scene.follower(Instances).links(name).values(), load))
    except HierarchyError as error:
        raise PieError(ErrorCode.INVALID_ARGUMENTS, f"With this prefab, {error}. Nothing was changed.") from None


def _outcome(counts: dict[str, int], passed_over: list[str]) -> str:
    updated = [f'{counted(count, "instance")} in "{level}"' for level, count in counts.items() if count]
    waiting = listing([f'"{level}"' for level in passed_over])
    return (f" Updated {listing(updated)}." if updated else "") + (
        f" Any instances in {waiting} will follow once that can be read and written." if waiting else ""
    )
