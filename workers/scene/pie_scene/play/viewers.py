"""Telling viewers what has changed."""

import secrets
import weakref
from collections.abc import Callable
from dataclasses import dataclass, field
from operator import attrgetter
from typing import Protocol

import trio

from pie_contracts.bus.wire import AUTHORED
from pie_contracts.world.components import Components
from pie_contracts.world.sounds import SoundUpdate
from pie_contracts.world.watch import PAGE_OBJECTS, SceneUpdate, WatchedObject, WatchScene
from pie_host_process.tasks import Changes
from pie_host_world.scene import Scene, SceneObject
from pie_sdk import Call

_MAX_VIEWERS = 16
_SETTLE_SECONDS = 0.03
_LOOK_AGAIN_SECONDS = 1.0
"""Nothing announces a change to the level's file."""
_REST_FACTOR = 3
"""A viewer waits this many times as long as its last reply took, so that the game and edits keep most of the time."""
_DIGITS = 4
_MOTION = dict.fromkeys(("velocity", "angular_velocity", "grounded", "time"))
_facts = attrgetter("name", "order", "parent", "active", "layer", "tags", "link")


SoundNews = Callable[[int | None], tuple[int, SoundUpdate | None]]
"""As a game's `Sounds.news`."""


class Watched(Protocol):
    """A level, or a game."""

    changed: Changes

    @property
    def name(self) -> str:
        """Of the level."""

    @property
    def frame(self) -> int: ...

    async def scene(self) -> Scene: ...


@dataclass
class _Viewer:
    """What one viewer has been sent."""

    world: str
    level: str
    has: dict[str, SceneObject] = field(default_factory=dict)
    due: list[str] = field(default_factory=list)
    """The ids for its later pages, the next one last. A round of pages so ends, however much keeps changing."""
    compared: tuple[weakref.ref[Scene], int] | None = None
    """The scene and its revision when its latest round began."""
    heard: int | None = None
    """How much news of sounds."""
    rested_at: float = 0
    frame: int = 0
    timed: set[str] = field(default_factory=set)
    """The ids of those that look different in each frame, though they have not changed."""

    def catch_up(self, scene: Scene, frame: int) -> SceneUpdate:
        """One page of what it lacks."""
        began, has, objects = trio.current_time(), self.has, scene.objects
        update = SceneUpdate(world=self.world, level=self.level, cursor=secrets.token_hex(8), frame=frame)
        self.frame = frame
        if not (due := self.due):
            if self.compared == (present := (weakref.ref(scene), scene.revision)):
                return update
            self.compared = present
            due = [key for key, item in reversed(objects.items()) if has.get(key) is not item]
        while due and len(update.objects) < PAGE_OBJECTS:
            if not (item := objects.get(due.pop())):
                continue
            old, has[item.id] = has.get(item.id), item
            if not (old and _alike(old, item, in_game=self.world != AUTHORED)):
                update.objects.append(
                    WatchedObject.model_validate(item.__dict__ | {"prefab": item.link and item.link.prefab})
                )
                (self.timed.add if _is_timed(item) else self.timed.discard)(item.id)
            elif _pose(old) != (pose := _pose(item)):
                update.moved[item.id] = pose if self.world == AUTHORED else [round(each, _DIGITS) for each in pose]
        self.due, update.more = due, bool(due)
        if not due:
            update.removed = list(has.keys() - objects.keys())
            for key in update.removed:
                del has[key]
                self.timed.discard(key)
        self.rested_at = trio.current_time() + _REST_FACTOR * (trio.current_time() - began)
        return update


class Viewers:
    """Serves `scene_watch`. Objects are immutable, so comparing them finds what has changed, and edits keep no log."""

    def __init__(self, watched: Callable[[Call], Watched], sounds: SoundNews | None = None) -> None:
        self._watched, self._sounds = watched, sounds
        self._by_cursor: dict[str | None, _Viewer] = {}

    async def watch(self, request: WatchScene, call: Call) -> SceneUpdate:
        """A viewer whose call fails or is cancelled is forgotten."""
        known = self._by_cursor.pop(request.cursor, None)
        deadline, max_wait = trio.current_time() + request.wait_seconds, _SETTLE_SECONDS
        while True:
            if known and not known.due:
                max_wait = await self._pause(known, call, deadline, max_wait)
            watched = self._watched(call)
            world, level = call.stamp.world, watched.name
            scene = await watched.scene()
            same = known and (known.world, known.level) == (world, level)
            if known and known.compared and world != AUTHORED and known.compared[0]() is not scene:
                same = False  # The game has loaded its level again.
            viewer = known if known and same else _Viewer(world, level)
            awaited = not same or bool(viewer.due) or bool(viewer.timed and viewer.frame != watched.frame)
            update = viewer.catch_up(scene, watched.frame)
            update.reset = not same
            if self._sounds and not update.more:
                viewer.heard, update.sounds = self._sounds(viewer.heard)
                awaited |= bool(update.sounds)
            if awaited or update.objects or update.moved or update.removed or trio.current_time() >= deadline:
                break
        self._by_cursor[update.cursor] = viewer
        if len(self._by_cursor) > _MAX_VIEWERS:
            del self._by_cursor[next(iter(self._by_cursor))]
        return update

    async def _pause(self, viewer: _Viewer, call: Call, deadline: float, max_wait: float) -> float:
        """Until it is worth looking. Returns how long to wait the next time.

        A live game is always seen at the end of a frame, or a camera that a mod moves would judder.
        """
        with trio.move_on_at(deadline):
            await trio.sleep_until(viewer.rested_at)
            with trio.move_on_after(max_wait):
                await self._watched(call).changed.next()
                return _SETTLE_SECONDS
        return _LOOK_AGAIN_SECONDS


def _is_timed(item: SceneObject) -> bool:
    return item.active and bool((particles := item.components.particles) and particles.enabled)


def _pose(item: SceneObject) -> list[float]:
    return [*item.position, *item.rotation, *item.scale]


def _alike(old: SceneObject, new: SceneObject, *, in_game: bool) -> bool:
    """In all but their poses."""
    if _facts(old) != _facts(new):
        return False
    if old.components is new.components:
        return True
    if in_game:
        return _without_motion(old.components) == _without_motion(new.components)
    return old.components == new.components


def _without_motion(has: Components) -> object:
    movers = {"rigid_body": has.rigid_body, "character_controller": has.character_controller, "animator": has.animator}
    return has.__dict__ | {name: mover.__dict__ | _MOTION for name, mover in movers.items() if mover}
