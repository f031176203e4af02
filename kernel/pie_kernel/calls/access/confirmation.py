"""A person's yes or no to a model's risky call."""

from dataclasses import dataclass, field

from pie_contracts import ErrorCode, JsonObject, PieError, Preview, Progress, Risk
from pie_contracts.agent.questions import Attention
from pie_contracts.bus.codec import fingerprint
from pie_contracts.bus.wire import OWNER
from pie_contracts.host.confirmations import AnswerConfirmation, Confirmation, Confirmations
from pie_host_project.settings import ConfirmMode
from pie_kernel.calls.access.policy import Policy
from pie_kernel.calls.access.presence import Interaction, Presence
from pie_kernel.calls.access.sites import Sites
from pie_kernel.calls.call import RoutedCall, routed_call
from pie_kernel.core.registry import KERNEL, Registry, RegistryEntry
from pie_sdk import Call, tool
from pie_sdk.bus.peer import new_call_id


@dataclass(eq=False)
class _Pending(Interaction[Confirmation]):
    answer: AnswerConfirmation | None = None
    by_default: bool = True
    """The call would have asked without any setting of the user's."""


@dataclass(eq=False)
class Confirmer:
    """Decides whether a model's call needs a yes, and asks a person for it."""

    _mode: ConfirmMode
    _presence: Presence
    _policy: Policy
    _registry: Registry
    _sites: Sites | None = None
    _open: dict[str, _Pending] = field(default_factory=dict)

    @property
    def wants_previews(self) -> bool:
        return self._mode != "allow"

    async def confirm(
        self, call: RoutedCall, entry: RegistryEntry, arguments: JsonObject, preview: Preview | None
    ) -> None:
        """For a model's call. Raises unless it needs no yes, or gets one."""
        if await self._is_known_site(call, preview):
            return
        declared, chosen = entry.declared, self._policy.setting(call.name).requires_confirmation
        if preview and preview.risk:
            call.risk = max(call.risk, preview.risk, key=list(Risk).index)
        by_default = call.risk.needs_yes if declared.requires_confirmation is None else declared.requires_confirmation
        if chosen or by_default:
            if self._mode == "allow":
                call.decision = "allowed"
            elif self._is_always_allowed(call):
                call.decision = "always"
            else:
                request = Confirmation(
                    confirmation_id=new_call_id(),
                    name=call.name,
                    display_name=declared.display_name,
                    risk=call.risk,
                    arguments=arguments,
                    preview=preview,
                    session_id=call.stamp.session,
                )
                async with call.turn_to_ask():
                    if self._is_always_allowed(call):  # The answer to the call before it.
                        call.decision = "always"
                    elif self._still_asks(call, by_default) and not await self._is_known_site(call, preview):
                        pending = _Pending(call, request, caller_asks=call.root.attended, by_default=by_default)
                        await self._get_yes(pending)
                        if self._sites and preview:
                            self._sites.agree(call.stamp, preview)
        call.approved = fingerprint(preview) if preview else None

    async def _is_known_site(self, call: RoutedCall, preview: Preview | None) -> bool:
        """Only for a call that has started, and so has had any yes that its tool needs."""
        return bool(call.started and self._sites and preview and await self._sites.allows(call.stamp, preview))

    def _still_asks(self, call: RoutedCall, by_default: bool) -> bool:
        return by_default or bool(self._policy.setting(call.name).requires_confirmation)

    def _is_always_allowed(self, call: RoutedCall) -> bool:
        return self._mode == "ask" and self._policy.setting(call.name).requires_confirmation is False

    async def _get_yes(self, pending: _Pending) -> None:
        call, preview = pending.call, pending.request.preview
        if self._mode == "ask" and (pending.caller_asks or self._presence.is_attended(call)):
            await self._ask(pending)
        if pending.answer and pending.answer.allow:
            call.decision = "confirmed"
            return
        if self._mode == "deny":
            call.decision, why = "denied", "this host refuses all such calls (--confirm deny)"
        elif pending.answer:
            reason = f': "{pending.answer.reason}"' if pending.answer.reason else ""
            call.decision, why = "declined", f"the user said no{reason}"
        else:
            call.decision, why = "unattended", "nobody is there to ask"
        what = f" {preview.summary}" if preview and preview.risk else ""
        raise PieError(
            ErrorCode.NOT_CONFIRMED,
            f"{call.name} was not run.{what} It needs a person's yes (its risk is {call.risk}), and {why}. "
            "Do not try it again; find another way or tell the user.",
            {"name": call.name, "decision": call.decision},
        )

    async def _ask(self, pending: _Pending) -> None:
        call, key = pending.call, pending.request.confirmation_id

        def tell_caller() -> None:
            if pending.caller_asks:
                call.root.on_progress(Progress(confirmation_id=key))

        self._open[key] = pending
        self._presence.publish(call, "confirmation_requested", pending.request.wire())
        try:
            tell_caller()
            attention = Attention(attention_id=key, kind="confirmation", title=f"Allow {call.name}?")
            await self._presence.wait(pending, attention)
        finally:
            del self._open[key]
            resolved = {"confirmationId": key, "allowed": bool(pending.answer and pending.answer.allow)}
            self._presence.publish(call, "confirmation_resolved", resolved)
            tell_caller()

    @tool(kind="rpc", ns="host", read_only=True, timeout=0)
    async def confirmation_request(self, args: Preview, call: Call) -> None:
        """For a tool in the middle of a call: get a person's yes for a risk that it has just found."""
        if not (asking := routed_call(call).parent):
            raise PieError(ErrorCode.FORBIDDEN, "Only a tool can ask this, nested in the call that it is serving.")
        if asking.stamp.origin == "model":
            entry = await self._registry.find(asking.name)
            preview = args.model_copy(update={"risk": args.risk or Risk.HIGH})
            await self.confirm(asking, entry, entry.checked(asking.arguments), preview)

    @tool(kind="rpc", ns="host", read_only=True, summed=True, for_roles=True)
    async def confirmation_list(self, call: Call) -> Confirmations:
        """List the calls that are waiting for a yes or no."""
        waiting = [each.request for each in self._open.values() if each.is_open_to(call.stamp)]
        return Confirmations(confirmations=waiting)

    @tool(kind="rpc", ns="host", for_roles=True)
    async def confirmation_answer(self, args: AnswerConfirmation, call: Call) -> None:
        """Allow a call that is waiting, once or always for its tool, or refuse it. The first answer counts."""
        pending = self._open.get(args.confirmation_id)
        if not (pending and pending.is_open_to(call.stamp)):
            raise PieError(ErrorCode.NOT_FOUND, "That call is no longer waiting for an answer. See confirmation_list.")
        if args.always and call.stamp.role != OWNER:
            raise PieError(ErrorCode.FORBIDDEN, "Only the owner may allow a tool for good. Leave `always` out.")
        if args.always and not args.allow:
            raise PieError(ErrorCode.INVALID_ARGUMENTS, "`always` goes with a yes. To always refuse, disable the tool.")
        if args.always and pending.request.offers_always:
            # If only the user's own setting made it ask, the tool's riskier calls go on asking.
            name, asks = pending.call.name, False if pending.by_default else None
            self._policy.set(name, self._policy.setting(name).model_copy(update={"requires_confirmation": asks}))
            self._registry.merge(KERNEL)
        pending.answer = args
        pending.end("answered")
