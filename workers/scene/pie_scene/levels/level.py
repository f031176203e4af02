"""Keeping a scene, its file in the project and the journal in step.

The file is shared through git, so it cannot say how much of this machine's journal it holds. Two journal marks do:
`saving`, set before a write, and `saved`, set after it. Each has the file's digest and the last record in it.
"""

import contextlib
from collections.abc import AsyncIterator, Callable, Iterable, Iterator
from pathlib import Path
from typing import TypeVar

import trio

from pie_contracts import ErrorCode, Model, PieError
from pie_contracts.wording import counted, listing
from pie_contracts.world.scene import SceneResult
from pie_host_process import tasks
from pie_host_storage import folder_guard
from pie_host_storage.watching import Version, version_of
from pie_host_world.level_format import LevelText
from pie_host_world.prefabs.following import follow_prefabs
from pie_host_world.prefabs.instances import Instances
from pie_host_world.scene import HierarchyError, Scene, SceneEdit, SceneObject
from pie_scene.levels.level_file import (
    ConcurrentWriteError,
    as_plain,
    check_savable,
    check_size,
    decode_level,
    digest_of,
    in_file_encoding,
    read_level,
    replace_level,
)
from pie_scene.levels.prefabs import PREFABS, Prefabs
from pie_scene.levels.records import (
    Lines,
    effect_and_inverse,
    levels_of,
    lines_in,
    record_of_following,
    replay,
    save_unmerged,
)
from pie_scene.levels.reloads import ReloadHistory
from pie_sdk import Call, Journal

_MAX_OBJECTS_WITHOUT_A_THREAD = 20_000
"""With more, one edit could hold the event loop for seconds."""

_REPLACING_SECONDS = 0.1
"""An editor or a checkout may remove a file just before it writes the next."""

R = TypeVar("R", bound=SceneResult)


class _Mark(Model):
    """A file's digest, and the number of the last record that it holds."""

    digest: str = ""
    number: int = 0


class Level:
    """One authored scene. An edit is journaled at once and saved soon after, and a change to its file is loaded."""

    frame = 0
    """As it is drawn: no time passes in it."""

    def __init__(
        self,
        path: Path,
        journal: Journal,
        announce: Callable[[str], None],
        edited: tasks.Changes,
        key: str | None = None,
        on_missing: Callable[[], object] = lambda: None,
        prefabs: Prefabs | None = None,
    ) -> None:
        """`on_missing` is called when its file seems to be gone, and may `move` it. Instances follow `prefabs`."""
        self.name = path.stem
        self.key = key or self.name
        """What the journal knows it by, which a rename does not change."""
        self._on_missing = on_missing
        self._prefabs = prefabs
        self._expected: str | None = None
        self._plain = True
        """The file is UTF-8 with no BOM and no CR, as the text is."""
        self.save_failure: str | None = None
        self._path = path
        self._journal = journal
        self._announce = announce
        self._scene = Scene()
        self._text = LevelText()
        self._stale: set[str] = set()
        """The ids whose lines in the text are out of date."""
        self._file_lock = trio.Lock()
        self.changed = edited
        self._lent = self._writing = False
        self._returned = tasks.Changes()
        self._last_edit = 0
        self._saved = self._mark("saved")
        self._version: Version | None = None
        """The file as we last saw it. None makes the next call read it."""
        self._digest: str | None = None
        """Of the file that the scene was loaded from, or last saved as."""
        self._broken: PieError | None = None
        self._notices: list[str] = []
        self.reloads = ReloadHistory(journal, self.key)

    @property
    def saved_number(self) -> int:
        return self._saved.number

    @property
    def unsaved(self) -> bool:
        return self._last_edit > self._saved.number

    @property
    def has_had_file(self) -> bool:
        return bool(self._saved.digest)

    def last_saw(self, digest: str) -> bool:
        """Whether its file held this when it was last read or written."""
        writing = self._mark("saving").digest if self.unsaved else None
        return bool(digest) and digest in (self._saved.digest, self._digest, writing, self._expected)

    def expect(self, data: bytes) -> None:
        """Its file is about to be made with this."""
        self._expected = digest_of(data)

    def move(self, path: Path) -> None:
        self.name, self._path, self._version = path.stem, path, None

    def check_writable(self) -> None:
        """Before an edit is accepted that could not then be saved."""
        check_savable(self._path)

    async def scene(self) -> Scene:
        """The scene, with any change to its file or its prefabs taken in. It is good until the caller's next await."""
        while True:
            scene = await self._loaded()
            if not (self._prefabs and self._prefabs.needs_checking(scene)):
                return scene
            try:
                self.check_writable()
            except PieError:
                return scene
            if not (changed := self._prefabs.changed_for(scene)):
                return scene
            with trio.CancelScope(shield=True), self._lending():
                await self._follow(changed)

    async def _follow(self, prefabs: dict[str, list[SceneObject]]) -> None:
        files = listing([f"{PREFABS}/{name}.json" for name in prefabs])
        try:
            with self._scene.transaction() as changes:
                count = await trio.to_thread.run_sync(follow_prefabs, self._scene, prefabs)
                if changes:
                    self._journal._add(await trio.to_thread.run_sync(record_of_following, self.key, changes))
        except (HierarchyError, PieError) as error:
            self.notify(f'The instances in "{self.name}" could not follow {files}: {error}')
            return
        if changes:
            self.note_edit(self._journal.last_number, changes)
            self.notify(f'{counted(count, "instance")} in "{self.name}" followed a change to {files}.')

    async def may_link_to(self, prefab: str) -> bool:
        """Without loading it, if it is not loaded."""
        if self.unsaved or self._version == version_of(self._path):
            return prefab in (await self._loaded()).follower(Instances).linked
        data = await trio.to_thread.run_sync(lambda: as_plain(read_level(self._path) or b"", self._path))
        return b'"link"' in data and (not prefab.isascii() or f'"{prefab}"'.encode() in data)

    async def _loaded(self) -> Scene:
        if self._version == () and self._broken:
            self._on_missing()  # It may have come back under another name.
        # A save looks for changes from outside by itself, and no call should wait for it.
        while self._lent or not (self._writing or self._version == version_of(self._path)):
            await self._wait_for_return()
            if not self._writing and self._version != version_of(self._path):
                async with self._file_lock:
                    await self._catch_up()
        if self._broken:
            raise PieError.from_failure(self._broken.failure())
        return self._scene

    @contextlib.asynccontextmanager
    async def borrowed(self) -> AsyncIterator[Scene]:
        """The scene, which nobody else sees until the block ends. So the block may hand it to a thread."""
        scene = await self.scene()
        with self._lending():
            yield scene

    @contextlib.contextmanager
    def _lending(self) -> Iterator[None]:
        self._lent = True
        try:
            yield
        finally:
            self._lent = False
            self._returned.announce()

    async def _wait_for_return(self) -> None:
        await self._returned.until(lambda: not self._lent)

    async def change(self, call: Call, edit: SceneEdit[R], *, is_slow: bool = False) -> R:
        """Run `edit` and journal what it did. If either fails, the scene is as it was."""

        def run() -> tuple[R, tuple[Lines, Lines]]:
            return edit(scene, changes), effect_and_inverse({self.key: changes})

        async with self.borrowed() as scene:
            self.check_writable()
            with scene.transaction() as changes:
                is_large = is_slow or len(scene.objects) > _MAX_OBJECTS_WITHOUT_A_THREAD
                result, (effect, inverse) = await trio.to_thread.run_sync(run) if is_large else run()
                result.level = self.name  # A call that is sent again is answered from the journal.
                self._journal.commit(call, effect=effect, inverse=inverse, result=result)
            if changes:
                self.note_edit(self._journal.last_number, changes)
        return self.with_notices(result)

    def note_edit(self, record: int, ids: Iterable[str] = ()) -> None:
        self._last_edit = record
        self._stale.update(ids)
        self.changed.announce()

    def unload(self) -> None:
        """Free its memory until it is next used, unless it is in use or unsaved."""
        if not (self.unsaved or self._lent or self._file_lock.locked()):
            self._scene, self._text, self._stale, self._version, self._digest = Scene(), LevelText(), set(), None, None

    def with_notices(self, result: R) -> R:
        """Each notice is given once, but a failing save is mentioned until it works."""
        result.level = self.name
        result.notices = [*self._notices, *filter(None, [self.save_failure])] or None
        self._notices = []
        return result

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
            failure = f'The level "{self.name}" is not saved. The journal has its edits, and will try again. {error}'
            if failure != self.save_failure and not folder_guard.has_left():  # Then the host at its new place saves it.
                self._announce(failure)
            self.save_failure = failure
        else:
            if self.save_failure:
                self._announce(f'The level "{self.name}" is saved again.')
            self.save_failure = None

    async def _write(self) -> bool:
        """False if a change from outside came first."""
        await self._wait_for_return()
        self.check_writable()
        number = self._journal.last_number
        changed, self._stale = {key: self._scene.objects.get(key) for key in self._stale}, set()
        self._writing = True
        try:
            with trio.CancelScope(shield=True):  # Nothing else remembers which lines were stale.
                data = await trio.to_thread.run_sync(self._text.update, changed)
            if not self._plain:
                data = await trio.to_thread.run_sync(in_file_encoding, self._path, data)
            await trio.to_thread.run_sync(check_size, data, self._path)
            mark = _Mark(digest=await trio.to_thread.run_sync(digest_of, data), number=number)
            self._journal.set_mark(f"saving {self.key}", mark)
            await self._journal._unsynced.wait()  # Or a power cut could leave a file that is ahead of the journal.
            version = await trio.to_thread.run_sync(replace_level, path := self._path, data, self._digest)
            self._version = version if path == self._path else None
        except ConcurrentWriteError:
            self._version = None
            return False
        finally:
            self._writing = False
        self._digest = mark.digest
        self._set_saved(mark)
        return True

    async def _catch_up(self) -> None:
        # The version is taken before the file is read, so that a change in between is seen next time.
        while self._version != (version := version_of(self._path)):
            self._version = None  # No call may edit the old scene while the new one is loading.
            await self._wait_for_return()
            data = await trio.to_thread.run_sync(read_level, self._path)
            if data is None:
                folder_guard.check_in_place(self._path)
            if data is None and (self.has_had_file or self._digest):
                await self._note_missing()
                continue
            digest = await trio.to_thread.run_sync(digest_of, data)
            try:
                if digest != self._digest:
                    scene = Scene() if data is None else await trio.to_thread.run_sync(decode_level, data, self._path)
                    await self._load(scene, data or b"", digest)
            except PieError as error:
                if error.code == ErrorCode.STORAGE_FAILED:
                    raise
                self._broken = error
            else:
                if self._broken and self._broken.code == ErrorCode.NOT_FOUND:
                    self.notify(f'The level "{self.name}" has a file again.')
                self._broken = None
            self._version = version

    async def _note_missing(self) -> None:
        """To go on with an empty level would make a second file, beside the one that was moved."""
        self._on_missing()
        if not version_of(self._path):
            await trio.sleep(_REPLACING_SECONDS)
            self._on_missing()
        if version_of(self._path):
            return
        folder_guard.check_in_place(self._path)
        message = (
            f'{self._path} is gone: it was moved or deleted, or a checkout lacks it. So the level "{self.name}" cannot '
            "be used. Put the file back, open another level with scene_open, or make this one anew with its `create`."
        )
        if not (self._broken and self._broken.message == message):
            self._announce(message)
        self._broken, self._version = PieError(ErrorCode.NOT_FOUND, message), ()

    async def _load(self, scene: Scene, data: bytes, digest: str) -> None:
        """Make this the scene, with the unsaved edits on top."""
        saving = self._mark("saving")
        if saving.digest == digest and saving.number > self._saved.number:
            self._set_saved(saving)
        since = self._journal.records(after=self._saved.number) if self.unsaved else ()
        records = [record for record in since if self.key in levels_of(record)]
        plain = await trio.to_thread.run_sync(as_plain, data, self._path)
        text = await trio.to_thread.run_sync(LevelText.read, plain, scene)
        refused = await trio.to_thread.run_sync(replay, self.key, scene, records)
        if digest != (self._saved.digest if self._digest is None else self._digest):
            await self.reloads.add(None if self._digest is None else self._scene, scene)
        await trio.to_thread.run_sync(scene.take_over, self._scene)
        if refused:
            kept = await trio.to_thread.run_sync(save_unmerged, self.key, self._path, refused)
            self.notify(
                f"{self._path} was changed from outside, and loaded. {counted(len(refused), 'unsaved edit')} clashed "
                f"with it and went to {kept.name} beside it. Any others were applied on top."
            )
        elif self.unsaved and digest != self._saved.digest:
            self.notify(f"{self._path} was changed from outside, and loaded. The unsaved edits were applied on top.")
        elif not self.unsaved and digest != self._saved.digest:
            self._set_saved(_Mark(digest=digest, number=self._saved.number))
        self._scene, self._text, self._digest = scene, text or LevelText(), digest
        self._plain, self._expected = plain == data, None
        replayed = {key for record in records for key in lines_in(self.key, record.effect)}
        self._stale = replayed if text else set(scene.objects)

    def notify(self, message: str) -> None:
        self._notices.append(message)
        self._announce(message)

    def _mark(self, name: str) -> _Mark:
        return _Mark.model_validate(self._journal.get_mark(f"{name} {self.key}") or {})

    def _set_saved(self, mark: _Mark) -> None:
        self._saved = mark  # First, since it is true even if the journal cannot take it.
        self._journal.set_mark(f"saved {self.key}", mark)
