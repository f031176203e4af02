"""What `scene_object_edit` does to a scene."""

from collections.abc import Callable
from typing import NamedTuple, get_args

from pie_contracts import ErrorCode, PieError
from pie_contracts.wording import counted, listing
from pie_contracts.world.components import ComponentName, Components
from pie_contracts.world.edits import batch_error, component_edits, invalid_edit, normalized_edits, updated_fields
from pie_contracts.world.placement import PLACING, Scatter
from pie_contracts.world.scene import ComponentEdits, Edit, Edited, EditScene
from pie_host_world.component_edits import edited
from pie_host_world.geometry import Geometry
from pie_host_world.names import free_name, resolve
from pie_host_world.placement.placing import Placer, with_anchors_resolved
from pie_host_world.placement.scattering import scattered
from pie_host_world.prefabs.following import follow
from pie_host_world.prefabs.instances import note_move, root_of, taken_out, unlink
from pie_host_world.queries import read_back
from pie_host_world.references import ReferenceBinder, UnboundReference, with_names_bound
from pie_host_world.scene import (
    MAX_NEW_OBJECTS,
    HierarchyError,
    LoadPrefab,
    ObjectChanges,
    Scene,
    SceneObject,
    copy_objects,
)
from pie_host_world.summaries import describe, values

MAX_BATCH_SECONDS = 5.0
"""A batch of edits holds up its process, and one that stops answering is killed."""

_PRIMITIVES_ONLY = Geometry(lambda _asset: None)
_PLAIN_FIELDS = ("name", "position", "rotation", "scale", "active", "layer", "tags")
_NAMING_COMPONENTS = ("camera", "light", "text", "button", "bar", "image", "environment", "particles")


class _Done(NamedTuple):
    """What one edit did: the ids of the objects to read back, and a sentence."""

    subjects: list[str]
    summary: str
    made: int = 1
    """How many of the subjects, from the first, may be new objects that it was about."""


class _Batch(NamedTuple):
    """What the edits of one call share."""

    binder: ReferenceBinder
    placer: Placer
    load_prefab: LoadPrefab
    max_objects: int


def no_edits(world: str) -> Edited:
    nothing = {"objects": [], "created": 0, "updated": 0, "destroyed": 0, "createdIds": []}
    return Edited.model_validate(nothing | {"world": world, "summary": "There were no edits."})


def apply_edits(
    scene: Scene,
    args: EditScene,
    changes: ObjectChanges,
    load_prefab: LoadPrefab,
    is_overdue: Callable[[], bool],
    geometry: Geometry = _PRIMITIVES_ONLY,
) -> Edited:
    """Call it within the transaction that collects `changes`, which takes a failed batch back.

    `is_overdue` is asked before each edit and during a long one, and fails the batch.
    """

    def pace() -> None:
        if is_overdue():
            raise PieError(ErrorCode.TOO_LARGE, "This batch takes too long. Split it into smaller ones.")

    steps, binder = [], ReferenceBinder(scene)
    batch = _Batch(binder, Placer(scene, geometry, pace), load_prefab, len(scene.objects) + MAX_NEW_OBJECTS)
    for position, edit in enumerate(normalized_edits(args)):
        try:
            pace()
            binder.position = position
            steps.append(_apply(scene, edit, batch))
        except PieError as error:
            raise (batch_error(position, error) if args.edits else error) from None
    try:
        binder.finish(changes)
    except UnboundReference as unbound:
        raise (batch_error(unbound.position, unbound.error) if args.edits else unbound.error) from None
    created = sum(change.before is None for change in changes.values())
    destroyed = sum(change.after is None for change in changes.values())
    updated = len(changes) - created - destroyed
    tally = {"created": created, "updated": updated, "destroyed": destroyed}
    outcome = listing([f"{counted(number, 'object')} {verb}" for verb, number in tally.items() if number])
    summary = steps[0].summary if len(steps) == 1 else f"Applied {len(steps):,} edits: {outcome or 'nothing changed'}."
    subjects = dict.fromkeys(key for step in steps for key in step.subjects if key in scene.objects)
    objects, truncated = read_back(scene, [scene.objects[key] for key in subjects])
    firsts = (key for step in steps for key in step.subjects[: step.made])
    new = dict.fromkeys(key for key in firsts if key in changes and changes[key].before is None)
    return Edited(
        summary=summary,
        objects=objects,
        truncated=truncated,
        created=created,
        updated=updated,
        destroyed=destroyed,
        created_ids=list(new) if args.edits or args.scatter else None,
    )


def _apply(scene: Scene, edit: Edit, batch: _Batch) -> _Done:
    if edit.parent:  # Now, before a copy can share its name.
        edit = edit.model_copy(update={"parent": resolve(scene, edit.parent).id})
    if edit.on or edit.beside or edit.align:
        edit = with_anchors_resolved(scene, edit)
    try:
        if edit.prefab:
            return _copy(scene, with_names_bound(scene, batch.load_prefab(edit.prefab)), edit, batch)
        if edit.target is None:
            return _create(scene, edit, batch)
        target = resolve(scene, edit.target)
        if edit.action == "duplicate":
            return _copy(scene, taken_out(scene.subtree(target)), edit, batch)
        if edit.action in ("revert", "unlink"):
            return _revert(scene, target, batch) if edit.action == "revert" else _unlink(scene, target)
        return _update(scene, target, edit, batch) if edit.action == "update" else _destroy(scene, target)
    except HierarchyError as error:
        raise invalid_edit(f"After this edit, {error}. Nothing was changed.") from None


def _create(scene: Scene, edit: Edit, batch: _Batch) -> _Done:
    components = component_edits(edit)
    kind = next((name for name in _NAMING_COMPONENTS if components.get(name) is not None), "object")
    key, order = scene.new_identity()
    blank = SceneObject(id=key, order=order, name=edit.name or free_name(scene, (edit.primitive or kind).capitalize()))
    _set_fields(scene, blank, edit, batch)
    if edit.scatter:
        return _scatter(scene, key, edit, edit.scatter, batch)
    return _Done([key], f"Created {describe(scene, scene.objects[key])}.")


def _update(scene: Scene, target: SceneObject, edit: Edit, batch: _Batch) -> _Done:
    fields, painted = updated_fields(edit), _set_fields(scene, target, edit, batch)
    fields |= {"position" if field != "size" else "scale" for field in fields.intersection(PLACING)}
    phrases = values(scene, scene.objects[target.id], fields - {"material"} if painted else fields)
    if aligned := edit.align.others if edit.align else []:
        phrases.append(f"with {counted(len(aligned), 'other')} aligned too")
    summary = f'Updated "{target.name}": {", ".join(phrases + _paint(scene, painted))}.'
    return _Done([target.id, *painted, *aligned], summary)


def _copy(scene: Scene, originals: list[SceneObject], edit: Edit, batch: _Batch) -> _Done:
    """A duplicate, or an instance of a prefab."""
    _check_room(scene, len(originals) * (edit.scatter.count if edit.scatter else 1), batch)
    root, *rest = originals
    copy = copy_objects(scene, [root.but(name=edit.name or free_name(scene, root.name)), *rest])[0]
    painted = _set_fields(scene, copy, edit, batch)
    if edit.scatter:
        return _scatter(scene, copy.id, edit, edit.scatter, batch)
    made = ", ".join([describe(scene, scene.objects[copy.id]), *_paint(scene, painted)])
    if edit.prefab:
        return _Done([copy.id, *painted], f'Created {made}, from the prefab "{edit.prefab}".')
    return _Done([copy.id, *painted], f'Duplicated "{root.name}"{_and_below(originals)} as {made}.')


def _scatter(scene: Scene, key: str, edit: Edit, scatter: Scatter, batch: _Batch) -> _Done:
    """The object that the edit has made takes the first place, and copies of it take the others."""
    below = scene.subtree(scene.objects[key])[1:]
    _check_room(scene, (scatter.count - 1) * (len(below) + 1), batch)
    first, *others = scattered(batch.placer, key, edit, scatter)
    scene.put({key: first})
    keys = [key]
    for item in others:
        keys.append(copy_objects(scene, [item.but(name=free_name(scene, item.name)), *below])[0].id)
        batch.binder.notice(keys[-1])
    where = f' on "{scene.objects[edit.on].name}"' if edit.on else ""
    return _Done(keys, f'Scattered {counted(len(keys), "object")}{where}, from "{first.name}" on.', len(keys))


def _revert(scene: Scene, target: SceneObject, batch: _Batch) -> _Done:
    root, name = _instance_of(scene, target)
    follow(scene, root, batch.load_prefab(name), {item.id for item in scene.subtree(target)})
    _check_room(scene, 0, batch)
    return _Done([target.id], f'Reverted "{target.name}" to the prefab "{name}".')


def _unlink(scene: Scene, target: SceneObject) -> _Done:
    root, name = _instance_of(scene, target)
    if root.id != target.id:
        raise invalid_edit(f'"{target.name}" is a part of the instance "{root.name}" ({root.id}). Unlink that.')
    unlink(scene, root)
    return _Done([root.id], f'Unlinked "{root.name}", which no longer follows the prefab "{name}".')


def _instance_of(scene: Scene, target: SceneObject) -> tuple[SceneObject, str]:
    """Its root, and its prefab's name."""
    if not ((root := root_of(scene, target)) and root.link):
        raise invalid_edit(f'"{target.name}" is not linked to a prefab. Objects created with `prefab` are.')
    return root, root.link.prefab


def _check_room(scene: Scene, added: int, batch: _Batch) -> None:
    if len(scene.objects) + added > batch.max_objects:
        raise PieError(ErrorCode.TOO_LARGE, f"One call can add {MAX_NEW_OBJECTS:,} objects. Copy fewer at a time.")


def _destroy(scene: Scene, target: SceneObject) -> _Done:
    doomed = scene.subtree(target)
    scene.put({item.id: None for item in doomed})
    return _Done([], f'Destroyed "{target.name}"{_and_below(doomed)}.')


def _set_fields(scene: Scene, item: SceneObject, edit: Edit, batch: _Batch) -> list[str]:
    """Returns the ids of the objects that took the material in its place, if it has no mesh."""
    fields = {field: value for field in _PLAIN_FIELDS if (value := getattr(edit, field)) is not None}
    if "parent" in edit.model_fields_set:
        fields["parent"] = edit.parent or None
    old_parent, item = item.parent, item.but(**fields)
    edits = component_edits(edit)
    _check_cleared(item, edit, edits)
    own = edited(item.components, edits) if edits else item.components
    meshes = []
    if "material" in edits and not own.mesh and not item.components.material:
        meshes = [below for below in scene.subtree(item)[1:] if below.components.mesh]
        if meshes:
            own = own.model_copy(update={"material": None})
        elif edit.color is not None:
            problem = f'"{item.name}" has no mesh to colour, and nothing under it has.'
            raise invalid_edit(f"{problem} Give it a `primitive` too.")
    scene.put({item.id: item if own is item.components else item.but(components=own)})
    if old_parent and old_parent != item.parent:
        note_move(scene, item.id, old_parent)
    if edits:
        batch.binder.bind(item.id, item.components)
    batch.binder.notice(item.id)
    if meshes:
        scene.put(_repainted([scene.objects[mesh.id] for mesh in meshes], {"material": edits["material"]}))
    batch.placer.place(item.id, edit)
    return [mesh.id for mesh in meshes]


def _check_cleared(item: SceneObject, edit: Edit, edits: ComponentEdits) -> None:
    """Clearing a field must not add its component. A group's material is that of the meshes under it."""
    for name in {path.partition(".")[0] for path in edit.remove or ()} - {"material"}:
        only_clears = (fields := edits[name]) and all(value is None for value in fields.values())
        if only_clears and name in get_args(ComponentName) and name not in item.components.wire():
            raise invalid_edit(f'remove: "{item.name}" has no {name}.')


def _repainted(meshes: list[SceneObject], edits: ComponentEdits) -> dict[str, SceneObject | None]:
    distinct: dict[int, Components] = {id(mesh.components): mesh.components for mesh in meshes}
    results = {key: edited(components, edits) for key, components in distinct.items()}
    return {mesh.id: mesh.but(components=results[id(mesh.components)]) for mesh in meshes}


def _paint(scene: Scene, painted: list[str]) -> list[str]:
    meshes = counted(len(painted), "mesh", "meshes")
    return [f"{values(scene, scene.objects[key], ['material'])[0]} on {meshes} under it" for key in painted[:1]]


def _and_below(subtree: list[SceneObject]) -> str:
    return f" and {counted(len(subtree) - 1, 'object')} under it" if len(subtree) > 1 else ""
