"""Taking back edits, imports and exports."""

import contextlib
from pathlib import Path

import trio

from pie_contracts import ErrorCode, PieError
from pie_contracts.codec import to_json
from pie_contracts.undo import MOST_LISTED, Conflict, Difference, UndoPart
from pie_scene.level import Level
from pie_scene.replay import objects_of
from pie_scene.scene import Changes, HierarchyError, Scene, SceneObject
from pie_sdk import Call, Journal
from pie_sdk.journal import Record
from pie_sdk.ledger import Ledger
from pie_sdk.roots import resolve_inside
from pie_sdk.undo import Net, blame, states_of

_DEEPEST_PATH = 20


class _TrialOverError(Exception):
    pass


class SceneUndoer:
    def __init__(self, project: Path, level: Level, journal: Journal, ledger: Ledger) -> None:
        self._project = project
        self._level = level
        self._journal = journal
        self._ledger = ledger

    async def diff(self, records: list[Record]) -> UndoPart:
        return await self._compare(records, await trio.to_thread.run_sync(Net.of, records, objects_of))

    async def _compare(self, records: list[Record], net: Net) -> UndoPart:
        part = await self._ledger.diff(records, await self._assets_in_use(records, net))
        scene = await self._level.scene()
        changed = [_difference(scene, net, key) for key in list(net.after)[:MOST_LISTED]]
        return UndoPart(
            total=part.total + len(net.after),
            changes=(part.changes + changed)[:MOST_LISTED],
            conflicts=part.conflicts + self._conflicts(scene, records, net),
        )

    async def undo(self, records: list[Record], call: Call) -> UndoPart:
        net = await trio.to_thread.run_sync(Net.of, records, objects_of)

        def put_back(scene: Scene, _changes: Changes) -> UndoPart:
            if net.clashing(scene.objects.get):
                raise PieError(
                    ErrorCode.UNDO_CONFLICT, "The level's file changed during the undo. Nothing was changed."
                )
            scene.put(net.before)
            return part

        async with self._ledger.lock:
            if (part := await self._compare(records, net)).conflicts:
                return part
            with trio.CancelScope(shield=True):
                files = await self._ledger.restore(records, await self._assets_in_use(records, net))
                try:
                    for asset in {self._asset_of(item) for item in net.before.values()} - {None}:
                        assert asset
                        await trio.to_thread.run_sync(self._ledger.revive, asset, asset.stem)
                    await self._level.transact(call, put_back, files)
                except (PieError, HierarchyError):
                    await self._ledger.restore([Record.of(call, files=files)])
                    raise
            return part

    def _asset_of(self, item: SceneObject | None) -> Path | None:
        source = item and item.components.source
        with contextlib.suppress(PieError):
            return resolve_inside(self._project, source.asset) if source else None
        return None

    async def _assets_in_use(self, records: list[Record], net: Net) -> set[str]:
        """By the objects that there will be afterwards, unless the undo is to bring the file back."""
        made = {path for record in records for path, change in (record.files or {}).items() if not change.before}
        if not made:
            return set()
        left = ((await self._level.scene()).objects | net.before).values()
        users = {item.components.source.asset: item for item in left if item and item.components.source}
        return made & {str(self._asset_of(item)) for item in users.values()}

    def _conflicts(self, scene: Scene, records: list[Record], net: Net) -> list[Conflict]:
        why = {
            key: "was changed later" if key in scene.objects else "was deleted later"
            for key in net.clashing(scene.objects.get)[:MOST_LISTED]
        }
        why = why or _broken_hierarchy(scene, net)
        later = blame(self._journal, records, why, states_of)
        return [
            Conflict(
                subject=_path(scene, net, key, later.get(key)),
                message=message if key in later else f"{message}, outside the host",
                call_id=later[key].call_id if key in later else None,
            )
            for key, message in why.items()
        ]


def _broken_hierarchy(scene: Scene, net: Net) -> dict[str, str]:
    try:
        with scene.transaction():
            scene.put(net.before)
            raise _TrialOverError
    except _TrialOverError:
        return {}
    except HierarchyError as error:
        item = error.culprit
    if item.parent in net.before and net.before[item.parent] is None:
        return {item.id: f'was put under "{net.after[item.parent].name}" later'}
    if item.parent and item.parent not in scene.objects and item.parent not in net.before:
        return {item.parent: f'held "{item.name}", and was deleted later'}
    return {item.id: "has other ancestors now, which were moved or scaled later"}


def _path(scene: Scene, net: Net, key: str, later: Record | None = None) -> str:
    gone = objects_of(later)[0] if later and key not in scene.objects and key not in net.after else {}
    names: list[str] = []
    step: str | None = key
    while step and len(names) < _DEEPEST_PATH:
        item = net.after.get(step) or net.before.get(step) or scene.objects.get(step) or gone.get(step)
        names.append(item.name if item else step)
        step = item.parent if item else None
    return "/".join(reversed(names))


def _difference(scene: Scene, net: Net, key: str) -> Difference:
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
    )


def _fields(item: SceneObject | None, *, everything: bool) -> dict[str, str]:
    if not item:
        return {}
    fields = item.model_dump(exclude={"id", "order", "components"}, exclude_defaults=not everything)
    return {name: to_json(value) for name, value in (fields | item.components.wire()).items()}
