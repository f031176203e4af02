"""The extension's state for the open .blend file."""

import uuid
from collections.abc import Callable
from pathlib import Path

import bpy
from bpy.types import Depsgraph

from ..errors import Json, PieError
from .editing.transaction import Effect, Transaction
from .gltf.assets import MeshAssets
from .objects.identities import ObjectIdentities
from .objects.index import ObjectIndex
from .undo.history import CallHistory

_EPOCH = "pie_host_epoch"


class OpenFile:
    """The ids, call history and mesh assets of the open file. Opening another file starts a new one."""

    def __init__(self) -> None:
        self.identities, self.history, self.assets = ObjectIdentities(), CallHistory(), MeshAssets()
        self.revision = 0
        """It grows whenever the scene may have changed."""
        # Blender empties this namespace when it opens a file, and not when it reloads scripts.
        self.epoch: str = bpy.app.driver_namespace.setdefault(_EPOCH, uuid.uuid4().hex)
        self._has_undo_step = not bpy.app.background

    @property
    def name(self) -> str:
        return Path(bpy.data.filepath).name or "untitled"

    @property
    def is_open(self) -> bool:
        return bool(bpy.app.driver_namespace.get(_EPOCH) == self.epoch)

    def on_change(self, depsgraph: Depsgraph | None = None) -> None:
        self.revision += 1
        self.assets.forget(depsgraph)

    def index(self) -> ObjectIndex:
        self.history.check_version()
        bpy.context.view_layer.update()
        return ObjectIndex(self.identities)

    def change(self, call_id: str, make: Callable[[Transaction], Json], turn: str | None = None) -> Json:
        """Run `make` as one transaction, which is also one step for Ctrl-Z."""
        if (mode := bpy.context.mode) not in ("OBJECT", "POSE"):  # In the others, an undo step holds only that mode's.
            problem = f"Blender is in {mode.replace('_', ' ').title()} mode, where objects cannot be edited"
            raise PieError("ENGINE_BUSY", f"{problem}. Ask the artist to go back to Object Mode.")
        work = Transaction(self.index())
        self._ensure_undo_step()
        try:
            result = make(work)
            work.check_dependants()
            effect = work.effect()
        except BaseException:
            work.roll_back()
            raise
        self._record(call_id, result, effect, turn)
        return result

    def run(self, call_id: str, act: Callable[[], Json]) -> Json:
        """Run code that may change anything. Only Ctrl-Z can take that back."""
        self.history.check_version()
        self._ensure_undo_step()
        result = act()
        if self.is_open:  # It may have opened another file.
            self._record(call_id, result, Effect({}, {}, {}), None)
        return result

    def _ensure_undo_step(self) -> None:
        """With no window, Blender keeps no step to go back to until it is asked for one."""
        if not self._has_undo_step:
            bpy.ops.ed.undo_push(message="Original")
            self._has_undo_step = True

    def _record(self, call_id: str, result: Json, effect: Effect, turn: str | None) -> None:
        self.history.add(call_id, result, effect, turn)
        self.revision += 1
        bpy.ops.ed.undo_push(message=f"Pie Host: {result.get('summary', 'a change')}"[:60])
