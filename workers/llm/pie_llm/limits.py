"""How much a server may send. The longest real replies have about a million characters."""

from pie_contracts import PieError
from pie_llm.errors import model_error

MAX_EVENT_BYTES = 32 * 1024 * 1024
MAX_STREAM_BYTES = 256 * 1024 * 1024
MAX_REPLY_CHARACTERS = 8_000_000
MAX_BLOCKS = 10_000
MAX_HOURS = 3


def limit_error(limit: str) -> PieError:
    return model_error(f"The server went past the limit of {limit}. Set maxTokens, or check the server.")


def check_stream(size: int) -> None:
    if size > MAX_STREAM_BYTES:
        raise limit_error(f"{MAX_STREAM_BYTES >> 20} MiB in one stream")
