"""Light components as KHR_lights_punctual has them."""

import math

from pie_contracts import JsonObject, Model, Vector3
from pie_contracts.world.components import Light
from pie_host_world.colors import from_linear, to_linear

LIGHTS = "KHR_lights_punctual"
# A white matt surface gives back 1/π of the lux that fall on it, and a candela makes one lux at 1 m.
_LUX_FOR_WHITE = math.pi


class _Cone(Model):
    inner_cone_angle: float = 0
    outer_cone_angle: float = math.pi / 4


class _Punctual(Model):
    type: str
    color: Vector3 = (1, 1, 1)
    intensity: float = 1
    range: float | None = None
    spot: _Cone = _Cone()


def to_punctual(light: Light, name: str) -> JsonObject:
    punctual: JsonObject = {"name": name, "type": light.type, "color": to_linear(light.color)[:3]}
    punctual |= {"range": light.range} if light.range and light.type != "directional" else {}
    if light.type == "spot":
        inner, outer = map(math.radians, (light.inner_angle, light.outer_angle))
        punctual["spot"] = {"innerConeAngle": inner, "outerConeAngle": outer}
    return punctual | {"intensity": light.intensity * _LUX_FOR_WHITE}


def from_punctual(punctual: JsonObject) -> Light:
    """Raises `ValidationError`."""
    given = _Punctual.model_validate(punctual)
    outer = min(90, round(math.degrees(given.spot.outer_cone_angle), 4))
    # Some exporters write a hard edge as two equal angles.
    inner = min(round(math.degrees(given.spot.inner_cone_angle), 4), outer * 0.999)
    values = {
        "color": from_linear(given.color),
        "intensity": given.intensity / _LUX_FOR_WHITE,
        "range": given.range or None,
    }
    return Light.model_validate(values | {"type": given.type, "innerAngle": inner, "outerAngle": outer})
