"""Reading the Markdown files that people write for the agent."""

import re
import stat
from pathlib import Path

from pie_contracts import ErrorCode, PieError
from pie_sdk.storage import decode_text

MAX_BYTES = 1 << 20

_LINE_END = re.compile(r"\r\n?")


def fault(path: Path, line: int | None, cause: str) -> PieError:
    return PieError(ErrorCode.INVALID_FILE, located(path, line, cause))


def located(path: Path | str, line: int | None, text: str) -> str:
    return f"{path}, line {line}: {text}" if line else f"{path}: {text}"


def read_bytes(path: Path) -> bytes:
    try:
        status = path.stat()
        if not stat.S_ISREG(status.st_mode):  # Opening a pipe would hang every turn.
            raise fault(path, None, "this is not an ordinary file. Replace it with one.")
        if status.st_size > MAX_BYTES:
            raise fault(path, None, "it is over 1 MiB. Move the detail to other files, and link to them.")
        return path.read_bytes()
    except OSError as error:
        raise PieError(ErrorCode.INVALID_FILE, f"Cannot read {path}: {error.strerror}.") from None


def decode(data: bytes, path: Path) -> str:
    """The text, with `\\n` at the end of its lines."""
    text = _LINE_END.sub("\n", decode_text(data, path)).lstrip("\ufeff")
    if (null := text.find("\0")) >= 0:
        raise fault(path, text.count("\n", 0, null) + 1, "this is not UTF-8 text. Save it as UTF-8.")
    return text
