"""References between objects. An edit gives a name, a path or an id, and the scene keeps the id.

A name stays only where nothing could turn it into an id: in a file written by hand, or in a prefab that refers to an
object outside itself. It then means whichever one object has it.
"""

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from pie_contracts import ErrorCode, PieError
from pie_contracts.world.components import Components
from pie_host_world.names import find, path_of, resolve
from pie_host_world.reference_fields import Reference, references_in, retargeted
from pie_host_world.scene import Scene, SceneObject


class Dangling(NamedTuple):
    """A reference that means no object, or several."""

    item: SceneObject
    field: str
    target: str


def referent(scene: Scene, target: str | None) -> SceneObject | None:
    """The object that a field's value means, if any. It is one look-up, and so can be asked in every frame."""
    return find(scene, target) if target else None


def dangling_references(scene: Scene) -> list[Dangling]:
    """Those of the oldest objects first."""
    found = [
        Dangling(item, *reference)
        for item in scene.objects.values()
        for reference in references_in(item.components)
        if not find(scene, reference.target)
    ]
    return sorted(found, key=lambda each: each.item.rank)


def readable_target(scene: Scene, target: str) -> str:
    """The object's name, or else its path, or else its id: the first that means it alone."""
    if not (item := scene.objects.get(target)):
        return target
    if find(scene, item.name) is item:
        return item.name
    return path if len(path := f"/{path_of(scene, item)}") <= 1000 and find(scene, path) is item else target


def readable(scene: Scene, components: Components) -> Components:
    """As a result shows them."""
    return retargeted(components, lambda reference: readable_target(scene, reference.target))


def bound(scene: Scene, components: Components) -> Components:
    """With an id for each name or path that means one object."""
    return retargeted(components, lambda each: item.id if (item := find(scene, each.target)) else each.target)


def with_names_bound(scene: Scene, objects: list[SceneObject]) -> list[SceneObject]:
    """A prefab's objects, as they are to be copied into this scene."""
    return [
        item if (own := bound(scene, item.components)) is item.components else item.but(components=own)
        for item in objects
    ]


class UnboundReference(Exception):
    """An edit has referred to an object that its whole batch did not make."""

    def __init__(self, position: int, error: PieError) -> None:
        self.position, self.error = position, error


class ReferenceBinder:
    """Turns the names that a batch of edits gives into ids, each as soon as there is such an object."""

    def __init__(self, scene: Scene) -> None:
        self.position = 0
        """Of the edit that is being applied."""
        self._scene = scene
        self._waiting: dict[str, dict[str, tuple[int, str]]] = defaultdict(dict)
        """By the case-folded name that they end in: targets, each with the edit and the field that first gave it."""
        self._arrived: dict[str, str] = {}

    def bind(self, key: str, before: Components) -> None:
        """Call it when an edit has set this object's components. What it had before is not checked again."""
        item = self._scene.objects[key]
        if references_in(item.components):
            kept = references_in(before)
            components = retargeted(item.components, lambda each: each.target if each in kept else self._id_for(each))
            self._scene.put({key: item.but(components=components)})

    def notice(self, key: str) -> None:
        """Call it when an edit has made, renamed or moved this object."""
        for item in self._scene.subtree(self._scene.objects[key]) if self._waiting else ():
            for target in self._waiting.get(item.name.casefold(), ()):
                if target not in self._arrived and (found := find(self._scene, target)):
                    self._arrived[target] = found.id

    def finish(self, changed: Iterable[str]) -> None:
        """Raises `UnboundReference`."""
        if not self._waiting:
            return
        for targets in self._waiting.values():
            for target, (position, field) in targets.items():
                try:
                    self._arrived[target] = self._arrived.get(target) or resolve(self._scene, target).id
                except PieError as error:
                    raise UnboundReference(position, _in_field(field, error)) from None
        for item in [self._scene.objects[key] for key in changed if key in self._scene.objects]:
            components = retargeted(item.components, lambda each: self._arrived.get(each.target, each.target))
            if components is not item.components:
                self._scene.put({item.id: item.but(components=components)})

    def _id_for(self, reference: Reference) -> str:
        field, target = reference
        if found := find(self._scene, target):
            return found.id
        name = target.rpartition("/")[2].casefold()
        try:
            if self._scene.has_name(name):
                resolve(self._scene, target)
        except PieError as error:
            if error.code == ErrorCode.AMBIGUOUS:
                raise _in_field(field, error) from None
        self._waiting[name].setdefault(target, (self.position, field))
        return target


def _in_field(field: str, error: PieError) -> PieError:
    return PieError(error.code, f"components.{field}: {error.message}", error.details)
