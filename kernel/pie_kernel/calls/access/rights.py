"""What someone who is not the owner may call, and may learn of a failure."""

from pie_contracts import ErrorCode, PieError
from pie_contracts.workers.voice import FOR_PLAYERS, VoiceError

ROLE_RPCS = frozenset(
    {
        "chat_abort",
        "chat_get_state",
        "chat_send",
        "confirmation_answer",
        "confirmation_list",
        "events_read",
        "manifest",
        "person_attend",
        "question_answer",
        "question_list",
        "session_list",
        "session_new",
        "session_resume",
        "timeline_read",
        *FOR_PLAYERS,
    }
)
"""Each keeps its caller to what is their own. No tool is among them: a role's tools are for its model."""

_NO_MODEL = "The host has no model ready."
_TROUBLES: dict[str, str] = {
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
    VoiceError.NOT_INSTALLED: "The host is not set up for this part of voice.",
    VoiceError.UPLOAD_FAILED: "The speech service did not answer.",
    VoiceError.INVALID_RESPONSE: "The speech service's answer could not be used.",
}


def discreet(error: PieError) -> PieError:
    """The host's own troubles are told with paths, addresses and workers' output, so a role learns only the kind."""
    if error.code not in _TROUBLES:
        return error
    advice = "The host's owner can see why with `piehost audit` or `piehost logs`."
    return PieError(error.code, f"{_TROUBLES[error.code]} {advice}")
