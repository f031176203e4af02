"""The project's levels, which share one journal, and which of them is open."""

import contextlib
from collections.abc import Callable
from pathlib import Path
from typing import NoReturn

import trio

from pie_contracts import PieError
from pie_contracts.scene import OpenedLevel, OpenLevel
from pie_scene.level import Level
from pie_scene.level_format import encode_level
from pie_scene.replay import levels_of
from pie_scene.shelf import Shelf
from pie_scene.summaries import count
from pie_sdk import Journal, tasks
from pie_sdk.storage import write_atomically

LEVELS = "pie/scenes"
SAVE_DELAY_SECONDS = 0.2
_RETRY_SECONDS = 2.0
_KEPT_LOADED_SECONDS = 60.0
_FIRST = "main"
_OPEN = "open"
_SETTLED = "settled"
"""The mark with the number up to which every record is in its level's file."""


class Levels:
    def __init__(
        self,
        project: Path,
        journal: Journal,
        announce: Callable[[str], None],
        on_opened: Callable[[str], None] = lambda _name: None,
    ) -> None:
        self.shelf = Shelf(project, LEVELS, "level")
        self._folder = project / LEVELS
        self.journal = journal
        self._announce = announce
        self._edited = tasks.Changes()
        self._opening = trio.Lock()
        self._known: dict[str, Level] = {}
        self.current = self.level(journal.get_mark(_OPEN) or _FIRST)
        self._on_opened = on_opened
        on_opened(self.current.name)
        self._worked_in: dict[str, float] = {}
        """When each level that is not open was last used."""
        for record in journal.records(after=self._settled):
            for name in levels_of(record):
                self.level(name).note_edit(record.number)

    @property
    def _settled(self) -> int:
        return self.journal.get_mark(_SETTLED) or 0

    def level(self, name: str) -> Level:
        """For a name that is known to be good."""
        if name not in self._known:
            self._known[name] = Level(self._folder / f"{name}.json", self.journal, self._announce, self._edited)
        return self._known[name]

    def unsaved(self) -> list[Level]:
        return [level for level in self._known.values() if level.unsaved]

    def names(self) -> list[str]:
        """The first level exists before it has a file."""
        return sorted({_FIRST, self.current.name, *self.shelf.names(), *(level.name for level in self.unsaved())})

    def find(self, name: str) -> Level | None:
        self.shelf.path(name)  # Refuses a name or a link that leads elsewhere.
        names = self.names()
        found = name if name in names else next((each for each in names if each.casefold() == name.casefold()), None)
        return self.level(found) if found else None

    def existing(self, name: str) -> Level:
        if not (level := self.find(name)):
            raise self.shelf.missing(name, "scene_open with `create` makes one.")
        return level

    def for_work(self, name: str | None) -> Level:
        """The level of a call's stamp. One that is not open stays loaded while it is in use."""
        if name is None or name == self.current.name:
            return self.current
        level = self.existing(name)
        self._worked_in[level.name] = trio.current_time()
        return level

    async def open(self, args: OpenLevel) -> OpenedLevel:
        """A level that cannot be read is not opened."""
        async with self._opening:
            if created := args.create and not self.find(args.name):
                await trio.to_thread.run_sync(write_atomically, self.shelf.path(args.name), encode_level([]))
            level = self.existing(args.name)
            objects = len((await level.scene()).objects)
            self.journal.set_mark(_OPEN, level.name)
            if level is not self.current:
                self.current = level
                self._on_opened(level.name)
            self._edited.announce()
            self._unload_others()
        return OpenedLevel(
            summary=f'Opened the {"new " if created else ""}level "{level.name}", with {count(objects, "object")}.',
            level=level.name,
            path=f"{LEVELS}/{level.name}.json",
            object_count=objects,
            created=created,
        )

    async def keep_saved(self) -> NoReturn:
        while True:
            await self._edited.until(self.unsaved)
            failing = all(level.save_failure for level in self.unsaved())
            await trio.sleep(_RETRY_SECONDS if failing else SAVE_DELAY_SECONDS)
            await self.save()

    async def save(self) -> None:
        for level in self.unsaved():
            await level.save()
        self._unload_others()
        settled = min((level.saved_number for level in self.unsaved()), default=self.journal.last_number)
        if settled > self._settled:
            with contextlib.suppress(PieError):  # It only saves time and room, and the next save does it again.
                self.journal.set_mark(_SETTLED, settled)
                self.journal.trim(settled)

    def _unload_others(self) -> None:
        recent = trio.current_time() - _KEPT_LOADED_SECONDS
        for level in self._known.values():
            if level is not self.current and self._worked_in.get(level.name, recent) <= recent:
                level.unload()
