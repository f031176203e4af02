"""What looks as if it would bear a character, and does not."""

import itertools
import re
from collections import defaultdict
from collections.abc import Iterator

from pie_contracts.wording import coordinates
from pie_contracts.world.checks import Severity
from pie_host_game.checks.faults import Fault, stem
from pie_host_game.checks.survey import Survey, Volume
from pie_host_game.physics.plans import moving_kind
from pie_host_world.component_index import in_use
from pie_host_world.scene import SceneObject

_MARGIN = 0.35
"""What is solid may be this far under what is drawn."""
_MIN_WIDTH = 0.8
_SOLID_NAMES = re.compile(r"(?i)(platform|floor|ground|bridge|ramp|stair|step|ledge|wall|island|terrain)s?$")
_SPOTS = list(itertools.product((-0.6, 0.0, 0.6), repeat=2))


def hollow_things(survey: Survey, items: list[SceneObject]) -> Iterator[Fault]:
    blamed: set[str] = set()
    for item in items:
        if survey.falls(item) and (fault := _lack_of_floor(survey, item)):
            blamed.add(fault.items[0].id)
            yield fault
    if not in_use(survey.scene, "characterController"):
        return
    kin = defaultdict[str, list[SceneObject]](list)
    for item in filter(survey.mesh, survey.active):
        kin[stem(item)].append(item)
    solid_kin = {
        key: solids[0] for key, alike in kin.items() if 2 * len(solids := [*filter(survey.solid, alike)]) >= len(alike)
    }
    for item in items:
        mesh = survey.mesh(item)
        if not mesh or mesh is survey.solid(item) or item.id in blamed or survey.body_of(item) not in (None, item):
            continue
        twin, collider = solid_kin.get(stem(item)), item.components.collider
        is_flat = mesh.height < mesh.width and mesh.width >= _MIN_WIDTH
        is_slab = 2 * mesh.height <= mesh.width
        model = survey.scene.objects.get(source.model, item) if (source := item.components.source) else item
        is_named = bool(_SOLID_NAMES.search(stem(item)) or (is_flat and _SOLID_NAMES.search(stem(model))))
        was_meant = is_named or (is_flat and ((twin and is_slab) or (collider and not collider.trigger)))
        if was_meant and moving_kind(item) != "character" and _is_bare(survey, mesh):
            alike = f", though {survey.name(twin)} is solid" if twin and twin is not item else ""
            message = f"{survey.name(item)} looks solid, but a character goes through it: {_cause(item)}{alike}."
            severity: Severity = "warning" if collider or twin or is_flat else "note"
            yield Fault("notSolid", severity, (item,), message, _fix(item), (stem(item), _cause(item)), mesh.center)


def _lack_of_floor(survey: Survey, item: SceneObject) -> Fault | None:
    body = survey.solid(item)
    if not body:
        return None
    x, _, z = body.center
    top, is_character = (x, body.extent[4], z), moving_kind(item) == "character"
    solid, seen = (survey.below(top, volume_of, but=item) for volume_of in (survey.solid, survey.mesh))
    if (
        seen
        and (not solid or solid[1] > seen[1] + _MARGIN)
        and seen[0].width >= _MIN_WIDTH > seen[0].height - seen[0].width
    ):
        floor = seen[0].item
        if not solid or (is_character and not survey.is_pickup(floor)):
            message = (
                f"{survey.name(floor)} looks solid, but {survey.name(item)} will fall through it: {_cause(floor)}."
            )
            return Fault(
                "notSolid", "warning" if solid else "error", (floor, item), message, _fix(floor), floor.id, top
            )
    if solid or any(map(survey.solid, (each for each in survey.near(body.extent, 0.05) if each is not item))):
        return None
    message = f"Nothing solid is under {survey.name(item)} at {coordinates(body.center)}, so it will fall for ever."
    fix = "Move it over a floor that has a collider, or make one."
    return Fault("notSolid", "error" if is_character else "warning", (item,), message, fix, stem(item), body.center)


def _is_bare(survey: Survey, mesh: Volume) -> bool:
    """Most of its top has nothing solid near it."""
    bare = [mesh.point_at((x, 1.0, z)) for x, z in _SPOTS]
    for solid in filter(None, map(survey.solid, survey.near(mesh.extent, _MARGIN))):
        bare = [point for point, is_held in zip(bare, solid.holds(bare, _MARGIN), strict=True) if not is_held]
    return 2 * len(bare) > len(_SPOTS)


def _cause(item: SceneObject) -> str:
    if not (collider := item.components.collider):
        return "it has no collider"
    if not collider.enabled:
        return "its collider is disabled"
    return "its collider is a trigger" if collider.trigger else "its collider is smaller than its mesh, or away from it"


def _fix(item: SceneObject) -> str:
    if not (collider := item.components.collider):
        return 'Update it with components: {"collider": {}}.'
    if collider.trigger or not collider.enabled:
        return 'Update it with components: {"collider": {"enabled": true, "trigger": false}}.'
    return 'Update it with remove: ["collider.size", "collider.center"].'
