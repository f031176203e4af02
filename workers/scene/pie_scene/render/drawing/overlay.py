"""A game's UI over a picture: its images, bars, buttons and texts. The page's `game-ui` draws them alike."""

import math
from collections import defaultdict
from pathlib import Path

import numpy as np
from PIL import Image

from pie_contracts import PieError
from pie_contracts.world.components import ScreenBar, ScreenButton, ScreenImage, ScreenText
from pie_host_storage.images import upright_rgba
from pie_host_world import screen
from pie_host_world.scene import Scene, SceneObject
from pie_host_world.screen import Box, ScreenPart, Size
from pie_scene.assets.media import ProjectMedia
from pie_scene.render.drawing.arrays import Array
from pie_scene.render.drawing.draw_list import DrawList
from pie_scene.render.drawing.heads import Head, Heads
from pie_scene.render.drawing.lettering import Lettering, channels
from pie_scene.render.protocol import DrawRequest

_MAX_SHOWN = 200
_GAP = 4
"""Under each thing that follows an object."""
_PANEL = "#10141cd9"
_DISABLED, _DISABLED_TEXT = "#566070", "#b4bcc9"


def draw_ui(picture: Image.Image, scene: Scene, draw_list: DrawList, heads: Heads, request: DrawRequest) -> list[str]:
    """Returns warnings."""
    shown, overlay = screen.stacked(scene, draw_list.active), _Overlay(picture, request.project)
    followers = [(each, head) for each in shown if (head := heads.place(each.part))]
    fixed = [each for each in shown if not each.follow]
    is_framed = not request.camera and (request.target or request.view != "three-quarter")
    if is_framed and any(isinstance(each.part, ScreenButton | ScreenImage) for each in fixed):
        fixed = [each for each in fixed if not isinstance(each.part, ScreenButton | ScreenImage)]
        overlay.warnings.append("Buttons and images are left out, since they would hide a `target` or `view`.")
    if len(followers) > _MAX_SHOWN or len(fixed) > _MAX_SHOWN:
        overlay.warnings.append(f"Only the first {_MAX_SHOWN} texts are drawn, counting buttons, bars and images.")
    scales = defaultdict[tuple[float, float], float](float)
    for _, head in followers:  # A pile is as large as the largest in it.
        scales[head.x, head.y] = max(scales[head.x, head.y], head.scale)
    # Over one object, the bars lie lowest.
    for each, head in sorted(followers[:_MAX_SHOWN], key=lambda pair: not isinstance(pair[0].part, ScreenBar)):
        overlay.draw(each.item, each.part, head._replace(scale=scales[head.x, head.y]))
    for each in fixed[:_MAX_SHOWN]:
        overlay.draw(each.item, each.part, None)
    if lacking := "".join(overlay.lacking):
        advice = "For Chinese, install Noto Sans CJK."
        overlay.warnings.append(f"No font here has {lacking[:20]!r}, so boxes are drawn. {advice}")
    return overlay.warnings


class _Overlay:
    """Draws on a picture, in pixels of a screen that is at least 1280 by 720."""

    def __init__(self, picture: Image.Image, project: Path) -> None:
        self._picture, self._media = picture, ProjectMedia(project)
        self._scale = screen.scale_in(picture.size)
        self._size = picture.width / self._scale, picture.height / self._scale
        self.warnings: list[str] = []
        self.lacking: dict[str, None] = {}
        self._head: tuple[float, float] | None = None
        self._piled: dict[tuple[float, float], float] = {}
        """How high the pile over each head has grown."""

    def draw(self, item: SceneObject, part: ScreenPart, head: Head | None) -> None:
        # What is shrunk is drawn as if on a screen with more pixels.
        self._scale = screen.scale_in(self._picture.size) * (head.scale if head else 1)
        self._head = head and (head.x * self._picture.width / self._scale, head.y * self._picture.height / self._scale)
        match part:
            case ScreenText():
                self._text(part)
            case ScreenButton():
                self._button(item, part)
            case ScreenBar():
                self._bar(part)
            case ScreenImage():
                self._image(item, part)

    def _place(self, part: ScreenPart, size: Size) -> Box:
        if not (head := self._head):
            return screen.anchored(part, size, self._size)
        piled = self._piled[head] = self._piled.get(head, 0) + _GAP + size[1]
        return Box(head[0] - size[0] / 2 + part.offset[0], head[1] - piled + part.offset[1], *size)

    def _lettering(
        self, words: str, size: float, room: float = math.inf, *, style: ScreenText | ScreenButton | None = None
    ) -> Lettering:
        family, bold = (style.font, bool(style.bold)) if style else (None, False)
        lettering = Lettering(words, size * self._scale, room * self._scale, family=family, bold=bold)
        if lettering.lacks_family:
            self.warnings.append(f"No {family} font here has these words, so a plain one is drawn. A player's may.")
        self.lacking |= dict.fromkeys(lettering.lacking)
        return lettering

    def _write(self, words: Lettering, box: Box, color: str, across: float = 0.5, *, rimmed: bool = False) -> None:
        """In the middle of the box."""
        left, top, width, height = (length * self._scale for length in box)
        left, top = left + (width - words.width) / 2, top + (height - words.height) / 2
        words.draw(self._picture, left, top, color, across, rimmed=rimmed)

    def _text(self, text: ScreenText) -> None:
        if not text.text.strip():
            return
        padding = text.size * 0.3 if text.background else 0
        words = self._lettering(text.text, text.size, self._size[0] - 2 * (screen.MARGIN + padding), style=text)
        box = self._place(text, (words.width / self._scale + 2 * padding, words.height / self._scale + padding))
        if text.background:
            self._fill(box, padding, text.background)
        across = 0.5 if self._head else screen.alignment(text.anchor)[0]
        self._write(words, box, text.color, across, rimmed=not text.background)

    def _button(self, item: SceneObject, button: ScreenButton) -> None:
        words = self._lettering(screen.label_of(item, button), button.size, style=button)
        box = self._place(button, screen.button_size(button, words.width / self._scale))
        background, radius = _DISABLED if button.disabled else button.background, 0.4 * button.size
        red, green, blue, alpha = channels(background)
        face = box._replace(height=box.height - 0.15 * button.size)
        self._fill(box, radius, background)
        self._fill(box, radius, f"#000000{round(0.3 * alpha):02x}", outside=face)
        plain = "#10141c" if 0.3 * red + 0.6 * green + 0.1 * blue > 160 else "#ffffff"
        self._write(words, face, _DISABLED_TEXT if button.disabled else button.color or plain)

    def _bar(self, bar: ScreenBar) -> None:
        left, top, width, height = box = self._place(bar, screen.bar_size(bar))
        radius, inset = min(height / 2, 10), min(height / 5, 3)
        filled = 1 if bar.value is None else min(max(bar.value / (bar.max or 1), 0), 1)
        self._fill(box, radius, bar.background)
        level = Box(left + inset, top + inset, (width - 2 * inset) * filled, height - 2 * inset)
        self._fill(level, radius - inset, bar.color)
        if bar.text.strip():
            self._write(self._lettering(" ".join(bar.text.split()), 0.65 * height), box, "#ffffff", rimmed=True)

    def _image(self, item: SceneObject, image: ScreenImage) -> None:
        try:
            source = _opened(self._media.locate("image", image.path)) if image.path else None
        except PieError:  # The screenshot tool says which files are lost.
            return
        except (OSError, ValueError, Image.DecompressionBombError) as error:
            self.warnings.append(f'The image of "{item.name}" is left out: {str(error).rstrip(".")}.')
            return
        box = self._place(image, screen.image_size(image, source.size if source else (1, 1), self._size))
        is_card = not source and image.width and image.height
        radius = image.radius if image.radius is not None else 16 if is_card else 0
        if color := image.color or (None if source else _PANEL):
            self._fill(box, radius, color)
        if source:
            self._paste(source, box, radius, cover=image.fill)

    def _paste(self, source: Image.Image, box: Box, radius: float, *, cover: bool) -> None:
        """It keeps its shape, in the middle of the box."""
        zoom = (max if cover else min)(box.width / source.width, box.height / source.height)
        width, height = source.width * zoom, source.height * zoom
        whole = Box(box.left + (box.width - width) / 2, box.top + (box.height - height) / 2, width, height)
        if not (window := self._window(box if cover else whole)):
            return
        origin, limits = (whole.left, whole.top) * 2, source.size * 2
        left, top, right, bottom = (
            min(max((edge / self._scale - start) / zoom, 0), limit)
            for edge, start, limit in zip(window, origin, limits, strict=True)
        )
        size = window[2] - window[0], window[3] - window[1]
        part = source.resize(size, Image.Resampling.BILINEAR, (left, top, right, bottom))
        opacity = np.asarray(part.getchannel("A")) * self._coverage(box, radius, window)
        self._picture.paste(part.convert("RGB"), window, Image.fromarray(opacity.round().astype(np.uint8)))

    def _fill(self, box: Box, radius: float, color: str, outside: Box | None = None) -> None:
        if window := self._window(box):
            red, green, blue, alpha = channels(color)
            opacity = alpha * self._coverage(box, radius, window)
            if outside:
                opacity *= 1 - self._coverage(outside, radius, window)
            self._picture.paste((red, green, blue), window, Image.fromarray(opacity.round().astype(np.uint8)))

    def _window(self, box: Box) -> tuple[int, int, int, int] | None:
        """The picture's pixels that the box touches: left, top, right and bottom."""
        left, top, width, height = (length * self._scale for length in box)
        right, bottom = min(left + width, self._picture.width), min(top + height, self._picture.height)
        if not (max(left, 0) < right and max(top, 0) < bottom):
            return None
        return math.floor(max(left, 0)), math.floor(max(top, 0)), math.ceil(right), math.ceil(bottom)

    def _coverage(self, box: Box, radius: float, window: tuple[int, int, int, int]) -> Array:
        """How much of each pixel of the window is within the box, once its corners are rounded."""
        left, top, width, height = (length * self._scale for length in box)
        radius = max(min(radius * self._scale, width / 2, height / 2), 0)
        x = np.abs(np.arange(window[0], window[2], dtype=np.float32) + 0.5 - left - width / 2) - width / 2 + radius
        y = np.abs(np.arange(window[1], window[3], dtype=np.float32) + 0.5 - top - height / 2) - height / 2 + radius
        x, y = x[None, :], y[:, None]
        distance = np.hypot(np.maximum(x, 0), np.maximum(y, 0)) + np.minimum(np.maximum(x, y), 0) - radius
        return np.asarray(np.clip(0.5 - distance, 0, 1))


def _opened(path: Path) -> Image.Image:
    """Turned as a browser turns a photograph."""
    with Image.open(path) as image:
        return upright_rgba(image)
