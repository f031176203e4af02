"""Who is there to be asked, and the wait for their answer."""

import math
from dataclasses import dataclass, field
from typing import Any, Generic, TypeVar

import trio

from pie_contracts import Event, Stamp
from pie_contracts.host import Attend
from pie_contracts.model import JsonObject
from pie_contracts.questions import Attention, Ending
from pie_kernel.calls.call import RoutedCall
from pie_kernel.core.events import EventLog
from pie_sdk import Call, tool

T = TypeVar("T")


@dataclass(eq=False)
class Interaction(Generic[T]):
    """One thing that a call has put to a person. Its first ending counts."""

    call: RoutedCall
    request: T
    caller_asks: bool = False
    """The caller has a person of its own to put it to."""
    ending: Ending | None = None
    ended: trio.Event = field(default_factory=trio.Event)

    def end(self, ending: Ending) -> None:
        self.ending = self.ending or ending
        self.ended.set()

    def is_open_to(self, person: Stamp) -> bool:
        return not self.ending and person.reaches(self.call.stamp.principal)


class Attendance:
    def __init__(self, events: EventLog) -> None:
        self._events = events
        self._attended: list[tuple[Stamp, str | None]] = []
        """Each person who is there to answer, and for which session. None stands for every session."""
        self._waiting: dict[Interaction[Any], Attention] = {}

    def is_attended(self, call: RoutedCall) -> bool:
        principal, sessions = call.stamp.principal, (None, call.stamp.session)
        return any(session in sessions and person.reaches(principal) for person, session in self._attended)

    def waiting_in(self, session_id: str) -> list[tuple[Attention, object]]:
        """Each call for attention that is open in a session, with what it asks."""
        waiting = self._waiting.items()
        return [(attention, each.request) for each, attention in waiting if each.call.stamp.session == session_id]

    def publish(self, call: RoutedCall, event_type: str, data: JsonObject) -> None:
        stamp = call.stamp
        self._events.publish(
            Event(
                type=event_type,
                data=data,
                audience=stamp.principal,
                session_id=stamp.session,
                client_turn_id=stamp.turn,
            )
        )

    async def wait(self, interaction: Interaction[T], attention: Attention, seconds: float = math.inf) -> None:
        """Hold a person's attention until the interaction has an ending. Nothing else resolves an attention."""
        call = interaction.call
        self._waiting[interaction] = attention
        self.publish(call, "attention_requested", attention.wire())
        try:
            with call.clocks_stopped(), trio.move_on_after(seconds):
                await interaction.ended.wait()
            interaction.end("timeout")
        finally:
            interaction.end("aborted")
            del self._waiting[interaction]
            if interaction.ending == "answered":
                attention.outcome = "answered"
            else:
                attention.outcome, attention.reason = "cancelled", interaction.ending
            self.publish(call, "attention_resolved", attention.wire())

    @tool(kind="rpc", ns="host", read_only=True, timeout=0, summed=True)
    async def person_attend(self, args: Attend, call: Call) -> None:
        """Say that a person is here to be asked, until this call is cancelled. It reports progress once that holds."""
        self._attended.append((call.stamp, args.session_id))
        try:
            call.progress(message="attending")
            await trio.sleep_forever()
        finally:
            self._attended.remove((call.stamp, args.session_id))
            for waiting in self._waiting:
                if not (waiting.caller_asks or self.is_attended(waiting.call)):
                    waiting.end("unattended")
