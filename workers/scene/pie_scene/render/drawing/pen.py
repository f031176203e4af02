"""Drawing lines and faces of the world over a finished picture."""

import numpy as np
from PIL import Image, ImageDraw

from pie_scene.render.drawing.arrays import Array
from pie_scene.render.drawing.clipping import Plane, clipped
from pie_scene.render.drawing.lettering import channels
from pie_scene.render.drawing.view import View
from pie_scene.render.drawing.visibility import Visibility

_OVERSAMPLING = 2
_PIECE_PIXELS = 12
"""A line is cut into pieces this long, each of which is hidden or not."""
_RIM = (0, 0, 0, 150)
_HIDDEN_ALPHA, _FILL_ALPHA = 70, 60


class Pen:
    """Draws things of the world on a clear layer over the picture. What is behind something is fainter."""

    def __init__(self, size: tuple[int, int], view: View, visibility: Visibility) -> None:
        self.size, self._view = np.array(size), view
        self.text_size = max(size[1] / 45, 11)
        self._weight = _OVERSAMPLING * max(size[1] / 720, 0.7)
        self._layer = Image.new("RGBA", (size[0] * _OVERSAMPLING, size[1] * _OVERSAMPLING))
        self._pen = ImageDraw.Draw(self._layer)
        padded = np.pad(np.nan_to_num(visibility.depths(), nan=np.inf, posinf=np.inf), 1, mode="edge")
        self._depths = np.lib.stride_tricks.sliding_window_view(padded, (3, 3)).max(axis=(2, 3))
        near = max(view.near, 1e-3) if view.perspective else -1e9
        sides = [(x, y, 1, 0) if view.perspective else (x, y, 0, 1) for x, y in ((1, 0), (-1, 0), (0, 1), (0, -1))]
        self._planes: list[Plane] = [(0, 0, 1, -near), *sides]

    def place(self, point: Array) -> tuple[float, float] | None:
        """In the picture's pixels."""
        projected = self._view.project(point)
        if any(projected @ plane[:3] + plane[3] < 0 for plane in self._planes):
            return None
        x, y = self._on_screen(projected) * self.size
        return x, y

    def dot(self, point: Array, color: str) -> tuple[float, float] | None:
        if place := self.place(point):
            center = place[0] * _OVERSAMPLING, place[1] * _OVERSAMPLING
            self._pen.circle(center, 6 * self._weight, color, "#000000", round(self._weight))
        return place

    def faces(self, quads: Array, color: str) -> None:
        triangles = self._view.project(np.concatenate([quads[:, :3], quads[:, [0, 2, 3]]]))
        for corners in clipped(triangles, np.arange(len(triangles)), self._planes)[0]:
            points = self._on_screen(corners) * self._layer.size
            self._pen.polygon(points.ravel().tolist(), (*channels(color)[:3], _FILL_ALPHA))

    def lines(self, segments: Array, color: str, width: float, hidden_alpha: int = _HIDDEN_ALPHA) -> None:
        ends = self._view.project(segments.astype(float))
        for plane in self._planes:
            sides = ends @ np.array(plane[:3]) + plane[3]
            ends, sides = ends[kept := sides.max(axis=1) > 0], sides[kept]
            crossing = ends[:, 0] + (ends[:, 1] - ends[:, 0]) * (sides[:, :1] / (sides[:, :1] - sides[:, 1:]))
            ends = np.where((sides < 0)[..., None], crossing[:, None], ends)
        if not len(ends := ends[np.isfinite(ends).all(axis=(1, 2))]):
            return
        screen = self._on_screen(ends)
        counts = np.linalg.norm((screen[:, 1] - screen[:, 0]) * self.size, axis=1) // _PIECE_PIXELS + 1
        line = np.repeat(np.arange(len(ends)), counts.astype(int))
        first = (np.arange(len(line)) - (np.cumsum(counts) - counts)[line]) / counts[line]
        start, stop, middle = (
            screen[line, 0] + (screen[line, 1] - screen[line, 0]) * (first + part / counts[line])[:, None]
            for part in (0, 1, 0.5)
        )
        power = -1 if self._view.perspective else 1
        linear, along = ends[line, :, 2] ** power, first + 0.5 / counts[line]
        depth = (linear[:, 0] + (linear[:, 1] - linear[:, 0]) * along) ** power
        rows, columns = (
            np.clip(middle[:, 1 - at] * n, 0, n - 1).astype(int) for at, n in enumerate(self._depths.shape)
        )
        is_seen = depth <= self._depths[rows, columns] * 1.01 + 0.05
        pieces = np.hstack([start * self._layer.size, stop * self._layer.size])
        ink = channels(color)[:3]
        for chosen, fill, rim in (~is_seen, (*ink, hidden_alpha), 0), (is_seen, _RIM, 1.5), (is_seen, (*ink, 255), 0):
            for piece in pieces[chosen].tolist():
                self._pen.line(piece, fill, round((width + rim) * self._weight))

    def finish(self, picture: Image.Image) -> None:
        layer = self._layer.reduce(_OVERSAMPLING)
        picture.paste(layer, mask=layer)

    def _on_screen(self, projected: Array) -> Array:
        """From 0 to 1, rightwards and down."""
        flat = projected[..., :2] / (projected[..., 2:] if self._view.perspective else 1)
        return np.asarray((flat * (1, -1) + 1) / 2)
