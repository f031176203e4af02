"""The capabilities that Blender serves."""

import base64
from collections.abc import Callable
from pathlib import Path

import bpy

from .errors import Json, PieError
from .host.calls import Call
from .host.frames import FrameClock
from .host.tasks import outcome
from .scene.document import OpenFile
from .scene.editing.edits import edit_scene
from .scene.editing.transaction import Transaction
from .scene.gltf.importing import as_file, import_model
from .scene.queries.search import inspect, query
from .scene.queries.spatial import cast_ray
from .scene.queries.watch import Viewers
from .scene.rendering.screenshots import take_screenshot
from .scene.runtime import use_runtime
from .scene.undo.plan import UndoPlan

_PROVIDES = [
    *("scene_query", "scene_object_inspect", "scene_object_edit", "scene_raycast", "scene_screenshot"),
    *("scene_import", "scene_upload", "scene_watch", "scene_asset", "scene_runtime", "world_info"),
    *("frame_join", "frame_next", "frame_wake"),
]
_AUTHORED = {"world": "authored"}


def current_scene() -> str:
    return str(bpy.context.scene.name)[:128]


class SceneProvider:
    """Makes Blender's claim, and dispatches each call to the code that serves it."""

    def __init__(self, document: Callable[[], OpenFile]) -> None:
        self.frames = FrameClock()
        self._document = document
        self._viewers = Viewers(document)

    def claim(self) -> Json:
        document = self._document()
        return {
            "title": f"Blender {bpy.app.version[0]}.{bpy.app.version[1]} ({document.name[:150]})",
            "provides": _PROVIDES,
            "lacks": ["components.animator", "components.morph", "components.environment", "components.particles"],
            "risks": {"scene_runtime": "high"},
            "epoch": document.epoch,
            "scene": current_scene(),
            "savedAt": document.history.saved_at,
        }

    async def serve(self, call: Call) -> Json | None:
        document, args = self._document(), call.args
        if call.step == "prepare":
            return None
        if call.step == "diff":
            return UndoPlan(document.index(), document.history, args["calls"]).report()
        if applied := document.history.find(call.id):
            return applied.result
        if call.replay == "recall":
            raise PieError("NOT_RUN", "That call was never applied to this file.")
        if call.step == "undo":
            undo = UndoPlan(document.index(), document.history, args["calls"])
            return undo.report() if undo.conflicts else self._change(call, undo.apply)
        match call.name:
            case "frame_join":
                await self.frames.join(call, document.name)
            case "frame_next":
                return await self.frames.next(call)
            case "frame_wake":
                self.frames.wake(call)
                return None
            case "scene_asset":
                return document.assets.read(args)
            case "scene_watch":
                return _AUTHORED | await self._viewers.watch(args)
            case "scene_screenshot":
                png, result = take_screenshot(document.index(), args)
                keep = {"data": base64.b64encode(png).decode(), "path": args.get("path")}
                kept = await outcome(call.nested("scene_screenshot_keep", keep))
                return _AUTHORED | result | {"path": kept["path"]}
        return _AUTHORED | self._serve_sync(call)

    def _serve_sync(self, call: Call) -> Json:
        document, args = self._document(), call.args
        match call.name:
            case "scene_query":
                return query(document.index(), document.assets, args)
            case "scene_object_inspect":
                return inspect(document.index(), document.assets, args)
            case "scene_raycast":
                return cast_ray(document.index(), args)
            case "world_info":
                return self.frames.info(document.name) | {"summary": f"Blender has {document.name} open."}
            case "scene_object_edit":
                return self._change(call, lambda work: edit_scene(work, document.assets, args))
            case "scene_import":
                path = Path(call.connection.host.now().project, Path(args["path"]).expanduser())
                return self._change(call, lambda work: import_model(work, document.assets, path, args.get("name")))
            case "scene_upload":
                with as_file("upload", base64.b64decode(args["data"])) as path:
                    return self._change(call, lambda work: import_model(work, document.assets, path, args["name"]))
            case "scene_runtime" if args["op"] == "call":
                call.begin_writing()
                return document.run(call.id, lambda: _AUTHORED | use_runtime(args))
            case "scene_runtime":
                return use_runtime(args)
        raise PieError("UNSUPPORTED", f"Blender does not provide {call.name}.")

    def _change(self, call: Call, make: Callable[[Transaction], Json]) -> Json:
        call.begin_writing()
        document = self._document()
        return document.change(call.id, lambda work: _AUTHORED | make(work), document.history.turn_of(call))
