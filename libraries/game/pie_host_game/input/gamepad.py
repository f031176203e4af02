"""A gamepad, and the keys that it stands in for."""

from pie_contracts.world.input import GamepadInput
from pie_host_game.input.buttons import Buttons
from pie_host_game.input.controls import Pair

_ARROWS = ("up", "down", "left", "right")
_KEYS = {"a": "space", "b": "shift", "x": "e", "start": "enter", "back": "escape"} | {way: way for way in _ARROWS}


class Gamepad:
    """Its sticks have no dead zone: whoever reads a real one takes that off."""

    def __init__(self) -> None:
        self.left_stick: Pair = (0.0, 0.0)
        self.right_stick: Pair = (0.0, 0.0)
        self.buttons = Buttons()

    @property
    def keys(self) -> set[str]:
        return {_KEYS[button] for button in self.buttons.held if button in _KEYS}

    def take(self, given: GamepadInput) -> None:
        self.left_stick, self.right_stick = given.left_stick or self.left_stick, given.right_stick or self.right_stick
        self.buttons.press(given.down, given.up, given.tap)
