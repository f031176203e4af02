"""A skill as players get it: its files by name, within the caps, and nothing that must stay with its authors."""

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import islice
from pathlib import Path

from pie_contracts import PieError
from pie_files.context.markdown import located, read_bytes
from pie_files.context.skill import ENTRY, guarded_folders, has_own_folder, owns_its_folder
from pie_host_project.secrets.keys import host_keys
from pie_host_storage.paths import real

MAX_COMPANIONS = 32
MAX_FILE_BYTES = 96 * 1024
MAX_SKILL_BYTES = 512 * 1024

SKILL_NAME = r"[A-Za-z0-9][A-Za-z0-9_-]{0,63}"
_PART = r"""[^./\\:*?"<>|\x00-\x1f\ud800-\udfff][^/\\:*?"<>|\x00-\x1f\ud800-\udfff]*"""
FILE_NAME = rf"{_PART}(?:/{_PART})*"

_MAX_NAMED = 8


@dataclass
class PackedSkill:
    """A skill's files as players get them, or the reasons why they cannot."""

    files: dict[str, bytes] = field(default_factory=dict)
    """By their paths in the skill, with `/`. The entry is SKILL.md."""
    faults: list[str] = field(default_factory=list)
    """With any, the skill cannot be given to players."""
    hidden: list[Path] = field(default_factory=list)
    """The dotfiles that were left out."""

    def refuse(self, path: Path, cause: str) -> None:
        self.faults.append(located(path, None, cause))


class Withheld:
    """What no skill of a project may give to players. One serves for all the skills that are packed together."""

    def __init__(self, project: Path) -> None:
        self.folders = guarded_folders(project)
        self.keys = [key.encode() for key in host_keys(project) if any(map(str.isdigit, key))]  # Not a dummy's words.


def pack_skill(entry: Path, withheld: Withheld) -> PackedSkill:
    packed, paths = PackedSkill(), {ENTRY: entry}
    if has_own_folder(entry):
        if not owns_its_folder(entry, withheld.folders):
            packed.refuse(entry, "its folder holds the project or the host's keys. Give the skill a folder to itself.")
            return packed
        found = islice(_companions(entry, packed), MAX_COMPANIONS + _MAX_NAMED + 1)
        paths |= {path.relative_to(entry.parent).as_posix(): path for path in found}
    if over := list(paths)[1 + MAX_COMPANIONS :]:
        cause = f"it has more than {MAX_COMPANIONS} companion files. Over the cap: {_first_names(over)}."
        packed.refuse(entry, f"{cause} Merge or remove some.")
    for name, path in paths.items():
        try:
            if why := _problem_with(name, path, entry):
                packed.refuse(path, why)
            elif _holds_a_key(data := read_bytes(path), path) or any(key in data for key in withheld.keys):
                packed.refuse(path, "it holds what looks like a key, and every player could read it. Take the key out.")
            else:
                packed.files[name] = data
        except PieError as error:
            packed.faults.append(error.message)
    sizes = {name: len(data) for name, data in packed.files.items()}
    if (total := sum(sizes.values())) > MAX_SKILL_BYTES:
        largest = _first_names([f"{name} ({_kb(sizes[name])})" for name in sorted(sizes, key=lambda n: -sizes[n])])
        packed.refuse(entry, f"its files come to {_kb(total)}, over {_kb(MAX_SKILL_BYTES)}. Remove some: {largest}.")
    return packed


def _companions(entry: Path, packed: PackedSkill) -> Iterator[Path]:
    """In an order that is the same on every machine. A link to a folder counts as a file, to be refused."""

    def unreadable(error: OSError) -> None:
        packed.refuse(Path(error.filename), f"{error.strerror}. Make the folder readable.")

    for folder, folders, files in os.walk(entry.parent, onerror=unreadable):
        names = sorted(name for name in (*folders, *files) if name != "__pycache__" and not name.endswith(".meta"))
        packed.hidden += [Path(folder, name) for name in names if name.startswith(".")]
        shown = [Path(folder, name) for name in names if not name.startswith(".")]
        folders[:] = [path.name for path in shown if path.name in folders and not path.is_symlink()]
        yield from (path for path in shown if path.name not in folders and path != entry)


def _problem_with(name: str, path: Path, entry: Path) -> str | None:
    from pie_host_project.secrets.files import is_named_secret

    if has_own_folder(entry) and path.is_symlink():
        target, folder = real(path), real(entry.parent)
        if not target.is_relative_to(folder):
            return "it is a link that leads outside the skill. Replace it with a copy."
        if target.is_dir() or not re.fullmatch(FILE_NAME, target.relative_to(folder).as_posix()):
            return "it is a link to a folder or a hidden file. Replace it with a copy."
    if not re.fullmatch(FILE_NAME, name):
        return "its name would not work on every player's machine. Rename it."
    if is_named_secret(path):
        return "it is named like a file of keys, and every player could read it. Move it out of the skill."
    if os.path.isfile(path) and (size := path.stat().st_size) > MAX_FILE_BYTES:  # noqa: PTH113 - never raises
        return f"it is {_kb(size)}, over {_kb(MAX_FILE_BYTES)}, the cap for a skill's file. Split it."
    return None


@lru_cache(maxsize=256)
def _holds_a_key(_contents: bytes, path: Path) -> bool:
    """Remembered, since a project that has no bundle is packed for each of a player's turns."""
    from pie_host_project.secrets.files import secret_in, text_of
    from pie_host_project.secrets.redaction import key_spans

    return bool(secret_in(path) or key_spans(text_of(path)))


def _kb(size: int) -> str:
    return f"{-(-size // 1024)} KB"


def _first_names(names: list[str]) -> str:
    return ", ".join(names[:_MAX_NAMED]) + (" and more" if len(names) > _MAX_NAMED else "")
