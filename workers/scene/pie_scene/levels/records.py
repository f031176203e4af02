"""Changes as the journal holds them, and applying them again to a level that may have changed since.

A record's effect and inverse each map `LEVEL/ID` to an object's line, or to null for no object.
"""

import time
import uuid
from collections.abc import Iterable, Mapping
from pathlib import Path

from pie_contracts import JsonObject
from pie_contracts.bus.codec import parse_json, to_json
from pie_host_storage.atomic import write_atomically
from pie_host_storage.journal import Record
from pie_host_world.level_format import line_of
from pie_host_world.scene import HierarchyError, ObjectChange, ObjectChanges, Scene, SceneObject
from pie_scene.levels.level_file import digest_of

FOLLOWING = "prefab_follow"
"""The name of a record that no call made: instances have followed a prefab that was changed from outside."""

Lines = dict[str, str | None]
Objects = dict[str, SceneObject | None]


def effect_and_inverse(changes: Mapping[str, ObjectChanges]) -> tuple[Lines, Lines]:
    """`changes` are by level."""
    keyed = {f"{level}/{key}": change for level, each in changes.items() for key, change in each.items()}
    return (
        {key: line_of(after) if after else None for key, (_, after) in keyed.items()},
        {key: line_of(before) if before else None for key, (before, _) in keyed.items()},
    )


def record_of_following(level: str, changes: ObjectChanges) -> Record:
    effect, inverse = effect_and_inverse({level: changes})
    key = f"{FOLLOWING}-{uuid.uuid4()}"
    return Record(call_id=key, name=FOLLOWING, fingerprint="", time=time.time(), effect=effect, inverse=inverse)


def levels_of(record: Record) -> set[str]:
    return {key.partition("/")[0] for key in record.effect or () if "/" in key}


def lines_in(level: str, lines: Lines | None) -> Lines:
    """By id."""
    prefix = f"{level}/"
    return {key.removeprefix(prefix): line for key, line in (lines or {}).items() if key.startswith(prefix)}


def objects_of(level: str, record: Record) -> tuple[Objects, Objects]:
    """Before and after, by id."""
    return _load(lines_in(level, record.inverse)), _load(lines_in(level, record.effect))


def change_of(level: str, record: Record, key: str) -> ObjectChange:
    lines = {"before": record.inverse[f"{level}/{key}"], "after": record.effect[f"{level}/{key}"]}
    return ObjectChange(**_load(lines))


def replay(level: str, scene: Scene, records: Iterable[Record]) -> list[Record]:
    """Apply each record whole, unless that would overwrite someone else's change. Returns the calls' that were not."""
    return [each for each in records if not _apply(scene, *objects_of(level, each)) and each.name != FOLLOWING]


def _apply(scene: Scene, before: Objects, after: Objects) -> bool:
    if any(scene.objects.get(key) not in (before[key], after[key]) for key in after):
        return False
    try:
        with scene.transaction():
            scene.put(after)
    except HierarchyError:
        return False
    return True


def _load(lines: Lines) -> Objects:
    return {key: SceneObject.model_validate_json(line) if line else None for key, line in lines.items()}


def save_unmerged(level: str, path: Path, records: list[Record]) -> Path:
    """Write the edits that `replay` refused to a file beside the level's."""

    def objects(lines: Lines) -> JsonObject:
        return {key: line and parse_json(line) for key, line in lines_in(level, lines).items()}

    edits = [
        {"summary": it.result.get("summary", it.name), "before": objects(it.inverse), "after": objects(it.effect)}
        for it in records
    ]
    data = to_json({"format": "pie-scene-unmerged", "version": 1, "edits": edits}, indent=1).encode()
    # Named by content, so that doing this again after a crash makes no second file.
    beside = path.with_suffix(f".unmerged-{digest_of(data)[:8]}.json")
    write_atomically(beside, data)
    return beside
