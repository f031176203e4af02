"""The lights of a picture: the scene's own, or else a default key and fill."""

import math
from dataclasses import dataclass, field
from functools import cache, partial

import numpy as np

from pie_contracts.world.components import Light
from pie_host_world.colors import to_linear
from pie_scene.render.drawing.arrays import Array, column, dot, unit
from pie_scene.render.drawing.atmosphere import Atmosphere
from pie_scene.render.drawing.casters import Casters
from pie_scene.render.drawing.draw_list import DrawList
from pie_scene.render.drawing.framing import orientation
from pie_scene.render.drawing.pieces import Pieces
from pie_scene.render.drawing.shadows import ShadowMap, lamp_maps, sun_maps
from pie_scene.render.drawing.view import View

MAX_LIGHTS = 16
_MAX_SHADOWED = 4
_AMBIENT_WITH_SUN, _AMBIENT_WITH_LAMPS = 0.8, 0.35


@dataclass
class LightSource:
    """A light at its place in the world, with its shadow maps."""

    light: Light
    direction: Array
    position: Array = field(default_factory=lambda: np.zeros(3))
    is_fill: bool = False
    """It only softens the shade, with no highlight or shadow."""
    shadows: list[ShadowMap] = field(default_factory=list)

    @property
    def color(self) -> Array:
        return column(to_linear(self.light.color)[:3])

    def reaching(self, points: Array) -> tuple[Array, Array]:
        """The direction to it from each point, and its strength there."""
        light = self.light
        if light.type == "directional":
            return column(-self.direction), np.full(points.shape[1], light.intensity, np.float32)
        offset = column(self.position) - points
        squared = np.maximum(dot(offset, offset), 1e-12)
        towards, strength = offset / np.sqrt(squared), light.intensity / squared
        if light.range:
            strength *= np.maximum(1 - (squared / light.range**2) ** 2, 0)
        if light.type == "spot":
            inner, outer = (math.cos(math.radians(angle)) for angle in (light.inner_angle, light.outer_angle))
            within = np.clip((dot(towards, column(-self.direction)) - outer) / max(inner - outer, 1e-6), 0, 1)
            strength *= within * within * (3 - 2 * within)
        return towards, strength


@dataclass
class Lighting:
    """All the light in a picture."""

    sources: list[LightSource]
    ambient: Array
    """A factor for the light from all round."""
    shadows: bool

    def keep_strongest(self, seen: Array) -> int:
        """On these points. Returns how many that shine on them had to go."""
        effects = [float(np.minimum(source.reaching(seen)[1], 1).sum()) for source in self.sources]
        ranked = sorted(zip(effects, self.sources, strict=True), key=lambda pair: -pair[0])
        self.sources = [source for _, source in ranked[:MAX_LIGHTS]]
        return sum(effect > 0 for effect, _ in ranked[MAX_LIGHTS:])

    def cast_shadows(self, pieces: Pieces, origin: Array, seen: Array, depths: Array) -> None:
        casters_above = cache(partial(Casters, pieces, origin))
        casting = [each for each in self.sources if self.shadows and each.light.shadows is not False]
        for source in casting[:_MAX_SHADOWED]:
            light = source.light
            if light.type == "directional":
                # From above, the ground shades nothing, and the maps need cover only what stands on it.
                floor = seen[1].min() + 1e-4 * np.abs(seen).max() if source.direction[1] < 0 else -math.inf
                source.shadows = sun_maps(source.direction, casters_above(float(floor)), seen, depths)
            elif reach := light.range or 1.5 * float(np.linalg.norm(seen.T - source.position, axis=1).max()):
                half_angle = math.radians(light.outer_angle) if light.type == "spot" else math.pi
                source.shadows = lamp_maps(
                    source.position, source.direction, half_angle, casters_above(-math.inf), reach
                )


def lighting_of(draw_list: DrawList, view: View, atmosphere: Atmosphere, *, framed: bool) -> Lighting:
    """Positions are measured from the view's origin."""
    sources = [
        LightSource(light, orientation(matrix := draw_list.matrix_of(item.id))[2], matrix[:3, 3] - view.origin)
        for item in draw_list.active
        if (light := item.components.light) and light.enabled
    ]
    daylight = any(source.light.type == "directional" for source in sources)
    ambient = 1 if not sources else _AMBIENT_WITH_SUN if daylight else _AMBIENT_WITH_LAMPS
    return Lighting(sources or _studio(view, framed), atmosphere.ambient(ambient), atmosphere.shadows)


def _studio(view: View, framed: bool) -> list[LightSource]:
    """The fill turns with the view, and grows as the key goes behind the subject, so that every side is lit.

    The key turns only with a framed view, for shadows to fall where they can be seen. A game's shadows must not swing.
    """
    right, _, forward = view.axes
    up, across = np.array([0.0, 1, 0]), right if framed else np.array([1.0, 0, 0])
    key = Light(type="directional", color="#fffcf6", intensity=0.74)
    backlit = (1 - right @ across) / 2
    fill = Light(type="directional", color="#f6f9ff", intensity=0.2 + 0.4 * backlit, shadows=False)
    towards_key = unit(0.76 * up - 0.52 * across + 0.39 * np.cross(across, up))
    return [LightSource(key, -towards_key), LightSource(fill, unit(forward - 0.35 * right), is_fill=True)]
