"""Writing a file exactly once, and taking it back.

A record made before the rename could claim a write that never happened, and one made after could miss one that did. So
the intent is noted first and the record made last. After a crash between the two, the file says which it was.
So a record for which the disk has no room is only deferred: its write is done, and the intent stands in for it.
"""

import contextlib
import glob
import hashlib
import os
import re
from collections import defaultdict
from collections.abc import Callable, Collection
from pathlib import Path

import trio

from pie_contracts import ErrorCode, Model, PieError
from pie_contracts.host.undo import MAX_LISTED, Conflict, Difference, UndoPart
from pie_host_storage.archive import PEOPLE, RECENT_TURNS, is_turn, kind_of
from pie_host_storage.atomic import (
    check_writable,
    delete_file,
    drafted,
    is_half_written,
    is_read_only,
    private_folder,
    write_atomically,
    write_if_unchanged,
    writing,
)
from pie_host_storage.diffs import diff
from pie_host_storage.journal import FileChange, Journal, Record
from pie_host_storage.net_change import NetChange, States, blame
from pie_host_storage.paths import real
from pie_host_storage.served_call import ServedCall

KEPT_VERSION_BYTES = 512 * 1024 * 1024
_INTENT = "intent"
_PRUNE_EVERY = 100
_LOCKED = "is read-only, so check it out or make it writable"
_UNREADABLE = "unreadable"
_DIGESTS = re.compile(rb'"(?:before|after)":"([0-9a-f]{64})"')


class _Intent(Model):
    """The record of a write that is about to be made, and the journal's last number at that time."""

    record: Record
    after_number: int


class JournaledWriter:
    """Writes files through a worker's journal, keeps their earlier contents, and undoes the writes.

    Hold `lock` from reading a file until it has been written.
    """

    def __init__(self, journal: Journal, versions: Path, project: Path) -> None:
        self.lock = trio.Lock()
        self._journal = journal
        self._versions = versions
        self._project = real(project)
        self._unpruned_bytes = 0
        self._pruned_with: object = None
        """The archive's batches at that time. Versions fall out of use only when those change."""
        self._half_undone: Collection[str] = ()
        """The files of an undo that a crash cut short. One that is as it was before is that undo's own work."""
        if noted := journal.get_mark(_INTENT):
            intent = _Intent.model_validate(noted)
            files = intent.record.files or {}
            recorded = any(each.files == files for each in journal.records(after=intent.after_number))
            for path, change in () if recorded else files.items():
                self._finish_overwriting(Path(path), change)
            if not recorded and all(_state(Path(path)) == change.after for path, change in files.items()):
                journal._add(intent.record, defer=True)
            elif not recorded and len(files) > 1:
                self._half_undone = files
                return
            journal._clear_mark(_INTENT)

    def _finish_overwriting(self, path: Path, change: FileChange) -> None:
        """A file with hard links is written in place, so a crash can leave it half written."""
        with contextlib.suppress(OSError, PieError):
            before, after = self.version(change.before), self.version(change.after)
            if before is not None and after is not None and is_half_written(path.read_bytes(), before, after):
                write_atomically(path, after)

    async def write(
        self,
        call: ServedCall,
        path: Path,
        before: bytes | None,
        after: bytes | None,
        result: Model | None = None,
        *,
        effect: object = None,
        inverse: object = None,
    ) -> None:
        """Replace the file's contents, and journal the call. Once the write has begun, a cancel waits for it.

        With no `after`, the file is deleted. `effect` and `inverse` are for what the call changes besides the file.
        Without a `result`, it is only one step of its call.
        """
        digests = await trio.to_thread.run_sync(lambda: [self._store_version(data) for data in (before, after)])
        change = FileChange(before=digests[0], after=digests[1], folders=_missing_folders(path))
        record = Record.of(call, files={str(path): change}, result=result and result.wire(), part=not result or None)
        record.effect, record.inverse = effect, inverse
        await self._write_and_record(
            record, lambda: _put(path, None) if after is None else write_if_unchanged(path, before, after)
        )
        self._unpruned_bytes += len(after or b"") + len(before or b"")
        due = record.number % _PRUNE_EVERY == 0 and self._pruned_with is not self._journal._archive.batches
        if due or self._unpruned_bytes >= KEPT_VERSION_BYTES // 4:
            self._prune_versions()

    async def _write_and_record(self, record: Record, write: Callable[[], None]) -> None:
        self._journal.set_mark(_INTENT, _Intent(record=record, after_number=self._journal.last_number))
        try:
            await self._journal._unsynced.wait()  # Or a power cut could leave the write, and no way to undo it.
            await trio.to_thread.run_sync(write)
        except (PieError, trio.Cancelled):
            self._journal._clear_mark(_INTENT)
            raise
        self._journal._add(record, defer=True)
        self._journal._clear_mark(_INTENT)

    def _store_version(self, data: bytes | None) -> str | None:
        if data is None:
            return None
        digest = hashlib.sha256(data).hexdigest()
        if not (version := self._versions / digest).exists():
            with writing(self._versions):
                private_folder(self._versions)
            write_atomically(version, data, private=True)
        return digest

    def version(self, digest: str | None) -> bytes | None:
        """Raises `UNDO_EXPIRED` if it is no longer kept."""
        try:
            return None if digest is None else (self._versions / digest).read_bytes()
        except OSError:
            limit = f"Files are kept for the latest {RECENT_TURNS} turns, or else up to {KEPT_VERSION_BYTES >> 20} MiB."
            raise PieError(ErrorCode.UNDO_EXPIRED, f"This is too old to undo. {limit}") from None

    def recover(self, path: Path, digest_start: str) -> None:
        """Bring back a missing file that is named after its contents, if they are kept."""
        if not path.exists() and (kept := next(self._versions.glob(f"{glob.escape(digest_start)}*"), None)):
            _put(path, self.version(kept.name))

    def _prune_versions(self) -> None:
        """Keep all versions of the recent turns and of models' latest other calls, and older ones while they fit."""
        self._unpruned_bytes, self._pruned_with = 0, self._journal._archive.batches
        with contextlib.suppress(OSError, PieError):
            unwanted = {path.name.encode(): path for path in self._versions.iterdir()}
            room = KEPT_VERSION_BYTES
            recent: dict[str, set[object]] = defaultdict(set)
            for place, (group, text, is_line) in enumerate(self._journal._texts()):
                digests, units = _DIGESTS.findall(text), recent[kind_of(group)]
                unit = group if is_turn(group) else place
                if digests and group != PEOPLE and (is_line or is_turn(group)) and len(units) < RECENT_TURNS:
                    units.add(unit)
                for digest in digests:
                    if (path := unwanted.get(digest)) and ((room := room - path.stat().st_size) >= 0 or unit in units):
                        del unwanted[digest]
            for path in unwanted.values():
                path.unlink()

    async def diff(self, records: list[Record], spared: Collection[str] = ()) -> UndoPart:
        """`spared` are paths to leave as they are."""
        net = _net(records, spared)

        def compare() -> tuple[list[Difference], int, dict[str, str], States]:
            now = {path: _state(Path(path)) for path in net.after}
            absent = net.absent(now.get).difference(self._half_undone)
            changes = [
                self._difference(path, net, whole=n < MAX_LISTED, absent=path in absent)
                for n, path in enumerate(sorted(net.after, key=absent.__contains__))
            ]
            obstacles = {path: _obstacle(now[path]) for path in net.clashing(now.get)}
            locked = (path for path in net.after if path not in absent and is_read_only(Path(path)))
            return changes, len(absent), dict.fromkeys(locked, _LOCKED) | obstacles, now

        changes, absent, obstacles, now = await trio.to_thread.run_sync(compare)
        changed = (path for path, why in obstacles.items() if why != _LOCKED)
        later = {
            path: record
            for path, record in blame(self._journal, records, changed, _states_of).items()
            if _states_of(record)[1][path] == now[path]  # Otherwise another program has saved it since.
        }
        conflicts = [
            Conflict(subject=self._shown(path), message=why, call_id=later[path].call_id if path in later else None)
            for path, why in obstacles.items()
        ]
        return UndoPart(total=len(changes), absent=absent, changes=changes[:MAX_LISTED], conflicts=conflicts)

    async def undo(self, records: list[Record], call: ServedCall) -> UndoPart:
        async with self.lock:
            if not (part := await self.diff(records)).conflicts:
                await self.restore(records, Record.of(call, result=part.wire()))
            return part

    async def restore(self, records: list[Record], undo: Record, spared: Collection[str] = ()) -> None:
        """Put every file back and journal `undo`, or do neither. After a crash, doing it again finishes it."""
        absent = await trio.to_thread.run_sync(self.absent, records)
        net = _net(records, {*spared, *absent})
        folders = {path: each.folders for r in records for path, each in (r.files or {}).items() if not each.before}
        changes = {
            path: FileChange(before=net.after[path], after=net.before[path], folders=_missing_folders(Path(path)))
            for path in net.after
        }

        def put_back() -> None:
            done = []
            with contextlib.ExitStack() as drafts:  # All are written first, so a full disk leaves all as they are.
                moves = {path: self._ready(Path(path), digest, drafts) for path, digest in net.before.items()}
                if saved := net.clashing(lambda path: _state(Path(path))):
                    message = f'Nothing was changed, because "{self._shown(saved[0])}" was changed just now.'
                    raise PieError(ErrorCode.UNDO_CONFLICT, message)
                try:
                    for path, move in moves.items():
                        move()
                        done.append(path)
                except PieError:
                    for path in done:
                        _put(Path(path), self.version(net.after[path]))
                    raise
            made = {folder for path in done for folder in Path(path).parents[: folders.get(path, 0)]}
            for folder in sorted(made, reverse=True):
                with contextlib.suppress(OSError):  # Something else is in it.
                    folder.rmdir()

        if changes:
            undo.files = changes
            await self._write_and_record(undo, put_back)
        else:
            self._journal._add(undo)
        self._half_undone = ()

    def absent(self, records: list[Record]) -> set[str]:
        """The paths of the files that are already as they were before these records."""
        return _net(records, ()).absent(lambda path: _state(Path(path))).difference(self._half_undone)

    def _ready(self, path: Path, digest: str | None, drafts: contextlib.ExitStack) -> Callable[[], None]:
        data = self.version(digest)
        return (lambda: _put(path, None)) if data is None else drafts.enter_context(drafted(path, data))

    def _difference(self, path: str, net: NetChange, *, whole: bool, absent: bool) -> Difference:
        before, after = self.version(net.before[path]), self.version(net.after[path])
        return Difference(
            kind="file",
            action="created" if before is None else "deleted" if after is None else "changed",
            subject=self._shown(path),
            diff=diff(before or b"", after or b"") if whole else None,
            absent=absent or None,
        )

    def _shown(self, path: str) -> str:
        inside = Path(path).is_relative_to(self._project)
        return Path(path).relative_to(self._project).as_posix() if inside else path


def _put(path: Path, data: bytes | None) -> None:
    if data is not None:
        write_atomically(path, data)
    else:
        delete_file(path, sync=True)


def _states_of(record: Record) -> tuple[States, States]:
    files = (record.files or {}).items()
    return {path: change.before for path, change in files}, {path: change.after for path, change in files}


def _net(records: list[Record], spared: Collection[str]) -> NetChange:
    net = NetChange.of(records, _states_of)
    for path in net.after.keys() & spared:
        del net.before[path], net.after[path]
    return net


def _state(path: Path) -> str | None:
    try:
        if os.path.realpath(path) != str(path):  # A link has taken the place of the file, or of a folder above it.
            return _UNREADABLE
        if not path.exists():
            return _UNREADABLE if any(folder.is_file() for folder in path.parents) else None
        if not path.is_file():
            return _UNREADABLE
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError:
        return _UNREADABLE


def _obstacle(state: str | None) -> str:
    if state == _UNREADABLE:
        return "is no longer a plain file that can be read"
    return "was changed later" if state else "was deleted later"


def _missing_folders(path: Path) -> int:
    return sum(not folder.exists() for folder in path.parents)


def replaced_contents(path: Path, given: str) -> bytes | None:
    """What a write would replace. Raises `OSError`, or a `PieError` if the file is not ours to replace."""
    if not os.path.lexists(path):
        return None
    if not path.is_file():
        raise PieError(ErrorCode.INVALID_ARGUMENTS, f"{given} is not a plain file. Give another path.")
    check_writable(path, given)
    return path.read_bytes()
