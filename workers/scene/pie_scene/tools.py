"""The tools that read and edit a scene, and that open, import and export its files."""

import contextlib
import time
from collections.abc import AsyncIterator, Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import trio

from pie_contracts import Category, ErrorCode, PieError, Risk
from pie_contracts.bus.copies import is_playtest
from pie_contracts.bus.hooks import CheckAnswer, SearchAnswer, SearchRequest
from pie_contracts.bus.wire import AUTHORED, OWNER
from pie_contracts.wording import counted
from pie_contracts.world.characters import MakeCharacter
from pie_contracts.world.components import SETTABLE
from pie_contracts.world.edits import places
from pie_contracts.world.media import MediaVersions, WatchMedia
from pie_contracts.world.placement import PLACING
from pie_contracts.world.scene import (
    CastRay,
    DeletedPrefab,
    DeletePrefab,
    Edited,
    EditScene,
    Exported,
    ExportScene,
    FindOverlaps,
    Imported,
    ImportModel,
    Inspected,
    InspectObject,
    Library,
    OpenedLevel,
    OpenLevel,
    Page,
    QueryScene,
    RayHit,
    SavedPrefab,
    SavePrefab,
    SceneResult,
    is_empty_batch,
)
from pie_contracts.world.watch import AssetPart, ReadAsset, UploadModel
from pie_host_process.event_loop import AwakeClock
from pie_host_project.files.path_guard import confirm_write, resolve_inside
from pie_host_world.animated_models import Branch, check_animators
from pie_host_world.edits import MAX_BATCH_SECONDS, apply_edits, no_edits
from pie_host_world.geometry import Geometry
from pie_host_world.media import CheckMedia, check_new_media, media_users
from pie_host_world.overlap import overlap
from pie_host_world.queries import inspect, query
from pie_host_world.raycast import cast_ray
from pie_host_world.scene import LoadPrefab, ObjectChanges, Scene
from pie_scene.assets.media import ProjectMedia
from pie_scene.levels.file_checks import FileChecks
from pie_scene.levels.level import Level
from pie_scene.levels.prefab_updates import delete_prefab, save_prefab
from pie_scene.search_notes import component_notes, exact_note, placement_notes, unsupported_notes
from pie_scene.spatial_queries import query_shapes, run_query
from pie_scene.state import WorkerState
from pie_scene.undo import SceneUndoer
from pie_sdk import Call, Context, tool

if TYPE_CHECKING:
    from pie_host_world.gltf.importing import LoadedModel

_MODEL_SECONDS = 120.0
_MAX_LISTED_MEDIA = 200


class SceneTools:
    """The `scene_` tools, but for screenshots and play. Its lifespan makes the state that all the tools share."""

    _state: WorkerState
    _checks: FileChecks

    @contextlib.asynccontextmanager
    async def lifespan(self, context: Context) -> AsyncIterator[WorkerState]:
        self._state = state = WorkerState(context)
        self._checks = FileChecks(state)
        context.undo_with(SceneUndoer(state))
        async with state.levels.kept_in_step():
            yield state

    @tool(
        category=Category.SCENE_OPERATION,
        read_only=True,
        rare_arguments=["level", "layer"],
        brief_result="scene_values",
    )
    async def scene_query(self, args: QueryScene, call: Call) -> Page:
        """List the scene's objects that match every filter given, oldest first."""
        world = self._state.world(call)
        scene, page = await run_query(world, lambda scene, pace: (scene, query(scene, args, pace=pace)))
        if "bounds" in (args.include or ()):
            boxes = await self._state.geometry.bounds_of(scene, [scene.objects[match.id] for match in page.results])
            for match, box in zip(page.results, boxes, strict=True):
                match.bounds = box
        return world.with_notices(page)

    @tool(category=Category.SCENE_OPERATION, read_only=True, rare_arguments=["level"], brief_result="scene_values")
    async def scene_object_inspect(self, args: InspectObject, call: Call) -> Inspected:
        """Read one object: its local transform, world position and bounds, tags, components and children."""
        world = self._state.world(call)
        scene = await world.scene()
        found = inspect(scene, args.target)
        branch = Branch.to_play(scene, scene.objects[found.id])
        [found.bounds] = await self._state.geometry.bounds_of(scene, [scene.objects[found.id]])
        if branch.imported:
            await trio.to_thread.run_sync(branch.tell_clips, found, self._state.geometry, abandon_on_cancel=True)
        return world.with_notices(found)

    @tool(category=Category.SCENE_OPERATION, read_only=True, primary=False, brief_result="scene_values")
    async def scene_raycast(self, args: CastRay, call: Call) -> RayHit:
        """Find the first visible mesh or solid collider along a ray: the ground under a point, or a line of sight."""
        world = self._state.world(call)
        return world.with_notices(await query_shapes(world, cast_ray, args, self._state.geometry))

    @tool(category=Category.SCENE_OPERATION, read_only=True, primary=False, brief_result="scene_values")
    async def scene_overlap(self, args: FindOverlaps, call: Call) -> Page:
        """List the objects whose visible mesh or solid collider touches a sphere, a box or another object.

        Use it to see whether a place is free, what is in an area or a trigger, or what an object intersects.
        """
        world = self._state.world(call)
        return world.with_notices(await query_shapes(world, overlap, args, self._state.geometry))

    @tool(
        category=Category.SCENE_OPERATION,
        risk=Risk.MEDIUM,
        journaled=True,
        undoable=True,
        playtest_safe=True,
        normalizer="scene_edit",
        rare_arguments=["level", "layer", *PLACING[1:], *SETTABLE, "data"],
        brief_result="scene_objects",
    )
    async def scene_object_edit(self, args: EditScene, call: Call) -> Edited:
        """Create, update, duplicate or destroy scene objects, and get them back as they now are.

        Give only the fields to set; values are absolute. Duplicate and destroy include everything under the target.
        """
        if args.edits == [] and is_empty_batch(args.wire()):
            return no_edits(call.stamp.world)
        load, check = self._state.prefabs.load, ProjectMedia(self._state.project, call.stamp).check
        world, edit = self._state.world(call), partial(_apply_in_time, args, load, check, self._state.geometry)
        if isinstance(world, Level) and places(args):  # It may have to read a model, or to build an index.
            return await world.change(call, edit, is_slow=True)
        return await world.change(call, edit)

    @tool(category=Category.ASSET_OPERATION, risk=Risk.MEDIUM, journaled=True, undoable=True, primary=False)
    async def scene_prefab_save(self, args: SavePrefab, call: Call) -> SavedPrefab:
        """Save an object and all under it as a prefab. Saving over one updates its instances, in every level.

        scene_object_edit with `create` and `prefab` makes instances. Each keeps its place, its name and what was
        changed on it. To change all, edit one instance and save it. scene_prefab_delete removes one.
        """
        return await save_prefab(self._state, args, call)

    @tool(category=Category.ASSET_OPERATION, risk=Risk.MEDIUM, journaled=True, undoable=True, primary=False)
    async def scene_prefab_delete(self, args: DeletePrefab, call: Call) -> DeletedPrefab:
        """Delete a prefab, which removes its file. Its instances stay, in every level, as plain objects."""
        return await delete_prefab(self._state, args, call)

    @tool(category=Category.SCENE_OPERATION, primary=False, opens_level=True)
    async def scene_open(self, args: OpenLevel, call: Call) -> OpenedLevel:
        """Open another level by name, or create one. Every scene tool then works on it. Nothing is lost by leaving."""
        if call.stamp.world != AUTHORED:
            raise PieError(ErrorCode.FORBIDDEN, "Code that runs in a copy cannot change which level is open.")
        opened = await self._state.levels.open(args)
        return self._state.levels.named(opened.level).with_notices(opened)

    @tool(category=Category.SCENE_OPERATION, read_only=True, primary=False)
    async def scene_list(self, call: Call) -> Library:
        """List the project's levels, prefabs, images and sounds, and say which level is open."""
        levels, level, prefabs = self._state.levels.names(), self._state.level.name, self._state.prefabs.names()
        summary = (
            f'The project has {counted(len(levels), "level")} and {counted(len(prefabs), "prefab")}. "{level}" is open.'
        )
        if level not in levels:
            summary += " Its file is gone."
        if call.stamp.level != level and call.stamp.level in levels:
            summary += f' You are working in "{call.stamp.level}".'
        media = ProjectMedia(self._state.project, call.stamp)
        images, sounds = await trio.to_thread.run_sync(lambda: (media.paths("image"), media.paths("sound")))
        images, sounds = images[:_MAX_LISTED_MEDIA], sounds[:_MAX_LISTED_MEDIA]
        return Library(summary=summary, level=level, levels=levels, prefabs=prefabs, images=images, sounds=sounds)

    # An alias, so that it is this worker's even while an engine has the level.
    @tool(kind="rpc", journaled=True, alias=True, timeout=_MODEL_SECONDS)
    async def scene_save(self) -> None:
        """Write the built-in levels' edits to their files now. It fails if one of them stays unsaved."""
        await self._state.levels.save()
        if failures := [level.save_failure for level in self._state.levels.unsaved() if level.save_failure]:
            raise PieError(ErrorCode.STORAGE_FAILED, " ".join(failures))

    @tool(kind="rpc", hook="check", read_only=True, summed=True)
    async def scene_files_check(self) -> CheckAnswer:
        """Say which levels and prefabs cannot be read, and which levels cannot be saved."""
        return CheckAnswer(problems=await self._checks.problems())

    @tool(
        category=Category.ASSET_OPERATION,
        risk=Risk.MEDIUM,
        journaled=True,
        undoable=True,
        timeout=_MODEL_SECONDS,
        primary=False,
        playtest_safe=True,
        brief_result="scene_objects",
    )
    async def scene_import(self, args: ImportModel, call: Call) -> Imported:
        """Copy a glTF model into the project, and add it at the origin: a root, with an object for each node."""
        from pie_scene.assets.import_export import load_model  # Not at the top: a restart must be quick.

        return await self._import(call, lambda: load_model(self._state.project, args.path), partial(_place, args.name))

    @tool(
        category=Category.ASSET_OPERATION,
        risk=Risk.MEDIUM,
        journaled=True,
        undoable=True,
        timeout=_MODEL_SECONDS,
        primary=False,
        playtest_safe=True,
    )
    async def scene_character_make(self, args: MakeCharacter, call: Call) -> Imported:
        """Make an animated cartoon character in your colours, for a player, an enemy or an NPC. It needs no model file.

        Give as `parent` the object with the characterController. It then idles, walks, runs and jumps with no code.
        """
        from pie_scene.assets.character.placing import height_for, place_character
        from pie_scene.assets.import_export import load_character

        height = height_for(await self._state.world(call).scene(), args)
        return await self._import(call, lambda: load_character(args, height), partial(place_character, args))

    @tool(kind="rpc", risk=Risk.MEDIUM, journaled=True, undoable=True, timeout=_MODEL_SECONDS)
    async def scene_upload(self, args: UploadModel, call: Call) -> Imported:
        """Import a glTF model from its bytes."""
        from pie_scene.assets.import_export import load_upload

        return await self._import(
            call, lambda: load_upload(args.name, args.data, self._state.project), partial(_place, None)
        )

    @tool(kind="rpc", read_only=True, summed=True)
    async def scene_asset(self, args: ReadAsset, call: Call) -> AssetPart:
        """Read part of the .glb that an object's `source.asset` names, or of one of the project's images or sounds."""
        from pie_scene.assets.serving import read_asset

        return await trio.to_thread.run_sync(read_asset, self._state.project, await self._media_for(call), args)

    @tool(kind="rpc", read_only=True, summed=True, alias=True, timeout=0)
    async def scene_media_watch(self, args: WatchMedia, call: Call) -> MediaVersions:
        """Wait until any of these images and sounds has been made, changed or removed."""
        from pie_scene.assets.serving import changed_media

        return await changed_media(await self._media_for(call), args)

    @tool(
        category=Category.ASSET_OPERATION,
        risk=Risk.MEDIUM,
        journaled=True,
        undoable=True,
        timeout=_MODEL_SECONDS,
        primary=False,
    )
    async def scene_export(self, args: ExportScene, call: Call) -> Exported:
        """Write the scene to one self-contained glTF file, replacing an earlier export of that name.

        Use it to take the scene to another program. The level itself is saved without it.
        """
        from pie_scene.assets.import_export import export_scene

        world = self._state.world(call)
        objects = list((await world.scene()).objects.values())
        result, data = await trio.to_thread.run_sync(export_scene, self._state.project, objects, args.path, call.stamp)
        await confirm_write(self._state.project, args.path, call)
        await self._write(call, Path(result.path), data, result)
        return world.with_notices(result)

    @tool(kind="rpc", hook="search", depends_on=["scene_query"], read_only=True, summed=True, timeout=5)
    async def scene_search_notes(self, args: SearchRequest) -> SearchAnswer:
        """Give the fields of the components that a search names, and say what the built-in scene cannot do."""
        if note := exact_note(args.query):
            return SearchAnswer(notes=[note], exact=True)
        unsupported = [] if await self._state.engine_in(AUTHORED) else unsupported_notes(args.query)
        return SearchAnswer(notes=[*unsupported, *component_notes(args.query), *placement_notes(args.query)])

    async def _media_for(self, viewer: Call) -> ProjectMedia:
        if viewer.stamp.role == OWNER:
            return ProjectMedia(self._state.project)
        level = await self._state.level.scene()
        return ProjectMedia(
            self._state.project, viewer.stamp, {use.path for use in media_users(level.objects.values())}
        )

    async def _import(self, call: Call, load: Callable[[], "LoadedModel"], place: Callable[..., Imported]) -> Imported:
        world = self._state.world(call)
        await world.scene()  # A broken level fails the call before an asset is written.
        if call.stamp.world == AUTHORED:
            self._state.level_of(call.stamp).check_writable()
        model = await trio.to_thread.run_sync(load, abandon_on_cancel=True)
        asset = resolve_inside(self._state.project, model.asset)
        if not asset.exists():  # Its name is its contents' digest.
            if is_playtest(call.stamp.world):
                advice = "Import the model into a level once, and then a playtest can import it too."
                raise PieError(ErrorCode.FORBIDDEN, f"A playtest cannot add a file to pie/assets. {advice}")
            await self._write(call, asset, model.data)
        return await world.change(call, partial(place, model))

    async def _write(self, call: Call, path: Path, data: bytes, result: SceneResult | None = None) -> None:
        if result and call.stamp.world == AUTHORED:  # A call that is sent again is answered from the journal.
            result.level = self._state.level_of(call.stamp).name
        await self._state.write_file(call, path, str(path), data, result)


def _place(name: str | None, model: "LoadedModel", scene: Scene, _changes: ObjectChanges) -> Imported:
    from pie_host_world.gltf.importing import place_model

    return place_model(scene, model, name)


def _apply_in_time(
    args: EditScene,
    load_prefab: LoadPrefab,
    check: CheckMedia,
    geometry: Geometry,
    scene: Scene,
    changes: ObjectChanges,
) -> Edited:
    clock, cpu_deadline = AwakeClock(), time.process_time() + MAX_BATCH_SECONDS  # One slow edit looks like a pause.
    deadline = clock.current_time() + MAX_BATCH_SECONDS

    def is_overdue() -> bool:
        return clock.current_time() > deadline or time.process_time() > cpu_deadline

    edited = apply_edits(scene, args, changes, load_prefab, is_overdue, geometry)
    check_new_media(changes, check)
    for without_a_model in check_animators(scene, changes, geometry)[:1]:  # It may be given one by a later call.
        edited.summary += f" {without_a_model.message}"
    return edited
