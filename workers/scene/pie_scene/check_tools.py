"""The tools that find what is wrong with a level. What they need is loaded on first use: a restart must be quick."""

import contextlib
from collections.abc import AsyncIterator, Iterator
from functools import partial
from typing import TYPE_CHECKING

import trio

from pie_contracts import Category, PieError, Stamp
from pie_contracts.bus.wire import AUTHORED
from pie_contracts.world.checks import Checked, CheckScene, FindPath, FoundPath, Route
from pie_host_world.media import lost_media, media_users
from pie_host_world.scene import Scene, SceneObject
from pie_scene.assets.media import ProjectMedia
from pie_scene.state import WorkerState
from pie_sdk import Call, tool

if TYPE_CHECKING:
    from pie_host_game.navigation.path_query import PathAnswer

_SECONDS = 120.0


class CheckTools:
    """`scene_check` and `scene_path`."""

    _state: WorkerState

    @contextlib.asynccontextmanager
    async def lifespan(self, state: WorkerState) -> AsyncIterator[None]:
        self._state = state
        yield

    @tool(category=Category.SCENE_OPERATION, read_only=True, primary=False, timeout=_SECONDS)
    async def scene_check(self, args: CheckScene, call: Call) -> Checked:
        """Find what is wrong with a level: its bugs and problems, worst first, each with its objects and a fix.

        It finds an invisible wall, barrier or hidden collider that leaves a player stuck or blocked, a floor that a
        player falls through, objects that float, overlap or intersect, and a missing file or broken reference.
        Use it to debug or validate a level that you have built, or if a player can't move or can't reach something.
        """
        world = self._state.world(call)
        scene, lost = (await world.scene()).copy(), partial(self._lost, call.stamp)

        def check() -> Checked:
            from pie_host_game.checks.scene_check import check_scene

            return check_scene(scene, args, self._state.geometry, lost, trio.from_thread.check_cancelled)

        return world.with_notices(await trio.to_thread.run_sync(check))

    @tool(category=Category.SCENE_OPERATION, read_only=True, primary=False, timeout=_SECONDS)
    async def scene_path(self, args: FindPath, call: Call) -> FoundPath:
        """Can the player, or another character, walk and jump from here to there? Gives the route, or what blocks it.

        Pathfinding, for when a player is stuck or blocked, or can't reach or get past a place, or to see if a level is
        winnable. It names the obstacle: a wall, an invisible wall or barrier, a gap too wide or a platform too high.
        """
        world = self._state.world(call)
        return world.with_notices((await find_path(self._state, args, call)).found)

    def _lost(self, stamp: Stamp, scene: Scene, items: list[SceneObject]) -> Iterator[tuple[SceneObject, str]]:
        state, users = self._state, media_users(items)
        media = ProjectMedia(state.project, stamp, {use.path for use in users})
        for item in {item.id: item for item in users.values()}.values():
            yield from ((item, failure.message) for failure in lost_media([item], media.check))
        yield from ((item, failure.message) for item, failure in state.geometry.lost_models(scene, or_broken=True))
        for prefab, item in {item.link.prefab: item for item in reversed(items) if item.link}.items():
            try:
                state.prefabs.load(prefab)
            except PieError as error:
                yield item, f'"{item.name}" is an instance of the prefab "{prefab}". {error.message}'


async def find_path(state: WorkerState, args: Route, call: Call) -> "PathAnswer":
    """In a thread, on a copy, so that edits do not wait for it."""
    scene, gravity = (await state.world(call).scene()).copy(), None
    if call.stamp.world != AUTHORED:
        gravity = (await call.call("scene_runtime", {"op": "get", "path": "physics.gravity"}))["value"]

    def find() -> "PathAnswer":
        from pie_host_game.navigation.path_query import find_path_in
        from pie_host_physics import new_physics_world

        return find_path_in(scene, args, state.geometry, new_physics_world, trio.from_thread.check_cancelled, gravity)

    return await trio.to_thread.run_sync(find)
