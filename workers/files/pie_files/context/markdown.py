"""Reading the Markdown files that people write for the agent."""

import re
from pathlib import Path

from pie_contracts import ErrorCode, PieError
from pie_host_storage.paths import real
from pie_host_storage.user_files import MIB, decode_text, read_user_file

MAX_BYTES = MIB

_LINE_END = re.compile(r"\r\n?")


def file_error(path: Path, line: int | None, cause: str) -> PieError:
    return PieError(ErrorCode.INVALID_FILE, located(path, line, cause))


def located(path: Path | str, line: int | None, text: str) -> str:
    return f"{path}, line {line}: {text}" if line else f"{path}: {text}"


def read_bytes(path: Path) -> bytes:
    if path.is_symlink():
        from pie_host_project.secrets.files import secret_in

        if (secret := secret_in(path)) and secret.lines is None:  # It would go into a prompt.
            raise file_error(path, None, f"it is a link to {real(path).name}, and {secret.reason}. Remove the link.")
    if (data := read_user_file(path, MAX_BYTES, "Move the detail to other files, and link to them.")) is None:
        raise PieError(ErrorCode.INVALID_FILE, f"Cannot read {path}: No such file or directory.")
    return data


def decode(data: bytes, path: Path) -> str:
    """The text, with `\\n` at the end of its lines."""
    text = _LINE_END.sub("\n", decode_text(data, path)).lstrip("\ufeff")
    if (null := text.find("\0")) >= 0:
        raise file_error(path, text.count("\n", 0, null) + 1, "this is not UTF-8 text. Save it as UTF-8.")
    return text
