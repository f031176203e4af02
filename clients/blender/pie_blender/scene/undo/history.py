"""The calls that have been applied: so that none is applied twice, and so that the host can undo them.

The latest are also written into the scene, in the same step as their edits. Whichever state of the file is opened next,
a save or an autosave, it knows exactly the calls whose edits it has.
"""

import hashlib
import json
import time
from dataclasses import dataclass
from pathlib import Path

import bpy

from ...errors import Json, PieError
from ...host.calls import Call
from ..editing.transaction import Effect
from .states import datablocks, references

_PROPERTY = "pie_host"
_VERSION = 1
_KEPT = 2000
_KEPT_TURNS = 20
_KEPT_IN_FILE = 50
_TRIMMED_AT_ONCE = 200


@dataclass(frozen=True)
class AppliedCall:
    """A call's result, and its effect unless it is from before the file was opened."""

    result: Json
    time: float
    effect: Effect | None
    turn: str | None = None
    """None for a person's call."""


class CallHistory:
    """The recent calls that changed this file, by id."""

    def __init__(self) -> None:
        file = Path(bpy.data.filepath)
        stored = [scene[_PROPERTY] for scene in bpy.data.scenes if _PROPERTY in scene]
        self._newer = any(each.get("version", 0) > _VERSION for each in stored)
        stored = [] if self._newer else stored
        modified = file.stat().st_mtime if file.is_file() else 0
        self.saved_at: float = max((each.get("savedAt", 0) for each in stored), default=modified)
        self._forgotten_until = dict.fromkeys((False, True), self.saved_at)
        """For people's calls, and for those of turns."""
        self._trim_at = _KEPT + _TRIMMED_AT_ONCE
        self._outside_turns = 0
        self._calls = {
            key: AppliedCall(json.loads(result), self.saved_at, None)
            for each in stored
            for key, result in each.get("calls", {}).items()
        }

    def check_version(self) -> None:
        if self._newer:
            raise PieError("UNSUPPORTED_VERSION", "A newer Pie Host extension saved this file. Install that one.")

    def find(self, call_id: str) -> AppliedCall | None:
        return self._calls.get(_key(call_id))

    def effect_of(self, past: Json) -> Effect | None:
        """Of one of a step's `calls`. None if it was never applied."""
        applied = self.find(past["callId"])
        if applied and applied.effect:
            return applied.effect
        if applied or past["time"] <= self._forgotten_until[past.get("group", "person") != "person"]:
            kept = f"its latest {_KEPT_TURNS} turns and {_KEPT:,} other edits"
            raise PieError("UNDO_EXPIRED", f"Blender can undo {kept} since the file was opened.")
        return None

    def turn_of(self, call: Call) -> str | None:
        """An undo is kept with what it took back. A model's calls outside turns count as one for each `_KEPT`."""
        if call.stamp.get("turn"):
            return f"{call.stamp.get('session')}/{call.stamp['turn']}"
        if call.step:
            undone = (self.find(past["callId"]) for past in call.args["calls"])
            return next((each.turn for each in undone if each), None)
        if call.stamp.get("origin") != "model":
            return None
        self._outside_turns += 1
        return str(self._outside_turns // _KEPT)

    def add(self, call_id: str, result: Json, effect: Effect, turn: str | None) -> None:
        self._calls[_key(call_id)] = AppliedCall(result, time.time(), effect, turn)
        scene = bpy.context.scene
        if _PROPERTY not in scene:
            scene[_PROPERTY] = {"version": _VERSION, "calls": {}}
        calls = scene[_PROPERTY]["calls"]
        calls[_key(call_id)] = json.dumps(result)
        for key in list(calls.keys())[:-_KEPT_IN_FILE]:
            del calls[key]
        self.note_save_time()
        if len(self._calls) >= self._trim_at:
            self._trim()

    def note_save_time(self) -> None:
        """Store the time in the scene. The file's own time is no good: a checkout, a copy or an autosave changes it."""
        if _PROPERTY in bpy.context.scene and not self._newer:
            bpy.context.scene[_PROPERTY]["savedAt"] = time.time()

    def _trim(self) -> None:
        turns = dict.fromkeys(each.turn for each in reversed(self._calls.values()) if each.turn)
        recent = set(list(turns)[:_KEPT_TURNS])
        old = [self._calls.pop(key) for key in list(self._calls)[:-_KEPT] if self._calls[key].turn not in recent]
        for each in old:
            self._forgotten_until[bool(each.turn)] = max(each.time, self._forgotten_until[bool(each.turn)])
        self._trim_at = len(self._calls) + max(_TRIMMED_AT_ONCE, len(self._calls) // 10)
        unneeded = _needed_by(old) - _needed_by(list(self._calls.values()))
        blocks = [block for uid, block in datablocks().items() if uid in unneeded and not block.users]
        data = {block.data for block in blocks if getattr(block, "data", None) and block.data.users == 1}
        bpy.data.batch_remove({*blocks, *data})


def _needed_by(calls: list[AppliedCall]) -> set[int]:
    return {uid for call in calls if call.effect for uid in references(call.effect.inverse)}


def _key(call_id: str) -> str:
    """A property's name has at most 63 bytes."""
    return hashlib.sha256(call_id.encode()).hexdigest()[:32]
