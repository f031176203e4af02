"""Names and paths: finding the object that a caller means, and a name that no object has."""

import fnmatch
import heapq
import re
from collections.abc import Callable
from itertools import islice

from pie_contracts import ErrorCode, PieError
from pie_contracts.errors import did_you_mean
from pie_contracts.world.scene import MAX_NAME_LENGTH, ObjectRef
from pie_host_world.scene import Scene, SceneObject, SceneSnapshot

_MAX_PATH_LENGTH = 1_000
_MAX_CANDIDATES = 10
_MAX_COMPARED_NAMES = 5_000


def path_of(scene: SceneSnapshot, item: SceneObject) -> str:
    """A very long path loses its top, which is shown as an ellipsis."""
    path = item.name
    for ancestor in islice(scene.lineage(item), 1, None):
        if len(path) > _MAX_PATH_LENGTH:
            return f"…/{path}"
        path = f"{ancestor.name}/{path}"
    return path


def at_path(scene: Scene, path: str, fold: Callable[[str], str] = str.casefold) -> list[SceneObject]:
    upward = fold(path).removeprefix("/").split("/")[::-1]
    return [
        item
        for item in scene.named(upward[0])
        if upward == [fold(ancestor.name) for ancestor in islice(scene.lineage(item), len(upward) + 1)]
    ]


def name_matcher(pattern: str) -> Callable[[str], object]:
    """The test of a name against a pattern, in any case. * stands for any text, and nothing else is special."""
    match = re.compile(fnmatch.translate(re.sub(r"[?\[]", r"[\g<0>]", pattern.casefold()))).match
    return lambda name: match(name.casefold())


def matching_path(scene: Scene, pattern: str) -> list[SceneObject]:
    """Each name of the path may have a *, and ** stands for any number of names."""
    parts = (pattern.strip("/") or "*").split("/")
    plain = next((place for place, part in enumerate(parts) if "*" in part), len(parts))
    found: list[str | None] = [item.id for item in at_path(scene, "/".join(parts[:plain]))] if plain else [None]
    for part in [*parts[plain:], *(["*"] if parts[-1] == "**" else [])]:
        if part == "**":
            seen = set(found)
            for key in found:  # It grows as it is read.
                found += (below := [child for child in scene.child_ids(key) if child not in seen])
                seen.update(below)
        else:
            test = name_matcher(part)
            found = [child for key in found for child in scene.child_ids(key) if test(scene.objects[child].name)]
    return [scene.objects[key] for key in found if key]


def resolve(scene: Scene, target: str) -> SceneObject:
    """The one object with this id, path or name. Case matters only where it tells two objects apart."""
    if target in scene.objects:
        return scene.objects[target]
    if "/" in target:
        matches = at_path(scene, target, fold=str) or at_path(scene, target)
    else:
        alike = scene.named(target)
        matches = [item for item in alike if item.name == target] or alike
    if not matches:
        raise _not_found(scene, target)
    if len(matches) > 1:
        raise _ambiguous(scene, target, matches)
    return matches[0]


def free_name(scene: Scene, wanted: str) -> str:
    """`wanted`, or else it with the lowest free number from 2: "Cube", "Cube 2", "Cube 3"."""
    if not scene.has_name(wanted):
        return wanted
    stem = re.sub(r"(?<=\S) \d+$", "", wanted)[: MAX_NAME_LENGTH - 10]
    return f"{stem} {scene.free_numbers.lowest(stem.casefold(), scene.folded_names())}"


def _not_found(scene: Scene, target: str) -> PieError:
    name = target.rpartition("/")[2]
    newest = islice(reversed(scene.objects.values()), _MAX_COMPARED_NAMES)
    if namesakes := scene.named(name):
        hint = f' Did you mean "{path_of(scene, min(namesakes, key=lambda item: item.rank))}"?'
    else:
        hint = did_you_mean(name, (item.name for item in newest)) or " scene_query lists what there is."
    what = "at the path" if "/" in target else "named"
    return PieError(ErrorCode.NOT_FOUND, f'No object {what} "{target[:_MAX_PATH_LENGTH]}".{hint}')


def _ambiguous(scene: Scene, target: str, matches: list[SceneObject]) -> PieError:
    oldest = heapq.nsmallest(_MAX_CANDIDATES, matches, key=lambda item: item.rank)
    candidates = [ObjectRef(id=item.id, name=item.name, path=path_of(scene, item)) for item in oldest]
    listing = ", ".join(f"{candidate.id} (/{candidate.path})" for candidate in candidates)
    more = ", and others that scene_query lists" if len(matches) > len(candidates) else ""
    return PieError(
        ErrorCode.AMBIGUOUS,
        f'{len(matches):,} objects match "{target}". Give the id of one: {listing}{more}.',
        {"candidates": [candidate.wire() for candidate in candidates]},
    )
