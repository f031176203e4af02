"""Particles. Each is worked out from its number and the time, so nothing is kept from one frame to the next.

The workbench's viewport/particles.ts does the same in a shader, and a test compares their pictures.
"""

import math
from typing import NamedTuple

import numpy as np

from pie_contracts.world.components import Particles
from pie_contracts.world.frames import FRAMES_A_SECOND
from pie_host_world.colors import to_linear
from pie_scene.render.drawing.arrays import Array, column, to_linear_light
from pie_scene.render.drawing.atmosphere import Fog
from pie_scene.render.drawing.draw_list import DrawList
from pie_scene.render.drawing.filling import packed
from pie_scene.render.drawing.framing import orientation
from pie_scene.render.drawing.view import View, centres

MAX_DRAWN = 40_000
_MAX_PAINTED = 200_000_000
"""Pixels, over all dots. A cloud about the camera would otherwise take minutes."""
_DRAWS = 8
"""How many random numbers a particle has."""
_FIRST_OF_BURST = 2**28
_FADE = 0.35
"""The part of its life over which it fades out."""
_SOFT_EDGE = 0.6
"""Of its radius."""
_LIGHT = to_linear_light(np.arange(256, dtype=np.float32) / 255)


class Cloud(NamedTuple):
    """The living particles of one object, in the order in which they are drawn."""

    key: str
    origin: Array
    points: Array
    """(n, 3), in the world."""
    radii: Array
    colors: Array
    """(n, 4), in linear light."""


def clouds_of(draw_list: DrawList, frame: int) -> list[Cloud]:
    """Up to `MAX_DRAWN` particles. A warning tells of more."""
    clouds, room = [], MAX_DRAWN
    for item in draw_list.active:
        if (emitter := item.components.particles) and emitter.enabled:
            if room <= 0:
                draw_list.warnings.append(f"Only the first {MAX_DRAWN:,} particles are drawn.")
                break
            clouds.append(cloud := _cloud(item.id, item.order, emitter, draw_list.matrix_of(item.id), frame))
            room -= len(cloud.points)
    return [cloud for cloud in clouds if len(cloud.points)]


def _born(emitter: Particles, frame: int) -> tuple[Array, Array]:
    """The numbers and ages of those that may be alive. One that no game has started has been going for ever."""
    seconds = max(frame - (emitter.started_at or 0), 0) / FRAMES_A_SECOND
    rate, has_started = emitter.per_second, emitter.started_at is not None
    newest, count = math.floor(seconds * rate), math.ceil(rate * emitter.lifetime)
    numbers = np.arange(newest + 1 - (min(count, newest + 1) if has_started else count), newest + 1)
    burst = np.arange(emitter.burst or 0 if has_started else 0) + _FIRST_OF_BURST
    return np.concatenate([numbers, burst]), np.concatenate([seconds - numbers / (rate or 1), [seconds] * len(burst)])


def _cloud(key: str, order: int, emitter: Particles, matrix: Array, frame: int) -> Cloud:
    numbers, ages = _born(emitter, frame)
    pattern = _scrambled(np.array([emitter.seed + order % 2**16 * 2**16]))
    chances = (_scrambled(pattern + numbers * _DRAWS + np.arange(_DRAWS)[:, None]) >> 8) / 2**24
    tilt, turn, speed, life, size, *start = chances
    lived = ages / (emitter.lifetime * (0.7 + 0.3 * life))
    up = 1 - tilt * (1 - math.cos(math.radians(emitter.spread)))
    out = np.sqrt(1 - up * up)
    heading = np.array([out * np.cos(turn * math.tau), up, out * np.sin(turn * math.tau)])
    local = (np.array(start) - 0.5) * column(emitter.area) + heading * (emitter.speed * (0.5 + 0.5 * speed) * ages)
    points = local.T @ (orientation(matrix) * [[1], [1], [-1]]) + matrix[:, 3]
    points[:, 1] -= emitter.gravity / 2 * ages * ages
    growth = 0 if emitter.end_size is None else emitter.end_size - emitter.size
    radii = (emitter.size + growth * lived) * (0.75 + 0.5 * size) / 2
    first, last = (np.array(to_linear(color)) for color in (emitter.color, emitter.end_color or emitter.color))
    colors = first + (last - first) * lived[:, None]
    colors[:, 3] *= np.minimum((1 - lived) / _FADE, 1)
    alive = lived < 1
    return Cloud(key, matrix[:, 3], points[alive], radii[alive], colors[alive])


def _scrambled(numbers: Array) -> Array:
    """Chris Wellons's hash lowbias32, of their lowest 32 bits."""
    bits = numbers.astype(np.uint32)
    for shift, factor in (16, 0x7FEB352D), (15, 0x846CA68B):
        bits = (bits ^ bits >> shift) * np.uint32(factor)
    return np.asarray(bits ^ bits >> 16, np.int64)


def _eased(shares: Array) -> Array:
    """GLSL's smoothstep, from 0 to 1."""
    shares = np.clip(shares, 0, 1)
    return np.asarray(shares * shares * (3 - 2 * shares))


class Dots:
    """The particles that are in a view, as they lie on its picture. Farther objects' are drawn first."""

    def __init__(self, clouds: list[Cloud], view: View, fog: Fog | None, width: int, height: int) -> None:
        clouds = sorted(clouds, key=lambda cloud: -float((cloud.origin - view.origin) @ view.axes[2]))
        points, radii, colors = (np.concatenate(part) for part in list(zip(*clouds, strict=True))[2:])
        x, y, depth = view.project(points).T
        shrink, softness = 1 / depth if view.perspective else 1, radii
        x, y = (1 + x * shrink) * width / 2, (1 - y * shrink) * height / 2
        radii = radii * shrink * height / (2 * view.half_height)
        if fog:
            colors[:, 3] *= 1 - fog.at((points - view.origin).T)
        within = (x > -radii) & (x < width + radii) & (y > -radii) & (y < height + radii)
        within &= (depth > view.near) & (depth < view.far) & (radii > 0) & (colors[:, 3] > 0)
        areas = np.minimum(2 * radii, width) * np.minimum(2 * radii, height) * within
        by_size = np.argsort(areas, kind="stable")
        within[too_many := by_size[np.cumsum(areas[by_size]) > _MAX_PAINTED]] = False
        self.left_out = len(too_many)
        """How many of the largest there is no time for."""
        self._dots = np.array([x, y, depth, radii, softness, *colors.T]).T[within]
        self._owners = np.repeat([cloud.key for cloud in clouds], [len(cloud.points) for cloud in clouds])[within]
        self._columns = (centres(width) + 1) * (width / 2)
        self.seen: dict[str, None] = {}
        """The ids of the objects of which some have been drawn."""

    def draw(self, pixels: Array, top: int, depths: Array) -> None:
        """Over a band of `packed` pixels that begins at the row `top`, wherever they are nearer than `depths`.

        Each fades out within its own radius of the surface behind it, or it would cut a line there.
        """
        height, width = pixels.shape
        light = _LIGHT.take(np.moveaxis(pixels.view(np.uint8).reshape(height, width, 4)[..., :3], 2, 0))
        touched, rows = np.zeros(pixels.shape, bool), np.arange(height, dtype=np.float32)[:, None] + (top + 0.5)
        for owner, dot in zip(self._owners.tolist(), self._dots.tolist(), strict=True):
            x, y, depth, radius, softness, *color, alpha = dot
            down, across = (
                slice(max(math.floor(middle - radius), 0), max(math.ceil(middle + radius), 0))
                for middle in (y - top, x)
            )
            away = np.sqrt(np.square(rows[down] - y) + np.square(self._columns[across] - x))
            cover = _eased((radius - away) / (radius * _SOFT_EDGE)) * _eased((depths[down, across] - depth) / softness)
            if cover.any():
                under = light[:, down, across]
                under += (column(color)[..., None] - under) * (cover * alpha)
                touched[down, across] = True
                self.seen[owner] = None
        pixels[touched] = packed(light[:, touched])
