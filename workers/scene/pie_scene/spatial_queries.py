"""Running a query that is usually quick, but may have to build an index or read a model first."""

import contextlib
import time
from collections.abc import Callable
from typing import TypeVar

import trio

from pie_contracts.world.scene import QueryScene
from pie_host_world.box_tree import Pace
from pie_host_world.geometry import Geometry
from pie_host_world.queries import filtered
from pie_host_world.scene import Scene
from pie_scene.levels.level import Level
from pie_scene.state import World

A = TypeVar("A")
T = TypeVar("T")

_MAX_SECONDS_WITHOUT_A_THREAD = 0.02
_IMPORTED = QueryScene.model_construct(component="source")


class _TooSlowError(Exception):
    """The query has held the event loop for long enough."""


async def run_query(world: World, query: Callable[[Scene, Pace], T]) -> T:
    """A slow one moves to a thread, and other calls to its level wait for it."""
    scene = await world.scene()
    deadline = time.perf_counter() + _MAX_SECONDS_WITHOUT_A_THREAD

    def hurry() -> None:
        if time.perf_counter() > deadline:
            raise _TooSlowError

    with contextlib.suppress(_TooSlowError):
        return query(scene, hurry)
    return await _in_a_thread(world, query)


async def query_shapes(world: World, query: Callable[[Scene, A, Geometry, Pace], T], args: A, geometry: Geometry) -> T:
    """With imported models it begins in a thread, since reading one, or going through its triangles, is one step."""
    has_models = filtered(await world.scene(), _IMPORTED)
    return await (_in_a_thread if has_models else run_query)(
        world, lambda scene, pace: query(scene, args, geometry, pace)
    )


async def _in_a_thread(world: World, query: Callable[[Scene, Pace], T]) -> T:
    if not isinstance(world, Level):  # A game's objects have come as a snapshot, which nobody else has.
        return await trio.to_thread.run_sync(query, await world.scene(), trio.from_thread.check_cancelled)
    async with world.borrowed() as scene:
        return await trio.to_thread.run_sync(query, scene, trio.from_thread.check_cancelled)
