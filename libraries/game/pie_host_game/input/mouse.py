"""The pointer: a mouse, or a finger that stands in for one."""

from pie_contracts.world.input import SCREEN_CENTER, SCREEN_HEIGHT, SCREEN_WIDTH, MouseInput
from pie_host_game.input.activity import Activity
from pie_host_game.input.buttons import Buttons
from pie_host_game.input.controls import Pair


class Mouse:
    """Its place on the screen, and its buttons."""

    def __init__(self) -> None:
        self.position: Pair = SCREEN_CENTER
        self.buttons = Buttons()
        self.activity = Activity()
        """This frame's."""

    def take(self, given: MouseInput, *, locked: bool) -> None:
        (x, y), still = self.position, (0.0, 0.0)
        jump = (given.position[0] - x, given.position[1] - y) if given.position and not locked else still
        self.activity.add(Activity(moved=given.move or jump, looked=given.move or still, wheel=given.wheel))
        if locked:
            self.position = SCREEN_CENTER
        elif given.position:
            self.position = given.position
        elif given.move:
            self.position = min(max(x + given.move[0], 0), SCREEN_WIDTH), min(max(y + given.move[1], 0), SCREEN_HEIGHT)
        self.buttons.press(given.down, given.up, given.tap)

    def change_buttons(self) -> None:
        pressed = [button for button, down in self.buttons.advance() if down]
        self.activity.mouse_presses += pressed
        self.activity.clicks += [self.position] * pressed.count("left")
