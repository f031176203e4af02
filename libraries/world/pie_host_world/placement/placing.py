"""What an edit's `size`, `beside`, `align` and `on` do to its object, in that order."""

import math
from typing import NamedTuple

from pie_contracts.world.components import MAX_COORDINATE, STILL
from pie_contracts.world.edits import invalid_edit
from pie_contracts.world.placement import Align, Size
from pie_contracts.world.scene import Bounds, Edit
from pie_contracts.world.transforms import tidy
from pie_host_world.box_tree import Pace
from pie_host_world.convex import Convex, hull_of
from pie_host_world.geometry import Geometry
from pie_host_world.names import resolve
from pie_host_world.placement.bodies import Piece, box_of, box_of_hulls, hull_of_piece, pieces_of, shifted
from pie_host_world.placement.boxes import SIDES, to_centre, to_side, to_top
from pie_host_world.placement.landing import Surface
from pie_host_world.scene import Scene, SceneObject
from pie_host_world.transforms import CurrentSpace

_FLAT = 1e-9


def with_anchors_resolved(scene: Scene, edit: Edit) -> Edit:
    """Before a copy can share the name of an object that places it."""
    changes: dict[str, object] = {
        field: resolve(scene, target).id for field in ("on", "beside") if (target := getattr(edit, field))
    }
    if align := edit.align:
        to, *others = (resolve(scene, target).id for target in (align.to, *align.others))
        changes["align"] = align.model_copy(update={"to": to, "others": others})
    return edit.model_copy(update=changes)


class Placer(NamedTuple):
    """Places objects within a transaction. Each is given by its id."""

    scene: Scene
    geometry: Geometry
    pace: Pace

    def place(self, key: str, edit: Edit) -> None:
        if edit.size is not None:
            self._fit(key, edit.size)
        if edit.beside:
            box, anchor = self._box(key), self._anchor_box(edit.beside, key)
            level = any(box.size) and any(anchor.size)
            self._shift(key, to_side(box, anchor, *SIDES[edit.side or "right"], edit.gap or 0, level=level))
        if edit.align:
            self._align(key, edit.align)
        if edit.on and not edit.scatter:
            self._stand(key, edit.on, edit)

    def hulls(self, key: str) -> list[Convex]:
        """An object with no shape is a point."""
        item = self.scene.objects[key]
        hulls = [hull_of_piece(piece, self.geometry) for piece in pieces_of(self.scene, item, self.geometry)]
        return hulls or [hull_of([self.scene.follower(CurrentSpace).position(item)])]

    def surface_pieces(self, anchor: str, key: str) -> list[Piece]:
        item = self._anchor(anchor, key)
        if not (pieces := pieces_of(self.scene, item, self.geometry, without=[key])):
            raise invalid_edit(f'on: "{item.name}" has no mesh or collider to stand on, and nothing under it has.')
        return pieces

    def _box(self, key: str) -> Bounds:
        return box_of(self.scene, self.scene.objects[key], self.geometry)

    def _shift(self, key: str, shift: list[float]) -> None:
        self._put(shifted(self.scene, self.scene.objects[key], shift))

    def _put(self, item: SceneObject) -> None:
        if max(map(abs, item.position + item.scale)) > MAX_COORDINATE:
            raise invalid_edit(f'That would give "{item.name}" a position or scale beyond {MAX_COORDINATE:g}.')
        self.scene.put({item.id: item})

    def _anchor(self, anchor: str, key: str) -> SceneObject:
        item = self.scene.objects[anchor]
        if any(each.id == key for each in self.scene.lineage(item)):
            problem = f'"{self.scene.objects[key].name}" cannot be placed by itself, or by what is under it.'
            raise invalid_edit(f"{problem} Name another object.")
        return item

    def _anchor_box(self, anchor: str, key: str) -> Bounds:
        """Without the object that is being placed, which may be under it."""
        item, placed = self._anchor(anchor, key), self.scene.objects[key]
        self.scene.put({key: placed.but(active=False)})
        box = box_of(self.scene, item, self.geometry)
        self.scene.put({key: placed})
        return box

    def _fit(self, key: str, size: Size) -> None:
        """Along its own axes, in the world's metres."""
        item = self.scene.objects[key]
        upright = item.but(parent=None, position=STILL, rotation=STILL, scale=(1.0, 1.0, 1.0))
        extents = box_of(Scene.of_forest([upright, *self.scene.subtree(item)[1:]]), upright, self.geometry).size
        axes, _ = self.scene.follower(CurrentSpace).frame(item.but(scale=upright.scale))
        scale = [each or 1.0 for each in item.scale]
        now = [extents[axis] * math.hypot(*axes[axis]) * abs(scale[axis]) for axis in range(3)]
        wanted = size if isinstance(size, list) else [size if each == max(now) else 0 for each in now]
        if not (factors := {axis: wanted[axis] / now[axis] for axis in range(3) if wanted[axis] and now[axis] > _FLAT}):
            if max(now) <= _FLAT:
                raise invalid_edit(f'size: "{item.name}" has no mesh or collider, and nothing under it has.')
            raise invalid_edit(f'size: give a length above 0 for an axis along which "{item.name}" is not flat.')
        scaled = (scale[axis] * factors.get(axis, min(factors.values())) for axis in range(3))
        self._put(item.but(scale=tuple(float(f"{each:.12g}") for each in scaled)))

    def _align(self, key: str, align: Align) -> None:
        for each in (key, *align.others):
            self.pace()
            box, anchor = self._box(each), self._anchor_box(align.to, each)
            edges = enumerate((align.x, align.y, align.z))
            self._shift(each, [getattr(anchor, at)[axis] - getattr(box, at)[axis] if at else 0 for axis, at in edges])

    def _stand(self, key: str, anchor: str, edit: Edit) -> None:
        pieces, hulls = self.surface_pieces(anchor, key), self.hulls(key)
        surface, box = Surface(pieces, self.geometry, self.pace), box_of_hulls(hulls)
        tops = [hull_of_piece(piece, self.geometry) for piece in pieces]
        under = box_of_hulls(tops)
        if edit.position or edit.beside or (edit.align and (edit.align.x or edit.align.z)):
            spots = [[0.0, 0.0, 0.0]]
        else:  # The middle of a ring or of a group may be empty.
            peak = max((top((0.0, 1.0, 0.0)) for top in tops), key=lambda point: point[1])
            highest = max((box_of_hulls([top]) for top in tops), key=lambda each: each.max[1])
            spots = [to_top(box, under, 0)] if edit.action == "update" else []
            spots += [
                to_centre(box, under),
                to_centre(box, highest),
                [peak[0] - box.center[0], 0, peak[2] - box.center[2]],
            ]
        for x, _, z in spots:
            if (rise := surface.rise(hulls, x, z)) is not None:
                return self._shift(key, [x, rise, z])
        names, (x, _, z) = [self.scene.objects[each].name for each in (key, anchor)], tidy(box.center, 3)
        raise invalid_edit(
            f'on: at x {x:g}, z {z:g} in the world, "{names[0]}" is not over "{names[1]}", which is within x '
            f"{under.min[0]:g} to {under.max[0]:g} and z {under.min[2]:g} to {under.max[2]:g}. "
            "With `on` alone, it goes to the middle."
        )
