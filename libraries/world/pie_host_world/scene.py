"""The scene as plain data: immutable objects, their indexes, and changes to them. No I/O."""

import heapq
import secrets
import sys
import weakref
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import contextmanager
from functools import lru_cache
from operator import attrgetter
from typing import Annotated, ClassVar, NamedTuple, TypeVar

from pydantic import BeforeValidator, Field
from pydantic_core import PydanticSerializationError, from_json, to_json

from pie_contracts.world.components import Components, Coordinates, Frozen, Layer
from pie_contracts.world.scene import FileName, Name, Tags
from pie_host_world.free_numbers import FreeNumbers
from pie_host_world.quick_copies import NO_FIELDS, copy_of, unchecked
from pie_host_world.reference_fields import with_ids_mapped

# With every coordinate bounded too, no world position can overflow.
MAX_MAGNIFICATION = 1e100

MAX_NEW_OBJECTS = 20_000
"""In one call, which holds the event loop while it journals them."""

Rank = tuple[int, str]

_Follower = TypeVar("_Follower", bound="Follower")
_Key = TypeVar("_Key")
_Result = TypeVar("_Result")
_SHARED_BYTES = 1_000
_SHARED_LINK_BYTES = 8_000


def shared_components(values: object) -> Components:
    """Most objects have the same components as many others, which then take memory and time only once."""
    if isinstance(values, Components):
        return values
    try:
        text = to_json(values)
    except PydanticSerializationError:
        raise ValueError("they must be plain JSON, and not nested without end") from None
    return _parse_components(text) if len(text) <= _SHARED_BYTES else Components.model_validate(values)


@lru_cache(maxsize=4096)
def _parse_components(text: bytes) -> Components:
    return Components.model_validate(from_json(text))


def _shared_link(values: object) -> object:
    """All the instances of a prefab have the same links."""
    if isinstance(values, dict) and len(text := to_json(values)) <= _SHARED_LINK_BYTES:
        return _parse_link(text)
    return values


@lru_cache(maxsize=4096)
def _parse_link(text: bytes) -> "Link":
    return Link.model_validate(from_json(text))


class Link(Frozen):
    """What ties an object to one of a prefab."""

    prefab: FileName
    base: "SceneObject" = Field(description="That object, as it was when this one last followed it.")
    parts: dict[str, str] | None = Field(default=None, description="On a root: the prefab's other names, by id.")


class SceneObject(Frozen):
    """One object of a scene, as its level stores it. It is immutable: `but` gives a changed copy."""

    id: str = Field(pattern=r"^[A-Za-z0-9_-]{1,64}$")
    order: int = Field(ge=0, lt=2**53, description="Rises with each new object. A merge may leave ties.")
    name: Name
    parent: str | None = None
    active: bool = True
    layer: Layer = 0
    tags: Tags = Field(default_factory=list)
    position: Coordinates = (0.0, 0.0, 0.0)
    rotation: Coordinates = (0.0, 0.0, 0.0)
    scale: Coordinates = (1.0, 1.0, 1.0)
    components: Annotated[Components, BeforeValidator(shared_components)] = Components()
    link: Annotated[Link | None, BeforeValidator(_shared_link)] = None

    def model_post_init(self, _context: object) -> None:
        # A set of the given fields for each object would be a third of its memory.
        object.__setattr__(self, "__pydantic_fields_set__", NO_FIELDS)

    @property
    def rank(self) -> Rank:
        """Sorts objects in the order of their creation."""
        return self.order, self.id

    @property
    def magnification(self) -> float:
        return max(1.0, *map(abs, self.scale))

    def but(self, **fields: object) -> "SceneObject":
        return unchecked(SceneObject, self.__dict__ | fields)

    def with_components(self, **components: object) -> "SceneObject":
        return self.but(components=copy_of(self.components, **components))


class ObjectChange(NamedTuple):
    """An object before and after. None is an object that does not exist."""

    before: SceneObject | None
    after: SceneObject | None


ObjectChanges = dict[str, ObjectChange]
SceneEdit = Callable[["Scene", ObjectChanges], _Result]
"""Changes a scene, within the transaction that collects the changes."""
LoadPrefab = Callable[[str], list[SceneObject]]
"""Gives a prefab's objects by its name, the root first, each with the link that its copies will have."""


class HierarchyError(Exception):
    """The objects do not form a forest, or are scaled too far."""

    def __init__(self, culprit: SceneObject, problem: str) -> None:
        super().__init__(f'"{culprit.name}" {problem}')
        self.culprit = culprit


class SceneSnapshot:
    """Objects by id, with all their ancestors. One that is not a `Scene` never changes, so a thread can read it."""

    def __init__(self, objects: dict[str, SceneObject]) -> None:
        self.objects = objects

    def lineage(self, item: SceneObject) -> Iterator[SceneObject]:
        """The object, then its parent, and so on up."""
        yield item
        while item.parent is not None:
            item = self.objects[item.parent]
            yield item

    def is_active(self, item: SceneObject) -> bool:
        """It is, and so are all its ancestors."""
        return all(each.active for each in self.lineage(item))

    def active_objects(self) -> Iterator[SceneObject]:
        """Those that are active, as all their ancestors are."""
        verdicts: dict[str | None, bool] = {None: True}
        for item in self.objects.values():
            pending = [item]
            while (parent := pending[-1].parent) not in verdicts and parent:
                pending.append(self.objects[parent])
            for each in reversed(pending):
                verdicts[each.id] = verdicts[each.parent] and each.active
            if verdicts[item.id]:
                yield item


class Follower:
    """Something worked out from a scene, such as an index, which is told of each change. See `Scene.follower`."""

    follows_poses: ClassVar[bool] = False
    """Whether it is told of `Scene.set_pose` too."""
    outlasts_reloads: ClassVar[bool] = False
    """Whether `Scene.take_over` may move it to another scene, and tell it the differences in any order."""

    def __init__(self, scene: "Scene") -> None:
        self.scene: Scene = weakref.proxy(scene)  # With no cycle, a scene is freed as soon as it is dropped.

    def replaced(self, key: str, old: SceneObject | None, new: SceneObject | None) -> None:
        """It should only take note: within a transaction, the objects may not form a forest."""
        raise NotImplementedError


class Scene(SceneSnapshot):
    """A forest of objects, indexed by name and by parent, and changed in transactions."""

    def __init__(self, objects: Iterable[SceneObject] = ()) -> None:
        """Raises `HierarchyError` unless the objects form a forest."""
        super().__init__({})
        self.new_id: Callable[[], str] = lambda: secrets.token_hex(6)
        self.revision = 0
        """Rises whenever an object is replaced."""
        self.free_numbers = FreeNumbers()
        self._named: dict[str, set[str]] = {}
        self._children: dict[str | None, set[str]] = {}
        self._last_order = 0
        self._changes: ObjectChanges = {}
        self._followers: dict[type[Follower], Follower] = {}
        self._pose_followers: list[Follower] = []
        for item in objects:
            if item.id in self.objects:
                raise HierarchyError(item, f'has the id "{item.id}", which another object has too')
            self._set(item.id, item)
        self._check_everything()

    @staticmethod
    def of_forest(objects: Iterable[SceneObject]) -> "Scene":
        """From all the objects of another scene, which are known to form a forest."""
        scene = Scene()
        scene.objects = {item.id: item for item in objects}
        named, children = scene._named, defaultdict(set)
        for key, item in scene.objects.items():
            if (name := item.name.casefold()) in named:
                named[name].add(key)
            else:
                named[name] = {key}
            children[item.parent].add(key)
        scene._children = dict(children)
        scene._last_order = max((item.order for item in scene.objects.values()), default=0)
        return scene

    def copy(self) -> "Scene":
        """Objects are immutable, so the two share them."""
        twin = Scene()
        twin.objects, twin._last_order = dict(self.objects), self._last_order
        twin._named = {name: set(keys) for name, keys in self._named.items()}
        twin._children = {parent: set(keys) for parent, keys in self._children.items()}
        return twin

    def follower(self, kind: type[_Follower], *, anew: bool = False) -> _Follower:
        """Its one follower of this kind. That is made when first asked for, and until then costs nothing."""
        if anew or not isinstance(follower := self._followers.get(kind), kind):
            follower = self._followers[kind] = kind(self)
            self._list_pose_followers()
        return follower

    def take_over(self, old: "Scene") -> None:
        """Take the indexes of the scene that this one replaces, so that only what differs is indexed again."""
        kinds = [kind for kind in old._followers if kind.outlasts_reloads]
        taken = {kind: old._followers.pop(kind) for kind in kinds}
        old._list_pose_followers()
        for key in self.differences(old) if taken else ():
            for follower in taken.values():
                follower.replaced(key, old.objects.get(key), self.objects.get(key))
        for follower in taken.values():
            follower.scene = weakref.proxy(self)
        self._followers |= taken
        self._list_pose_followers()

    def differences(self, other: "Scene") -> list[str]:
        """The ids of the objects that only one of the two has, or that they have otherwise."""
        ours, theirs = self.objects, other.objects
        changed = [key for key, item in theirs.items() if key not in ours or ours[key].__dict__ != item.__dict__]
        return [key for key in ours if key not in theirs] + changed

    def _list_pose_followers(self) -> None:
        self._pose_followers = [each for each in self._followers.values() if each.follows_poses]

    def named(self, name: str) -> list[SceneObject]:
        """In any case, and in no order."""
        return [self.objects[key] for key in self._named.get(name.casefold(), ())]

    def folded_names(self) -> Collection[str]:
        return self._named.keys()

    def count_named(self, name: str) -> int:
        return len(self._named.get(name.casefold(), ()))

    def has_name(self, name: str) -> bool:
        return name.casefold() in self._named

    def child_ids(self, parent: str | None) -> Collection[str]:
        return self._children.get(parent, ())

    def children(self, parent: str | None, most: int = sys.maxsize) -> list[SceneObject]:
        """Oldest first."""
        keys = self.child_ids(parent)
        return heapq.nsmallest(most, [self.objects[key] for key in keys], key=attrgetter("order", "id")) if keys else []

    def subtree(self, root: SceneObject) -> list[SceneObject]:
        """The object and everything under it, parents first."""
        found = [root]
        for item in found:
            if item.id in self._children:
                found.extend(self.children(item.id))
        return found

    def new_identity(self) -> tuple[str, int]:
        """An id and an order. The id is random, so that two branches put their new objects on different lines."""
        while (key := self.new_id()) in self.objects:
            pass
        self._last_order += 1
        return key, self._last_order

    @contextmanager
    def transaction(self) -> Iterator[ObjectChanges]:
        """Collects what `put` changes, and takes it all back if the block raises."""
        changes = self._changes = {}
        try:
            yield changes
        except BaseException:
            for key, change in changes.items():
                self._set(key, change.before)
            raise
        finally:
            self._changes = {}

    def put(self, objects: dict[str, SceneObject | None]) -> None:
        """Within a transaction, replace objects by id; None removes one. Raises `HierarchyError`."""
        step = {key: ObjectChange(self.objects.get(key), after) for key, after in objects.items()}
        for key, (before, after) in step.items():
            self._set(key, after)
            original = self._changes.pop(key).before if key in self._changes else before
            if (original and original.__dict__) != (after and after.__dict__):
                self._changes[key] = ObjectChange(original, after)
        for key, (_, after) in step.items():
            for item in [after] if after else map(self.objects.__getitem__, self.child_ids(key)):
                self._check_parent(item)
        for before, after in step.values():
            # A new object is checked with its parent, if that is new too.
            if after and (before or after.parent not in step or step[after.parent].before):
                self._check_branch(before, after)

    def set_pose(self, item: SceneObject) -> None:
        """Replace an object with one that differs only in its transform and velocities. It needs no transaction."""
        key = item.id
        for follower in self._pose_followers:
            follower.replaced(key, self.objects[key], item)
        self.objects[key] = item
        self.revision += 1

    def _set(self, key: str, item: SceneObject | None) -> None:
        self.revision += 1
        old = self.objects.get(key)
        for follower in self._followers.values():
            follower.replaced(key, old, item)
        if old and item and (old.name, old.parent, old.order) == (item.name, item.parent, item.order):
            self.objects[key] = item
            return
        if old:
            _unindex(self._named, folded := old.name.casefold(), key)
            self.free_numbers.release(folded)
            _unindex(self._children, old.parent, key)
        if item:
            self.objects[key] = item
            self._named.setdefault(item.name.casefold(), set()).add(key)
            self._children.setdefault(item.parent, set()).add(key)
            self._last_order = max(self._last_order, item.order)
        elif old:
            del self.objects[key]

    def _check_parent(self, item: SceneObject) -> None:
        if item.parent is not None and item.parent not in self.objects:
            raise HierarchyError(item, f'has the parent "{item.parent}", and no object has that id')

    def _check_branch(self, before: SceneObject | None, after: SceneObject) -> None:
        stayed = before and before.parent == after.parent
        if before and stayed and (before.scale == after.scale or before.magnification >= after.magnification):
            return
        if not before and after.magnification == 1 and not self.child_ids(after.id):
            return
        above = self._magnification_above(after)
        if before and before.magnification >= above * after.magnification:
            return
        self._check_magnification([after], above)

    def _magnification_above(self, item: SceneObject) -> float:
        seen: set[str] = set()
        product = 1.0
        for ancestor in self.lineage(item):
            if ancestor.id in seen:
                raise HierarchyError(ancestor, "is in a cycle of parents, as its own ancestor")
            product *= ancestor.magnification if seen else 1.0
            seen.add(ancestor.id)
        return product

    def _check_magnification(self, roots: list[SceneObject], above: float) -> set[str]:
        """Returns the ids of everything that it reached."""
        reached = [(root, above) for root in roots]
        for item, product in reached:
            product *= item.magnification
            if product > MAX_MAGNIFICATION:
                raise HierarchyError(item, f"is scaled over {MAX_MAGNIFICATION:g} times, counting its ancestors")
            reached += [(self.objects[key], product) for key in self.child_ids(item.id)]
        return {item.id for item, _ in reached}

    def _check_everything(self) -> None:
        reached = self._check_magnification(self.children(None), 1.0)
        adrift = [item for item in self.objects.values() if item.id not in reached]
        for item in adrift:
            self._check_parent(item)
        for item in adrift:
            self._magnification_above(item)


def copy_objects(scene: Scene, originals: list[SceneObject]) -> list[SceneObject]:
    """Add a copy of each. Where one of them points at another, its copy points at the other's copy."""
    identities = [scene.new_identity() for _ in originals]
    twins = {item.id: key for item, (key, _) in zip(originals, identities, strict=True)}
    copies = []
    for item, (key, order) in zip(originals, identities, strict=True):
        parent = item.parent and twins.get(item.parent, item.parent)
        copies.append(item.but(id=key, order=order, parent=parent, components=with_ids_mapped(item.components, twins)))
    scene.put({copy.id: copy for copy in copies})
    return copies


def _unindex(index: dict[_Key, set[str]], entry: _Key, key: str) -> None:
    index[entry].remove(key)
    if not index[entry]:
        del index[entry]
