"""Reading the scene, in answers of a bounded size."""

import heapq
import math
import re
from collections.abc import Collection, Sequence
from functools import cache
from itertools import islice

from pie_contracts import ErrorCode, PieError, Vector3
from pie_contracts.wording import counted, listing
from pie_contracts.world.scene import BriefObject, Inspected, Match, ObjectRef, Page, QueryScene
from pie_host_world.bounds import BoundsQuery
from pie_host_world.geometry import Geometry
from pie_host_world.names import matching_path, name_matcher, path_of, resolve
from pie_host_world.scene import Scene, SceneObject
from pie_host_world.summaries import describe
from pie_host_world.transforms import WorldSpace

MAX_PAGE = 500
MAX_LISTED = 100
_NAMES_IN_SUMMARY = 5
_MAX_COMPARED_NAMES = 2_000


def query(scene: Scene, args: QueryScene, geometry: Geometry | None = None) -> Page:
    """Without `geometry`, it leaves the bounds to its caller."""
    matches, include = _matches(scene, WorldSpace(scene), args), args.include or ()
    page = page_of(scene, matches, args.limit, args.cursor, args.near.position if args.near else None, include)
    if not matches:
        page.summary += _hint_for_no_match(scene, args)
    if geometry and "bounds" in include:
        boxes = BoundsQuery(scene, [scene.objects[match.id] for match in page.results]).run(geometry)
        for match, box in zip(page.results, boxes, strict=True):
            match.bounds = box
    return page


def page_of(
    scene: Scene,
    matches: Collection[SceneObject],
    limit: int,
    cursor: str | None,
    measured_from: Vector3 | None,
    include: Collection[str] = (),
) -> Page:
    space, remaining = WorldSpace(scene), matches
    if cursor:
        last_seen = _rank_at(cursor)
        remaining = [item for item in matches if item.rank > last_seen]
    shown = heapq.nsmallest(min(limit, MAX_PAGE), remaining, key=lambda item: item.rank)
    names = [f'"{item.name}"' for item in shown[:_NAMES_IN_SUMMARY]]
    if names and len(matches) > len(names):
        names.append(f"{len(matches) - len(names):,} more")
    page = Page(
        summary=f"Found {counted(len(matches), 'object')}{': ' if names else ''}{listing(names)}.",
        total=len(matches),
        results=[_match(scene, space, item, measured_from, include) for item in shown],
    )
    if left := len(remaining) - len(shown):
        page.cursor = "{}:{}".format(*shown[-1].rank)
        page.truncated = f'{left:,} more to come. Repeat the query with cursor "{page.cursor}", or narrow it.'
    return page


def inspect(scene: Scene, target: str, geometry: Geometry | None = None) -> Inspected:
    """Without `geometry`, it leaves the bounds to its caller."""
    item = resolve(scene, target)
    [info], _ = read_back(scene, [item])
    children = scene.children(item.id)
    cut = f'Only the first {MAX_LISTED} children are listed. scene_query with path "{info.path}/*" pages through all.'
    return Inspected(
        **dict(info),
        summary=f"Found {describe(scene, item)}.",
        bounds=BoundsQuery(scene, [item]).run(geometry)[0] if geometry else None,
        active_in_hierarchy=scene.is_active(item),
        children=[ObjectRef(id=each.id, name=each.name, path=path_of(scene, each)) for each in children[:MAX_LISTED]],
        truncated=cut if len(children) > MAX_LISTED else None,
    )


def read_back(
    scene: Scene, objects: Sequence[SceneObject], limit: int = MAX_LISTED
) -> tuple[list[BriefObject], str | None]:
    """The first of these objects, and a sentence if that is not all of them."""
    space = WorldSpace(scene)
    infos = [
        BriefObject(
            **dict(item),
            path=path_of(scene, item),
            world_position=space.position(item),
            child_count=len(scene.child_ids(item.id)),
        )
        for item in objects[:limit]
    ]
    cut = f"Only the first {limit} of {len(objects):,} objects are listed. scene_query finds the rest."
    return infos, cut if len(objects) > limit else None


def _match(
    scene: Scene, space: WorldSpace, item: SceneObject, measured_from: Vector3 | None, include: Collection[str]
) -> Match:
    position = space.position(item)
    distance = round(math.dist(position, measured_from), 6) if measured_from else None
    match = Match(id=item.id, name=item.name, path=path_of(scene, item), world_position=position, distance=distance)
    if "tags" in include:
        match.tags = item.tags
    if "transform" in include:
        match.parent, match.active = item.parent, item.active
        match.position, match.rotation, match.scale = item.position, item.rotation, item.scale
    if "components" in include:
        match.components = item.components.model_dump(exclude_defaults=True)
    return match


def _matches(scene: Scene, space: WorldSpace, args: QueryScene) -> Collection[SceneObject]:
    found: Collection[SceneObject] = scene.objects.values()
    if args.path:
        found = matching_path(scene, args.path)
    elif args.name and "*" not in args.name:
        found = scene.named(args.name)
    if args.name:
        is_named = name_matcher(args.name)
        found = [item for item in found if is_named(item.name)]
    if args.tag:
        is_tagged = cache(name_matcher(args.tag))
        found = [item for item in found if item.tags and any(map(is_tagged, item.tags))]
    if args.layer is not None:
        found = [item for item in found if item.layer == args.layer]
    if args.component:
        found = [item for item in found if item.components.get(args.component) is not None]
    if near := args.near:
        found = [item for item in found if math.dist(space.position(item), near.position) <= near.radius]
    return found


def _hint_for_no_match(scene: Scene, args: QueryScene) -> str:
    """For a query that found nothing, if a name or a path was probably meant otherwise."""
    if args.name and "/" in args.name:
        return ' No name has a "/". Give that as `path`.'
    if args.name and "*" not in args.name and not scene.has_name(args.name):
        part = args.name.casefold().strip()
        if any(part in name for name in islice(scene.folded_names(), _MAX_COMPARED_NAMES)):
            return f' `name` is the whole name. Try "*{args.name.strip()}*".'
    path = (args.path or "").strip("/")
    namesakes = scene.named(path.partition("/")[0]) if path else []
    if namesakes and all(item.parent for item in namesakes):
        return f' A path begins at the top. Try "**/{path}".'
    return ""


def _rank_at(cursor: str) -> tuple[int, str]:
    if not (parts := re.fullmatch(r"([0-9]{1,20}):(.+)", cursor)):
        advice = "Give the `cursor` of the last page, or none to start at the top."
        raise PieError(ErrorCode.INVALID_ARGUMENTS, f'cursor: "{cursor[:80]}" is not a cursor. {advice}')
    return int(parts[1]), parts[2]
