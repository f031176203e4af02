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
    due: float = math.inf
    wakes: set[int] = field(default_factory=set)
    events: deque[WorldEvent] = field(default_factory=lambda: deque(maxlen=MAX_UNREAD_EVENTS))

    @property
    def wanted(self) -> float:
        """The first frame that it would take. Infinity is none."""
        due = 0 if self.events else min(self.due, *self.wakes) if self.wakes else self.due
        return due if due > self.frame else self.frame + 1


class FrameClock:
    """Counts a world's frames, and says whose turn it is. Stepped, participants go one at a time; live, all at once."""

    def __init__(self, *, stepped: bool) -> None:
        self.frame = 0
        self.stepped = stepped
        self.live_below = math.inf
        """While it is live, those of this order or a later one get no turn."""
        self._schedules: list[TurnSchedule] = []
        self._turns: list[TurnSchedule] = []
        """Stepped, those who have yet to take this frame, in order."""
        self._busy: set[TurnSchedule] = set()
        """Those who are not waiting for a frame."""

    @property
    def settled(self) -> bool:
        """Everyone is done with this frame."""
        return not (self._turns or self._busy)

    def is_anyone_busy_below(self, order: int) -> bool:
        return any(schedule.order < order for schedule in self._busy)

    def join(self, order: int, *, events: bool) -> TurnSchedule:
        schedule = TurnSchedule(order, events, self.frame)
        self._schedules = sorted([*self._schedules, schedule], key=lambda each: each.order)
        self._busy.add(schedule)
        return schedule

    def leave(self, schedule: TurnSchedule) -> None:
        self._schedules.remove(schedule)
        self._busy.discard(schedule)
        if schedule in self._turns:
            self._turns.remove(schedule)

    def wait(self, schedule: TurnSchedule, due: int | None) -> None:
        schedule.due = math.inf if due is None else due
        self._busy.discard(schedule)

    def stop_waiting(self, schedule: TurnSchedule) -> None:
        self._busy.add(schedule)

    def wake(self, schedule: TurnSchedule) -> None:
        """It gets the next frame, whether its turn in this one is past, under way or still to come."""
        schedule.wakes = {min(schedule.wakes, default=self.frame + 1), self.frame + 1}

    def resume(self) -> None:
        self.stepped, self._turns = False, []

    def begin(self, frame: int, events: Sequence[WorldEvent] = ()) -> None:
        self.frame = frame
        for schedule in self._schedules if events else ():
            if schedule.wants_events:
                schedule.events.extend(events)
        if self.stepped:
            self._turns = [schedule for schedule in self._schedules if schedule.wanted <= frame]

    def is_turn_of(self, schedule: TurnSchedule) -> bool:
        if self.stepped:
            return not self._busy and schedule in self._turns[:1]
        return schedule not in self._busy and schedule.wanted <= self.frame and schedule.order < self.live_below

    def take(self, schedule: TurnSchedule) -> list[WorldEvent]:
        """Begin the participant's turn, which lasts until it waits again."""
        if self.stepped:
            self._turns.remove(schedule)
        events = list(schedule.events)
        schedule.events.clear()
        schedule.frame = self.frame
        self._busy.add(schedule)
        if schedule.wakes:
            schedule.wakes = {frame for frame in schedule.wakes if frame > self.frame}
        return events
