"""Finding the objects near a place or along a ray, in a time that does not grow with the scene.

It gives candidates: every object that an exact test could accept, and few others. It is built by the first search,
and each later one first takes in what has changed.

Objects are kept in the world's space, so the depth of a hierarchy costs nothing. But once a parent of many has moved,
they form a *group*, with a tree and a space of their own, and moving it again changes one box. Searches pay for each
group that they enter, so one that lies still among many others is dissolved, and only parents that crowd no others
are grouped before they move.
"""

import heapq
import math
import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import count
from typing import ClassVar, NamedTuple

from pie_contracts import Vector3
from pie_contracts.world.components import STILL
from pie_contracts.world.transforms import IDENTITY, Basis, dot, stretched, transformed
from pie_host_world.box_tree import BoxTree, Extent, Pace
from pie_host_world.scene import Follower, Scene, SceneObject
from pie_host_world.shapes import shape_fields
from pie_host_world.transforms import TOP_SPACE, Space, WorldSpace, child_space, rotation_between

_MIN_GROUP = 8
_MIN_CLUSTER = 32
_MAX_CLUSTER = 2_000
_MAX_CLUSTER_DEPTH = 4
_MAX_GROUPS_ENTERED = 8
_ROOM_TO_ROAM = 0.5
_ROUNDING = 1e-15
"""Bounds the relative error that one level of a hierarchy adds to a position."""
_GROUP = "/"
"""Begins the key of a group's box, and no id."""


@dataclass(eq=False)
class _Group:
    """What is under one object. Its space is that of `outer`, turned and moved, so distances are the same in both."""

    key: str = ""
    base: Basis = IDENTITY
    """That object's axes, in the group's space."""
    outer: "_Group | None" = None
    """None if it is hidden, or is the whole scene."""
    space: Space = TOP_SPACE
    tree: BoxTree = field(default_factory=BoxTree)
    depth: int = 0
    level: int = 0
    """How far below the outer group's object its own is."""
    reach: float = 0.0
    """At least as large as any term of a sum that has placed something in it."""
    idle_visits: int = 0
    is_vast: bool = False
    """It has most of the level, and so may have clusters in it."""

    @property
    def error(self) -> float:
        """How far a position that is worked out in two steps, through the group, may be from one that is not."""
        return _ROUNDING * (self.depth + 4) * (math.hypot(*self.space[1]) + 4 * self.reach)

    def inward(self, vector: Vector3) -> Vector3:
        x, y, z = self.space[0]
        return dot(x, vector), dot(y, vector), dot(z, vector)

    def locate(self, point: Vector3) -> Vector3:
        x, y, z = self.space[1]
        return self.inward((point[0] - x, point[1] - y, point[2] - z))


class _Inside(NamedTuple):
    """Where an object's children are placed: in which group, and by which frame in that group's space."""

    group: _Group | None
    frame: Space
    depth: int
    magnification: float


_HIDDEN = _Inside(None, TOP_SPACE, 0, 1.0)


class SpatialIndex(Follower):
    """A box for each object of a scene. A subclass says which box."""

    follows_poses = outlasts_reloads = True
    has_inactive: ClassVar[bool]

    def __init__(self, scene: Scene) -> None:
        super().__init__(scene)
        self._top = _Group(is_vast=True)
        self._groups: dict[str, _Group] = {}
        self._homes: dict[str, _Group] = {}
        """The group that has each key's box, unless that is the top one."""
        self._insides: dict[str | None, _Inside] = {None: _Inside(self._top, TOP_SPACE, 0, 1.0)}
        self._stale = set(scene.objects)
        self._moving: set[str] = set()
        self._roaming: dict[str, Vector3] = {}
        """Objects that have moved, and so have a box that holds them anywhere near this position, however turned."""
        self._unsettled: dict[_Group, None] = {}

    def measure(self, item: SceneObject, frame: Space) -> Extent | None:
        """Its box, if it has one. That must still hold it if both are turned."""
        raise NotImplementedError

    def replaced(self, key: str, old: SceneObject | None, new: SceneObject | None) -> None:
        if old and new and (roaming := self._roaming.get(key)):
            if math.dist(roaming, new.position) <= _ROOM_TO_ROAM and _is_only_moved(old, new):
                return
            del self._roaming[key]
        if new:
            self._stale.add(key)
            if old and _is_only_moved(old, new):
                self._moving.add(key)
        else:
            self._stale.discard(key)
            self._moving.discard(key)
            self._roaming.pop(key, None)
            self._put(key, None, None)
            self._forget_inside(key)

    def around(self, center: Vector3, half_axes: Sequence[Vector3], margin: float, pace: Pace) -> list[str]:
        """The ids of all that may be within `margin` of a box, which may be turned."""
        self._catch_up(pace)
        found, visits = [], [(self._top, center, half_axes, margin)]
        for group, center, half_axes, margin in visits:
            for key in group.tree.within(box_around(center, half_axes, margin)):
                if key[0] != _GROUP:
                    found.append(key)
                    continue
                inner = self._enter(key, len(visits))
                visits.append((inner, inner.locate(center), [*map(inner.inward, half_axes)], margin + inner.error))
        return found

    def along(self, origin: Vector3, direction: Vector3, limit: float, pace: Pace) -> Iterator[tuple[float, str]]:
        """The ids of all that a ray may hit, each with a distance before which it cannot. Those never fall."""
        self._catch_up(pace)
        heap: list[tuple[float, int, str, Iterator[tuple[float, str]], tuple[Vector3, Vector3, float]]] = []
        numbers, entered = count(), 0

        def advance(boxes: Iterator[tuple[float, str]], ray: tuple[Vector3, Vector3, float]) -> None:
            if box := next(boxes, None):
                heapq.heappush(heap, (box[0], next(numbers), box[1], boxes, ray))

        advance(self._top.tree.along(origin, direction, 0.0, limit), (origin, direction, 0.0))
        reached = 0.0
        while heap:
            distance, _, key, boxes, ray = heapq.heappop(heap)
            reached = max(reached, distance)
            if key[0] == _GROUP:
                inner = self._enter(key, entered := entered + 1)
                inner_ray = inner.locate(ray[0]), inner.inward(ray[1]), ray[2] + inner.error
                advance(inner.tree.along(*inner_ray, limit), inner_ray)
            else:
                yield reached, key
            advance(boxes, ray)

    def _enter(self, key: str, entered: int) -> _Group:
        group = self._groups[key[1:]]
        if entered > _MAX_GROUPS_ENTERED:
            group.idle_visits += 1
            if group.idle_visits > len(group.tree):  # They have now cost as much as dissolving it will.
                self._stale.add(group.key)
        return group

    def _catch_up(self, pace: Pace) -> None:
        if self._stale:
            objects, todo = self.scene.objects, list(self._stale)
            current: set[str | None] = {None}
            for key in todo:
                if key not in self._stale:
                    continue
                item, above = objects[key], []
                parent = item.parent
                while parent and parent not in current:
                    above.append(objects[parent])
                    parent = above[-1].parent
                for each in reversed(above):
                    if each.id in self._stale or each.id not in self._insides:
                        pace()
                        todo += self._place(each)
                    current.add(each.id)
                pace()
                todo += self._place(item)
            self._stale = set()  # An emptied set stays as slow to go through as it was.
        while self._unsettled:
            (group := next(reversed(self._unsettled))).tree.settle(pace)
            self._unsettled.popitem()
            if self._groups.get(group.key) is group:
                self._place_group(group)

    def _place(self, item: SceneObject) -> Sequence[str]:
        """Everything above it must be in place. Returns the ids of the children that now are not."""
        key, outside = item.id, self._insides[item.parent]
        group = outside.group if item.active or self.has_inactive else None
        frame = child_space(outside.frame, item.position, item.rotation, item.scale)
        box, children = self.measure(item, frame) if group else None, self.scene.child_ids(key)
        self._roaming.pop(key, None)
        if key in self._moving:
            self._moving.remove(key)
            if box and not children and outside.frame[0] == IDENTITY:
                x, y, z = frame[1]
                reach = math.hypot(
                    max(x - box[0], box[3] - x), max(y - box[1], box[4] - y), max(z - box[2], box[5] - z)
                )
                box, self._roaming[key] = box_around(frame[1], (), reach + _ROOM_TO_ROAM), item.position
        self._put(key, group, box)
        if group and group is not self._top:
            group.depth = max(group.depth, outside.depth + 1)
            group.reach = max(group.reach, outside.magnification * math.hypot(*item.position), math.hypot(*frame[1]))
        self._stale.discard(key)
        if not children:
            if key in self._insides:
                self._forget_inside(key)
            return ()
        before = self._insides.get(key)
        inside = _Inside(group, frame, outside.depth + 1, outside.magnification * item.magnification)
        self._insides[key] = after = self._grouped(item, before, inside) or (inside if group else _HIDDEN)
        if after == before:
            return ()
        self._stale.update(children)
        return list(children)

    def _grouped(self, item: SceneObject, before: _Inside | None, inside: _Inside) -> _Inside | None:
        """Makes, moves or dissolves its group. None if it now has none."""
        key, (basis, origin) = item.id, inside.frame
        if group := self._groups.get(key):
            turn = rotation_between(group.base, basis) if inside.group else group.space[0]
            if turn and (group.space != (turn, origin) or group.idle_visits <= len(group.tree)):
                group.outer, group.space, group.level, group.idle_visits = inside.group, (turn, origin), inside.depth, 0
                self._unsettled[group] = None
                return before
            self._forget_inside(key)
            return None
        is_vast = False
        if before:  # Not one that only moved with its parent, whose own group will serve.
            is_wanted = before.group is inside.group and before.frame != inside.frame and self._holds(key, _MIN_GROUP)
        else:  # So that the first move of these is cheap too.
            is_vast = not item.parent and self._holds(key, max(_MAX_CLUSTER, len(self.scene.objects) // 8))
            is_wanted = is_vast or self._is_cluster(item, inside)
        if not (is_wanted and inside.group):
            return None
        group = self._groups[key] = _Group(
            key, basis, inside.group, (IDENTITY, origin), level=inside.depth, is_vast=is_vast
        )
        return _Inside(group, (basis, STILL), 0, inside.magnification)

    def _is_cluster(self, item: SceneObject, inside: _Inside) -> bool:
        """Whether it is like a house: it has many under it, in no more than their share of the level's ground."""
        objects, is_near_top = self.scene.objects, inside.depth <= _MAX_CLUSTER_DEPTH
        if not (is_near_top and inside.group and inside.group.is_vast and self._holds(item.id, _MIN_CLUSTER)):
            return False
        spots = [(item.id, 0.0, 0.0, 0.0)]
        for key, x, y, z in spots:  # Roughly: as if nothing were turned.
            if len(spots) + len(children := self.scene.child_ids(key)) > _MAX_CLUSTER:
                return False
            spots += [(each, x + dx, y + dy, z + dz) for each in children for dx, dy, dz in [objects[each].position]]
        width = max(max(axis) - min(axis) for axis in list(zip(*spots, strict=True))[1:]) * inside.magnification
        return bool(width <= 2 * self._width * math.sqrt(len(spots) / len(objects)))

    @cached_property
    def _width(self) -> float:
        """Of the level, as twice that of the middle half of a sample."""
        space, items = WorldSpace(self.scene), list(self.scene.objects.values())
        spots = [space.position(item) for item in random.Random(0).choices(items, k=40)]
        axes: list[list[float]] = [sorted(axis) for axis in zip(*spots, strict=True)]
        return 2 * max(axis[30] - axis[10] for axis in axes)

    def _holds(self, key: str, least: int) -> bool:
        """Whether this many are under it, besides those in groups."""
        below = [key]
        for each in below:
            if each not in self._groups:
                if len(below) + len(children := self.scene.child_ids(each)) > least:
                    return True
                below += children
        return False

    def _place_group(self, group: _Group) -> None:
        box = None
        if (outer := group.outer) and (extent := group.tree.extent):
            turn, origin = group.space
            low, high = extent[:3], extent[3:]
            group.reach = max(group.reach, *map(abs, extent))
            x, y, z = ((most + least) / 2 for least, most in zip(low, high, strict=True))
            halves = stretched(turn, [(most - least) / 2 for least, most in zip(low, high, strict=True)])
            box = box_around(transformed(turn, (x, y, z), origin), halves, group.error)
            outer.depth, outer.reach = max(outer.depth, group.level + group.depth), max(outer.reach, group.reach)
        self._put(_GROUP + group.key, outer, box)

    def _forget_inside(self, key: str) -> None:
        self._insides.pop(key, None)
        if group := self._groups.pop(key, None):
            group.tree = BoxTree()
            self._put(_GROUP + key, None, None)

    def _put(self, key: str, group: _Group | None, box: Extent | None) -> None:
        home = self._homes.pop(key, self._top)
        if home is not group or not box:
            home.tree.remove(key)
            self._unsettled[home] = None
        if group and box:
            group.tree.put(key, box)
            self._unsettled[group] = None
            if group is not self._top:
                self._homes[key] = group


def _is_only_moved(old: SceneObject, new: SceneObject) -> bool:
    """Or turned, or given another velocity."""
    if old.scale != new.scale or old.parent != new.parent or old.active != new.active:
        return False
    before, after = old.components, new.components
    return before is after or shape_fields(before) == shape_fields(after)


def box_around(center: Vector3, half_axes: Sequence[Vector3], margin: float) -> Extent:
    """With a little more, for rounding."""
    x, y, z = center
    wide = high = deep = 0.0
    for along_x, along_y, along_z in half_axes:
        wide, high, deep = wide + abs(along_x), high + abs(along_y), deep + abs(along_z)
    margin += 1e-6 * (wide + high + deep + margin) + 1e-8
    wide, high, deep = (
        wide + margin + _ROUNDING * abs(x),
        high + margin + _ROUNDING * abs(y),
        deep + margin + _ROUNDING * abs(z),
    )
    return x - wide, y - high, z - deep, x + wide, y + high, z + deep
