"""A level's sky, ambient light and fog, with all that its `environment` leaves out filled in.

The workbench's viewport/atmosphere.ts does the same, and a test compares their pictures.
"""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from pie_contracts.world.components import Environment
from pie_host_world.colors import to_linear
from pie_host_world.scene import SceneObject
from pie_scene.render.drawing.arrays import Array, column, dot
from pie_scene.render.drawing.view import View

_ZENITH, _HORIZON, _NADIR = "#5c96dc", "#dbe7f3", "#8796ab"
_USUAL_AMBIENT = 0.345
"""The `ambientIntensity` of the light that a level with no lights of its own has."""
_TINTED_AMBIENT = 0.6
_FOG_DEPTH = 60
_MAX_FOG_WHEN_FRAMED = 0.15
"""A framed view may be from far off, and must still show its subject."""


class Fog(NamedTuple):
    """It thickens evenly with the distance from the eye, up to `most`."""

    color: Array
    near: float
    far: float
    most: float

    def at(self, points: Array) -> Array:
        """How much it hides of (3, n) points, which are measured from the eye."""
        hidden: Array = np.clip((np.sqrt(dot(points, points)) - self.near) / (self.far - self.near), 0, self.most)
        return hidden


class Atmosphere:
    """Colours are linear light. `background` is a camera's, which takes the place of the sky."""

    def __init__(self, values: Environment, background: str | None, *, framed: bool) -> None:
        self._values, self._background = values, _light(background) if background else None
        is_foggy = (values.fog_color, values.fog_near, values.fog_far) != (None, None, None)
        self._zenith = _light(values.sky_color or values.fog_color or _ZENITH)
        if horizon := values.horizon_color or values.fog_color:
            self._horizon = _light(horizon)
        elif values.sky_color:
            peak = float(self._zenith.max())  # A bright sky pales towards the horizon, and a dark one glows.
            glow = self._zenith * (2 - peak)
            self._horizon = glow + (min(1.3 * peak, 1) - glow) * (0.75 * peak**0.5)
        else:
            self._horizon = _light(_HORIZON)
        if values.ground_color:
            self._nadir = _light(values.ground_color)
        elif is_foggy:
            self._nadir = self._horizon
        else:
            self._nadir = 0.4 * self._horizon if horizon or values.sky_color else _light(_NADIR)
        given, near = values.fog_color or background, values.fog_near or 0
        color, far = _light(given) if given else self._horizon, values.fog_far or near + _FOG_DEPTH
        self.fog = Fog(color, near, far, _MAX_FOG_WHEN_FRAMED if framed else 1) if is_foggy else None
        self.shadows = values.shadows

    def ambient(self, usual: float) -> Array:
        """A factor for the light from all round. `usual` is what suits the level's lights."""
        color, intensity = self._values.ambient_color, self._values.ambient_intensity
        if intensity is None:
            intensity = _TINTED_AMBIENT if color else usual * _USUAL_AMBIENT
        return _light(color or "#ffffff") * (intensity / _USUAL_AMBIENT)

    def behind(self, view: View, x: Array, y: Array) -> Array:
        """What is seen at these places of the screen where there is no object."""
        if self._background is not None:
            return np.broadcast_to(self._background, (3, len(x)))
        height = view.rays(x, y)[1] if view.perspective else y / 8 - 0.2
        away = 1 - np.exp(-3.2 * np.abs(height))
        color: Array = self._horizon + (np.where(height > 0, self._zenith, self._nadir) - self._horizon) * away
        return color


def environment_of(active: Iterable[SceneObject]) -> Environment:
    """That of the first to have one."""
    return next((each for item in active if (each := item.components.environment) and each.enabled), Environment())


def _light(color: str) -> Array:
    return column(to_linear(color)[:3])
