"""What the player asks of a `keys` character, whichever device it came from."""

import math
from collections.abc import Set
from typing import NamedTuple

from pie_contracts.world.components import CharacterController

Pair = tuple[float, float]

_DIRECTION_KEYS = ({"a", "left"}, {"d", "right"}, {"w", "up"}, {"s", "down"})
_TILT_FOR_A_KEY = 0.38
"""A stick that is fully tilted holds two keys within 22 degrees of a diagonal."""


class Viewpoint(NamedTuple):
    """The character that the player's camera follows."""

    character: str
    heading: float
    """The camera's, in degrees to the left of -Z."""
    first_person: bool


class Controls(NamedTuple):
    """One frame's."""

    walk: Pair | None = None
    """Right and back. Any length over 1 is full speed. None while the player leaves it alone."""
    jump: bool = False
    viewpoint: Viewpoint | None = None

    def heading_of(self, character: str) -> float:
        """What `walk` is relative to."""
        return self.viewpoint.heading if self.viewpoint and self.viewpoint.character == character else 0.0


def turns_itself(settings: CharacterController, *, is_followed: bool) -> bool:
    """Whether a character's controller turns it. If so, nothing else need turn its model."""
    if is_followed and settings.face_aim:
        return True
    return is_followed and settings.keys if settings.face_movement is None else settings.face_movement


def turned_left(way: Pair, degrees: float) -> Pair:
    """Seen from above. It takes a stick's right and back to the world's x and z, and with `-degrees` the reverse."""
    if not degrees:
        return way
    sine, cosine = math.sin(math.radians(degrees)), math.cos(math.radians(degrees))
    return way[0] * cosine + way[1] * sine, way[1] * cosine - way[0] * sine


def walk_of(keys: Set[str]) -> Pair | None:
    left, right, forward, back = (not each.isdisjoint(keys) for each in _DIRECTION_KEYS)
    return (right - left, back - forward) if left or right or forward or back else None


def keys_of(stick: Pair) -> set[str]:
    x, y = stick
    return {key for key, tilt in (("a", -x), ("d", x), ("w", -y), ("s", y)) if tilt > _TILT_FOR_A_KEY}
