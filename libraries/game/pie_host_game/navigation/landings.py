"""The places on top of a collider that a jump might aim for."""

import math
from collections.abc import Iterator
from typing import NamedTuple

from pie_host_game.navigation.mover import DOWN, Mover, Stance
from pie_host_game.navigation.regions import Part
from pie_host_game.physics.interface import Mesh
from pie_host_game.physics.vectors import plus, rotated

_MAX_ALONG_A_SIDE = 100
_MAX_ACROSS_A_MESH = 40
_MAX_STOREYS = 8


class Landing(NamedTuple):
    """A place where a character fits."""

    stance: Stance
    inset: float
    """How far it is from the edge."""


def landings_on(mover: Mover, collider: int, part: Part) -> list[Landing]:
    """Round the rim of a simple shape, and all over a mesh."""
    found = []
    top, bottom = part.center[1] + part.reach[1] + 0.05, part.center[1] - part.reach[1]
    for x, z, inset in _columns(part, mover.can.radius):
        y = top
        for _ in range(_MAX_STOREYS if isinstance(part.shape, Mesh) else 1):
            if y < bottom or not (hit := mover.solids.ray((x, y, z), DOWN, y - bottom + 0.05)):
                break
            stance = mover.floor_under(x, y, z, hit[1] + 0.01) if hit[0] == collider else None
            if hit[0] != collider:
                mover.met.add(hit[0])
            elif stance and not mover.in_the_way_at(stance.position) and not mover.is_endangered(stance.position):
                found.append(Landing(stance, inset))
            y -= hit[1] + 0.05
    return found


def _columns(part: Part, radius: float) -> Iterator[tuple[float, float, float]]:
    """x, z and the inset, on whichever face of the box around it is uppermost."""
    axes = [rotated(part.rotation, axis) for axis in ((1.0, 0.0, 0.0), (0.0, 1.0, 0.0), (0.0, 0.0, 1.0))]
    *sides, up = sorted(range(3), key=lambda axis: abs(axes[axis][1]))
    halves, is_mesh = part.half_size, isinstance(part.shape, Mesh)
    kind = "mesh" if isinstance(part.shape, Mesh) else part.shape.kind
    is_round = kind == "sphere" or (kind in ("cylinder", "capsule") and up == 1)
    inset = min(0.6 * radius, *(halves[side] for side in sides))
    wide, deep = (halves[side] - inset for side in sides)
    most = _MAX_ACROSS_A_MESH if is_mesh else _MAX_ALONG_A_SIDE
    wides, deeps = (min(math.ceil(half / radius), most) for half in (wide, deep))
    spots = {(0.0, 0.0): min(wide, deep) + inset}
    for i in range(wides + 1):
        for j in range(deeps + 1) if is_mesh or i in (0, wides) else (0, deeps):
            u, v = 2 * i / wides - 1 if wides else 0.0, 2 * j / deeps - 1 if deeps else 0.0
            shrink = max(math.hypot(u, v), 1) if is_round else 1
            spots.setdefault((u / shrink * wide, v / shrink * deep), inset)
    for offsets, from_edge in spots.items():
        local = [0.0, 0.0, 0.0]
        local[sides[0]], local[sides[1]], local[up] = *offsets, math.copysign(halves[up], axes[up][1])
        x, _, z = plus(part.center, rotated(part.rotation, (local[0], local[1], local[2])))
        yield x, z, from_edge
