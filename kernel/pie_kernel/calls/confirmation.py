"""A person's yes or no to a model's risky call."""

from dataclasses import dataclass

import trio

from pie_contracts import Capability, ErrorCode, Event, PieError, Risk
from pie_contracts.host import AnswerConfirmation, Attend, Confirmation, Confirmations
from pie_contracts.model import JsonObject
from pie_kernel.calls.call import RoutedCall
from pie_kernel.core.events import EventLog
from pie_sdk import Call, tool
from pie_sdk.settings import ConfirmMode
from pie_sdk.tasks import Changes


@dataclass
class _Question:
    confirmation: Confirmation
    allowed: bool | None = None


class Confirmer:
    def __init__(self, mode: ConfirmMode, events: EventLog) -> None:
        self._mode = mode
        self._events = events
        self._open: dict[str, _Question] = {}
        self._attended: list[str | None] = []
        """A session for each person who is there to answer. None stands for every session."""
        self._changes = Changes()

    def is_needed(self, call: RoutedCall, capability: Capability) -> bool:
        return call.stamp.origin == "model" and capability.risk in (Risk.HIGH, Risk.CRITICAL) and self._mode != "allow"

    async def confirm(self, call: RoutedCall, capability: Capability, arguments: JsonObject) -> None:
        """Raises unless the answer is yes."""
        question = _Question(
            Confirmation(confirmation_id=call.id, name=call.name, risk=capability.risk, arguments=arguments)
        )
        if self._mode == "ask" and self._is_attended(call):
            await self._ask(call, question)
        if question.allowed:
            return
        if self._mode == "deny":
            why = "this host refuses all such calls (--confirm deny)"
        else:
            why = "nobody is there to ask" if question.allowed is None else "the user said no"
        raise PieError(
            ErrorCode.NOT_CONFIRMED,
            f"{call.name} was not run. Its risk is {capability.risk}, so it needs a person's yes, and {why}. "
            "Do not try it again; find another way or tell the user.",
        )

    def _is_attended(self, call: RoutedCall) -> bool:
        return None in self._attended or call.stamp.session in self._attended

    async def _ask(self, call: RoutedCall, question: _Question) -> None:
        def publish(event_type: str, data: JsonObject) -> None:
            stamp = call.stamp
            self._events.publish(Event(type=event_type, data=data, session_id=stamp.session, client_turn_id=stamp.turn))

        self._open[call.id] = question
        publish("confirmation_requested", question.confirmation.wire())
        try:
            with call.clocks_stopped():
                await self._changes.until(lambda: question.allowed is not None or not self._is_attended(call))
        finally:
            del self._open[call.id]
            publish("confirmation_resolved", {"confirmationId": call.id, "allowed": bool(question.allowed)})

    @tool(kind="rpc", ns="host", read_only=True, timeout=0)
    async def person_attend(self, args: Attend, call: Call) -> None:
        """Say that a person is here to be asked, until this call is cancelled. It reports progress once that holds."""
        self._attended.append(args.session_id)
        try:
            call.progress(message="attending")
            await trio.sleep_forever()
        finally:
            self._attended.remove(args.session_id)
            self._changes.announce()

    @tool(kind="rpc", ns="host", read_only=True)
    async def confirmation_list(self) -> Confirmations:
        """List the calls that are waiting for a yes or no."""
        return Confirmations(confirmations=[question.confirmation for question in self._open.values()])

    @tool(kind="rpc", ns="host")
    async def confirmation_answer(self, args: AnswerConfirmation) -> None:
        """Allow or refuse a call that is waiting for a yes or no. The first answer counts."""
        question = self._open.get(args.confirmation_id)
        if not question or question.allowed is not None:
            raise PieError(ErrorCode.NOT_FOUND, "That call is no longer waiting for an answer. See confirmation_list.")
        question.allowed = args.allow
        self._changes.announce()
