"""What the mouse and the gamepad have done, as opposed to how they stand."""

from dataclasses import dataclass, field

from pie_host_game.input.controls import Pair


@dataclass
class Activity:
    """In one frame, or in several."""

    moved: Pair = (0.0, 0.0)
    looked: Pair = (0.0, 0.0)
    """The part of `moved` that turns a camera. Putting the pointer somewhere does not."""
    wheel: float = 0.0
    mouse_presses: list[str] = field(default_factory=list)
    gamepad_presses: list[str] = field(default_factory=list)
    clicks: list[Pair] = field(default_factory=list)
    """Where the left button went down."""

    def add(self, other: "Activity") -> None:
        self.moved = self.moved[0] + other.moved[0], self.moved[1] + other.moved[1]
        self.looked = self.looked[0] + other.looked[0], self.looked[1] + other.looked[1]
        self.wheel += other.wheel
        self.mouse_presses += other.mouse_presses
        self.gamepad_presses += other.gamepad_presses
        self.clicks += other.clicks
