"""An engine's scene as far as `scene_query` shows it, and what has changed between two such readings."""

import contextlib
import hashlib
from collections.abc import Sequence
from dataclasses import dataclass

import trio
from pydantic import ValidationError

from pie_contracts import PieError
from pie_contracts.bus.codec import pack
from pie_contracts.host.undo import Diff, InTurn
from pie_contracts.world.components import STILL, Components
from pie_contracts.world.scene import Bounds, Inspected, Match, Page
from pie_host_world.scene import Scene, SceneObject, shared_components
from pie_host_world.summaries import describe
from pie_scene.situation.changes import OthersChanges, clipped
from pie_sdk import Client

MAX_READ = 2_000
"""An engine serves calls on its main thread, where a person is working."""
_PAGE = 500
_MEASURING_SECONDS = 2
_MAX_CONFLICTS = 10


@dataclass(frozen=True)
class EngineScene:
    """One reading of an engine's scene."""

    scene: Scene
    """Its oldest `MAX_READ` objects."""
    total: int
    digest: str


async def read_scene(client: Client, world: str) -> EngineScene:
    query = {"world": world, "limit": _PAGE, "include": ["tags", "transform", "components"]}
    pages = [Page.model_validate(await client.call("scene_query", query, frame=True))]
    while (cursor := pages[-1].cursor) and len(pages) * _PAGE < MAX_READ:
        pages.append(Page.model_validate(await client.call("scene_query", query | {"cursor": cursor}, frame=True)))
    matches = {match.id: match for page in pages for match in page.results}
    objects = [_object(match, order, match.parent in matches) for order, match in enumerate(matches.values())]
    digest = hashlib.sha256(pack([pages[-1].total, *(match.wire() for match in matches.values())])).hexdigest()[:16]
    return EngineScene(Scene(objects), pages[-1].total, digest)


async def measure(client: Client, world: str, items: Sequence[SceneObject]) -> dict[str, Bounds | None]:
    """As many as the engine can do in a short time."""
    bounds, deadline = {}, trio.current_time() + _MEASURING_SECONDS
    for item in items:
        if trio.current_time() < deadline:  # A cancel that an engine is slow to answer would get it dropped.
            with contextlib.suppress(PieError):
                found = await client.call("scene_object_inspect", {"world": world, "target": item.id}, frame=True)
                bounds[item.id] = Inspected.model_validate(found).bounds
    return bounds


async def changed_by_others(client: Client, old: EngineScene, new: EngineScene, turn: InTurn) -> list[str] | None:
    """`turn` is the only one of the agent's that ran in between. None if its changes cannot be told from the rest."""
    try:
        own = Diff.model_validate(await client.call("turn_diff", turn, frame=True))
    except PieError:
        return None
    ids = {each.subject: each.id for each in own.changes if each.kind == "object"}
    if own.total > len(own.changes) or None in ids.values() or len(own.conflicts) > _MAX_CONFLICTS:
        return None
    owned, others = {each.id for each in own.changes}, OthersChanges()
    is_partial = max(old.total, new.total) > MAX_READ
    before, after = old.scene.objects, new.scene.objects
    for key in before | after:
        if key not in owned and not (is_partial and (key in before) != (key in after)):
            others.by_others(key, before.get(key))
    lines = others.lines(new.scene)
    for conflict in own.conflicts:
        if edited := ids.get(conflict.subject):
            now = f"It is now {describe(new.scene, after[edited])}" if edited in after else conflict.message
            lines.append(clipped(f"- Since your edit, {conflict.subject} (id {edited}) has changed. {now}"))
    own_growth = sum({"created": 1, "deleted": -1}.get(each.action, 0) for each in own.changes if each.kind == "object")
    if is_partial and new.total != old.total + own_growth:
        lines.append(f"- Objects were added or deleted. There are now {new.total:,}")
    return lines


def _object(match: Match, order: int, has_parent: bool) -> SceneObject:
    """Unchecked, since an engine's ids and names need not be ones that a level's file could have."""
    try:
        components = shared_components(match.components or {})
    except ValidationError:
        components = Components()
    return SceneObject.model_construct(
        id=match.id,
        order=order,
        name=match.name,
        parent=match.parent if has_parent else None,
        active=match.active is not False,
        tags=match.tags or [],
        position=match.position if has_parent and match.position else match.world_position,
        rotation=match.rotation or STILL,
        scale=match.scale or (1.0, 1.0, 1.0),
        components=components,
    )
