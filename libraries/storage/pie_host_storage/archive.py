"""The lines that have left a log's window, kept on disk so that recent turns can be undone whole.

Each line belongs to a group: a turn, or else all that models or that people did outside turns. A turn has one file, and
each of the other two groups fills one after another. Files are counted by the kind of their group, so that no amount of
one kind pushes out another. The index is stored in the log, and changes in the same step that drops the lines from it.
"""

import contextlib
import functools
import os
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from pydantic import Field

from pie_contracts import Model, Stamp
from pie_contracts.bus.codec import fingerprint
from pie_contracts.bus.wire import OWNER
from pie_host_storage.atomic import private_folder, writing
from pie_host_storage.group_sync import sync_file

RECENT_TURNS = 20
PEOPLE = "person"
_KEPT_FILES = {
    "turn": (RECENT_TURNS, 50),
    "turn_of_a_role": (RECENT_TURNS, 50),
    "model": (RECENT_TURNS, 100),
    PEOPLE: (4, 4),
}
"""For each kind: how many are kept whatever their size, and how many while they fit in `_KEPT_BYTES` with those."""
_KEPT_BYTES = 128 * 1024 * 1024
_FULL_LINES, _FULL_BYTES = 2_000, 16 * 1024 * 1024
_NAMED_GROUPS = 1_000
_NUMBER = b'{"number":'


def group_of(stamp: Stamp) -> str:
    return turn_group(stamp.session, stamp.turn, stamp.role) if stamp.turn else stamp.origin


@functools.lru_cache(maxsize=256)
def turn_group(session: str | None, turn: str, role: str = OWNER) -> str:
    return f"{'turn' if role == OWNER else 'turn_of_a_role'}-{fingerprint([session, turn])[:16]}"


def kind_of(group: str) -> str:
    return group.partition("-")[0]


def is_turn(group: str) -> bool:
    return group.startswith("turn")


def numbered(number: int, line: bytes) -> bytes:
    """For a JSON object that has no number of its own."""
    return b"%b%d,%b" % (_NUMBER, number, line[1:])


class Leaving(NamedTuple):
    group: str
    time: float
    line: bytes
    """A JSON object that begins with its `number`."""


class Part(Model):
    """One file."""

    name: str
    group: str
    after: float = Field(description="It has all of its group's lines from after this time.")
    until: float = 0
    first_number: int
    last_number: int = 0
    lines: int = 0
    size: int = 0


class Index(Model):
    parts: list[Part] = Field(default_factory=list, description="The one with the newest line first.")
    forgotten: dict[str, float] = Field(default_factory=dict, description="By kind, the newest dropped line's time.")
    dropped: dict[str, float] = Field(
        default_factory=dict, description="The same by group, for the latest. No clock then decides for other turns."
    )


class Archive:
    def __init__(self, folder: Path, index: Index) -> None:
        self._folder = folder
        self._adopt(index)

    def _adopt(self, index: Index) -> None:
        self._index = index
        self.parts = index.parts
        self._turns = {part.group: part for part in index.parts if is_turn(part.group)}

    def forgotten(self, group: str | None = None) -> float:
        """This group's lines from up to this time may be gone. Without a group, anyone's."""
        if group is None:
            return max([0, *self._index.forgotten.values(), *self._index.dropped.values()])
        if part := self._turns.get(group):
            return part.after
        return self._index.dropped.get(group) or self._index.forgotten.get(kind_of(group), 0)

    def count(self, turn: str) -> int:
        return part.lines if (part := self._turns.get(turn)) else 0

    def read(self, part: Part) -> bytes:
        try:
            return (self._folder / part.name).read_bytes()
        except FileNotFoundError:
            return b""

    def having(self, word: bytes) -> list[Part]:
        return [part for part in self.parts if word in self.read(part)]

    def lines(self, parts: Iterable[Part], words: Iterable[bytes] = (b"",)) -> dict[int, bytes]:
        """By number, the lines of these files that have one of the words. One may be damaged."""
        found = {}
        for data in map(self.read, parts):
            if present := [word for word in words if word in data]:
                has_one = re.compile(b"|".join(map(re.escape, present))).search
                for line in filter(has_one, data.split(b"\n")):
                    if (number := _number_of(line)) is not None:
                        found[number] = line  # A trim that was cut short is done again, so the later copy is whole.
        return found

    def take(self, leaving: Iterable[Leaving], store: Callable[[Index], None]) -> None:
        """Keep these lines, oldest first. `store` puts the new index in the log. If anything raises, the old stands."""
        by_group: dict[str, list[Leaving]] = defaultdict(list)
        for each in leaving:
            by_group[each.group].append(each)
        grown = {group: self._grown(group, lines) for group, lines in by_group.items()}
        parts = {part.name: part for part in (*self.parts, *grown.values())}
        index = Index(forgotten=dict(self._index.forgotten), dropped=dict(self._index.dropped))
        for part, kept in _chosen(sorted(parts.values(), key=lambda part: -part.last_number)):
            if kept:
                index.parts.append(part)
            else:
                index.dropped[part.group] = max(part.until, index.dropped.pop(part.group, 0))
        for group in list(index.dropped)[:-_NAMED_GROUPS]:
            index.forgotten[kind_of(group)] = max(index.dropped.pop(group), index.forgotten.get(kind_of(group), 0))
        names = {part.name for part in index.parts}
        for group, part in grown.items():
            if part.name in names:
                self._append(self._folder / part.name, by_group[group])
        store(index)
        self._adopt(index)
        for path in self._folder.glob("*.jsonl"):
            if path.name not in names:
                with contextlib.suppress(OSError):  # The next trim tries again.
                    path.unlink()

    def _grown(self, group: str, lines: list[Leaving]) -> Part:
        first = _number_of(lines[0].line) or 0
        new = Part(name=f"{group}.{first}.jsonl", group=group, after=self.forgotten(group), first_number=first)
        old = next((part for part in self.parts if part.group == group), new)
        if not is_turn(group) and (old.lines >= _FULL_LINES or old.size >= _FULL_BYTES):
            old = new
        return old.model_copy(
            update={
                "until": max(old.until, *(each.time for each in lines)),
                "last_number": _number_of(lines[-1].line),
                "lines": old.lines + len(lines),
                "size": old.size + sum(len(each.line) for each in lines),
            }
        )

    def _append(self, path: Path, lines: list[Leaving]) -> None:
        with writing(path):
            private_folder(self._folder)
            path.touch(0o600)
            size = path.stat().st_size
            try:
                with path.open("ab") as file:
                    file.writelines(piece for each in lines for piece in (b"\n", each.line))
            except OSError:
                os.truncate(path, size)  # The disk is full, so give the room back.
                raise
        sync_file(path)


def _chosen(newest_first: list[Part]) -> Iterator[tuple[Part, bool]]:
    counts: dict[str, int] = defaultdict(int)
    sizes: dict[str, int] = defaultdict(int)
    for part in newest_first:
        kind = kind_of(part.group)
        counts[kind], sizes[kind] = counts[kind] + 1, sizes[kind] + part.size
        always, most = _KEPT_FILES[kind]
        yield part, counts[kind] <= always or (counts[kind] <= most and sizes[kind] <= _KEPT_BYTES)


def _number_of(line: bytes) -> int | None:
    digits = line[len(_NUMBER) : line.find(b",")]
    return int(digits) if line.startswith(_NUMBER) and digits.isdigit() else None
