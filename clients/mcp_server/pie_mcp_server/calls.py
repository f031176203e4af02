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
from pie_contracts.host.confirmations import AnswerConfirmation, Confirmation
from pie_host_process.tasks import background
from pie_mcp_server.tool_call_task import ToolCallTask
from pie_mcp_server.translation import answer_of, failure_of, form_of, result_of, shows_forms
from pie_sdk import Client

_MAX_SUSPENDED_SECONDS = 600  # Nothing tells us that a client has given up between two requests.
_FORM = "confirmation"
_THIS_PROCESS = f"mcp-{secrets.token_hex(8)}"


@dataclass
class _SuspendedCall:
    """A call that waits for its client to repeat the request with the answer to a confirmation."""

    call: ToolCallTask
    confirmation: Confirmation
    resumed: trio.Event = field(default_factory=trio.Event)


class CallHandler:
    """The handler of `tools/call`."""

    def __init__(self, client: Client, nursery: trio.Nursery) -> None:
        self._client = client
        self._nursery = nursery
        self._suspended: dict[str, _SuspendedCall] = {}

    async def call_tool(
        self, context: ServerRequestContext, params: types.CallToolRequestParams
    ) -> types.CallToolResult | types.InputRequiredResult:
        try:
            if params.request_state is None:
                attended = shows_forms(context.session.client_capabilities)
                call = ToolCallTask(self._client, params.name, params.arguments or {}, attended, _client_of(context))
                self._nursery.start_soon(call.run)
                return await self._run_to_outcome(context, call)
            suspended = self._resume(params.request_state, params)
            answer = answer_of(suspended.confirmation, (params.input_responses or {}).get(_FORM))
            return await self._run_to_outcome(context, suspended.call, answer)
        except PieError as error:
            return failure_of(error)

    async def _run_to_outcome(
        self, context: ServerRequestContext, call: ToolCallTask, answer: AnswerConfirmation | None = None
    ) -> types.CallToolResult | types.InputRequiredResult:
        try:
            while True:
                if answer:
                    await call.answer(answer)
                outcome = await call.advance(context.session.report_progress)
                if not isinstance(outcome, Confirmation):
                    return result_of(outcome)
                if context.protocol_version not in HANDSHAKE_PROTOCOL_VERSIONS:
                    return self._suspend(_SuspendedCall(call, outcome))
                answer = await _elicit(context, call, outcome)
        except BaseException:
            call.cancel()
            raise

    def _suspend(self, suspended: _SuspendedCall) -> types.InputRequiredResult:
        state = secrets.token_hex(16)
        self._suspended[state] = suspended

        async def expire() -> None:
            with trio.move_on_after(_MAX_SUSPENDED_SECONDS):
                await suspended.resumed.wait()
            if self._suspended.pop(state, None):
                suspended.call.cancel()

        self._nursery.start_soon(expire)
        form = types.ElicitRequest(params=form_of(suspended.confirmation))
        return types.InputRequiredResult(input_requests={_FORM: form}, request_state=state)

    def _resume(self, state: str, params: types.CallToolRequestParams) -> _SuspendedCall:
        if not (suspended := self._suspended.get(state)):
            raise PieError(
                ErrorCode.OUTCOME_UNKNOWN,
                f"The answer came too late for {params.name}: the confirmation has expired, or the server has "
                "restarted. Check what the call had done by then before you repeat it.",
            )
        if (params.name, params.arguments or {}) != (suspended.call.name, suspended.call.arguments):
            raise PieError(
                ErrorCode.INVALID_ARGUMENTS, "This requestState belongs to another call. Repeat that call unchanged."
            )
        del self._suspended[state]
        suspended.resumed.set()
        return suspended


def _client_of(context: ServerRequestContext) -> str:
    """Over HTTP with no session, only its name tells one client from another."""
    if context.request is None:
        return _THIS_PROCESS
    said = context.session.client_params
    return f"mcp-{context.request.headers.get(MCP_SESSION_ID_HEADER) or (said and said.client_info.name)}"[:256]


async def _elicit(
    context: ServerRequestContext, call: ToolCallTask, confirmation: Confirmation
) -> AnswerConfirmation | None:
    """None if the form was withdrawn, because its answer is no longer needed."""
    form = form_of(confirmation)
    async with background() as asking:

        async def withdraw_when_settled() -> None:
            await call.wait_until_settled(confirmation)
            asking.cancel_scope.cancel()

        asking.start_soon(withdraw_when_settled)
        try:
            response = await context.session.elicit_form(form.message, form.requested_schema, context.request_id)
        except (MCPError, ValidationError):
            response = None
        return answer_of(confirmation, response)
    return None
