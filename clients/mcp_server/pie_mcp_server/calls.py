"""`tools/call`, and the two ways to put a confirmation to the client's user.

Until 2025-11-25 a server sends a request of its own in the middle of the call. From 2026-07-28 it may not: it replies
with the form, and the client repeats its request with the answer. The host's call stays open in between, because a
nested confirmation comes after work that must not be done twice.
"""

import secrets
from dataclasses import dataclass, field

import trio
from mcp import MCPError, types
from mcp.server import ServerRequestContext
from mcp.server.streamable_http import MCP_SESSION_ID_HEADER
from mcp.types.version import HANDSHAKE_PROTOCOL_VERSIONS
from pydantic import ValidationError

from pie_contracts import ErrorCode, PieError
from pie_contracts.host.status import AnswerConfirmation, Confirmation
from pie_host_process.tasks import background
from pie_mcp_server.host_call import HostCall
from pie_mcp_server.translation import answer_of, failure_of, form_of, result_of, shows_forms
from pie_sdk import Client

_PARKED_SECONDS = 600  # Nothing tells us that a client has given up between two requests.
_FORM = "confirmation"
_THIS_PROCESS = f"mcp-{secrets.token_hex(8)}"


@dataclass
class _Parked:
    call: HostCall
    confirmation: Confirmation
    resumed: trio.Event = field(default_factory=trio.Event)


class Calls:
    def __init__(self, client: Client, nursery: trio.Nursery) -> None:
        self._client = client
        self._nursery = nursery
        self._parked: dict[str, _Parked] = {}

    async def call_tool(
        self, context: ServerRequestContext, params: types.CallToolRequestParams
    ) -> types.CallToolResult | types.InputRequiredResult:
        try:
            if params.request_state is None:
                attended = shows_forms(context.session.client_capabilities)
                call = HostCall(self._client, params.name, params.arguments or {}, attended, _client_of(context))
                self._nursery.start_soon(call.run)
                return await self._see_through(context, call)
            parked = self._resume(params.request_state, params)
            answer = answer_of(parked.confirmation, (params.input_responses or {}).get(_FORM))
            return await self._see_through(context, parked.call, answer)
        except PieError as error:
            return failure_of(error)

    async def _see_through(
        self, context: ServerRequestContext, call: HostCall, answer: AnswerConfirmation | None = None
    ) -> types.CallToolResult | types.InputRequiredResult:
        try:
            while True:
                if answer:
                    await call.answer(answer)
                outcome = await call.advance(context.session.report_progress)
                if not isinstance(outcome, Confirmation):
                    return result_of(outcome)
                if context.protocol_version not in HANDSHAKE_PROTOCOL_VERSIONS:
                    return self._park(_Parked(call, outcome))
                answer = await _elicit(context, call, outcome)
        except BaseException:
            call.cancel()
            raise

    def _park(self, parked: _Parked) -> types.InputRequiredResult:
        state = secrets.token_hex(16)
        self._parked[state] = parked

        async def expire() -> None:
            with trio.move_on_after(_PARKED_SECONDS):
                await parked.resumed.wait()
            if self._parked.pop(state, None):
                parked.call.cancel()

        self._nursery.start_soon(expire)
        form = types.ElicitRequest(params=form_of(parked.confirmation))
        return types.InputRequiredResult(input_requests={_FORM: form}, request_state=state)

    def _resume(self, state: str, params: types.CallToolRequestParams) -> _Parked:
        if not (parked := self._parked.get(state)):
            raise PieError(
                ErrorCode.OUTCOME_UNKNOWN,
                f"The answer came too late for {params.name}: the confirmation has expired, or the server has "
                "restarted. Check what the call had done by then before you repeat it.",
            )
        if (params.name, params.arguments or {}) != (parked.call.name, parked.call.arguments):
            raise PieError(
                ErrorCode.INVALID_ARGUMENTS, "This requestState is another call's. Repeat that one unchanged."
            )
        del self._parked[state]
        parked.resumed.set()
        return parked


def _client_of(context: ServerRequestContext) -> str:
    """Over HTTP with no session, only its name tells one client from another."""
    if context.request is None:
        return _THIS_PROCESS
    said = context.session.client_params
    return f"mcp-{context.request.headers.get(MCP_SESSION_ID_HEADER) or (said and said.client_info.name)}"[:256]


async def _elicit(
    context: ServerRequestContext, call: HostCall, confirmation: Confirmation
) -> AnswerConfirmation | None:
    """None if the form was withdrawn, because its answer is no longer needed."""
    form = form_of(confirmation)
    async with background() as asking:

        async def withdraw_when_moot() -> None:
            await call.moved_past(confirmation)
            asking.cancel_scope.cancel()

        asking.start_soon(withdraw_when_moot)
        try:
            response = await context.session.elicit_form(form.message, form.requested_schema, context.request_id)
        except (MCPError, ValidationError):
            response = None
        return answer_of(confirmation, response)
    return None
