"""The `light` component. A write sets only what has changed, so the artist's other settings stay."""

import math

from bpy.types import Light

from ...errors import Json
from ..objects.transforms import metres_per_unit, tidy
from .colors import from_linear, to_linear

_LIGHT_TYPES = {"SUN": "directional", "POINT": "point", "SPOT": "spot", "AREA": "spot"}
_POWER = {"SUN": math.pi, "POINT": 4 * math.pi**2, "SPOT": 4 * math.pi**2, "AREA": math.pi**2}
"""What shows a white matte surface as white: from a lamp, at one unit's distance."""


def read_light(light: Light) -> Json:
    intensity = tidy(max(0, light.energy) / _full_power(light), 5)
    values = {"type": _LIGHT_TYPES[light.type], "color": from_linear(light.color), "intensity": intensity}
    if light.type == "SPOT":
        outer = math.degrees(light.spot_size) / 2
        values |= {"innerAngle": tidy(outer * min(0.999, 1 - light.spot_blend), 4), "outerAngle": tidy(outer, 4)}
    if light.type == "AREA":
        values |= {"innerAngle": 0, "outerAngle": 90}
    if light.type != "SUN" and light.use_custom_distance and light.cutoff_distance:
        values["range"] = tidy(light.cutoff_distance * metres_per_unit())
    return values


def write_light(light: Light, values: Json) -> None:
    old = read_light(light)
    changed = {field for field in {*old, *values} if old.get(field) != values.get(field)}
    if changed & {"type", "innerAngle", "outerAngle"}:
        light.type = next(name for name, ours in _LIGHT_TYPES.items() if ours == values["type"])
        light, changed = light.type_recast(), changed | {"intensity"}
        if light.type == "SPOT":
            light.spot_size = math.radians(2 * values["outerAngle"])
            light.spot_blend = 1 - values["innerAngle"] / values["outerAngle"]
    if "color" in changed:
        light.color = to_linear(values["color"])[:3]
    if "intensity" in changed:
        light.energy = values["intensity"] * _full_power(light)
    light.use_custom_distance = "range" in values
    if "range" in values:
        light.cutoff_distance = values["range"] / metres_per_unit()


def _full_power(light: Light) -> float:
    return _POWER[light.type] / (1 if light.type == "SUN" else metres_per_unit() ** 2)
