"""Taking back edits, imports, exports and saved prefabs, in whichever levels they were made."""

import contextlib
from collections.abc import AsyncIterator, Iterable
from functools import partial
from pathlib import Path
from typing import NamedTuple

import trio

from pie_contracts import PieError
from pie_contracts.bus.codec import to_json
from pie_contracts.host.undo import MAX_LISTED, Conflict, Difference, UndoPart
from pie_host_project.files.path_guard import resolve_inside
from pie_host_storage.journal import Record
from pie_host_storage.net_change import NetChange, blame
from pie_host_storage.user_files import decode_text
from pie_host_world.scene import HierarchyError, Scene, SceneObject
from pie_scene.levels.level import Level
from pie_scene.levels.level_file import read_level
from pie_scene.levels.records import FOLLOWING, Objects, effect_and_inverse, levels_of, lines_in, objects_of
from pie_scene.state import WorkerState
from pie_sdk import Call

_MAX_PATH_DEPTH = 20


class _RollBackError(Exception):
    """Ends a trial transaction."""


class _LevelShare(NamedTuple):
    """One level's share of an undo."""

    level: Level
    scene: Scene
    net: NetChange


class SceneUndoer:
    """The scene's part of a diff or an undo. That may be of any size, so it borrows the levels and uses threads."""

    def __init__(self, state: WorkerState) -> None:
        self._state = state
        self._file_writer = state.file_writer

    async def diff(self, records: list[Record]) -> UndoPart:
        async with self._shares(records) as shares:
            return await self._compare(records, shares, await self._assets_in_use(records, shares))

    async def undo(self, records: list[Record], call: Call) -> UndoPart:
        async with self._file_writer.lock, self._shares(records) as shares:
            spared = await self._assets_in_use(records, shares)
            if (part := await self._compare(records, shares, spared)).conflicts:
                return part
            for share in shares:
                share.level.check_writable()
            with trio.CancelScope(shield=True):
                await self._restore(shares, records, spared, Record.of(call, result=part))
            return part

    @contextlib.asynccontextmanager
    async def _shares(self, records: list[Record]) -> AsyncIterator[list[_LevelShare]]:
        names = sorted({name for record in records for name in levels_of(record)})  # One order, so no deadlock.
        nets = [
            await trio.to_thread.run_sync(NetChange.of, records, partial(objects_of, name), abandon_on_cancel=True)
            for name in names
        ]
        async with contextlib.AsyncExitStack() as stack:
            yield [
                _LevelShare(level, await stack.enter_async_context(level.borrowed()), net)
                for level, net in zip(map(self._state.levels.level, names), nets, strict=True)
            ]

    async def _restore(self, shares: list[_LevelShare], records: list[Record], spared: set[str], undo: Record) -> None:
        for asset in self._assets_of(item for share in shares for item in share.net.before.values()):
            await trio.to_thread.run_sync(self._file_writer.recover, asset, asset.stem)
        with contextlib.ExitStack() as stack:
            changes = {share.level.key: stack.enter_context(share.scene.transaction()) for share in shares}
            for share in shares:
                await trio.to_thread.run_sync(share.scene.put, share.net.before)
            undo.effect, undo.inverse = await trio.to_thread.run_sync(effect_and_inverse, changes)
            await self._file_writer.restore(records, undo, spared)
        for level, _, _ in shares:
            if changes[level.key]:
                level.note_edit(undo.number, changes[level.key])

    async def _compare(self, records: list[Record], shares: list[_LevelShare], spared: set[str]) -> UndoPart:
        part = await self._file_writer.diff(records, spared)
        for share in shares:
            level, scene, net = share
            absent = await trio.to_thread.run_sync(net.absent, scene.objects.get)
            listed = sorted(net.after, key=absent.__contains__)[:MAX_LISTED]
            changes = [_difference(scene, net, key, absent=key in absent) for key in listed]
            conflicts = await trio.to_thread.run_sync(self._conflicts, share, records)
            if level is not self._state.level:
                for change in changes:
                    change.subject = f"{level.name}: {change.subject}"
                for conflict in conflicts:
                    conflict.subject = f"{level.name}: {conflict.subject}"
            part.total += len(net.after)
            part.absent += len(absent)
            part.changes = sorted(part.changes + changes, key=lambda each: bool(each.absent))[:MAX_LISTED]
            part.conflicts += conflicts
        return part

    def _assets_of(self, items: Iterable[SceneObject | None]) -> set[Path]:
        paths = set()
        for asset in {item.components.source.asset for item in items if item and item.components.source}:
            with contextlib.suppress(PieError):
                paths.add(resolve_inside(self._state.project, asset))
        return paths

    async def _assets_in_use(self, records: list[Record], shares: list[_LevelShare]) -> set[str]:
        """Of the files that the undo would remove, those that any level or prefab will still need."""
        first = {path: change for record in reversed(records) for path, change in (record.files or {}).items()}
        if not (made := {path for path, change in first.items() if not change.before and path.endswith(".glb")}):
            return set()
        levels, prefabs = self._state.levels, self._state.prefabs
        in_memory = {share.level.key: list((share.scene.objects | share.net.before).values()) for share in shares}
        unsaved = [
            lines_in(level.key, record.effect)
            for level in levels.unsaved()
            if level.key not in in_memory
            for record in self._state.journal.records(after=level.saved_number)
        ]
        files = prefabs.files() + [
            path for path in levels.folder.files() if levels.named(path.stem).key not in in_memory
        ]

        def search() -> set[str]:
            used = {str(path) for objects in in_memory.values() for path in self._assets_of(objects)}
            texts = [line for lines in unsaved for line in lines.values() if line]
            for path in files:
                restored = first.get(str(path.resolve()))
                with contextlib.suppress(PieError):
                    data = self._file_writer.version(restored.before) if restored else read_level(path)
                    texts.append(decode_text(data or b"", path))
            return {asset for asset in made if asset in used or any(Path(asset).name in text for text in texts)}

        return await trio.to_thread.run_sync(search)

    def _conflicts(self, share: _LevelShare, records: list[Record]) -> list[Conflict]:
        level, scene, net = share
        why = {
            key: "was changed later" if key in scene.objects else "was deleted later"
            for key in net.clashing(scene.objects.get)[:MAX_LISTED]
        }
        why = why or _broken_hierarchy(scene, net)
        later = blame(self._state.journal, records, why, lambda record: ({}, lines_in(level.key, record.effect)))
        later = {key: record for key, record in later.items() if record.name != FOLLOWING}
        gone = {
            key: objects_of(level.key, later[key])[0] for key in later.keys() - scene.objects.keys() - net.after.keys()
        }
        return [
            Conflict(
                subject=_path(scene, net, key, gone.get(key)),
                message=message if key in later else f"{message}, outside the host",
                call_id=later[key].call_id if key in later else None,
            )
            for key, message in why.items()
        ]


def _broken_hierarchy(scene: Scene, net: NetChange) -> dict[str, str]:
    try:
        with scene.transaction():
            scene.put(net.before)
            raise _RollBackError
    except _RollBackError:
        return {}
    except HierarchyError as error:
        item = error.culprit
    if item.parent in net.before and net.before[item.parent] is None:
        return {item.id: f'was put under "{net.after[item.parent].name}" later'}
    if item.parent and item.parent not in scene.objects and item.parent not in net.before:
        return {item.parent: f'held "{item.name}", and was deleted later'}
    return {item.id: "has other ancestors now, which were moved or scaled later"}


def _path(scene: Scene, net: NetChange, key: str, gone: Objects | None = None) -> str:
    names: list[str] = []
    step: str | None = key
    while step and len(names) < _MAX_PATH_DEPTH:
        item = net.after.get(step) or net.before.get(step) or scene.objects.get(step) or (gone or {}).get(step)
        names.append(item.name if item else step)
        step = item.parent if item else None
    return "/".join(reversed(names))


def _difference(scene: Scene, net: NetChange, key: str, *, absent: bool) -> Difference:
    before, after = net.before[key], net.after[key]
    old, new = (_fields(item, everything=bool(before and after)) for item in (before, after))
    lines = [
        f"{sign}{name}: {values[name]}"
        for name in old | new
        for sign, values in (("-", old), ("+", new))
        if name in values and old.get(name) != new.get(name)
    ]
    return Difference(
        kind="object",
        action="changed" if before and after else "created" if after else "deleted",
        subject=_path(scene, net, key),
        id=key,
        diff="\n".join(lines),
        absent=absent or None,
    )


def _fields(item: SceneObject | None, *, everything: bool) -> dict[str, str]:
    if not item:
        return {}
    fields = item.model_dump(exclude={"id", "order", "components", "link"}, exclude_defaults=not everything)
    fields |= {"prefab": item.link.prefab} if item.link else {}
    return {name: to_json(value) for name, value in (fields | item.components.wire()).items()}
