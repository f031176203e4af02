"""Holding a client's message to the host's limits before the MCP SDK decodes it."""

import contextlib

from mcp import types

from pie_contracts import PieError
from pie_contracts.bus.codec import outline, parse_message

_WRAPPERS = 2  # A tool's arguments are in `params`, which is in the request.


def check_message(text: bytes) -> None:
    with contextlib.suppress(ValueError):  # The SDK says what is wrong with text that is not JSON.
        parse_message(text, _WRAPPERS)


def refusal_of(text: bytes, error: PieError) -> types.JSONRPCError:
    """It has the request's id if that can be read, so that the client does not wait for an answer."""
    fields = outline(text)
    request_id = fields.get("id") if type(fields.get("id")) in (int, str) else None
    data = types.ErrorData(code=types.INVALID_REQUEST, message=error.message, data={"errorCode": error.code})
    return types.JSONRPCError(jsonrpc="2.0", id=request_id, error=data)
