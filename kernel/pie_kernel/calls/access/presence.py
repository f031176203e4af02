"""Who is there to be asked, and the wait for their answer."""

import math
from dataclasses import dataclass, field
from typing import Any, Generic, TypeVar

import trio

from pie_contracts import Event, JsonObject, Stamp
from pie_contracts.agent.questions import Attention, Ending
from pie_contracts.host.confirmations import AttendConfirmations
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
    unattended: trio.CancelScope = field(default_factory=trio.CancelScope)
    """Cancelled when nobody is left who might answer."""

    def end(self, ending: Ending) -> None:
        self.ending = self.ending or ending
        self.ended.set()

    def is_open_to(self, person: Stamp) -> bool:
        return not self.ending and person.reaches(self.call.stamp.principal)


@dataclass(eq=False)
class _Attendant:
    person: Stamp
    session: str | None
    """None stands for every session."""
    until: float = math.inf

    def answers_for(self, call: RoutedCall) -> bool:
        return self.session in (None, call.stamp.session) and self.person.reaches(call.stamp.principal)


class Presence:
    """The people who can be asked, and the confirmations and questions that wait for them."""

    def __init__(self, events: EventLog) -> None:
        self._events = events
        self._attendants: list[_Attendant] = []
        self._waiting: dict[Interaction[Any], Attention] = {}

    def is_attended(self, call: RoutedCall) -> bool:
        return self._attended_until(call) > trio.current_time()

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
            self._update_deadline(interaction)
            with call.clocks_stopped(), trio.move_on_after(seconds), interaction.unattended:
                await interaction.ended.wait()
            interaction.end("unattended" if interaction.unattended.cancelled_caught else "timeout")
        finally:
            interaction.end("aborted")
            del self._waiting[interaction]
            if interaction.ending == "answered":
                attention.outcome = "answered"
            else:
                attention.outcome, attention.reason = "cancelled", interaction.ending
            self.publish(call, "attention_resolved", attention.wire())

    @tool(kind="rpc", ns="host", read_only=True, timeout=0, summed=True, for_roles=True)
    async def person_attend(self, args: AttendConfirmations, call: Call) -> None:
        """Say that a person is here to be asked, until this call is cancelled. It reports progress once that holds."""
        self._attendants.append(attendant := _Attendant(call.stamp, args.session_id))
        self._update_deadlines()
        try:
            call.progress(message="attending")
            await trio.sleep_forever()
        finally:
            attendant.until = trio.current_time() + args.grace_seconds
            self._update_deadlines()

    def _update_deadlines(self) -> None:
        now = trio.current_time()
        self._attendants = [each for each in self._attendants if each.until > now]
        for interaction in self._waiting:
            self._update_deadline(interaction)

    def _update_deadline(self, interaction: Interaction[Any]) -> None:
        if not interaction.caller_asks:
            interaction.unattended.deadline = self._attended_until(interaction.call)

    def _attended_until(self, call: RoutedCall) -> float:
        return max((each.until for each in self._attendants if each.answers_for(call)), default=-math.inf)
