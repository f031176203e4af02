"""What a player's mouse, fingers and gamepad send to a game.

Places are in pixels from the top left of a screen of 1280 by 720, whatever the size of the window. A window is as high
as that screen and has the same centre, so in a wider one x runs from below 0 to over 1280.
"""

from typing import Annotated, Literal

from pydantic import Field, WithJsonSchema

from pie_contracts.model import HIDE_DOCSTRING, Arguments

NOT_CLICKABLE = "NOT_CLICKABLE"

SCREEN_WIDTH, SCREEN_HEIGHT = 1280, 720
SCREEN_CENTER = (SCREEN_WIDTH / 2, SCREEN_HEIGHT / 2)

_TWO_NUMBERS = WithJsonSchema({"type": "array", "items": {"type": "number"}, "minItems": 2, "maxItems": 2})
_Amount = Annotated[float, Field(ge=-1e6, le=1e6)]
_Tilt = Annotated[float, Field(ge=-1, le=1)]
Pixels = Annotated[tuple[_Amount, _Amount], _TWO_NUMBERS]
Stick = Annotated[tuple[_Tilt, _Tilt], _TWO_NUMBERS]

MouseButton = Literal["left", "middle", "right"]
GamepadButton = Literal[
    "a", "b", "x", "y", "lb", "rb", "lt", "rt", "back", "start", "ls", "rs", "up", "down", "left", "right"
]
"""In the order of a browser's standard gamepad."""
_MouseButtons = Annotated[list[MouseButton], Field(max_length=8)]
_GamepadButtons = Annotated[list[GamepadButton], Field(max_length=32)]


class MouseInput(Arguments):
    """The mouse moves first, and then its buttons change."""

    model_config = HIDE_DOCSTRING

    position: Pixels | None = Field(default=None, description="[x, y] from the top left of a screen of 1280 by 720.")
    move: Pixels | None = Field(default=None, description="Pixels right and down. It turns a camera that orbits.")
    wheel: _Amount = Field(default=0, description="Notches down, towards the player.")
    down: _MouseButtons = Field(default_factory=list, description="The left one clicks what is under the pointer.")
    up: _MouseButtons = Field(default_factory=list)
    tap: _MouseButtons = Field(default_factory=list)


class GamepadInput(Arguments):
    """A stick stays as it is until it is given again."""

    model_config = HIDE_DOCSTRING

    left_stick: Stick | None = Field(default=None, description="[right, back], -1 to 1, so [0, -1] walks forward.")
    right_stick: Stick | None = Field(default=None, description="[right, down]. It turns a camera that orbits.")
    down: _GamepadButtons = Field(default_factory=list)
    up: _GamepadButtons = Field(default_factory=list)
    tap: _GamepadButtons = Field(default_factory=list)


class Finger(Arguments):
    """One finger on the screen."""

    model_config = HIDE_DOCSTRING

    id: int = Field(default=0, ge=0, lt=2**31, description="The same for as long as it stays down.")
    position: Pixels
