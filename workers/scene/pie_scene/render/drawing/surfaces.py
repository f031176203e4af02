"""What a triangle is like at a point of the screen."""

from typing import NamedTuple

import numpy as np

from pie_scene.render.drawing.arrays import Array, dot, put, rows_at, to_linear_light, unit
from pie_scene.render.drawing.models import DrawnMaterial
from pie_scene.render.drawing.threads import THREADS
from pie_scene.render.drawing.triangles import Triangles
from pie_scene.render.drawing.view import Projection

_SLANTED = 1.7


class SurfaceSamples(NamedTuple):
    """What shading needs at n samples."""

    point: Array
    normal: Array
    face: Array
    to_eye: Array
    color: Array
    alpha: Array
    metallic: Array
    roughness: Array
    emissive: Array
    unlit: Array
    fogged: Array
    detail: Array
    """How far it goes without a sudden change, in metres: across its triangle, or nowhere if it has a pattern."""
    pixel: Array
    """How much of it a pixel spans, in metres."""


class Surfaces:
    """Interpolates triangles' attributes, and samples their textures."""

    def __init__(self, triangles: Triangles, projection: Projection, pixel: tuple[float, float]) -> None:
        self._triangles, self._projection, self._pixel = triangles, projection, pixel
        looks = triangles.looks
        values = [
            (*look.color, look.metallic, look.roughness, *look.emissive, look.unlit, look.alpha == "MASK", look.cutoff)
            for look in looks
        ]
        self._values = np.array(values, np.float32)
        self._fogged = np.array([look.fog for look in looks], bool)
        self._mapped = np.array([look.color_map or look.metal_rough_map or look.emissive_map for look in looks], bool)
        first, second, third = triangles.normals.transpose(1, 2, 0)
        self._first_normals = np.ascontiguousarray(first.T)
        self._varies = ((first != second) | (first != third)).any(axis=0) | triangles.tinted[triangles.look]
        """For each triangle, whether its corners differ in their normals or colours."""
        self._plain = ~(self._mapped | triangles.tinted)
        self._edges = THREADS.submit(projection.edges)
        self._sides = np.where(projection.facing, 1, -1).astype(np.float32)

    def at(self, numbers: Array, x: Array, y: Array) -> SurfaceSamples:
        triangles, projection = self._triangles, self._projection
        looks = triangles.look.take(numbers)
        values, normal = rows_at(self._values, looks), rows_at(self._first_normals, numbers)
        if len(at := np.flatnonzero(self._varies.take(numbers))):
            weights = np.fmin(np.fmax(self._weights(varied := numbers[at], x[at], y[at]), 1e-9), 1)
            weights /= weights[0] + weights[1] + weights[2]
            put(normal, at, unit(dot(rows_at(triangles.normals, varied), weights)))
            if triangles.tinted.any():
                values[:4, at] *= dot(rows_at(triangles.tints, varied), weights)
        for index in np.unique(looks[self._mapped.take(looks)]):
            at = np.flatnonzero(looks == index)
            values[:9, at] *= self._textures(triangles.looks[index], numbers[at], x[at], y[at])
        side = self._sides.take(numbers)
        view, depth = projection.view, projection.depth(numbers, x, y)
        face, to_eye = rows_at(triangles.faces, numbers) * side, -view.rays(x, y)
        return SurfaceSamples(
            point=view.points(x, y, depth),
            normal=normal * side,
            face=face,
            to_eye=to_eye,
            color=values[:3],
            alpha=np.where(values[10], values[3] >= values[11], values[3]),
            metallic=values[4],
            roughness=values[5],
            emissive=values[6:9],
            unlit=values[9] > 0,
            fogged=self._fogged.take(looks),
            detail=triangles.widths.take(numbers) * self._plain.take(looks),
            pixel=self._pixel[1]
            * float(view.half_height)
            * (depth if view.perspective else 1)
            / abs(dot(face, to_eye)),
        )

    def _weights(self, numbers: Array, x: Array, y: Array) -> Array:
        """Of each triangle's three corners. They may be negative just outside it."""
        edges = rows_at(self._edges.result(), numbers)
        weights: Array = edges[:, 0] * x + edges[:, 1] * y + edges[:, 2]
        weights /= weights[0] + weights[1] + weights[2]
        return weights

    def _textures(self, look: DrawnMaterial, numbers: Array, x: Array, y: Array) -> Array:
        """Factors for colour, alpha, metal, roughness and glow."""
        corners, (wide, high) = rows_at(self._triangles.uvs, numbers), self._pixel
        uv, right, above = (
            dot(corners, self._weights(numbers, *place)) for place in ((x, y), (x + wide, y), (x, y + high))
        )
        across, up = np.hypot(*(right - uv)), np.hypot(*(above - uv))
        footprint = np.sqrt(across * up)
        factors = np.ones((9, len(x)), np.float32)
        if look.color_map:
            texel = look.color_map.sample(uv, footprint)
            # A regular pattern that is seen at a slant would break into ripples, so it gets a sample to each side too.
            if len(at := np.flatnonzero(np.maximum(across, up) > _SLANTED * footprint)):
                step = (np.where(across > up, right, above) - uv)[:, at] / 3
                sides = (look.color_map.sample(uv[:, at] + side * step, footprint[at]) for side in (-1, 1))
                texel[:, at] = sum(sides, texel[:, at]) / 3
            factors[:3], factors[3] = to_linear_light(texel[:3]), texel[3]
        if look.metal_rough_map:
            _, factors[5], factors[4], _ = look.metal_rough_map.sample(uv, footprint)
        if look.emissive_map:
            factors[6:] = to_linear_light(look.emissive_map.sample(uv, footprint)[:3])
        return factors
