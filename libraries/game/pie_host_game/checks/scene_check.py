"""`scene_check`: every check of a scene, with what they find ranked and grouped."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from typing import get_args

from pie_contracts import PieError
from pie_contracts.wording import counted, listing
from pie_contracts.world.checks import Checked, CheckScene, Finding, FindingKind, Severity
from pie_contracts.world.scene import ObjectRef
from pie_contracts.world.transforms import tidy
from pie_host_game.checks.faults import Fault
from pie_host_game.checks.hollow import hollow_things
from pie_host_game.checks.invisible import invisible_solids
from pie_host_game.checks.placing import Contacts, floating_things, intersections
from pie_host_game.checks.survey import Survey
from pie_host_world.animated_models import check_animators
from pie_host_world.box_tree import Pace, unhurried
from pie_host_world.component_index import in_use
from pie_host_world.geometry import Geometry
from pie_host_world.names import path_of, resolve
from pie_host_world.references import dangling_references
from pie_host_world.scene import ObjectChange, Scene, SceneObject

FindLost = Callable[[Scene, list[SceneObject]], Iterable[tuple[SceneObject, str]]]
"""Gives those of some objects that name a file, a clip or a prefab that is not there, each with what to say of it."""

_SEVERITIES, _KINDS = get_args(Severity), get_args(FindingKind)
_MAX_OBJECTS = 10


def check_scene(scene: Scene, args: CheckScene, geometry: Geometry, lost: FindLost, pace: Pace = unhurried) -> Checked:
    survey, kinds = Survey(scene, geometry, pace), args.kinds or _KINDS
    wanted = {it.id for it in scene.subtree(resolve(scene, args.target))} if args.target else scene.objects.keys()
    items, faults = [item for item in survey.active if item.id in wanted], list[Fault]()
    if "missing" in kinds:
        faults += _missing(survey, lost(scene, [item for item in scene.objects.values() if item.id in wanted]))
    if "invisible" in kinds:
        faults += invisible_solids(survey, items)
    if "notSolid" in kinds:
        faults += hollow_things(survey, items)
    if "floats" in kinds or "intersects" in kinds:
        contacts = Contacts(survey)
        faults += [*floating_things(contacts), *intersections(contacts)]
    faults = [each for each in faults if each.kind in kinds and any(item.id in wanted for item in each.items)]
    faults.sort(key=lambda it: (_SEVERITIES.index(it.severity), _KINDS.index(it.kind), -it.weight, it.items[0].rank))
    groups: dict[object, list[Fault]] = {}
    for fault in faults:
        groups.setdefault((fault.kind, fault.severity, fault.likeness), []).append(fault)
    findings = [_finding(survey, group) for group in _with_every_kind(list(groups.values()), args.limit)]
    counts = Counter(group[0].severity for group in groups.values())
    found = listing([counted(count, severity) for severity, count in counts.items()])
    if counts.keys() - {"note"}:
        summary = f"{found} in {counted(len(wanted), 'object')}. The worst: {findings[0].message}"
    else:
        notes = f", but for {found} on what may well be meant" if counts else ""
        summary = (
            f"Nothing looks wrong in {counted(len(wanted), 'object')}{notes}. scene_path tells what can be reached."
        )
    left_out = len(groups) - len(findings)
    truncated = f"{left_out:,} more were left out. Raise `limit`, or give `kinds` or a `target`." if left_out else None
    return Checked(summary=summary, total=len(groups), findings=findings, truncated=truncated)


def _with_every_kind(groups: list[list[Fault]], limit: int) -> list[list[Fault]]:
    """The first so many, but within a severity the kinds take turns, so that a crowd of one hides no other."""
    seen, turns = Counter[object](), []
    for place, (first, *_) in enumerate(groups):
        seen[first.severity, first.kind] += 1
        turns.append((_SEVERITIES.index(first.severity), seen[first.severity, first.kind], place))
    return [groups[place] for place in sorted(turn[2] for turn in sorted(turns)[:limit])]


def _missing(survey: Survey, lost: Iterable[tuple[SceneObject, str]]) -> Iterator[Fault]:
    for item, field, target in dangling_references(survey.scene):
        message = f'The {field} of {survey.name(item)} is "{target}", which is no one object.'
        fix = f'Set it to an object that there is, or clear it with remove: ["{field}"].'
        yield Fault("missing", "error", (item,), message, fix, (field, target))
    for item, message in (*lost, *_lost_clips(survey)):
        yield Fault("missing", "error", (item,), message, "Restore it, or name one that there is.", message)


def _lost_clips(survey: Survey) -> Iterator[tuple[SceneObject, str]]:
    for item in in_use(survey.scene, "animator"):
        try:
            errors = check_animators(survey.scene, {item.id: ObjectChange(None, item)}, survey.geometry)
        except PieError as error:
            errors = [error]
        yield from ((item, f"The animator of {survey.name(item)}: {each.message}") for each in errors)


def _finding(survey: Survey, group: list[Fault]) -> Finding:
    first = group[0]
    items = list({item.id: item for fault in group[:_MAX_OBJECTS] for item in fault.items}.values())[:_MAX_OBJECTS]
    others = list(
        {fault.items[0].id: fault.items[0] for fault in group if fault.items[0] is not first.items[0]}.values()
    )
    names = [survey.name(item) for item in others[:3]] + [f"{len(others) - 3:,} more"] * (len(others) > 3)
    return Finding(
        kind=first.kind,
        severity=first.severity,
        message=first.message + (f" Likewise {listing(names)}." if others else ""),
        fix=first.fix,
        objects=[ObjectRef(id=item.id, name=item.name, path=path_of(survey.scene, item)) for item in items],
        position=first.position and tidy(first.position, 2),
    )
