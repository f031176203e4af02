"""Making a prefab of an object, so that its parts are still those that its instances know."""

from typing import NamedTuple

from pie_contracts import ErrorCode, PieError
from pie_contracts.world.components import STILL
from pie_host_world.prefabs.following import derived_id
from pie_host_world.prefabs.instances import parts_of, prefab_rooted_at, prefabs_in, taken_out, unlinked
from pie_host_world.prefabs.library import MAX_NESTING
from pie_host_world.reference_fields import retargeted, with_ids_mapped
from pie_host_world.references import readable_target
from pie_host_world.scene import MAX_NEW_OBJECTS, Scene, SceneObject


class Draft(NamedTuple):
    """A prefab that is about to be saved."""

    objects: list[SceneObject]
    """For its file, parents first."""
    sources: dict[str, str]
    """By their ids in it, those of the objects that it was made from, if they are an instance of it by themselves."""


def draft_prefab(scene: Scene, root: SceneObject, name: str, old: list[SceneObject]) -> Draft:
    """`old` has the objects of the file that it replaces."""
    if len(subtree := scene.subtree(root)) > MAX_NEW_OBJECTS:
        raise PieError(ErrorCode.TOO_LARGE, f"A prefab can have {MAX_NEW_OBJECTS:,} objects. Save a smaller part.")
    alone = taken_out(subtree)
    is_free = all(one is other for one, other in zip(subtree, alone, strict=True))
    is_instance = prefab_rooted_at(alone[0]) == name
    known = parts_of(Scene.of_forest(alone), alone[0]) if is_instance else {}
    ids = _part_ids(alone, {item.id: part for part, item in known.items()}, old)
    orders, objects = {item.id: item.order for item in old}, []
    last = max(orders.values(), default=0)
    for item in unlinked(alone):
        _check_nesting(item, name)
        outside = retargeted(
            item.components, lambda each: each.target if each.target in ids else readable_target(scene, each.target)
        )
        order = orders.get(ids[item.id], last := last + 1) if old else item.order
        parent, components = ids.get(item.parent or ""), with_ids_mapped(outside, ids)
        objects.append(item.but(id=ids[item.id], order=order, parent=parent, components=components))
    objects[0] = objects[0].but(position=STILL, name=old[0].name if is_instance and old else root.name)
    return Draft(objects, {part: key for key, part in ids.items()} if is_instance and is_free else {})


def link_sources(scene: Scene, draft: Draft, prefab: list[SceneObject]) -> None:
    """Within a transaction: the saved instance's overrides and additions are now the prefab's, as loaded."""
    links = {key: part.link for part in prefab if (key := draft.sources.get(part.id))}
    scene.put({key: scene.objects[key].but(link=link) for key, link in links.items()})


def _part_ids(subtree: list[SceneObject], linked: dict[str, str], old: list[SceneObject]) -> dict[str, str]:
    """Each object's id in the prefab: that of the part which it follows, or has the id of, or the name and place."""
    below = {item.id for item in old[1:]} - set(linked.values())
    ids = {item.id: item.id for item in subtree if item.id in below} | linked
    ids[subtree[0].id] = old[0].id if old else ids.get(subtree[0].id, subtree[0].id)
    taken, unclaimed = set(ids.values()), dict[tuple[str | None, str], list[str]]()
    for item in reversed(old):
        if item.id not in taken:
            unclaimed.setdefault((item.parent, item.name), []).append(item.id)
    taken |= {item.id for item in old}
    for item in (each for each in subtree if each.id not in ids):
        if namesakes := unclaimed.get((ids[item.parent or ""], item.name)):
            ids[item.id] = namesakes.pop()
        else:
            ids[item.id] = derived_id("", item.id, taken) if item.id in taken else item.id
            taken.add(ids[item.id])
    return ids


def _check_nesting(item: SceneObject, name: str) -> None:
    nested = list(prefabs_in(item.link))
    if name in nested or len(nested) >= MAX_NESTING:
        problem = f'"{item.name}" comes from the prefab "{name}", which cannot be nested in itself'
        problem = problem if name in nested else f'"{item.name}" has prefabs nested {MAX_NESTING} deep'
        advice = 'Save under another `name`, or first use scene_object_edit\'s action "unlink" on that instance.'
        raise PieError(ErrorCode.INVALID_ARGUMENTS, f"{problem}. {advice}")
