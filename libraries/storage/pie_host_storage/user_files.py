"""Reading a file that a person or a checkout has put there, and that may be anything."""

import contextlib
import stat
from collections.abc import Iterator
from pathlib import Path

from pie_contracts import ErrorCode, PieError
from pie_host_storage.charsets import UTF8, charset_of

MIB = 1 << 20


@contextlib.contextmanager
def reading(path: Path) -> Iterator[None]:
    """Turn the operating system's refusal into an error that names the file. A missing file only ends the block."""
    try:
        yield
    except FileNotFoundError:
        pass
    except OSError as error:
        raise PieError(ErrorCode.INVALID_FILE, f"Cannot read {path}: {error.strerror}.") from None


def read_user_file(path: Path, max_bytes: int, advice: str = "Make it smaller.") -> bytes | None:
    """None if there is no such file."""
    with reading(path), contextlib.suppress(NotADirectoryError):
        status = path.stat()
        if not stat.S_ISREG(status.st_mode):  # Reading a pipe or a device may never end.
            raise PieError(ErrorCode.INVALID_FILE, f"{path}: this is not an ordinary file. Replace it with one.")
        if status.st_size > max_bytes:
            raise PieError(ErrorCode.TOO_LARGE, f"{path}: it is over {max_bytes // MIB} MiB. {advice}")
        return path.read_bytes()
    return None


def read_user_text(path: Path, max_bytes: int) -> str | None:
    data = read_user_file(path, max_bytes)
    return None if data is None else decode_text(data, path)


def decode_text(data: bytes, path: Path) -> str:
    """The text of a file that a person may have saved, in whatever encoding, without its BOM."""
    charset = charset_of(data) or UTF8
    try:
        return charset.decode(data)
    except UnicodeDecodeError as error:
        line = error.object[: error.start].decode(charset.encoding, "replace").count("\n") + 1
        message = f"{path}, line {line}: this is not {charset.name.upper()}. Save it as UTF-8."
        raise PieError(ErrorCode.INVALID_FILE, message) from None


def read_text(path: Path) -> str | None:
    """None if there is no such file. Unlike `read_user_text`, it takes any size, and a pipe."""
    with reading(path):
        return decode_text(path.read_bytes(), path)
    return None


def has_more_values(json: bytes, limit: int) -> bool:
    """Judged by its commas and opening brackets, without parsing: a value can take 25 times its bytes in memory."""
    return len(json) > limit and sum(map(json.count, b",[{")) > limit
