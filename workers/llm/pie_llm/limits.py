"""How much a server may send. The longest real replies have about a million characters."""

from pie_contracts import PieError
from pie_llm.faults import fault

MOST_EVENT_BYTES = 32 * 1024 * 1024
MOST_STREAM_BYTES = 256 * 1024 * 1024
MOST_REPLY_CHARACTERS = 8_000_000
MOST_BLOCKS = 10_000
MOST_HOURS = 3


def beyond(limit: str) -> PieError:
    return fault(f"The server went past the limit of {limit}. Set maxTokens, or check the server.", retryable=False)


def check_stream(size: int) -> None:
    if size > MOST_STREAM_BYTES:
        raise beyond(f"{MOST_STREAM_BYTES >> 20} MiB in one stream")
