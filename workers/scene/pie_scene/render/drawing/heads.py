"""Where what follows an object floats, how large, and whether it shows. The page's piles.ts has the same rules."""

import math
from collections import defaultdict
from functools import cached_property
from typing import NamedTuple

import numpy as np

from pie_contracts.world.components import ScreenButton
from pie_host_world.references import referent
from pie_host_world.scene import Scene, SceneObject
from pie_host_world.screen import ScreenPart
from pie_scene.render.drawing.arrays import Array
from pie_scene.render.drawing.atmosphere import Fog
from pie_scene.render.drawing.draw_list import DrawList
from pie_scene.render.drawing.view import View
from pie_scene.render.drawing.visibility import Visibility

_FULL_SIZE_WITHIN = 10
_SMALLEST = 0.5
_LOST_IN_FOG = 0.9
_BARE = 0.5
"""Half the size of an object with no mesh."""
_SLACK = 0.1
"""Metres. A surface that is no farther than this in front of an object does not hide it."""
_SPOTS = np.array([(0, 0, 0), (0, 0.8, 0), (-0.5, 0, 0), (0.5, 0, 0)])
"""Where an object is looked for: rightwards and up from its middle, in parts of the way to its edge."""


class Head(NamedTuple):
    """The place that a part floats over, from 0 to 1 rightwards and down, and the factor for its size."""

    x: float
    y: float
    scale: float


class Heads:
    """The followed objects of a picture. The distance of a `framed` view means nothing to the game."""

    def __init__(
        self, scene: Scene, draw_list: DrawList, view: View, visibility: Visibility, fog: Fog | None, *, framed: bool
    ) -> None:
        self._scene, self._draw_list, self._view = scene, draw_list, view
        self._visibility, self._fog, self._framed = visibility, fog, framed

    def place(self, part: ScreenPart) -> Head | None:
        """None if it follows nothing, or is not to be shown."""
        scene, view = self._scene, self._view
        if isinstance(part, ScreenButton) or not part.follow:
            return None
        if not ((item := referent(scene, part.follow)) and scene.is_active(item)):
            return None
        point = self._draw_list.matrix_of(item.id)[:, 3].copy()
        distance = 0 if self._framed else math.dist(point, view.origin)
        if distance > (part.range or math.inf):
            return None
        own = [number for each in scene.subtree(item) for number in self._pieces.get(each.id, ())]
        corners = self._draw_list.pieces.boxes[own].reshape(-1, 3)
        if part.above is not None:
            point[1] += part.above
        elif own:
            point[1] = corners[:, 1].max()
        x, y, depth = view.project(point).tolist()
        if not view.near < depth < view.far:
            return None
        x, y = (x / depth, y / depth) if view.perspective else (x, y)
        if max(abs(x), abs(y)) >= 1.2:
            return None
        body = corners if own else np.array([point - _BARE, point + _BARE])
        if not part.always_visible and (self._is_lost(item, distance) or self._is_covered(body)):
            return None
        shrinks = view.perspective and not part.always_visible and distance > _FULL_SIZE_WITHIN
        return Head((1 + x) / 2, (1 - y) / 2, max(_FULL_SIZE_WITHIN / distance, _SMALLEST) if shrinks else 1)

    @cached_property
    def _pieces(self) -> dict[str, list[int]]:
        """The numbers of each object's own."""
        numbers = defaultdict[str, list[int]](list)
        for number, item in enumerate(self._draw_list.pieces.items):
            numbers[item.id].append(number)
        return numbers

    @cached_property
    def _depths(self) -> Array:
        return self._visibility.depths(opaque=True)

    def _is_lost(self, item: SceneObject, distance: float) -> bool:
        if not self._fog or ((material := item.components.material) and material.enabled and material.fog is False):
            return False
        return bool(self._fog.at(np.array([distance, 0, 0])) >= _LOST_IN_FOG)

    def _is_covered(self, body: Array) -> bool:
        """At every spot, something is in front of the whole box round these points. So nothing hides itself."""
        view, low, high = self._view, body.min(axis=0), body.max(axis=0)
        middle, half = view.axes @ ((low + high) / 2 - view.origin), np.abs(view.axes) @ (high - low) / 2
        if (nearest := middle[2] - half[2] - _SLACK) <= view.near:
            return False
        x, y, _ = view.locate(((middle + _SPOTS * half) @ view.axes + view.origin).T)
        rows, columns = (
            np.clip((1 + places) / 2 * size, 0, size - 1).astype(int)
            for places, size in zip((-y, x), self._depths.shape, strict=True)
        )
        return bool((self._depths[rows, columns] < nearest).all())
