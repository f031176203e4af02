"""Turning triangles into pixels."""

from collections.abc import Callable
from functools import partial

import numpy as np

from pie_host_world.colors import to_linear
from pie_scene.render.drawing.arrays import BATCH, Array, column, to_srgb
from pie_scene.render.drawing.decals import decal_layers, lay_over
from pie_scene.render.drawing.lights import Lighting
from pie_scene.render.drawing.raster import NOTHING
from pie_scene.render.drawing.shading import shade, sky
from pie_scene.render.drawing.surfaces import Surfaces
from pie_scene.render.drawing.triangles import Triangles
from pie_scene.render.drawing.view import Projection, centres

_BAND_SAMPLES = 9_000_000
_MAX_LAYERS = 6
_TIE = 1e-5

_Shader = Callable[..., Array]
"""Given x, y and a triangle's number from each grid, it gives premultiplied (4, n) colours."""


class Painter:
    """Shades each pixel once, or once for each of its samples if an edge crosses it."""

    def __init__(self, triangles: Triangles, projection: Projection, width: int, height: int) -> None:
        self._triangles, self._projection = triangles, projection
        self._width, self._height = width, height
        self._samples = 3 if width * height <= 1_000_000 else 2
        self._surfaces = Surfaces(triangles, projection, (2 / width, 2 / height))
        shown = triangles.shown(projection)
        opaque = triangles.where([look.alpha == "OPAQUE" for look in triangles.looks])
        self._opaque = np.flatnonzero(shown & opaque)
        self._decals = decal_layers(triangles, projection, self._opaque, height * self._samples)
        self._xs, self._ys = centres(width * self._samples), -centres(height * self._samples)
        self._layers = self._in_layers(np.flatnonzero(shown & ~opaque))
        # Triangles of one piece that face much the same way have no edge between them.
        bearing = np.round(triangles.faces * 1.4).astype(np.int32) @ (1, 3, 9)
        self._facets = np.append(triangles.piece * 27 + bearing + 13, NOTHING).astype(np.int32)

    def paint(self, lighting: Lighting, background: str | None) -> Array:
        """(height, width, 3) in 8-bit sRGB."""
        picture = np.empty((self._height, self._width, 3), np.uint8)
        samples, rows = self._samples, _BAND_SAMPLES // (self._width * self._samples**2)
        for top in range(0, self._height, rows):
            bottom = min(top + rows, self._height)
            band = (1 - 2 * top / self._height, 1 - 2 * bottom / self._height)
            grid = partial(self._projection.nearest, width=self._width * samples, height=(bottom - top) * samples)
            solid = grid(self._opaque, band=band)
            for layer in self._decals:
                lay_over(solid, grid(layer, band=band), self._projection, self._xs, self._ys[top * samples :])
            light = self._resolve([solid], top, partial(self._solid, lighting, background))[:3]
            for layer in self._layers:
                translucent = self._resolve([grid(layer, band=band), solid], top, partial(self._translucent, lighting))
                light = translucent[:3] + light * (1 - translucent[3])
            for channel, values in enumerate(light):
                encoded = to_srgb(np.fmin(np.fmax(values, 0), 1)) * 255 + 0.5
                picture[top:bottom, :, channel] = encoded.reshape(-1, self._width)
        return picture

    def _in_layers(self, numbers: Array) -> list[Array]:
        """From the back. A layer shows only its nearest triangle, so what must blend goes in different ones."""
        if not len(numbers):
            return []
        triangles = self._triangles
        cut_out = triangles.where([look.alpha == "MASK" for look in triangles.looks])[numbers]
        _, units = np.unique(np.where(cut_out, -1 - numbers, triangles.piece[numbers]), return_inverse=True)
        depths = self._projection.view.project(triangles.corners[numbers].mean(axis=1))[:, 2]
        ranks = np.argsort(np.argsort(-np.bincount(units, depths) / np.bincount(units)))
        layers = (ranks * _MAX_LAYERS // len(ranks))[units]
        return [numbers[layers == layer] for layer in np.unique(layers)]

    def _resolve(self, grids: list[Array], top: int, shader: _Shader) -> Array:
        samples, width = self._samples, self._width
        offsets = list(np.ndindex(samples, samples))
        middles = [np.ascontiguousarray(grid[1::samples, 1::samples]) for grid in grids]
        crossed = np.zeros(middles[0].size, bool)
        for grid, middle in zip(grids, middles, strict=True):
            for down, across in offsets:
                other = grid[down::samples, across::samples]
                at = np.flatnonzero(other != middle)
                crossed[at] |= self._facets[other[at // width, at % width]] != self._facets[middle.ravel()[at]]
        xs, ys = self._xs, self._ys[top * samples :]
        colors = np.zeros((4, len(crossed)), np.float32)
        for pixels, places in ((np.flatnonzero(~crossed), [(1, 1)]), (np.flatnonzero(crossed), offsets)):
            for start in range(0, len(pixels), BATCH):
                at = pixels[start : start + BATCH]
                rows, columns = at // width * samples, at % width * samples
                total = np.zeros((4, len(at)), np.float32)
                for down, across in places:
                    numbers = (grid[rows + down, columns + across].astype(np.intp) for grid in grids)
                    total += shader(xs[columns + across], ys[rows + down], *numbers)
                _put(colors, at, total / len(places))
        return colors

    def _solid(self, lighting: Lighting, background: str | None, x: Array, y: Array, numbers: Array) -> Array:
        colors = np.ones((4, len(x)), np.float32)
        hit, missed = np.flatnonzero(numbers != NOTHING), np.flatnonzero(numbers == NOTHING)
        view = self._projection.view
        if background:
            colors[:3] = column(to_linear(background)[:3])
        else:
            _put(colors, missed, sky(view.rays(x[missed], y[missed])[1] if view.perspective else y[missed] / 8 - 0.2))
        if len(hit):
            _put(colors, hit, shade(self._surfaces.at(numbers[hit], x[hit], y[hit]), lighting))
        return colors

    def _translucent(self, lighting: Lighting, x: Array, y: Array, numbers: Array, solid: Array) -> Array:
        colors = np.zeros((4, len(x)), np.float32)
        hit = np.flatnonzero(numbers != NOTHING)
        depth, behind = (self._projection.depth(each[hit], x[hit], y[hit]) for each in (numbers, solid))
        if len(hit := hit[depth * (1 - _TIE) <= behind]):
            surface = self._surfaces.at(numbers[hit], x[hit], y[hit])
            _put(colors, hit, np.vstack([shade(surface, lighting) * surface.alpha, surface.alpha]))
        return colors


def _put(colors: Array, at: Array, values: Array) -> None:
    """A channel at a time, which numpy does several times faster."""
    for channel, value in zip(colors, values, strict=False):
        channel[at] = value
