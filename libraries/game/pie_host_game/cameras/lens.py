"""Between places on the screen and places in the world."""

import math
from typing import NamedTuple

from pie_contracts import Vector3
from pie_contracts.world.components import Camera
from pie_contracts.world.input import SCREEN_CENTER
from pie_contracts.world.transforms import Basis, dot, scaled, transformed
from pie_host_world.component_index import in_use
from pie_host_world.scene import Scene, SceneObject


def main_camera(scene: Scene) -> SceneObject | None:
    """The one that a player looks through."""
    return next(iter(in_use(scene, "camera")), None)


class Sightline(NamedTuple):
    """What one pixel shows: from the camera's near plane to its far one."""

    origin: Vector3
    direction: Vector3
    length: float | None


class Lens(NamedTuple):
    """A camera, placed in the world. Its vertical extent is fixed, so the shape of the window plays no part."""

    camera: Camera
    axes: Basis
    position: Vector3

    def sightline(self, pixel: tuple[float, float]) -> Sightline:
        camera, size = self.camera, self._pixel_size()
        x, y, near = (pixel[0] - SCREEN_CENTER[0]) * size, (SCREEN_CENTER[1] - pixel[1]) * size, camera.near
        start, way = ((x * near, y * near, -near), (x, y, -1.0)) if camera.fov else ((x, y, -near), (0.0, 0.0, -1.0))
        slant = math.hypot(*way)
        direction = transformed(self.axes, scaled(way, 1 / slant))
        return Sightline(
            transformed(self.axes, start, self.position), direction, camera.far and (camera.far - near) * slant
        )

    def pixel_of(self, point: Vector3) -> tuple[float, float] | None:
        """It may be off the screen. None if the point is nearer or further than the camera sees."""
        camera, offset = self.camera, [a - b for a, b in zip(point, self.position, strict=True)]
        x, y, z = (dot(axis, offset) for axis in self.axes)
        if not camera.near <= -z <= (camera.far or math.inf):
            return None
        size = self._pixel_size() * (-z if camera.fov else 1)
        return SCREEN_CENTER[0] + x / size, SCREEN_CENTER[1] - y / size

    def _pixel_size(self) -> float:
        """In metres; in perspective, at a depth of 1."""
        camera = self.camera
        half = math.tan(math.radians(camera.fov) / 2) if camera.fov else (camera.height or 1) / 2
        return half / SCREEN_CENTER[1]
