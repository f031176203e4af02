"""Choosing the view: a camera's, or one that fits a subject."""

import math

import numpy as np

from pie_contracts import Vector3
from pie_contracts.world.components import Camera
from pie_contracts.world.screenshot import Side
from pie_scene.render.drawing.arrays import Array, unit
from pie_scene.render.drawing.view import View, axes_towards

_HALF_ANGLE = math.radians(17.5)
_FILL = 0.78
_FLAT = 0.1
_MAX_GROUND = 3
# The four sides are seen from a little above, or a ground plane would be edge on and vanish.
_DIRECTIONS: dict[Side, Vector3] = {
    "three-quarter": (0.62, 0.5, 1),
    "front": (0, 0.12, 1),
    "back": (0, 0.12, -1),
    "left": (-1, 0.12, 0),
    "right": (1, 0.12, 0),
    "top": (0, 1, 0),
    "bottom": (0, -1, 0),
}


def orientation(matrix: Array) -> Array:
    """The right, up and forward of something that looks along its own -Z, whatever its scale."""
    forward = unit(-matrix[:3, 2])
    if not forward.any():
        return axes_towards(np.array([0.0, 0, -1]))
    right = unit(np.cross(forward, matrix[:3, 1]))
    return np.array([right, np.cross(right, forward), forward]) if right.any() else axes_towards(forward)


def through(camera: Camera, matrix: Array, aspect: float) -> View:
    """The picture's shape decides how wide it sees."""
    half = math.tan(math.radians(camera.fov) / 2) if camera.fov else (camera.height or 1) / 2
    perspective = camera.projection == "perspective"
    far = camera.far or math.inf
    return View(matrix[:3, 3], orientation(matrix), half * aspect, half, perspective, camera.near, far)


def fitted(subject: Array, side: Side | Vector3, aspect: float) -> View:
    """One that holds these (n, 3) points. From the top or the bottom it is a plan, without perspective."""
    axes = axes_towards(-np.array(_DIRECTIONS[side] if isinstance(side, str) else side, float))
    middle = (subject.min(axis=0) + subject.max(axis=0)) / 2
    local = (subject - middle) @ axes.T
    size = float(np.ptp(local, axis=0).max()) or 1.0
    if side in ("top", "bottom"):
        half = max(np.abs(local[:, 0]).max() / aspect, np.abs(local[:, 1]).max(), size / 100) / _FILL
        return View(middle + axes[2] * (local[:, 2].min() - size / 100), axes, half * aspect, half, False, 0)
    half = math.tan(_HALF_ANGLE) / min(aspect, 1)
    slopes = np.array([half * aspect, half]) * _FILL
    # Slide each of the frustum's four sides in until it touches the subject.
    high = (local[:, :2] - local[:, 2:] * slopes).max(axis=0)
    low = (local[:, :2] + local[:, 2:] * slopes).min(axis=0)
    back = max(((high - low) / (2 * slopes)).max(), size / 2 - local[:, 2].min())
    origin = middle + np.array([*(high + low) / 2, -back]) @ axes
    return View(origin, axes, half * aspect, half, True, (back + local[:, 2].min()) / 20)


def without_grounds(boxes: Array) -> Array:
    """The indices of (n, 8, 3) boxes: all but the flat ones that are far wider than the rest together."""
    size = np.ptp(boxes, axis=1)
    width = size[:, [0, 2]].max(axis=1)
    flat = size[:, 1] <= _FLAT * size[:, [0, 2]].min(axis=1)
    order = np.lexsort((width, flat))
    low, high = np.minimum.accumulate(boxes.min(axis=1)[order]), np.maximum.accumulate(boxes.max(axis=1)[order])
    dwarfing = flat[order][1:] & (width[order][1:] > _MAX_GROUND * (high - low).max(axis=1)[:-1])
    return order[: dwarfing.argmax() + 1] if dwarfing.any() else order
