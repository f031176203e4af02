"""The rules of the game. Mara's tools are plain methods: the model reads their names, docstrings and types."""

from collections import deque
from dataclasses import dataclass, replace
from typing import Literal

from pie_contracts import PieError

Place = Literal["gate", "chest", "well", "traveller"]
Item = Literal["key", "lantern"]


@dataclass(frozen=True)
class Moment:
    """How things stand."""

    place: Place = "well"
    opened: frozenset[str] = frozenset()
    held: tuple[Item, ...] = ()
    given: tuple[Item, ...] = ()
    coins: int = 0


class Yard:
    """A tool returns at once, so the rules run ahead of the picture, which plays `unseen` at a walking pace."""

    def __init__(self) -> None:
        self.now = Moment()
        self.unseen: deque[Moment] = deque()

    def _become(self, moment: Moment) -> None:
        self.now = moment
        self.unseen.append(moment)

    def toss_coin(self) -> None:
        self._become(replace(self.now, coins=self.now.coins + 1))

    def can_open(self) -> list[str]:
        unlocked = ["chest", "gate"] if "key" in self.now.held else ["chest"]
        return [thing for thing in unlocked if thing not in self.now.opened]

    def walk_to(self, place: Place) -> str:
        """Walk across the yard."""
        self._become(replace(self.now, place=place))
        return f"You are by the {place}."

    def open_up(self, thing: Literal["chest", "gate"]) -> str:
        """Go and open the chest, or the gate, for which you must hold the key."""
        if thing in self.now.opened:
            return f"The {thing} is open already."
        if thing not in self.can_open():
            raise PieError("LOCKED", "The gate is locked, and you do not hold its key.")
        found: tuple[Item, ...] = ("key", "lantern") if thing == "chest" else ()
        self._become(replace(self.now, place=thing, opened=self.now.opened | {thing}, held=self.now.held + found))
        return "You take the key and a lantern from the chest." if found else "The gate is open."

    def hand_over(self, item: Item) -> str:
        """Go to the traveller, and give them something that you hold."""
        if item not in self.now.held:
            raise PieError("NOT_HELD", f"You do not hold the {item}.")
        if item == "key" and "gate" not in self.now.opened:
            raise PieError("NEEDED", "The key stays with you until the gate is open.")
        held = tuple(each for each in self.now.held if each != item)
        self._become(replace(self.now, place="traveller", held=held, given=(*self.now.given, item)))
        return f"The traveller has the {item}."

    def turn_away(self) -> str:
        """Leave the traveller waiting, and go back to the well."""
        return self.walk_to("well")
