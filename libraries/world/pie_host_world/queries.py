"""Reading the scene, in answers of a bounded size."""

import math
import re
from collections.abc import Callable, Collection, Iterable, Sequence
from itertools import islice

from pie_contracts import ErrorCode, PieError, Vector3
from pie_contracts.wording import counted, listing
from pie_contracts.world.scene import BriefObject, Inspected, Match, ObjectRef, Page, QueryScene
from pie_host_world.bounds import BoundsQuery
from pie_host_world.box_tree import Pace, unhurried
from pie_host_world.geometry import Geometry
from pie_host_world.indexes import OriginIndex
from pie_host_world.names import FEW_NAMESAKES, fits_path, matching_path, name_matcher, objects_at, path_of, resolve
from pie_host_world.prefabs.inspection import instance_info
from pie_host_world.references import readable
from pie_host_world.scene import Rank, Scene, SceneObject
from pie_host_world.selections import Selection, Selections
from pie_host_world.summaries import describe
from pie_host_world.transforms import CurrentSpace, WorldSpace

MAX_PAGE = 500
MAX_LISTED = 100
_NAMES_IN_SUMMARY = 5
_MAX_COMPARED_NAMES = 2_000
_MAX_MEASURED_WITHOUT_AN_INDEX = 200


def query(scene: Scene, args: QueryScene, geometry: Geometry | None = None, pace: Pace = unhurried) -> Page:
    """Without `geometry`, it leaves the bounds to its caller."""
    matches, include = _matches(scene, args, pace), args.include or ()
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
    matches: Selection,
    limit: int,
    cursor: str | None,
    measured_from: Vector3 | None,
    include: Collection[str] = (),
) -> Page:
    space, passed = scene.follower(CurrentSpace), matches.count_through(_rank_at(cursor)) if cursor else 0
    shown = matches.take(min(limit, MAX_PAGE), passed)
    names = [f'"{item.name}"' for item in shown[:_NAMES_IN_SUMMARY]]
    if names and len(matches) > len(names):
        names.append(f"{len(matches) - len(names):,} more")
    page = Page(
        summary=f"Found {counted(len(matches), 'object')}{': ' if names else ''}{listing(names)}.",
        total=len(matches),
        results=[_match(scene, space, item, measured_from, include) for item in shown],
    )
    if left := len(matches) - passed - len(shown):
        page.cursor = "{}:{}".format(*shown[-1].rank)
        page.truncated = f'{left:,} more to come. Repeat the query with cursor "{page.cursor}", or narrow it.'
    return page


def inspect(scene: Scene, target: str, geometry: Geometry | None = None) -> Inspected:
    """Without `geometry`, it leaves the bounds to its caller."""
    item = resolve(scene, target)
    [info], _ = read_back(scene, [item])
    children = scene.children(item.id, MAX_LISTED + 1)
    cut = f'Only the first {MAX_LISTED} children are listed. scene_query with path "{info.path}/*" pages through all.'
    return Inspected(
        **info.__dict__,
        summary=f"Found {describe(scene, item)}.",
        bounds=BoundsQuery(scene, [item]).run(geometry)[0] if geometry else None,
        prefab=instance_info(scene, item, MAX_LISTED) if item.link else None,
        active_in_hierarchy=scene.is_active(item),
        children=[ObjectRef(id=each.id, name=each.name, path=path_of(scene, each)) for each in children[:MAX_LISTED]],
        truncated=cut if len(children) > MAX_LISTED else None,
    )


def read_back(
    scene: Scene, objects: Sequence[SceneObject], limit: int = MAX_LISTED
) -> tuple[list[BriefObject], str | None]:
    """The first of these objects, and a sentence if that is not all of them."""
    space = scene.follower(CurrentSpace)
    infos = [
        BriefObject(
            **item.but(components=readable(scene, item.components)).__dict__,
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
        match.components = readable(scene, item.components).model_dump(exclude_defaults=True)
    return match


def _matches(scene: Scene, args: QueryScene, pace: Pace) -> Selection:
    if not (near := args.near):
        return filtered(scene, args)
    has_filter = args.path or args.name or args.tag or args.component or args.layer is not None
    if has_filter and len(few := filtered(scene, args)) <= _MAX_MEASURED_WITHOUT_AN_INDEX:
        candidates, has_filter = list(few), False
    else:
        candidates = scene.follower(OriginIndex).near(near.position, near.radius, pace)
    position = scene.follower(CurrentSpace).position
    found = [item for item in candidates if math.dist(position(item), near.position) <= near.radius]
    return Selection.of(scene, filter(_test_of(scene, args, args.path), found) if has_filter else found)


def filtered(scene: Scene, args: QueryScene) -> Selection:
    """Those that pass all its filters but `near`."""
    name = args.name if args.name and "*" not in args.name else None

    def find() -> Iterable[SceneObject]:
        found = matching_path(scene, args.path) if args.path else scene.named(name) if name else scene.objects.values()
        return filter(_test_of(scene, args, None), found)

    test = _test_of(scene, args, args.path)
    if name and scene.count_named(name) <= FEW_NAMESAKES:
        return Selection.of(scene, filter(test, scene.named(name)))
    question = args.name, args.path, args.tag, args.layer, args.component
    return scene.follower(Selections).select(question, find, test, reads_paths=bool(args.path))


def _test_of(scene: Scene, args: QueryScene, path: str | None) -> Callable[[SceneObject], object]:
    layer, component = args.layer, args.component
    is_named, is_tag = (name_matcher(pattern) if pattern else None for pattern in (args.name, args.tag))
    return lambda item: (
        (layer is None or item.layer == layer)
        and (not is_tag or (item.tags and any(map(is_tag, item.tags))))
        and (not component or item.components.get(component) is not None)
        and (not is_named or is_named(item.name))
        and (not path or fits_path(scene, path, item))
    )


def _hint_for_no_match(scene: Scene, args: QueryScene) -> str:
    """For a query that found nothing, if a name or a path was probably meant otherwise."""
    if args.name and "/" in args.name:
        return ' No name has a "/". Give that as `path`.'
    if args.name and "*" not in args.name and not scene.has_name(args.name):
        part = args.name.casefold().strip()
        if scene.objects and part in "/".join(islice(scene.folded_names(), _MAX_COMPARED_NAMES)):
            return f' `name` is the whole name. Try "*{args.name.strip()}*".'
    path = (args.path or "").strip("/")
    top = path.partition("/")[0]
    if scene.has_name(top) and not objects_at(scene, f"/{top}"):
        return f' A path begins at the top. Try "**/{path}".'
    return ""


def _rank_at(cursor: str) -> Rank:
    if not (parts := re.fullmatch(r"([0-9]{1,20}):(.+)", cursor)):
        advice = "Give the `cursor` of the last page, or none to start at the top."
        raise PieError(ErrorCode.INVALID_ARGUMENTS, f'cursor: "{cursor[:80]}" is not a cursor. {advice}')
    return int(parts[1]), parts[2]
