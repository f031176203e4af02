"""Turns within a world's frames. It knows no time but the frame's number."""

import math
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass, field

from pie_contracts.world.frames import MAX_UNREAD_EVENTS, WorldEvent


@dataclass(eq=False)
class TurnSchedule:
    """When one participant is next due, and the events that wait for it."""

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
    """Counts a world's frames, and says whose turn it is. Stepped, participants go one at a time; live, all at once."""

    def __init__(self, *, stepped: bool) -> None:
        self.frame = 0
        self.stepped = stepped
        self._schedules: list[TurnSchedule] = []
        self._turns: list[TurnSchedule] = []
        """Stepped, those who have yet to take this frame, in order."""

    @property
    def settled(self) -> bool:
        """Everyone is done with this frame."""
        return not self._turns and self._all_waiting()

    def join(self, order: int, *, events: bool) -> TurnSchedule:
        schedule = TurnSchedule(order, events, self.frame)
        self._schedules = sorted([*self._schedules, schedule], key=lambda each: each.order)
        return schedule

    def leave(self, schedule: TurnSchedule) -> None:
        self._schedules.remove(schedule)
        if schedule in self._turns:
            self._turns.remove(schedule)

    def wait(self, schedule: TurnSchedule, due: int | None) -> None:
        schedule.waiting, schedule.due = True, math.inf if due is None else due

    def wake(self, schedule: TurnSchedule) -> None:
        """It gets the next frame, whether its turn in this one is past, under way or still to come."""
        schedule.wakes = {min(schedule.wakes, default=self.frame + 1), self.frame + 1}

    def resume(self) -> None:
        self.stepped, self._turns = False, []

    def begin(self, frame: int, events: Sequence[WorldEvent] = ()) -> None:
        self.frame = frame
        for schedule in self._schedules:
            if schedule.wants_events:
                schedule.events.extend(events)
        if self.stepped:
            self._turns = [schedule for schedule in self._schedules if schedule.wanted <= frame]

    def is_turn_of(self, schedule: TurnSchedule) -> bool:
        if self.stepped:
            return bool(self._turns) and self._turns[0] is schedule and self._all_waiting()
        return schedule.waiting and schedule.wanted <= self.frame

    def take(self, schedule: TurnSchedule) -> list[WorldEvent]:
        """Begin the participant's turn, which lasts until it waits again."""
        if self.stepped:
            self._turns.remove(schedule)
        events = list(schedule.events)
        schedule.events.clear()
        schedule.frame, schedule.waiting = self.frame, False
        schedule.wakes = {frame for frame in schedule.wakes if frame > self.frame}
        return events

    def _all_waiting(self) -> bool:
        return all(schedule.waiting for schedule in self._schedules)
