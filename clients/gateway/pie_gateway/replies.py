"""The one shape of a reply, and the HTTP status that fits each error."""

from starlette.responses import Response

from pie_contracts import ErrorCode, PieError
from pie_contracts.bus.codec import to_json
from pie_contracts.errors import envelope

STATUSES: dict[int, tuple[str, ...]] = {
    400: (ErrorCode.BAD_MESSAGE, ErrorCode.INVALID_ARGUMENTS),
    401: (ErrorCode.UNAUTHORIZED,),
    403: (
        ErrorCode.FORBIDDEN,
        ErrorCode.NOT_CONFIRMED,
        ErrorCode.OUTSIDE_ROOT,
        ErrorCode.TOOL_DISABLED,
        ErrorCode.BLOCKED,
    ),
    404: (ErrorCode.UNKNOWN_CAPABILITY, ErrorCode.NOT_FOUND, ErrorCode.SESSION_NOT_FOUND, ErrorCode.MODEL_NOT_FOUND),
    409: (
        ErrorCode.AMBIGUOUS,
        ErrorCode.CANCELLED,
        ErrorCode.FILE_CHANGED,
        ErrorCode.FILE_LOCKED,
        ErrorCode.IDEMPOTENCY_CONFLICT,
        ErrorCode.MODEL_NOT_CONFIGURED,
        ErrorCode.MODEL_NOT_DOWNLOADED,
        ErrorCode.SESSION_LOCKED,
        ErrorCode.SESSION_TURN_ACTIVE,
        ErrorCode.UNDO_CONFLICT,
    ),
    413: (ErrorCode.TOO_LARGE,),
    429: (ErrorCode.RATE_LIMITED, ErrorCode.BUDGET_EXCEEDED),
    500: (ErrorCode.INTERNAL, ErrorCode.RESTART_FAILED),
    502: (ErrorCode.OUTCOME_UNKNOWN, ErrorCode.MODEL_ERROR, ErrorCode.DOWNLOAD_FAILED),
    503: (ErrorCode.HOST_UNAVAILABLE, ErrorCode.WORKER_UNAVAILABLE, ErrorCode.ENGINE_BUSY, ErrorCode.NOT_RUN),
    504: (ErrorCode.DEADLINE_EXCEEDED,),
    507: (ErrorCode.STORAGE_FAILED,),
}
_STATUS_OF = {code: status for status, codes in STATUSES.items() for code in codes}
UNDERSTOOD_BUT_REFUSED = 422


def json_reply(value: object, status: int = 200) -> Response:
    return Response(to_json(value), status, {"X-Content-Type-Options": "nosniff"}, "application/json")


def refusal(error: PieError, call_id: str | None = None, status: int | None = None) -> Response:
    response = json_reply(envelope(call_id, None, error), status or _STATUS_OF.get(error.code, UNDERSTOOD_BUT_REFUSED))
    if error.code == ErrorCode.UNAUTHORIZED:
        response.headers["WWW-Authenticate"] = "Bearer"
    if isinstance(seconds := error.details.get("retryAfterSeconds"), int):
        response.headers["Retry-After"] = str(seconds)
    return response
