"""Reading a request's arguments."""

import codecs
from typing import Any

from starlette.requests import ClientDisconnect, Request

from pie_contracts import ErrorCode, PieError
from pie_contracts.codec import parse_json
from pie_contracts.limits import MAX_BODY_BYTES

# A client that is hung up on while it is still sending sees a reset, not our reason, so read on for a while.
_MOST_DISCARDED_BYTES = 4 * MAX_BODY_BYTES


async def read_json(request: Request) -> Any:
    body, size = bytearray(), 0
    try:
        async for chunk in request.stream():
            size += len(chunk)
            if size <= MAX_BODY_BYTES:
                body += chunk
            elif size > _MOST_DISCARDED_BYTES:
                break
    except ClientDisconnect:
        raise PieError(ErrorCode.BAD_MESSAGE, "The connection closed before the body was complete.") from None
    if size > MAX_BODY_BYTES:
        raise PieError(ErrorCode.TOO_LARGE, f"A body may have {MAX_BODY_BYTES:,} bytes. Send a file's path instead.")
    try:
        return parse_json(bytes(body).removeprefix(codecs.BOM_UTF8).strip() or b"{}")
    except ValueError as error:
        raise PieError(ErrorCode.BAD_MESSAGE, f"The body is not valid JSON: {error}.") from None
