"""The `light` and `camera` components. A write sets only what has changed, so the artist's other settings stay."""

import math

import bpy
from bpy.types import Camera, Light

from ..errors import Json
from .colors import from_linear, to_linear
from .space import metres_per_unit, tidy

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


def read_camera(camera: Camera) -> Json:
    unit, render = metres_per_unit(), bpy.context.scene.render
    aspect = (render.resolution_x * render.pixel_aspect_x) / (render.resolution_y * render.pixel_aspect_y)
    tallness = {"VERTICAL": 1, "HORIZONTAL": 1 / aspect, "AUTO": min(1, 1 / aspect)}[camera.sensor_fit]
    clipping = {"near": max(1e-6, tidy(camera.clip_start * unit)), "far": tidy(camera.clip_end * unit)}
    if camera.type == "ORTHO":
        return {"projection": "orthographic", "height": tidy(camera.ortho_scale * tallness * unit)} | clipping
    sensor = camera.sensor_height if camera.sensor_fit == "VERTICAL" else camera.sensor_width * tallness
    return {
        "projection": "perspective",
        "fov": tidy(math.degrees(2 * math.atan(sensor / 2 / camera.lens)), 4),
    } | clipping


def write_camera(camera: Camera, values: Json) -> None:
    old, unit = read_camera(camera), metres_per_unit()
    if "height" in values and values["height"] != old.get("height"):
        camera.type, camera.sensor_fit, camera.ortho_scale = "ORTHO", "VERTICAL", values["height"] / unit
    if "fov" in values and values["fov"] != old.get("fov"):
        camera.type, camera.sensor_fit, camera.angle_y = "PERSP", "VERTICAL", math.radians(values["fov"])
    camera.clip_start, camera.clip_end = values["near"] / unit, values["far"] / unit


def _full_power(light: Light) -> float:
    return _POWER[light.type] / (1 if light.type == "SUN" else metres_per_unit() ** 2)
