"""Whose turn it is in a world's frames. No I/O, and no time but the frame's number."""

import math
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass, field

from pie_contracts.world.frames import MAX_UNREAD_EVENTS, WorldEvent


@dataclass(eq=False)
class Seat:
    order: int
    wants_events: bool
    frame: int
    """The last that it took, or the one in which it joined."""
    waiting: bool = False
    due: float = math.inf
    wakes: set[int] = field(default_factory=set)
    events: deque[WorldEvent] = field(default_factory=lambda: deque(maxlen=MAX_UNREAD_EVENTS))

    @property
    def wanted(self) -> float:
        """The first frame that it would take. Infinity is none."""
        return max(self.frame + 1, 0 if self.events else min((self.due, *self.wakes)))


class FrameClock:
    def __init__(self, *, stepped: bool) -> None:
        self.frame = 0
        self.stepped = stepped
        self._seats: list[Seat] = []
        self._turns: list[Seat] = []
        """Stepped, those who have yet to take this frame, in order."""

    @property
    def settled(self) -> bool:
        """Everyone is done with this frame."""
        return not self._turns and self._all_waiting()

    def join(self, order: int, *, events: bool) -> Seat:
        seat = Seat(order, events, self.frame)
        self._seats = sorted([*self._seats, seat], key=lambda each: each.order)
        return seat

    def leave(self, seat: Seat) -> None:
        self._seats.remove(seat)
        if seat in self._turns:
            self._turns.remove(seat)

    def wait(self, seat: Seat, due: int | None) -> None:
        seat.waiting, seat.due = True, math.inf if due is None else due

    def wake(self, seat: Seat) -> None:
        """It gets the next frame, whether its turn in this one is past, under way or still to come."""
        seat.wakes = {min(seat.wakes, default=self.frame + 1), self.frame + 1}

    def resume(self) -> None:
        self.stepped, self._turns = False, []

    def begin(self, frame: int, events: Sequence[WorldEvent] = ()) -> None:
        self.frame = frame
        for seat in self._seats:
            if seat.wants_events:
                seat.events.extend(events)
        if self.stepped:
            self._turns = [seat for seat in self._seats if seat.wanted <= frame]

    def is_turn_of(self, seat: Seat) -> bool:
        if self.stepped:
            return bool(self._turns) and self._turns[0] is seat and self._all_waiting()
        return seat.waiting and seat.wanted <= self.frame

    def take(self, seat: Seat) -> list[WorldEvent]:
        """Begin the seat's turn, which lasts until it waits again."""
        if self.stepped:
            self._turns.remove(seat)
        events = list(seat.events)
        seat.events.clear()
        seat.frame, seat.waiting = self.frame, False
        seat.wakes = {frame for frame in seat.wakes if frame > self.frame}
        return events

    def _all_waiting(self) -> bool:
        return all(seat.waiting for seat in self._seats)
