"""State with no `project.json`, as release 0.1 left it. Its name is made from a path, which another may have now."""

import contextlib
import hashlib
import os
import re
from datetime import UTC, datetime
from pathlib import Path

from pie_contracts.bus.codec import parse_json
from pie_host_project.home import instance_id
from pie_host_project.identity.folders import birth_time
from pie_host_project.identity.record import is_clone

_SLACK = 2 * 10**9
_WRITTEN = re.compile(rb'"mark":"saving [^\n]*?"digest":"(\w{64})"|"after":"(\w{64})"')
_FILE = re.compile(rb'"files":\{("(?:[^"\\]|\\.)+")')
_MAX_COMPARED_BYTES = 64 << 20


def is_for_folder_at_its_path(state: Path, folder: Path) -> bool:
    """Not if the folder came to that path after the state was last used."""
    used = _last_used(state)
    if not used:
        return True
    if _is_restored(state):  # Then the folder may have been restored too, before it or after.
        return not cloned_since(folder, used)
    if (birth_time(folder) or 0) > used or cloned_since(folder, used):
        return False
    status = folder.stat()
    renamed = status.st_ctime_ns > max(used, status.st_mtime_ns)
    return not renamed or _holds_its_writes(state, folder) is not False


def path_moved_from(state: Path, folder: Path) -> Path | None:
    """The state's own path, if this folder is the one that was there: it is older, and has what the host wrote."""
    born, began = birth_time(folder), birth_time(state)
    if not (born and began and born <= began and (folder / "pie").is_dir()):
        return None
    old = own_path(state)
    if not old or (old.is_dir() and is_for_folder_at_its_path(state, old)):
        return None
    return old if _holds_its_writes(state, folder, old) else None


def cloned_since(folder: Path, time: int) -> bool:
    return (birth_time(folder / ".git") or 0) > time and is_clone(folder)


def _last_used(state: Path) -> int:
    times = [0]
    for path in (*state.glob("*"), *state.glob("logs/*"), *state.glob("sessions/*")):
        with contextlib.suppress(OSError):
            status = path.stat()
            times.append(max(status.st_mtime_ns, status.st_ctime_ns))
    return max(times)


def _is_restored(state: Path) -> bool:
    """It lacks the lock that every host leaves, or holds something that is older than its own folder."""
    times = []
    if (facts := state / "host.json").exists():
        if not (state / "host.lock").exists():
            return True
        times.append(facts.stat().st_mtime_ns)
    for session in state.glob("sessions/*.jsonl"):
        with contextlib.suppress(ValueError):
            began = datetime.strptime(session.name[:19], "%Y-%m-%dT%H-%M-%S").replace(tzinfo=UTC)
            times.append(int(began.timestamp()) * 10**9)
    return bool(times) and min(times) + _SLACK < (birth_time(state) or 0)


def _journals(state: Path) -> bytes:
    with contextlib.suppress(OSError):
        return b"".join(path.read_bytes() for path in state.glob("journals/*.jsonl"))
    return b""


def _files(journals: bytes) -> set[Path]:
    with contextlib.suppress(ValueError):
        return {Path(str(parse_json(name))) for name in set(_FILE.findall(journals))}
    return set()


def own_path(state: Path) -> Path | None:
    for session in state.glob("sessions/**/*.jsonl"):
        with contextlib.suppress(OSError, ValueError, KeyError, TypeError), session.open("rb") as lines:
            if instance_id(path := Path(parse_json(lines.readline())["cwd"])) == state.name:
                return path
    folders = {folder for file in _files(_journals(state)) for folder in file.parents}
    return next((folder for folder in folders if instance_id(folder) == state.name), None)


def _holds_its_writes(state: Path, folder: Path, old: Path | None = None) -> bool | None:
    """Whether a level or file is just as the host wrote it. None if it wrote none."""
    journals, old = _journals(state), old or folder
    if not (written := {(level or file).decode() for level, file in _WRITTEN.findall(journals)}):
        return None
    files = [folder / file.relative_to(old) for file in _files(journals) if file.is_relative_to(old)]
    for path in (*folder.glob("pie/scenes/*.json"), *files):
        with contextlib.suppress(OSError):
            comparable = path.is_file() and 0 < os.path.getsize(path) <= _MAX_COMPARED_BYTES  # noqa: PTH202
            if comparable and hashlib.sha256(path.read_bytes()).hexdigest() in written:
                return True
    return False
