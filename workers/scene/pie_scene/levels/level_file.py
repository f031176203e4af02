"""Reading and replacing the file of a level or a prefab, in any encoding and within limits."""

import hashlib
from pathlib import Path

from pie_contracts import ErrorCode, PieError
from pie_host_storage.atomic import check_writable, drafted, is_read_only
from pie_host_storage.reencoding import encode_like
from pie_host_storage.user_files import MIB, decode_text, has_more_values, read_user_file
from pie_host_storage.watching import Version, version_of
from pie_host_world.level_format import parse_level
from pie_host_world.scene import Scene
from pie_host_world.transfer import no_collection

MAX_BYTES = 256 * MIB
MAX_VALUES = 25_000_000
_ADVICE = "Split it into smaller levels or prefabs."


class ConcurrentWriteError(Exception):
    """Someone else wrote the file just before we would have."""


def read_level(path: Path) -> bytes | None:
    return read_user_file(path, MAX_BYTES, _ADVICE)


def as_plain(data: bytes, path: Path) -> bytes:
    """A file's text as `LevelText` keeps it: in UTF-8, with no BOM and no CR."""
    if data.isascii() and b"\r" not in data and b"\0" not in data:
        return data
    return decode_text(data, path).replace("\r\n", "\n").replace("\r", "\n").encode()


def check_size(data: bytes, path: Path) -> None:
    """Also before a write, so that nothing is saved which could not be loaded."""
    if len(data) > MAX_BYTES or has_more_values(data, MAX_VALUES):
        limit = f"a level or a prefab may have {MAX_BYTES // MIB} MiB, and {MAX_VALUES:,} JSON values"
        raise PieError(ErrorCode.TOO_LARGE, f"{path}: {limit}. {_ADVICE}")


def decode_level(data: bytes, path: Path) -> Scene:
    check_size(data, path)
    with no_collection():  # It would take half the time of loading a large level.
        return parse_level(decode_text(data, path), path)


def check_savable(path: Path) -> None:
    check_writable(path)
    folder = path.parent
    while not folder.exists() and folder != folder.parent:
        folder = folder.parent
    if is_read_only(folder):
        raise PieError(ErrorCode.FORBIDDEN, f"The folder {folder} is read-only. Make it writable first.")


def in_file_encoding(path: Path, plain: bytes) -> bytes:
    return encode_like(read_level(path), plain.decode(), str(path), is_json=True)


def replace_level(path: Path, data: bytes, expected_digest: str | None) -> Version | None:
    """Raises `ConcurrentWriteError`. Returns the file's new version, or None if it has already changed again."""
    with drafted(path, data) as replace:
        if digest_of(read_level(path)) != expected_digest:
            raise ConcurrentWriteError
        replace()
    version = version_of(path)
    return version if read_level(path) == data else None


def digest_of(data: bytes | None) -> str:
    return "" if data is None else hashlib.sha256(data).hexdigest()
