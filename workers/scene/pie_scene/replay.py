"""Changes as the journal holds them, and applying them again to a level that may have changed since."""

from collections.abc import Iterable

from pie_contracts.model import JsonObject
from pie_scene.scene import Changes, HierarchyError, Scene, SceneObject
from pie_sdk.journal import Record


def effect_and_inverse(changes: Changes) -> tuple[JsonObject, JsonObject]:
    """Each maps an id to a whole object, or to null for none."""
    return (
        {key: _dump(change.after) for key, change in changes.items()},
        {key: _dump(change.before) for key, change in changes.items()},
    )


def replay(scene: Scene, records: Iterable[Record]) -> list[Record]:
    """Apply each record whole, unless that would overwrite someone else's change. Returns those that were not."""
    return [record for record in records if not _apply(scene, *objects_of(record))]


def objects_of(record: Record) -> tuple[dict[str, SceneObject | None], dict[str, SceneObject | None]]:
    """Before and after."""
    return _load(record.inverse or {}), _load(record.effect or {})


def _apply(scene: Scene, before: dict[str, SceneObject | None], after: dict[str, SceneObject | None]) -> bool:
    if any(scene.objects.get(key) not in (before[key], after[key]) for key in after):
        return False
    try:
        with scene.transaction():
            scene.put(after)
    except HierarchyError:
        return False
    return True


def _dump(item: SceneObject | None) -> JsonObject | None:
    return item.model_dump(exclude_defaults=True) if item else None


def _load(objects: JsonObject) -> dict[str, SceneObject | None]:
    return {key: SceneObject.model_validate(data) if data else None for key, data in objects.items()}
