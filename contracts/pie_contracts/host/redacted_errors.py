"""What someone who is not the owner is told of a failure inside the host."""

from pie_contracts.errors import ErrorCode, PieError

_NO_MODEL = "The host has no model ready."
_PUBLIC_MESSAGES: dict[str, str] = {
    ErrorCode.INTERNAL: "It failed in the host.",
    ErrorCode.OUTCOME_UNKNOWN: "It may or may not have applied. Check before you repeat it.",
    ErrorCode.WORKER_UNAVAILABLE: "The part of the host that does this is not running.",
    ErrorCode.INVALID_FILE: "The host could not read a file.",
    ErrorCode.UNSUPPORTED_VERSION: "The host could not read a file.",
    ErrorCode.FILE_LOCKED: "A file is in use.",
    ErrorCode.STORAGE_FAILED: "The host could not save it.",
    ErrorCode.SESSION_LOCKED: "Another program has this session open.",
    ErrorCode.MODEL_NOT_CONFIGURED: _NO_MODEL,
    ErrorCode.MODEL_NOT_FOUND: _NO_MODEL,
    ErrorCode.MODEL_NOT_DOWNLOADED: _NO_MODEL,
    ErrorCode.DOWNLOAD_FAILED: _NO_MODEL,
    ErrorCode.MODEL_ERROR: "The model did not answer.",
    "NOT_INSTALLED": "The host is not set up for this part of voice.",
    "UPLOAD_FAILED": "The speech service did not answer.",
    "INVALID_RESPONSE": "The speech service's answer could not be used.",
}


def redacted(error: PieError) -> PieError:
    """Only the kind of failure, if its message may hold paths, addresses or a worker's output. Else the same error."""
    if error.code not in _PUBLIC_MESSAGES:
        return error
    advice = "The host's owner can see why with `piehost audit` or `piehost logs`."
    return PieError(error.code, f"{_PUBLIC_MESSAGES[error.code]} {advice}")
