"""A provider's failure as a `MODEL_ERROR` that says whether asking again could help."""

import math
import re
import time
from collections.abc import Mapping
from email.utils import mktime_tz, parsedate_tz

from pie_contracts import ErrorCode, PieError
from pie_contracts.bus.codec import parse_json, to_json
from pie_contracts.workers.llm import ModelFault

# How much a server may send. The longest real replies have about a million characters.
MAX_EVENT_BYTES = 32 * 1024 * 1024
MAX_STREAM_BYTES = 256 * 1024 * 1024
MAX_REPLY_CHARACTERS = 8_000_000
MAX_BLOCKS = 10_000
MAX_HOURS = 3

_PERMANENT_KINDS = {
    "authentication_error",
    "billing_error",
    "content_filter",
    "context_length_exceeded",
    "insufficient_quota",
    "invalid_api_key",
    "invalid_image",
    "invalid_prompt",
    "invalid_request_error",
    "model_not_found",
    "not_found_error",
    "permission_error",
}

# No status or kind means this everywhere, so the text has to be read.
_OVERFLOW = re.compile(
    r"context_length_exceeded|context_window_exceeded|exceed_context_size|request_too_large"
    r"|(prompt|input) (is )?too long|maximum (context|prompt) length|reduce the length of the messages"
    r"|exceed\w* (the )?(model's |available |maximum )*context (window|size|length|limit)"
    r"|context (size|length|window) (has been |was )?exceeded|greater than the context length"
    r"|input token count.*exceeds|exceeded model token limit"
    r"|longer than the (model'?s )?context length|maximum allowed input length|range of input length should be"
    r"|prompt exceeds max length|context window exceeds limit|configured context size|decoded body exceeds"
    r"|prompt token count.*exceeds|too large for model with|input length exceeds|context.length.exceeded",
    re.IGNORECASE,
)
_WINDOW = re.compile(
    r"(?:maximum (?:context|prompt|allowed input) length|context (?:size|length))(?: is| of)? \(?(\d{3,9})\b"
    r"|(\d{3,9}) maximum"
)


def stated_window(message: str) -> int | None:
    """The window's size, if an overflow's message gives it."""
    return int(found[1] or found[2]) if (found := _WINDOW.search(message.replace(",", ""))) else None


def overflow_error(message: str, status: int | None = None) -> PieError:
    return PieError(ErrorCode.MODEL_ERROR, message, ModelFault(overflow=True, status=status).wire())


def model_error(
    message: str, *, retryable: bool = False, status: int | None = None, after: float | None = None
) -> PieError:
    details = ModelFault(retryable=retryable, status=status, retry_after_seconds=after)
    return PieError(ErrorCode.MODEL_ERROR, message, details.wire())


def limit_error(limit: str) -> PieError:
    return model_error(f"The server went past the limit of {limit}. Set maxTokens, or check the server.")


def check_stream(size: int) -> None:
    if size > MAX_STREAM_BYTES:
        raise limit_error(f"{MAX_STREAM_BYTES >> 20} MiB in one stream")


def http_error(status: int, headers: Mapping[str, str], body: str) -> PieError:
    error = _unwrap(_parsed(body))
    # A spent quota has the same status as a rate limit.
    retryable = _is_transient(status) and "insufficient_quota" not in _kinds(error)
    advice = {401: "Check the key. ", 404: "Check baseUrl and the model's id. "}.get(status, "")
    message = f"HTTP {status}. {advice}{_message(error)}".strip()
    if status == 413 or _overflows(error, status):
        return overflow_error(message, status)
    return model_error(message, retryable=retryable, status=status, after=_retry_after(headers))


def stream_error(body: object) -> PieError:
    """An error that came after status 200. The request was accepted, so an unknown one counts as transient."""
    body = _parsed(body) if isinstance(body, str) else body
    error = _unwrap(body)
    kinds = [*_kinds(error), *_kinds(body)]  # Over a WebSocket, the status is beside the error.
    status = next((int(kind) for kind in kinds if re.fullmatch(r"[45][0-9]{2}", kind)), None)
    if _overflows(error, status):
        return overflow_error(_message(error), status)
    retryable = _PERMANENT_KINDS.isdisjoint(kinds) and (status is None or _is_transient(status))
    headers = error.get("headers") if isinstance(error, dict) else None
    after = _retry_after({name.lower(): str(headers[name]) for name in headers}) if isinstance(headers, dict) else None
    message = _message(error) or "The server reported an error."
    return model_error(message, retryable=retryable, status=status, after=after)


def _parsed(body: str) -> object:
    try:
        return parse_json(body)
    except ValueError:
        return " ".join(body.split())


def _overflows(error: object, status: int | None) -> bool:
    """A limit on tokens per minute is often worded like one on the context."""
    return status != 429 and bool(_OVERFLOW.search(" ".join([*_kinds(error), _message(error)[:2000]])))


def _is_transient(status: int) -> bool:
    return status in (408, 429) or (status >= 500 and status not in (501, 505))


def _unwrap(body: object) -> object:
    if isinstance(body, list) and body:  # Gemini
        body = body[0]
    return body.get("error") or body if isinstance(body, dict) else body


def _kinds(error: object) -> list[str]:
    return [str(error.get(key)) for key in ("code", "type", "status")] if isinstance(error, dict) else []


def _message(error: object) -> str:
    message = error.get("message") or error.get("detail") or error if isinstance(error, dict) else error
    text = message if isinstance(message, str) else to_json(message)
    if not isinstance(error, dict):
        return text
    metadata = error.get("metadata")
    if isinstance(metadata, dict) and (raw := metadata.get("raw")):  # OpenRouter's own words say nothing of the cause.
        return f"{text}: {_message(_unwrap(_parsed(raw) if isinstance(raw, str) else raw))}"
    return f"{text} ({name})" if isinstance(name := error.get("param"), str) and name not in text else text


def _retry_after(headers: Mapping[str, str]) -> float | None:
    value = headers.get("retry-after", "")
    try:
        seconds = mktime_tz(date) - time.time() if (date := parsedate_tz(value)) else float(value)
    except (ValueError, OverflowError):
        return None
    return max(seconds, 0) if math.isfinite(seconds) else None
