"""The `camera` component. A write sets only what has changed, so the artist's other settings stay."""

import math

import bpy
from bpy.types import Camera

from ...errors import Json
from ..objects.transforms import metres_per_unit, tidy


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
    if "fov" not in values and values["height"] != old.get("height"):
        camera.type, camera.sensor_fit, camera.ortho_scale = "ORTHO", "VERTICAL", values["height"] / unit
    if "fov" in values and values["fov"] != old.get("fov"):
        camera.type, camera.sensor_fit, camera.angle_y = "PERSP", "VERTICAL", math.radians(values["fov"])
    camera.clip_start, camera.clip_end = values["near"] / unit, values["far"] / unit
