"""The scene worker's capabilities."""

import contextlib
import logging
from collections.abc import AsyncIterator
from pathlib import Path

import trio

from pie_contracts import Category, PieError, Risk
from pie_contracts.scene import (
    Edited,
    EditScene,
    Exported,
    ExportScene,
    Imported,
    ImportModel,
    Inspected,
    InspectObject,
    Page,
    QueryScene,
)
from pie_scene.edits import apply_edits
from pie_scene.level import Level
from pie_scene.queries import inspect, query
from pie_scene.stage import Stage
from pie_scene.undo import SceneUndoer
from pie_scene.verbs import EDIT_VERBS
from pie_sdk import Call, Context, tool
from pie_sdk.ledger import Ledger, replaced_contents
from pie_sdk.roots import resolve_inside
from pie_sdk.storage import writing
from pie_sdk.tasks import background

log = logging.getLogger(__name__)

LEVEL_PATH = "pie/scenes/main.json"
_MODEL_SECONDS = 120.0


class SceneTools:
    _stage: Stage

    @contextlib.asynccontextmanager
    async def lifespan(self, context: Context) -> AsyncIterator[Stage]:
        def announce(message: str) -> None:
            log.warning("%s", message)
            context.publish("notice", {"message": message})

        journal = context.open_journal()
        ledger = Ledger(journal, context.state / "versions/scene", context.project)
        level = Level(context.project / LEVEL_PATH, journal, announce)
        self._stage = Stage(context, ledger, level)
        context.undo_with(SceneUndoer(context.project, level, journal, ledger))
        try:
            await level.scene()
        except PieError as error:
            announce(error.message)
        try:
            async with background() as nursery:
                nursery.start_soon(level.keep_saved)
                yield self._stage
        finally:
            with trio.CancelScope(shield=True):
                await level.save()

    @tool(category=Category.SCENE_OPERATION, read_only=True)
    async def scene_query(self, args: QueryScene, call: Call) -> Page:
        """Find the scene's objects that match every filter given, oldest first. With no filter, list them all."""
        return self._stage.world(call).with_notices(query(await self._stage.world(call).scene(), args))

    @tool(category=Category.SCENE_OPERATION, read_only=True)
    async def scene_object_inspect(self, args: InspectObject, call: Call) -> Inspected:
        """Read one object: its local transform, world position, tags, components and children."""
        return self._stage.world(call).with_notices(inspect(await self._stage.world(call).scene(), args.target))

    @tool(category=Category.SCENE_OPERATION, risk=Risk.MEDIUM, journaled=True, undoable=True, verbs=EDIT_VERBS)
    async def scene_object_edit(self, args: EditScene, call: Call) -> Edited:
        """Create, update, duplicate or destroy objects in the 3D scene, and get them back as they now are.

        Give only the fields to set; values are absolute. Create always makes a new object, even if the name is in use.
        Duplicate and destroy include everything under the target.
        """
        return await self._stage.world(call).change(call, lambda scene, changes: apply_edits(scene, args, changes))

    @tool(category=Category.ASSET_OPERATION, risk=Risk.MEDIUM, journaled=True, undoable=True, timeout=_MODEL_SECONDS)
    async def scene_import(self, args: ImportModel, call: Call) -> Imported:
        """Add a glTF model to the scene, as a root object at the origin with an editable object for each node.

        The file is copied into the project. Edit the root to move, scale or colour the whole model.
        """
        from pie_scene.gltf.importing import load_model, place_model  # Not at the top: a restart must be quick.

        await self._stage.world(call).scene()  # A broken level fails the call before an asset is written.
        model = await trio.to_thread.run_sync(
            load_model, self._stage.context.project, args.path, abandon_on_cancel=True
        )
        if not (
            asset := resolve_inside(self._stage.context.project, model.asset)
        ).exists():  # Its name is its contents' digest.
            await self._write(call, asset, model.data)
        return await self._stage.world(call).change(call, lambda scene, _: place_model(scene, model, args.name))

    @tool(category=Category.ASSET_OPERATION, risk=Risk.MEDIUM, journaled=True, undoable=True, timeout=_MODEL_SECONDS)
    async def scene_export(self, args: ExportScene, call: Call) -> Exported:
        """Write the scene's active objects to one self-contained glTF file, replacing any file of that name.

        Use it to take the scene to another program. The level itself is saved without it.
        """
        from pie_scene.gltf.exporting import export_scene

        objects = list((await self._stage.world(call).scene()).objects.values())
        result, data = await trio.to_thread.run_sync(export_scene, self._stage.context.project, objects, args.path)
        await self._write(call, Path(result.path), data, result)
        return self._stage.world(call).with_notices(result)

    async def _write(self, call: Call, path: Path, data: bytes, result: Exported | None = None) -> None:
        async with self._stage.ledger.lock:
            with writing(path):
                before = await trio.to_thread.run_sync(replaced_contents, path, str(path))
            await self._stage.ledger.land(call, path, before, data, result)
