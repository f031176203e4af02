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

_LEAF_SIZE = 14
_SAMPLE_SIZE = 12
_BUILT_BETWEEN_PACES = 500
_COORDINATES = [itemgetter(at) for at in range(6)]
_SPREAD = 2e-11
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
        if (new := (*box, key)) != (old := self._entries.get(key)):
            self._changed.setdefault(key, old)
            self._entries[key] = new

    def remove(self, key: str) -> None:
        if (old := self._entries.pop(key, None)) and not self._changed.setdefault(key, old):
            del self._changed[key]

    def settle(self, pace: Pace) -> None:
        if len(self._changed) > len(self._entries) / 2:
            self._root = _build(list(self._entries.values()), pace)[6] if self._entries else _Node([])
            self._entries, self._changed = {entry[6]: entry for entry in _leaf_entries(self._root)}, {}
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
        """The boxes that a ray may come within `margin` of, each with a distance before which it does not. Those rise.

        A box must reach both sides of two planes that hold the ray. Most fail one of the first of those four tests.
        """
        main = max(range(3), key=lambda axis: abs(direction[axis]))
        rate, start, forwards = 1 / direction[main], origin[main], direction[main] > 0
        (a1, slope1, b1, top1), (a2, slope2, b2, bottom2), (a3, slope3, b3, top3), (a4, slope4, b4, bottom4) = (
            _side(across, main, origin, direction[across] * rate + math.copysign(_SPREAD, rate) * sign, margin, sign)
            for across in range(3)
            if across != main
            for sign in (1, -1)
        )
        near, far, lead = (main, main + 3, margin) if forwards else (main + 3, main, -margin)
        rate *= 1 - _SPREAD
        count = 0
        heap: list[tuple[float, int, Any]] = [(0.0, 0, self._root)]
        while heap:
            reached, _, node = heapq.heappop(heap)
            if type(node) is str:
                yield reached, node
                continue
            for entry in node.entries:
                if (
                    entry[a1] - slope1 * entry[b1] <= top1
                    and entry[a2] - slope2 * entry[b2] >= bottom2
                    and entry[a3] - slope3 * entry[b3] <= top3
                    and entry[a4] - slope4 * entry[b4] >= bottom4
                    and (entry[far] - start + lead) * rate >= 0
                    and (distance := (entry[near] - start - lead) * rate) <= limit
                ):
                    count -= 1
                    heapq.heappush(heap, (distance if distance > reached else reached, count, entry[6]))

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
        # Numbers that are made together lie together in memory, and a search then waits for it far less.
        return _bound(_Node([(a + 0, b + 0, c + 0, d + 0, e + 0, f + 0, key) for a, b, c, d, e, f, key in entries]))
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


def _side(
    across: int, main: int, start: Vector3, slope: float, margin: float, sign: int
) -> tuple[int, float, int, float]:
    """A plane through a ray, that a box may lie wholly above, for a `sign` of 1, or else below.

    It is given as two places in an entry, `a` and `b`, and two numbers: `entry[a] - slope * entry[b]` is held against
    the height.
    """
    height = start[across] - slope * start[main] + sign * 2 * margin
    return across + 3 * (sign < 0), slope, main + 3 * (slope * sign > 0), height
