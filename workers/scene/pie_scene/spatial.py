"""Bounds and rays, in a thread if there are many objects or a model may have to be read."""

from collections.abc import Callable, Collection, Sequence
from typing import TypeVar

import trio

from pie_contracts.world.scene import Bounds, CastRay, RayHit
from pie_host_world.bounds import BoundsQuery
from pie_host_world.geometry import Geometry
from pie_host_world.raycast import RayQuery
from pie_host_world.scene import Scene, SceneObject

T = TypeVar("T")
_MAX_ON_THE_LOOP = 200


async def bounds_of(scene: Scene, roots: Sequence[SceneObject], geometry: Geometry) -> list[Bounds | None]:
    query = BoundsQuery(scene, roots)
    return await _run(query.run, query.objects, geometry)


async def cast_ray(scene: Scene, args: CastRay, geometry: Geometry) -> RayHit:
    query = RayQuery(scene, args)
    return await _run(query.run, query.objects, geometry)


async def _run(query: Callable[[Geometry], T], objects: Collection[SceneObject], geometry: Geometry) -> T:
    if len(objects) <= _MAX_ON_THE_LOOP and not any(item.components.source for item in objects):
        return query(geometry)
    return await trio.to_thread.run_sync(query, geometry, abandon_on_cancel=True)
