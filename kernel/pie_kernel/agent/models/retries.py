"""Whether to ask a model again, and when."""

from pie_contracts import ErrorCode, PieError
from pie_contracts.workers.llm import ModelFault

MAX_RETRIES = 3
_MAX_WAIT_SECONDS = 120


def retry_delay(error: PieError, attempt: int) -> float | None:
    """How long to wait before retry number `attempt`, or None if there is to be none."""
    if attempt > MAX_RETRIES:
        return None
    if error.code == ErrorCode.OUTCOME_UNKNOWN:  # The llm worker went away. The next call waits for its successor.
        return 0
    fault = ModelFault.model_validate(error.details)
    delay = 2.0 ** (attempt - 1) if fault.retry_after_seconds is None else max(0, fault.retry_after_seconds)
    return delay if fault.retryable and delay <= _MAX_WAIT_SECONDS else None
