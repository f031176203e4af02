"""A person's yes or no to a model's risky call."""

from dataclasses import dataclass

from pie_contracts import Capability, ErrorCode, PieError, Risk
from pie_contracts.host import AnswerConfirmation, Confirmation, Confirmations
from pie_contracts.model import JsonObject
from pie_contracts.questions import Attention
from pie_kernel.calls.attendance import Attendance, Interaction
from pie_kernel.calls.call import RoutedCall
from pie_sdk import tool
from pie_sdk.settings import ConfirmMode


@dataclass(eq=False)
class _Pending(Interaction[Confirmation]):
    allowed: bool = False


class Confirmer:
    def __init__(self, mode: ConfirmMode, attendance: Attendance) -> None:
        self._mode = mode
        self._attendance = attendance
        self._open: dict[str, _Pending] = {}

    def is_needed(self, call: RoutedCall, capability: Capability) -> bool:
        return call.stamp.origin == "model" and capability.risk in (Risk.HIGH, Risk.CRITICAL) and self._mode != "allow"

    async def confirm(self, call: RoutedCall, capability: Capability, arguments: JsonObject) -> None:
        """Raises unless the answer is yes."""
        pending = _Pending(
            call, Confirmation(confirmation_id=call.id, name=call.name, risk=capability.risk, arguments=arguments)
        )
        if self._mode == "ask" and self._attendance.is_attended(call):
            await self._ask(pending)
        if pending.allowed:
            return
        if self._mode == "deny":
            why = "this host refuses all such calls (--confirm deny)"
        else:
            why = "the user said no" if pending.ending == "answered" else "nobody is there to ask"
        raise PieError(
            ErrorCode.NOT_CONFIRMED,
            f"{call.name} was not run. Its risk is {capability.risk}, so it needs a person's yes, and {why}. "
            "Do not try it again; find another way or tell the user.",
        )

    async def _ask(self, pending: _Pending) -> None:
        call = pending.call
        self._open[call.id] = pending
        self._attendance.publish(call, "confirmation_requested", pending.request.wire())
        try:
            attention = Attention(attention_id=call.id, kind="confirmation", title=f"Allow {call.name}?")
            await self._attendance.wait(pending, attention)
        finally:
            del self._open[call.id]
            resolved = {"confirmationId": call.id, "allowed": pending.allowed}
            self._attendance.publish(call, "confirmation_resolved", resolved)

    @tool(kind="rpc", ns="host", read_only=True)
    async def confirmation_list(self) -> Confirmations:
        """List the calls that are waiting for a yes or no."""
        return Confirmations(confirmations=[pending.request for pending in self._open.values() if not pending.ending])

    @tool(kind="rpc", ns="host")
    async def confirmation_answer(self, args: AnswerConfirmation) -> None:
        """Allow or refuse a call that is waiting for a yes or no. The first answer counts."""
        pending = self._open.get(args.confirmation_id)
        if not pending or pending.ending:
            raise PieError(ErrorCode.NOT_FOUND, "That call is no longer waiting for an answer. See confirmation_list.")
        pending.allowed = args.allow
        pending.end("answered")
