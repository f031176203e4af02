"""Turning triangles into pixels."""

from collections.abc import Callable
from functools import partial

import numpy as np
from PIL import Image

from pie_scene.render.drawing.arrays import BATCH, Array, put, where
from pie_scene.render.drawing.atmosphere import Atmosphere
from pie_scene.render.drawing.decals import decal_layers, lay_over
from pie_scene.render.drawing.filling import filled, packed
from pie_scene.render.drawing.lights import Lighting
from pie_scene.render.drawing.particles import Dots
from pie_scene.render.drawing.raster import NOTHING
from pie_scene.render.drawing.shading import shade
from pie_scene.render.drawing.surfaces import Surfaces
from pie_scene.render.drawing.threads import in_batches, in_strips
from pie_scene.render.drawing.triangles import Triangles
from pie_scene.render.drawing.view import Projection, centres

_BAND_SAMPLES = 9_000_000
_MAX_LAYERS = 6
_TIE = 1e-5
_SCRAMBLE = np.int32(1_640_531_527)

_Shader = Callable[[Array, Array], tuple[Array, Array]]
"""Given samples' rows and columns, it gives their (3, n) light, and how many pixels wide the finest detail there is."""


class Painter:
    """Shades a pixel at most once for each surface that its samples show."""

    def __init__(self, triangles: Triangles, projection: Projection, width: int, height: int) -> None:
        self._triangles, self._projection = triangles, projection
        self._width, self._height = width, height
        self._samples = 3 if width * height <= 1_000_000 else 2
        self._surfaces = Surfaces(triangles, projection, (2 / width, 2 / height))
        opaque = triangles.where([look.alpha == "OPAQUE" for look in triangles.looks])
        self._opaque = np.flatnonzero(opaque)
        self._decals = decal_layers(triangles, projection, self._opaque, height * self._samples)
        self._xs, self._ys = centres(width * self._samples), -centres(height * self._samples)
        self._layers = self._in_layers(np.flatnonzero(~opaque))
        # Triangles of one piece that face much the same way have no edge between them.
        bearing = np.round(triangles.faces * 1.4).astype(np.int32) @ (1, 3, 9)
        self._facets = np.append(triangles.piece * 27 + bearing + 13, NOTHING).astype(np.int32)

    def paint(self, lighting: Lighting, atmosphere: Atmosphere, dots: Dots | None) -> Image.Image:
        bands = []
        projection, width, height = self._projection, len(self._xs), len(self._ys)
        step = _BAND_SAMPLES // (width * self._samples) * self._samples
        for top in range(0, height, step):
            band = slice(top, min(top + step, height)), slice(0, width)
            grids = [projection.nearest(layer, width, height, band) for layer in (self._opaque, *self._layers)]
            for layer in self._decals:
                if window := projection.window_around(layer, width, height, band[0]):
                    rows, columns = window
                    under, decals = (
                        grids[0][rows.start - top : rows.stop - top, columns],
                        projection.nearest(layer, width, height, window),
                    )
                    lay_over(under, decals, projection, self._xs[columns], self._ys[rows])
            bands.append(self._resolve(grids, partial(self._shade, lighting, atmosphere, grids, self._ys[top:])))
            if dots:
                middles = slice(1, None, self._samples)
                depths = projection.depth(
                    grids[0][middles, middles], self._xs[middles], self._ys[band[0]][middles, None]
                )
                dots.draw(bands[-1], top // self._samples, depths)
        return Image.frombytes("RGB", (self._width, self._height), np.concatenate(bands).data, "raw", "RGBX")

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

    def _resolve(self, grids: list[Array], shade: _Shader) -> Array:
        samples, width = self._samples, self._width

        def shade_middles(pixels: Array) -> Array:
            rows, columns = np.divmod(pixels, width)
            return packed(*shade(rows * samples + 1, columns * samples + 1))

        def survey(strip: slice) -> tuple[Array, Array]:
            crossed = np.logical_or.reduce([self._crossed(grid[strip]) for grid in grids])
            return crossed, self._surfaces_of([grid[strip][1::samples, 1::samples] for grid in grids])

        is_crossed, surfaces = map(np.concatenate, zip(*in_strips(survey, len(grids[0])), strict=True))
        crossed = np.flatnonzero(is_crossed)
        edges = in_batches(partial(self._shade_samples, grids, shade), crossed, BATCH // 2)
        return filled(surfaces, crossed, edges, lambda pixels: in_batches(shade_middles, pixels, BATCH))

    def _surfaces_of(self, numbers: list[Array]) -> Array:
        """A number for what each sample shows, given its triangle in each grid."""
        surfaces = self._facets.take(numbers[0])
        for layer in numbers[1:]:
            surfaces = surfaces * _SCRAMBLE + self._facets.take(layer)
        return surfaces

    def _crossed(self, grid: Array) -> Array:
        """For each pixel, whether its samples show more than one facet."""
        samples, facets = self._samples, self._facets
        crossed = np.zeros((len(grid) // samples, self._width), bool)
        rows, columns = where(grid[:, 1:] != grid[:, :-1])
        apart = (facets[grid[rows, columns]] != facets[grid[rows, columns + 1]]) & (columns % samples < samples - 1)
        crossed[rows[apart] // samples, columns[apart] // samples] = True
        middle = grid[1::samples, 1::samples]
        for other in (grid[down::samples, 1::samples] for down in range(samples) if down != 1):
            at = where(other != middle)
            crossed[at] |= facets[other[at]] != facets[middle[at]]
        return crossed

    def _shade_samples(self, grids: list[Array], shade: _Shader, pixels: Array) -> Array:
        """The first sample that shows a surface stands for all that do."""
        samples, (rows, columns) = self._samples, np.divmod(pixels, self._width)
        places = np.array(sorted(np.ndindex(samples, samples), key=lambda at: abs(at[0] - 1) + abs(at[1] - 1)))
        rows, columns = rows * samples + places[:, :1], columns * samples + places[:, 1:]
        surfaces = self._surfaces_of([grid[rows, columns] for grid in grids])
        counts, taken = np.zeros(surfaces.shape, np.uint8), np.zeros(surfaces.shape, bool)
        for place, surface in enumerate(surfaces):
            alike = surfaces[place:] == surface
            counts[place] = alike.sum(axis=0, dtype=np.uint8) * ~taken[place]
            taken[place:] |= alike
        at = where(counts > 0)
        light = shade(rows[at], columns[at])[0] * (counts[at] / np.float32(len(places)))
        return packed(np.array([np.bincount(at[1], channel, len(pixels)) for channel in light], np.float32))

    def _shade(
        self, lighting: Lighting, atmosphere: Atmosphere, grids: list[Array], ys: Array, rows: Array, columns: Array
    ) -> tuple[Array, Array]:
        x, y, projection = self._xs[columns], ys[rows], self._projection
        solid, *layers = (grid[rows, columns].astype(np.intp) for grid in grids)
        light, detail = np.empty((3, len(x)), np.float32), np.full(len(x), np.inf, np.float32)
        if len(missed := np.flatnonzero(solid == NOTHING)):
            put(light, missed, atmosphere.behind(projection.view, x[missed], y[missed]))
        if len(hit := np.flatnonzero(solid != NOTHING)):
            colors, detail[hit] = shade(self._surfaces.at(solid[hit], x[hit], y[hit]), lighting, atmosphere.fog)
            put(light, hit, colors)
        for numbers in layers:
            hit = np.flatnonzero(numbers != NOTHING)
            depth, behind = (projection.depth(each[hit], x[hit], y[hit]) for each in (numbers, solid))
            if len(hit := hit[depth * (1 - _TIE) <= behind]):
                colors, finest = shade(
                    surface := self._surfaces.at(numbers[hit], x[hit], y[hit]), lighting, atmosphere.fog
                )
                put(light, hit, colors * surface.alpha + light.take(hit, axis=1) * (1 - surface.alpha))
                detail[hit] = np.minimum(detail[hit], finest)
        return light, detail
