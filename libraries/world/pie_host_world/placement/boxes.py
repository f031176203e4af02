"""How far to move one box to put it by another. Compact mode uses these too, since any provider gives it boxes."""

from pie_contracts import Vector3
from pie_contracts.world.scene import Bounds

SIDES = {"left": (0, -1), "right": (0, 1), "below": (1, -1), "above": (1, 1), "back": (2, -1), "front": (2, 1)}
"""Each side's axis and direction."""
_MUCH_LARGER = 5


def point_box(at: Vector3) -> Bounds:
    return Bounds(min=at, max=at, center=at, size=(0.0, 0.0, 0.0))


def to_centre(box: Bounds, anchor: Bounds) -> list[float]:
    return [there - here for here, there in zip(box.center, anchor.center, strict=True)]


def to_top(box: Bounds, anchor: Bounds, top: float) -> list[float]:
    """Onto the middle, at the height `top`. Over something much larger, such as a floor, it goes straight down."""
    stays = all(
        anchor.min[axis] <= box.center[axis] <= anchor.max[axis]
        and anchor.size[axis] > _MUCH_LARGER * max(box.size[axis], 1)
        for axis in (0, 2)
    )
    shift = [0.0, 0.0, 0.0] if stays else to_centre(box, anchor)
    shift[1] = top - box.min[1]
    return shift


def to_side(box: Bounds, anchor: Bounds, axis: int, sign: float, gap: float, *, level: bool) -> list[float]:
    """With `level`, two that stand side by side have their bottoms at one height."""
    shift = to_centre(box, anchor)
    shift[axis] += sign * ((box.size[axis] + anchor.size[axis]) / 2 + gap)
    if level and axis != 1:
        shift[1] = anchor.min[1] - box.min[1]
    return shift
