"""What a scene shows on the screen: in which order, and where. The page's `game-ui` lays it out by the same rules.

Lengths are pixels of a screen that is at least 1280 by 720, from its top left corner.
"""

from collections.abc import Iterable
from typing import NamedTuple

from pie_contracts.world.components import ScreenBar, ScreenButton, ScreenImage, ScreenText
from pie_contracts.world.input import SCREEN_HEIGHT, SCREEN_WIDTH
from pie_host_world.scene import Scene, SceneObject

MARGIN = 20
"""Between the screen's edge and what is anchored to it."""

ScreenPart = ScreenImage | ScreenBar | ScreenButton | ScreenText
Size = tuple[float, float]


class Shown(NamedTuple):
    """One component on the screen."""

    item: SceneObject
    part: ScreenPart

    @property
    def follow(self) -> str | None:
        return None if isinstance(self.part, ScreenButton) else self.part.follow


class Box(NamedTuple):
    """A rectangle on the screen."""

    left: float
    top: float
    width: float
    height: float

    def holds(self, x: float, y: float) -> bool:
        return 0 <= x - self.left <= self.width and 0 <= y - self.top <= self.height


def parts_of(item: SceneObject) -> list[ScreenPart]:
    """From the back to the front."""
    has = item.components
    return [part for part in (has.image, has.bar, has.button, has.text) if part]


def stacked(scene: Scene, active: Iterable[SceneObject]) -> list[Shown]:
    """From the back to the front.

    What follows an object is at the back. Then `order` decides, added up with that of the ancestors. Among equals a
    child is in front of its parent, and a newer sibling of an older one. But lone panels, and then lone pictures, are
    behind their other siblings.
    """

    def depth(shown: Shown) -> tuple[object, ...]:
        _, *ancestors = lineage = list(scene.lineage(shown.item))
        inherited = sum(max((part.order or 0 for part in parts_of(each)), default=0) for each in ancestors)
        place = [(_tier(scene, each), each.rank) for each in reversed(lineage)]
        return not shown.follow, inherited + (shown.part.order or 0), place

    return sorted((Shown(item, part) for item in active for part in parts_of(item) if part.enabled), key=depth)


def _tier(scene: Scene, item: SceneObject) -> int:
    if not (image := item.components.image) or len(parts_of(item)) > 1 or scene.child_ids(item.id):
        return 2
    return 0 if is_plate(image) else 1


def scale_in(window: Size) -> float:
    """The window's pixels for one of the screen's. What fits 1280 by 720 then fits a window of any shape."""
    return min(window[0] / SCREEN_WIDTH, window[1] / SCREEN_HEIGHT)


def alignment(anchor: str) -> tuple[float, float]:
    """How far across and down it is: 0, a half or 1."""
    across = 0 if "left" in anchor else 1 if "right" in anchor else 0.5
    return across, 0 if "top" in anchor else 1 if "bottom" in anchor else 0.5


def anchored(part: ScreenPart, size: Size, screen: Size) -> Box:
    """An image that spans the screen either way lies against its edge."""
    (across, down), (width, height) = alignment(part.anchor), size
    margin = 0 if isinstance(part, ScreenImage) and is_plate(part) and not (part.width and part.height) else MARGIN
    left = margin + (screen[0] - 2 * margin - width) * across
    top = margin + (screen[1] - 2 * margin - height) * down
    return Box(left + part.offset[0], top + part.offset[1], width, height)


def label_of(item: SceneObject, button: ScreenButton) -> str:
    return " ".join(button.text.split()) or item.name


def button_size(button: ScreenButton, text_width: float) -> Size:
    return button.width or max(9 * button.size, text_width + 2 * button.size), button.height or 2 * button.size


def bar_size(bar: ScreenBar) -> Size:
    width, height = (72, 10) if bar.follow else (260, 26)
    return bar.width or width, bar.height or height


def is_plate(image: ScreenImage) -> bool:
    """It covers the whole of its box, as a panel does."""
    return image.fill or not image.path


def image_size(image: ScreenImage, natural: Size, screen: Size) -> Size:
    """`natural` is the size of its picture."""
    if is_plate(image):
        spanned = (32, 32) if image.follow else screen
        return image.width or spanned[0], image.height or spanned[1]
    width, height = natural
    if image.width or image.height:
        scale = image.width / width if image.width else (image.height or 0) / height
    else:
        scale = min(1, (screen[0] - 2 * MARGIN) / width, (screen[1] - 2 * MARGIN) / height)
    return image.width or width * scale, image.height or height * scale


def stops_clicks(image: ScreenImage) -> bool:
    if image.follow or (not image.path and (image.color or "")[7:] == "00"):
        return False
    return is_plate(image) if image.click_through is None else not image.click_through
