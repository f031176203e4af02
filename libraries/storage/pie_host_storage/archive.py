"""The records that have left a log's window, kept in SQLite so that recent turns can be undone whole.

Each record belongs to a group: a turn, or else all that models or that people did outside turns. Each kind of group has
its own quota, so that no amount of one kind pushes out another.

A trim commits records here, and only then rewrites the log. The log says where the archive ends, so what an
interrupted trim left here is ignored, and the next trim replaces it. A connection lasts for one operation: none is open
across a fork, or keeps Windows from moving the folder.
"""

import contextlib
import functools
import logging
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from pie_contracts import ErrorCode, PieError, Stamp
from pie_contracts.bus.codec import fingerprint
from pie_contracts.bus.wire import OWNER
from pie_contracts.errors import check_version
from pie_host_storage.atomic import delete_file, writing

if TYPE_CHECKING:
    from sqlite3 import Connection

log = logging.getLogger(__name__)

RECENT_TURNS = 20
PEOPLE = "person"
_QUOTAS = {
    "turn": (RECENT_TURNS, 50),
    "turn_of_a_role": (RECENT_TURNS, 50),
    "model": (RECENT_TURNS, 100),
    PEOPLE: (4, 4),
}
"""For each kind: how many units are kept whatever their size, and how many while they fit in `_KEPT_BYTES`."""
_KEPT_BYTES = 128 * 1024 * 1024
_UNIT_LINES, _UNIT_BYTES = 2_000, 16 * 1024 * 1024
"""Outside turns, either makes a unit. A turn is one unit at any size."""
_MAX_NAMED_TURNS = 1_000
"""Of those that were dropped. Older ones share their kind's horizon, and then a clock decides what is too old."""
_EVERYONE = ""

_VERSION = 1
_SCHEMA = f"""
PRAGMA auto_vacuum = FULL;
BEGIN;
CREATE TABLE batches (id INTEGER PRIMARY KEY, "group", since, until, first_number, last_number, lines, size);
CREATE TABLE records (batch INTEGER REFERENCES batches ON DELETE CASCADE, number, line, PRIMARY KEY (batch, number));
CREATE TABLE keys ( -- The batch's records from number `low` to `high` have the key.
    batch INTEGER REFERENCES batches ON DELETE CASCADE, key, low, high, PRIMARY KEY (batch, key, low)
) WITHOUT ROWID;
CREATE TABLE horizons (name PRIMARY KEY, time);
PRAGMA user_version = {_VERSION};
COMMIT;
"""


def group_of(stamp: Stamp) -> str:
    return turn_group(stamp.session, stamp.turn, stamp.role) if stamp.turn else stamp.origin


@functools.lru_cache(maxsize=256)
def turn_group(session: str | None, turn: str, role: str = OWNER) -> str:
    return f"{'turn' if role == OWNER else 'turn_of_a_role'}-{fingerprint([session, turn])[:16]}"


def kind_of(group: str) -> str:
    return group.partition("-")[0]


def is_turn(group: str) -> bool:
    return group.startswith("turn")


class ArchiveRow(NamedTuple):
    """A record of a log, with what it is archived by."""

    number: int
    group: str
    time: float
    keys: Sequence[str]
    """What it can be looked up by."""
    line: bytes


class ArchiveBatch(NamedTuple):
    """The records of one group that one trim moved. They are dropped together."""

    id: int
    group: str
    since: float
    """The group's horizon when it was made."""
    until: float
    first_number: int
    last_number: int
    lines: int
    size: int


class Archive:
    """The archive of the log at `log_path`. Its file is made by the first trim.

    `end` is the number of the log's oldest record. `trimmed_at` is that record's time, or 0 if the log is whole. With
    no file, as after release 0.1, everything up to that time counts as dropped.
    """

    def __init__(self, log_path: Path, end: int, trimmed_at: float) -> None:
        self._path = log_path.with_suffix(".sqlite")
        self._end, self._trimmed_at = end, trimmed_at
        self._reset()
        try:
            if self._path.exists() and self._path.stat().st_size:
                with self._transaction() as database:
                    self._load(database)
        except PieError:
            if self._path.exists():  # Otherwise it was damaged, and has been deleted.
                raise

    def _reset(self) -> None:
        self._stored: list[ArchiveBatch] = []
        self._horizons = {_EVERYONE: self._trimmed_at}
        """By group or kind, the time of the newest record that was dropped. The latest to change comes last."""
        self.extend_to(self._end)

    def _load(self, database: "Connection") -> None:
        self._stored = _batches(database)
        self._horizons = dict(database.execute("SELECT * FROM horizons ORDER BY rowid")) or self._horizons
        self.extend_to(self._end)

    def extend_to(self, end: int) -> None:
        """The records before this number have been added, and the log no longer has them."""
        self._end = end
        self.batches = [batch for batch in self._stored if batch.last_number < end]
        """Newest first."""
        self._turn_starts = {batch.group: batch.since for batch in self.batches if is_turn(batch.group)}
        self.counts: Counter[str] = Counter()
        """How many records each group has here."""
        for batch in self.batches:
            self.counts[batch.group] += batch.lines

    def horizon(self, group: str | None = None) -> float:
        """This group's records from up to this time may be gone. Without a group, anyone's."""
        horizons = self._horizons
        if group is None:
            return max(horizons.values())
        own = self._turn_starts.get(group, horizons.get(group) or horizons.get(kind_of(group), 0))
        return max(own, horizons[_EVERYONE])

    def find(self, batches: Sequence[ArchiveBatch], key: str) -> dict[int, bytes]:
        """By number, the lines of these batches that have this key."""
        query = """SELECT number, line FROM keys CROSS JOIN records USING (batch)
            WHERE batch = ? AND key = ? AND number BETWEEN low AND high"""  # CROSS makes SQLite begin with the keys.
        return self._select(batches, query, key)

    def scan(self, batches: Sequence[ArchiveBatch], *texts: bytes) -> dict[int, bytes]:
        """By number, all the lines of these batches, or only those that contain one of the texts."""
        wanted = " OR ".join(["instr(line, ?)"] * len(texts)) or "TRUE"
        return self._select(batches, f"SELECT number, line FROM records WHERE batch = ? AND ({wanted})", *texts)

    def _select(self, batches: Sequence[ArchiveBatch], query: str, *values: object) -> dict[int, bytes]:
        if not batches:
            return {}
        with self._transaction() as database:
            return dict(row for batch in batches for row in database.execute(query, (batch.id, *values)))

    def add(self, rows: Iterable[ArchiveRow]) -> None:
        """Store these, given oldest first, and drop what is over its quota. It is on the disk when this returns."""
        groups: dict[str, list[ArchiveRow]] = defaultdict(list)
        for row in rows:
            groups[row.group].append(row)
        if not groups:
            return
        with writing(self._path):
            self._path.touch(0o600)
        with self._transaction() as database:
            database.execute("DELETE FROM batches WHERE last_number >= ?", (self._end,))
            new = {self._insert_batch(database, group, its): its for group, its in groups.items()}
            for batch in self._drop_excess(database):
                new.pop(batch.id, None)
            for batch_id, its in new.items():
                _insert_rows(database, batch_id, its)
            database.commit()
            self._load(database)
        self._trimmed_at = max(self._trimmed_at, *(its[-1].time for its in groups.values()))

    def _insert_batch(self, database: "Connection", group: str, rows: list[ArchiveRow]) -> int | None:
        until, size = max(row.time for row in rows), sum(len(row.line) for row in rows)
        values = group, self.horizon(group), until, rows[0].number, rows[-1].number, len(rows), size
        return database.execute("INSERT INTO batches VALUES (NULL, ?, ?, ?, ?, ?, ?, ?)", values).lastrowid

    def _drop_excess(self, database: "Connection") -> list[ArchiveBatch]:
        dropped, horizons = _over_quota(_batches(database)), dict(self._horizons)
        for batch in reversed(dropped):
            horizons[batch.group] = max(batch.until, horizons.pop(batch.group, 0))
        for turn in [name for name in horizons if name != kind_of(name)][:-_MAX_NAMED_TURNS]:
            horizons[kind_of(turn)] = max(horizons.pop(turn), horizons.get(kind_of(turn), 0))
        database.executemany("DELETE FROM batches WHERE id = ?", [(batch.id,) for batch in dropped])
        database.execute("DELETE FROM horizons")
        database.executemany("INSERT INTO horizons VALUES (?, ?)", horizons.items())
        return dropped

    def edit_lines(self, edit: Callable[[bytes], bytes]) -> None:
        """Replace each line with what `edit` makes of it: all of them, or none."""
        if self._stored:
            with self._transaction() as database:
                database.create_function("edit", 1, edit)
                database.execute("UPDATE records SET line = edit(line) WHERE line != edit(line)")

    @contextlib.contextmanager
    def _transaction(self) -> Iterator["Connection"]:
        """A damaged file is deleted, since it would refuse every later trim, and with that every edit."""
        import sqlite3

        try:
            with contextlib.closing(sqlite3.connect(self._path)) as database, database:
                database.execute("PRAGMA foreign_keys = ON")
                database.execute("PRAGMA synchronous = EXTRA")  # Or a power cut could roll back the latest commit.
                if version := database.execute("PRAGMA user_version").fetchone()[0]:
                    check_version(self._path, version, _VERSION)
                else:
                    self._reset()  # The file is new, or was deleted while the log was open.
                    database.executescript(_SCHEMA)
                yield database
        except sqlite3.DatabaseError as error:
            if type(error) is not sqlite3.DatabaseError:  # Every cause but damage has a subclass.
                raise PieError(ErrorCode.STORAGE_FAILED, f"Cannot use {self._path}: {error}.") from None
            log.warning(message := f"{self._path} was damaged ({error}), so older changes can no longer be undone.")
            delete_file(self._path)
            self._reset()
            raise PieError(ErrorCode.STORAGE_FAILED, f"{message} Try again.") from None


def _batches(database: "Connection") -> list[ArchiveBatch]:
    return [*map(ArchiveBatch._make, database.execute("SELECT * FROM batches ORDER BY last_number DESC"))]


def _insert_rows(database: "Connection", batch: int | None, rows: list[ArchiveRow]) -> None:
    """A key that they all have, such as their turn, is stored once. That halves the time of a trim."""
    database.executemany("INSERT INTO records VALUES (?, ?, ?)", ((batch, row.number, row.line) for row in rows))
    shared = set(rows[0].keys).intersection(*(row.keys for row in rows))
    keys = [(batch, key, rows[0].number, rows[-1].number) for key in shared]
    keys += [(batch, key, row.number, row.number) for row in rows for key in row.keys if key not in shared]
    database.executemany("INSERT OR IGNORE INTO keys VALUES (?, ?, ?, ?)", keys)


def _over_quota(newest_first: list[ArchiveBatch]) -> list[ArchiveBatch]:
    """A turn's batches stay or go together, by the age of its newest."""
    units: dict[object, list[ArchiveBatch]] = defaultdict(list)
    for batch in newest_first:
        units[batch.group if is_turn(batch.group) else batch.id].append(batch)
    counts: dict[str, float] = defaultdict(float)
    sizes: dict[str, int] = defaultdict(int)
    dropped = []
    for batches in units.values():
        group, lines, size = batches[0].group, batches[0].lines, sum(batch.size for batch in batches)
        always, most = _QUOTAS[kind := kind_of(group)]
        sizes[kind] += size
        if counts[kind] >= (most if sizes[kind] <= _KEPT_BYTES else always):
            dropped += batches
        counts[kind] += 1 if is_turn(group) else min(1, max(lines / _UNIT_LINES, size / _UNIT_BYTES))
    return dropped
