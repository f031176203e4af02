"""Names and paths: finding the object that a caller means, and a name that no object has."""

import fnmatch
import re
from collections.abc import Callable, Iterable
from functools import lru_cache
from itertools import islice

from pie_contracts import ErrorCode, PieError
from pie_contracts.world.scene import MAX_NAME_LENGTH
from pie_host_world.scene import Scene, SceneObject, SceneSnapshot
from pie_host_world.selections import Selection, Selections
from pie_host_world.similar_names import SimilarNames

_MAX_PATH_LENGTH = 1_000
_MAX_CANDIDATES = 10
_MAX_COMPARED = 500
FEW_NAMESAKES = 8
"""It is quicker to go through this many than to remember which of them matched."""


def path_of(scene: SceneSnapshot, item: SceneObject) -> str:
    """A very long path loses its top, which is shown as an ellipsis."""
    path = item.name
    for ancestor in islice(scene.lineage(item), 1, None):
        if len(path) > _MAX_PATH_LENGTH:
            return f"…/{path}"
        path = f"{ancestor.name}/{path}"
    return path


def objects_at(scene: Scene, target: str, fold: Callable[[str], str] = str.casefold) -> Selection:
    """Those with this name, or at this path if it has a "/"."""
    is_path, upward = "/" in target, fold(target).removeprefix("/").split("/")[::-1]

    def test(item: SceneObject) -> bool:
        if fold(item.name) != upward[0]:
            return False
        return not is_path or upward == [fold(each.name) for each in islice(scene.lineage(item), len(upward) + 1)]

    def find_all() -> Iterable[SceneObject]:
        return filter(test, scene.named(upward[0]))

    if scene.count_named(upward[0]) <= FEW_NAMESAKES:
        return Selection.of(scene, find_all())
    return scene.follower(Selections).select((target, fold), find_all, test, reads_paths=is_path)


@lru_cache(maxsize=256)
def name_matcher(pattern: str) -> Callable[[str], object]:
    """The test of a name against a pattern, in any case. * stands for any text, and nothing else is special."""
    match = re.compile(fnmatch.translate(re.sub(r"[?\[]", r"[\g<0>]", pattern.casefold()))).match
    return lambda name: match(name.casefold())


def matching_path(scene: Scene, pattern: str) -> list[SceneObject]:
    """Each name of the path may have a *, and ** stands for any number of names."""
    parts = _parts_of(pattern)
    plain = next((place for place, part in enumerate(parts) if "*" in part), len(parts))
    found: list[str | None] = (
        [item.id for item in objects_at(scene, "/" + "/".join(parts[:plain]))] if plain else [None]
    )
    for part in parts[plain:]:
        if part == "**":
            seen = set(found)
            for key in found:  # It grows as it is read.
                found += (below := [child for child in scene.child_ids(key) if child not in seen])
                seen.update(below)
        else:
            test = name_matcher(part)
            found = [child for key in found for child in scene.child_ids(key) if test(scene.objects[child].name)]
    return [scene.objects[key] for key in found if key]


def fits_path(scene: Scene, pattern: str, item: SceneObject) -> bool:
    """Whether `matching_path` would find it."""
    parts = _parts_of(pattern)[::-1]
    places = {0}
    for each in scene.lineage(item):
        reached = set()
        for place in places:
            while place < len(parts) and parts[place] == "**":
                reached.add(place)
                place += 1
            if place < len(parts) and name_matcher(parts[place])(each.name):
                reached.add(place + 1)
        if not (places := reached):
            return False
    return all(part == "**" for part in parts[max(places) :])


def _parts_of(pattern: str) -> list[str]:
    parts = (pattern.strip("/") or "*").split("/")
    return [*parts, "*"] if parts[-1] == "**" else parts


def find(scene: Scene, target: str) -> SceneObject | None:
    """The one object with this id, path or name. Case matters only where it tells two objects apart."""
    if target in scene.objects:
        return scene.objects[target]
    if (namesakes := scene.count_named(target)) == 1:
        return scene.named(target)[0]
    if (namesakes or "/" in target) and len(matches := _matches(scene, target)) == 1:
        return matches.take(1)[0]
    return None


def resolve(scene: Scene, target: str) -> SceneObject:
    """As `find`, but with an error that says what may have been meant."""
    if item := find(scene, target):
        return item
    matches = _matches(scene, target)
    raise _ambiguous(scene, target, matches) if matches else _not_found(scene, target)


def _matches(scene: Scene, target: str) -> Selection:
    return objects_at(scene, target, str) or objects_at(scene, target)


def free_name(scene: Scene, wanted: str) -> str:
    """`wanted`, or else it with the lowest free number from 2: "Cube", "Cube 2", "Cube 3"."""
    if not scene.has_name(wanted):
        return wanted
    stem = re.sub(r"(?<=\S) \d+$", "", wanted)[: MAX_NAME_LENGTH - 10]
    return f"{stem} {scene.free_numbers.lowest(stem.casefold(), scene.folded_names())}"


def _not_found(scene: Scene, target: str) -> PieError:
    name = target.rpartition("/")[2]
    if scene.has_name(name):
        given = set(target.casefold().split("/"))
        paths = (path_of(scene, item) for item in objects_at(scene, name).take(_MAX_COMPARED if len(given) > 1 else 1))
        meant: str | None = max(paths, key=lambda path: len(given.intersection(path.casefold().split("/"))))
    else:
        meant = scene.follower(SimilarNames).nearest(name)
    hint = f' Did you mean "{meant}"?' if meant else " scene_query lists what there is."
    what = "at the path" if "/" in target else "named"
    return PieError(ErrorCode.NOT_FOUND, f'No object {what} "{target[:_MAX_PATH_LENGTH]}".{hint}')


def _ambiguous(scene: Scene, target: str, matches: Selection) -> PieError:
    oldest = matches.take(_MAX_CANDIDATES)
    candidates = [{"id": item.id, "name": item.name, "path": path_of(scene, item)} for item in oldest]
    listing = ", ".join([f"{candidate['id']} (/{candidate['path']})" for candidate in candidates])
    more = ", and others that scene_query lists" if len(matches) > len(candidates) else ""
    return PieError(
        ErrorCode.AMBIGUOUS,
        f'{len(matches):,} objects match "{target}". Give the id of one: {listing}{more}.',
        {"candidates": candidates},
    )
