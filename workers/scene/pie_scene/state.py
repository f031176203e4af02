"""What the scene worker's tools share."""

import logging
from functools import partial
from pathlib import Path

import trio

from pie_contracts import Model, PieError, Stamp
from pie_contracts.bus.engines import EngineInfo, EngineList
from pie_contracts.bus.wire import AUTHORED, PLAY
from pie_contracts.world.frames import WORLD_ENDED
from pie_host_project.files.journaled_writes import JournaledWriter, replaced_contents
from pie_host_project.files.read_tracking import SeenFiles
from pie_host_storage.atomic import writing
from pie_host_storage.reencoding import encode_like
from pie_scene.assets.geometry import ProjectGeometry
from pie_scene.levels.level import Level
from pie_scene.levels.project_levels import Levels
from pie_scene.levels.records import Lines
from pie_scene.play.copy import Copy
from pie_sdk import Call, Context
from pie_sdk.client import peer_of

log = logging.getLogger(__name__)

World = Level | Copy
"""What a scene call acts on. Each has `scene`, `change` and `with_notices`."""


class WorkerState:
    """The project's levels, prefabs and assets, and the copies of a level that are running."""

    def __init__(self, context: Context) -> None:
        self.context, self.project = context, context.project
        self.journal = context.open_journal()
        self.file_writer = JournaledWriter(self.journal, context.state / "versions/scene", self.project)
        self.levels = Levels(
            self.project, self.journal, self.notify, lambda name: peer_of(context).send_hello(level=name)
        )
        self.prefabs = self.levels.prefabs
        self.geometry = ProjectGeometry(self.project)
        self.copies: dict[str, Copy] = {}
        self.how_play_ended: str | None = None
        """If the last game ended by itself."""
        self._seen = SeenFiles(self.project, context.state)

    @property
    def level(self) -> Level:
        """The one that is open."""
        return self.levels.current

    def level_of(self, stamp: Stamp) -> Level:
        """The one that this work is in, which a person may have left since."""
        return self.levels.for_work(stamp.level)

    def world(self, call: Call) -> World:
        return self.level_of(call.stamp) if call.stamp.world == AUTHORED else self.copy(call.stamp.world)

    def copy(self, name: str) -> Copy:
        if name not in self.copies:
            running = ", ".join([AUTHORED, *self.copies])
            advice = " play_start starts it." if name == PLAY else ""
            problem = (name == PLAY and self.how_play_ended) or f'The world "{name[:100]}" is not running.'
            raise PieError(WORLD_ENDED, f"{problem} There are: {running}.{advice}")
        return self.copies[name]

    async def engine_in(self, *worlds: str) -> EngineInfo | None:
        """The engine that has claimed any of these worlds from this worker."""
        engines = EngineList.model_validate(await self.context.call("engine_list", frame=True)).engines
        return next((engine for engine in engines if engine.world in worlds), None)

    def notify(self, message: str) -> None:
        log.warning("%s", message)
        self.context.publish("notice", {"message": message})

    async def write_file(self, call: Call, path: Path, shown: str, data: bytes, result: Model | None) -> None:
        """An undoable write. Errors call the file `shown`."""
        async with self.file_writer.lock:
            await self.write_locked(call, path, shown, data, result)

    async def write_locked(
        self,
        call: Call,
        path: Path,
        shown: str,
        data: bytes | None,
        result: Model | None,
        *,
        is_json: bool = False,
        lines: tuple[Lines, Lines] | tuple[None, None] = (None, None),
    ) -> None:
        """For a caller that holds the writer's lock. JSON keeps the encoding of the file that it replaces.

        With no `data`, the file is deleted.
        `lines` are the effect and the inverse of what the call does to levels, which is journaled with the write.
        """
        with writing(path):
            before = await trio.to_thread.run_sync(replaced_contents, path, shown)
        if is_json and before and data:
            data = await trio.to_thread.run_sync(partial(encode_like, is_json=True), before, data.decode(), shown)
        self._seen.check_output(call, path, before, data, shown)
        await self.file_writer.write(call, path, before, data, result, effect=lines[0], inverse=lines[1])
