"""Fingers, and what they stand in for: a stick, the jump key and the mouse."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from pie_contracts.world.input import SCREEN_CENTER, SCREEN_HEIGHT, Finger, MouseInput
from pie_host_game.input.controls import Pair
from pie_host_game.input.mouse import Mouse

_TAP_PIXELS = 16
"""A finger that strays further than this from where it landed is a drag."""
_STICK_PIXELS = 90
_JUMP_BELOW = 0.75 * SCREEN_HEIGHT

_Role = Literal["stick", "jump", "look", "mouse", "spare"]


@dataclass
class _Touch:
    role: _Role
    start: Pair
    position: Pair
    dragged: bool = False


class TouchScreen:
    """With a `keys` character, a drag on the left half walks, the bottom right jumps, a drag elsewhere looks, and a tap
    clicks. With none, the first finger is the mouse with its left button down."""

    def __init__(self, mouse: Mouse) -> None:
        self._mouse = mouse
        self.touches: dict[int, _Touch] = {}

    @property
    def stick(self) -> Pair | None:
        for touch in self.touches.values():
            if touch.role == "stick" and touch.dragged:
                x, y = touch.position[0] - touch.start[0], touch.position[1] - touch.start[1]
                full = max(math.hypot(x, y), _STICK_PIXELS)
                return x / full, y / full
        return None

    @property
    def keys(self) -> set[str]:
        return {"space" for touch in self.touches.values() if touch.role == "jump"}

    def take(self, fingers: Sequence[Finger], *, walking: bool) -> bool:
        """Whether a finger landed or left."""
        down = {finger.id: finger.position for finger in fingers}
        changed = down.keys() != self.touches.keys()
        for key in [key for key in self.touches if key not in down]:
            self._lift(self.touches.pop(key))
        for key, position in down.items():
            if key in self.touches:
                self._move(self.touches[key], position)
            else:
                touch = self.touches[key] = _Touch(self._role_at(position, walking), position, position)
                if touch.role == "mouse":
                    self._point(MouseInput(position=position, move=(0, 0), down=["left"]))
        return changed

    def _role_at(self, position: Pair, walking: bool) -> _Role:
        role: _Role = "mouse"
        if walking:
            role = "stick" if position[0] < SCREEN_CENTER[0] else "jump" if position[1] > _JUMP_BELOW else "look"
        is_taken = role in ("mouse", "stick") and any(touch.role == role for touch in self.touches.values())
        return ("look" if walking else "spare") if is_taken else role

    def _move(self, touch: _Touch, position: Pair) -> None:
        shift, touch.position = (position[0] - touch.position[0], position[1] - touch.position[1]), position
        touch.dragged |= math.dist(touch.start, position) > _TAP_PIXELS
        if any(shift) and (touch.role == "mouse" or (touch.role == "look" and touch.dragged)):
            self._point(MouseInput(position=position, move=shift))

    def _lift(self, touch: _Touch) -> None:
        if touch.role == "mouse":
            self._point(MouseInput(up=["left"]))
        elif touch.role in ("stick", "look") and not touch.dragged:
            self._point(MouseInput(position=touch.position, move=(0, 0), tap=["left"]))

    def _point(self, given: MouseInput) -> None:
        self._mouse.take(given, locked=False)  # A finger points where it is, even in a game that locks the mouse.
