"""Keeping a scene, its file in the project and the journal in step.

The file is shared through git, so it cannot say how much of this machine's journal it holds. Two journal marks do:
`saving`, set before a write, and `saved`, set after it. Each has the file's digest and the last record in it.
"""

import hashlib
from collections.abc import Callable
from pathlib import Path
from typing import NoReturn, TypeVar

import trio

from pie_contracts import ErrorCode, Model, PieError
from pie_contracts.codec import to_json
from pie_contracts.scene import SceneResult
from pie_scene.level_format import LevelEncoder, decode_level
from pie_scene.replay import effect_and_inverse, replay
from pie_scene.scene import Changes, Scene
from pie_scene.summaries import count
from pie_sdk import Call, Journal, tasks
from pie_sdk.journal import FileChange, Record
from pie_sdk.storage import write_atomically

SAVE_DELAY_SECONDS = 0.2
_RETRY_SECONDS = 2.0

R = TypeVar("R", bound=SceneResult)
M = TypeVar("M", bound=Model)
_Stamp = tuple[int, ...]


class _Mark(Model):
    digest: str = ""
    number: int = 0


class _OvertakenError(Exception):
    """Someone else wrote the file while we were about to."""


class Level:
    def __init__(self, path: Path, journal: Journal, announce: Callable[[str], None]) -> None:
        self._path = path
        self._journal = journal
        self._announce = announce
        self._scene = Scene()
        self._encoder = LevelEncoder()
        self._file_lock = trio.Lock()
        self._edited = tasks.Changes()
        self._saved = self._mark("saved")
        self._stamp: _Stamp | None = None
        """The file as we last saw it. None makes the next call read it."""
        self._digest: str | None = None
        """Of the file that the scene stands on."""
        self._broken: PieError | None = None
        self._notices: list[str] = []
        self._save_failure: str | None = None

    @property
    def unsaved(self) -> bool:
        return self._journal.last_number > self._saved.number

    async def scene(self) -> Scene:
        """The scene, with any change to the file loaded. It is good until the caller's next await."""
        if self._stamp != _stamp_of(self._path):
            async with self._file_lock:
                await self._catch_up()
        if self._broken:
            raise PieError.from_failure(self._broken.failure())
        return self._scene

    async def change(self, call: Call, edit: Callable[[Scene, Changes], R]) -> R:
        """Run `edit` and journal what it did. If either fails, the scene is as it was."""
        return self.with_notices(await self.transact(call, edit))

    async def transact(
        self, call: Call, edit: Callable[[Scene, Changes], M], files: dict[str, FileChange] | None = None
    ) -> M:
        scene = await self.scene()
        with scene.transaction() as changes:
            result = edit(scene, changes)
            effect, inverse = effect_and_inverse(changes)
            self._journal._add(Record.of(call, effect=effect, inverse=inverse, result=result, files=files or None))
        self._edited.announce()
        return result

    def with_notices(self, result: R) -> R:
        """Each notice is given once, but a failing save is mentioned until it works."""
        result.notices = [*self._notices, *filter(None, [self._save_failure])] or None
        self._notices = []
        return result

    async def keep_saved(self) -> NoReturn:
        while True:
            await self._edited.until(lambda: self.unsaved)
            await trio.sleep(_RETRY_SECONDS if self._save_failure else SAVE_DELAY_SECONDS)
            await self.save()

    async def save(self) -> None:
        """Write any unsaved edits. A failure is reported, not raised: the journal still has them."""
        try:
            async with self._file_lock:
                while self.unsaved:
                    await self._catch_up()
                    if self._broken:
                        raise PieError.from_failure(self._broken.failure())
                    if await self._write():
                        break
        except PieError as error:
            failure = f"The level is not saved. Its edits are safe in the journal, and it will be tried again. {error}"
            if failure != self._save_failure:
                self._announce(failure)
            self._save_failure = failure
        else:
            if self._save_failure:
                self._announce("The level is saved again.")
            self._save_failure = None

    async def _write(self) -> bool:
        """False if a change from outside came first."""
        number = self._journal.last_number
        data = await trio.to_thread.run_sync(self._encoder.encode, dict(self._scene.objects))
        mark = _Mark(digest=await trio.to_thread.run_sync(_digest_of, data), number=number)
        self._journal.set_mark("saving", mark)
        try:
            self._stamp = await trio.to_thread.run_sync(self._replace_file, data)
        except _OvertakenError:
            self._stamp = None
            return False
        self._digest = mark.digest
        self._set_saved(mark)
        self._journal.trim(number)
        return True

    def _replace_file(self, data: bytes) -> _Stamp | None:
        def check_untouched() -> None:
            if _digest_of(_read(self._path)) != self._digest:
                raise _OvertakenError

        write_atomically(self._path, data, before_replace=check_untouched)
        stamp = _stamp_of(self._path)
        return stamp if _read(self._path) == data else None

    async def _catch_up(self) -> None:
        # The stamp is taken before the file is read, so that a change in between is seen next time.
        while self._stamp != (stamp := _stamp_of(self._path)):
            self._stamp = None  # No call may edit the old scene while the new one is loading.
            data = await trio.to_thread.run_sync(_read, self._path)
            digest = _digest_of(data)
            try:
                if digest != self._digest:
                    scene = Scene() if data is None else await trio.to_thread.run_sync(decode_level, data, self._path)
                    await self._adopt(scene, digest)
            except PieError as error:
                if error.code == ErrorCode.STORAGE_FAILED:
                    raise
                self._broken = error
            else:
                self._broken = None
            self._stamp = stamp

    async def _adopt(self, scene: Scene, digest: str) -> None:
        """Make this the scene, with the unsaved edits on top."""
        saving = self._mark("saving")
        if saving.digest == digest and saving.number > self._saved.number:
            self._set_saved(saving)
        records = self._journal.records(after=self._saved.number)
        refused = await trio.to_thread.run_sync(replay, scene, records)
        if refused:
            kept = await trio.to_thread.run_sync(self._set_aside, refused)
            self._notify(
                f"{self._path} was changed from outside, and loaded. {count(len(refused), 'unsaved edit')} clashed "
                f"with it and went to {kept.name} beside it. Any others were applied on top."
            )
        elif self.unsaved and digest != self._saved.digest:
            self._notify(f"{self._path} was changed from outside, and loaded. The unsaved edits were applied on top.")
        elif not self.unsaved and digest != self._saved.digest:
            self._set_saved(_Mark(digest=digest, number=self._saved.number))
        self._scene, self._digest = scene, digest

    def _set_aside(self, records: list[Record]) -> Path:
        edits = [
            {"summary": each.result.get("summary", each.name), "before": each.inverse, "after": each.effect}
            for each in records
        ]
        data = to_json({"format": "pie-scene-unmerged", "version": 1, "edits": edits}, indent=1).encode()
        # Named by content, so that doing this again after a crash makes no second file.
        path = self._path.with_suffix(f".unmerged-{_digest_of(data)[:8]}.json")
        write_atomically(path, data)
        return path

    def _notify(self, message: str) -> None:
        self._notices.append(message)
        self._announce(message)

    def _mark(self, name: str) -> _Mark:
        return _Mark.model_validate(self._journal.get_mark(name) or {})

    def _set_saved(self, mark: _Mark) -> None:
        self._saved = mark  # First, since it is true even if the journal cannot take it.
        self._journal.set_mark("saved", mark)


def _stamp_of(path: Path) -> _Stamp:
    try:
        status = path.stat()
    except OSError as error:
        return (error.errno or 0,)
    return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns


def _read(path: Path) -> bytes | None:
    try:
        return path.read_bytes()
    except (FileNotFoundError, NotADirectoryError):
        return None
    except OSError as error:
        raise PieError(ErrorCode.INVALID_FILE, f"Cannot read {path}: {error.strerror}.") from None


def _digest_of(data: bytes | None) -> str:
    return "" if data is None else hashlib.sha256(data).hexdigest()
