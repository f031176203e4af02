"""A tree of boxes along the axes, which finds those in a box or along a ray.

Each branch halves its boxes by one of their six coordinates, so large and small ones part as distant ones do. A box is
found again by its coordinates, and a branch that has grown too deep is built anew, as in a scapegoat tree.
"""

import heapq
import math
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterator
from operator import itemgetter
from typing import Any

from pie_contracts import Vector3

Extent = tuple[float, float, float, float, float, float]
"""A box's least x, y and z, and then its greatest."""
Pace = Callable[[], object]
"""Called often during long work. It may raise to stop it, and what was done by then is not lost."""

_Entry = tuple[Any, ...]
"""An `Extent`, and then a key, or the `_Node` that it bounds. One flat tuple is the quickest to read."""

_LEAF_SIZE = 8
_SAMPLE_SIZE = 12
_BUILT_BETWEEN_PACES = 500
_COORDINATES = [itemgetter(at) for at in range(6)]
_SPREAD = 1e-11
"""A ray is taken to widen by this much for each metre, which covers the rounding in what it is later tested with."""


def unhurried() -> None:
    """The `Pace` that never stops the work."""


class _Node:
    """A leaf has keys' entries. A branch has those of its two halves, and `first` is the least in the second."""

    __slots__ = ("axis", "entries", "first")

    def __init__(self, entries: list[_Entry], axis: int = 0, first: _Entry = ()) -> None:
        self.entries, self.axis, self.first = entries, axis, first


class BoxTree:
    """Boxes by key. Changes are gathered, and `settle` must take them in before a search."""

    def __init__(self) -> None:
        self._entries: dict[str, _Entry] = {}
        self._root = _Node([])
        self._changed: dict[str, _Entry | None] = {}
        """What the tree still has for each."""

    def __len__(self) -> int:
        return len(self._entries)

    @property
    def extent(self) -> Extent | None:
        return _bound(self._root)[:6] if self._root.entries else None

    def put(self, key: str, box: Extent) -> None:
        old = self._entries.get(key)
        if new := _with_room_to_move(old, box) if old else box:
            self._changed.setdefault(key, old)
            self._entries[key] = (*new, key)

    def remove(self, key: str) -> None:
        if (old := self._entries.pop(key, None)) and not self._changed.setdefault(key, old):
            del self._changed[key]

    def settle(self, pace: Pace) -> None:
        if len(self._changed) > len(self._entries) / 2:
            self._root = _build(list(self._entries.values()), pace)[6] if self._entries else _Node([])
            self._changed = {}
        while self._changed:
            pace()
            key, old = self._changed.popitem()
            if old:
                self._take_out(old)
            if new := self._entries.get(key):
                self._insert(new)

    def within(self, box: Extent) -> list[str]:
        """The keys of the boxes that touch this one."""
        left, bottom, back, right, top, front = box
        found, nodes = [], [self._root]
        for node in nodes:
            for x0, y0, z0, x1, y1, z1, what in node.entries:
                if x0 <= right and x1 >= left and z0 <= front and z1 >= back and y0 <= top and y1 >= bottom:
                    if node.first:
                        nodes.append(what)
                    else:
                        found.append(what)
        return found

    def along(self, origin: Vector3, direction: Vector3, margin: float, limit: float) -> Iterator[tuple[float, str]]:
        """The boxes that a ray comes within `margin` of, nearest first, each with the distance at which it does."""
        x_in, x_in_at, x_in_rate, x_out, x_out_at, x_out_rate, x_still = _slab(0, origin[0], direction[0], margin)
        y_in, y_in_at, y_in_rate, y_out, y_out_at, y_out_rate, y_still = _slab(1, origin[1], direction[1], margin)
        z_in, z_in_at, z_in_rate, z_out, z_out_at, z_out_rate, z_still = _slab(2, origin[2], direction[2], margin)
        count = 0
        heap: list[tuple[float, int, Any]] = [(0.0, 0, self._root)]
        while heap:
            reached, _, node = heapq.heappop(heap)
            if type(node) is str:
                yield reached, node
                continue
            for entry in node.entries:  # The three axes are written out, since this is where a ray's time goes.
                start, end = reached, limit
                enters, leaves = (entry[x_in] - x_in_at) * x_in_rate, (entry[x_out] - x_out_at) * x_out_rate
                if enters > start:
                    start = enters
                if x_still:
                    start = leaves if leaves > start else start
                elif leaves < end:
                    end = leaves
                enters, leaves = (entry[z_in] - z_in_at) * z_in_rate, (entry[z_out] - z_out_at) * z_out_rate
                if enters > start:
                    start = enters
                if z_still:
                    start = leaves if leaves > start else start
                elif leaves < end:
                    end = leaves
                if start > end:
                    continue
                enters, leaves = (entry[y_in] - y_in_at) * y_in_rate, (entry[y_out] - y_out_at) * y_out_rate
                if enters > start:
                    start = enters
                if y_still:
                    start = leaves if leaves > start else start
                elif leaves < end:
                    end = leaves
                if start <= end:
                    count -= 1
                    heapq.heappush(heap, (start, count, entry[6]))

    def _path_to(self, entry: _Entry) -> tuple[list[tuple[_Node, int]], _Node]:
        """Each branch with the half that it belongs in, and the leaf."""
        path, node = [], self._root
        while first := node.first:
            value, cut = entry[node.axis], first[node.axis]
            side = value > cut or (value == cut and entry >= first)
            path.append((node, int(side)))
            node = node.entries[side][6]
        return path, node

    def _take_out(self, entry: _Entry) -> None:
        path, node = self._path_to(entry)
        node.entries.remove(entry)
        if not node.entries and path:
            branch, side = path.pop()
            node = branch.entries[1 - side][6]
        self._attach(path, node)

    def _insert(self, entry: _Entry) -> None:
        path, node = self._path_to(entry)
        node.entries.append(entry)
        if len(node.entries) > _LEAF_SIZE:
            entries, depth = node.entries, len(path)
            if _is_too_deep(depth, len(self._entries)):
                while path and not _is_too_deep(depth - len(path), len(entries)):
                    branch, side = path.pop()
                    entries += _leaf_entries(branch.entries[1 - side][6])
            node = _build(entries, unhurried)[6]
        self._attach(path, node)

    def _attach(self, path: list[tuple[_Node, int]], node: _Node) -> None:
        """Put it at the end of the path, and fit the boxes above to it."""
        for branch, side in reversed(path):
            if (entry := _bound(node)) == branch.entries[side]:
                return
            branch.entries[side], node = entry, branch
        self._root = node


def _is_too_deep(depth: int, size: int) -> bool:
    return depth > 1.5 * math.log2(size)


def _leaf_entries(top: _Node) -> list[_Entry]:
    nodes = [top]
    for node in nodes:
        if node.first:
            nodes += node.entries[0][6], node.entries[1][6]
    return [entry for node in nodes if not node.first for entry in node.entries]


def _bound(node: _Node) -> _Entry:
    entries = node.entries
    x0, y0, z0, x1, y1, z1, _ = entries[0]
    for left, bottom, back, right, top, front, _ in entries[1:]:  # Four times as quick as min and max.
        x0, y0, z0 = left if left < x0 else x0, bottom if bottom < y0 else y0, back if back < z0 else z0
        x1, y1, z1 = right if right > x1 else x1, top if top > y1 else y1, front if front > z1 else z1
    return x0, y0, z0, x1, y1, z1, node


def _build(entries: list[_Entry], pace: Pace) -> _Entry:
    if len(entries) <= _LEAF_SIZE:
        return _bound(_Node(entries))
    if len(entries) > _BUILT_BETWEEN_PACES:
        pace()
    axis, middle = _widest_axis(entries), len(entries) // 2
    entries.sort(key=(coordinate := _COORDINATES[axis]))
    cut = entries[middle][axis]
    if cut in (entries[middle - 1][axis], entries[middle + 1][axis]):
        ties = slice(bisect_left(entries, cut, key=coordinate), bisect_right(entries, cut, key=coordinate))
        entries[ties] = sorted(entries[ties])
    return _bound(_Node([_build(entries[:middle], pace), _build(entries[middle:], pace)], axis, entries[middle]))


def _widest_axis(entries: list[_Entry]) -> int:
    """By a sample without its extremes, so that one distant box does not decide it."""
    sample = entries[:: len(entries) // _SAMPLE_SIZE or 1]
    columns = [sorted(map(coordinate, sample)) for coordinate in _COORDINATES]
    widths = [column[-2] - column[1] for column in columns]
    return widths.index(max(widths))


def _with_room_to_move(old: _Entry, box: Extent) -> Extent | None:
    """None if the old box will do. What has moved a little will move again, so it gets a little more than it needs."""
    x0, y0, z0, x1, y1, z1 = box
    gaps = x0 - old[0], y0 - old[1], z0 - old[2], old[3] - x1, old[4] - y1, old[5] - z1
    room = max(1.0, min(x1 - x0, y1 - y0, z1 - z0)) / 2
    if min(gaps) >= 0 and max(gaps) <= 2 * room:
        return None
    return (x0 - room, y0 - room, z0 - room, x1 + room, y1 + room, z1 + room) if min(gaps) > -2 * room else box


def _slab(axis: int, start: float, step: float, margin: float) -> tuple[int, float, float, int, float, float, bool]:
    """For the side by which a ray enters and then the other: its place in an entry, a start, and metres for a metre.

    If the ray is `still` on this axis, it never leaves, and enters by either side as it widens.
    """
    low, high = (axis, start + margin), (axis + 3, start - margin)
    if abs(step) <= 2 * _SPREAD:
        return *low, 1 / (3 * _SPREAD), *high, -1 / (3 * _SPREAD), True
    if step > 0:
        return *low, 1 / (step + _SPREAD), *high, 1 / (step - _SPREAD), False
    return *high, 1 / (step - _SPREAD), *low, 1 / (step + _SPREAD), False
