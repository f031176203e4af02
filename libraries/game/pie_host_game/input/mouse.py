"""The pointer: a mouse, or a finger that stands in for one."""

from collections import Counter

from pie_contracts.world.input import SCREEN_CENTER, SCREEN_HEIGHT, SCREEN_WIDTH, MouseInput
from pie_host_game.input.buttons import Buttons
from pie_host_game.input.controls import Pair


class Mouse:
    """Its amounts are totals since the game began, so that a reader who skips frames misses nothing."""

    def __init__(self) -> None:
        self.position: Pair = SCREEN_CENTER
        self.moved: Pair = (0.0, 0.0)
        self.looked: Pair = (0.0, 0.0)
        """The part of `moved` that turns a camera. Putting the pointer somewhere does not."""
        self.wheel = 0.0
        self.buttons = Buttons()
        self.presses: Counter[str] = Counter()
        self.clicks: list[Pair] = []
        """Where the left button has gone down in this frame."""

    def take(self, given: MouseInput, *, locked: bool) -> None:
        x, y = SCREEN_CENTER if locked else self.position
        if given.move:
            shift, self.looked = given.move, _plus(self.looked, given.move)
        else:
            shift = (given.position[0] - x, given.position[1] - y) if given.position and not locked else (0.0, 0.0)
        if locked:
            self.position = SCREEN_CENTER
        elif given.position:
            self.position = given.position
        elif given.move:
            self.position = min(max(x + shift[0], 0), SCREEN_WIDTH), min(max(y + shift[1], 0), SCREEN_HEIGHT)
        self.moved, self.wheel = _plus(self.moved, shift), self.wheel + given.wheel
        self.buttons.press(given.down, given.up, given.tap)

    def change_buttons(self) -> None:
        for button, pressed in self.buttons.advance():
            self.presses[button] += pressed
            if pressed and button == "left":
                self.clicks.append(self.position)


def _plus(a: Pair, b: Pair) -> Pair:
    return a[0] + b[0], a[1] + b[1]
