"""The scene worker's capabilities."""

import contextlib
import logging
from collections.abc import AsyncIterator
from pathlib import Path

import trio

from pie_contracts import Category, PieError, Risk
from pie_contracts.scene import Edited, EditScene, Inspected, InspectObject, Page, QueryScene
from pie_scene.edits import apply_edits
from pie_scene.level import Level
from pie_scene.queries import inspect, query
from pie_scene.verbs import EDIT_VERBS
from pie_sdk import Call, Context, tool
from pie_sdk.tasks import background

log = logging.getLogger(__name__)

LEVEL_PATH = "pie/scenes/main.json"


class SceneTools:
    _project: Path
    _level: Level

    @contextlib.asynccontextmanager
    async def lifespan(self, context: Context) -> AsyncIterator[None]:
        def announce(message: str) -> None:
            log.warning("%s", message)
            context.publish("notice", {"message": message})

        self._project = context.project
        self._level = Level(context.project / LEVEL_PATH, context.open_journal(), announce)
        try:
            await self._level.scene()
        except PieError as error:
            announce(error.message)
        try:
            async with background() as nursery:
                nursery.start_soon(self._level.keep_saved)
                yield
        finally:
            with trio.CancelScope(shield=True):
                await self._level.save()

    @tool(category=Category.SCENE_OPERATION, read_only=True)
    async def scene_query(self, args: QueryScene) -> Page:
        """Find the scene's objects that match every filter given, oldest first. With no filter, list them all."""
        return self._level.with_notices(query(await self._level.scene(), args))

    @tool(category=Category.SCENE_OPERATION, read_only=True)
    async def scene_object_inspect(self, args: InspectObject) -> Inspected:
        """Read one object: its local transform, world position, tags, components and children."""
        return self._level.with_notices(inspect(await self._level.scene(), args.target))

    @tool(category=Category.SCENE_OPERATION, risk=Risk.MEDIUM, journaled=True, verbs=EDIT_VERBS)
    async def scene_object_edit(self, args: EditScene, call: Call) -> Edited:
        """Create, update, duplicate or destroy objects in the 3D scene, and get them back as they now are.

        Give only the fields to set; values are absolute. Create always makes a new object, even if the name is in use.
        Duplicate and destroy include everything under the target.
        """
        return await self._level.change(call, lambda scene, changes: apply_edits(scene, args, changes))
