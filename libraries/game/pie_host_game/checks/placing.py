"""What floats, and what is inside something else. Both are read off the pairs of objects that touch."""

import itertools
import math
from collections import defaultdict
from collections.abc import Iterator

from pie_contracts.wording import coordinates
from pie_contracts.world.checks import Severity
from pie_host_game.checks.faults import Fault, stem
from pie_host_game.checks.survey import Survey, Volume
from pie_host_game.physics.plans import moving_kind
from pie_host_world.prefabs.instances import root_of
from pie_host_world.scene import SceneObject

_TOUCH = 0.04
"""Two things that are this near touch, and one that is only this far into another is not in it."""
_NEARLY_RESTING = 0.5
_IN_THE_SKY = 3.0
_MUCH = 0.15
"""Of the smaller of two things, the part that must be in the larger."""
_HALF_SUNK = 0.4
_SPREAD = (-0.8, -0.4, 0.0, 0.4, 0.8)
_FLOOR_TIMES = 2.5
_THIN = 0.1
"""Of its length, the thickness of a panel or a strip."""


class Contacts:
    """Which objects touch which. Each pair is looked at once, from the side of the smaller."""

    def __init__(self, survey: Survey) -> None:
        self.survey = survey
        self.volumes = {item.id: it for item in survey.active if (it := survey.mesh(item) or survey.solid(item))}
        self.pairs: list[tuple[Volume, Volume]] = []
        self.copies: list[tuple[Volume, Volume]] = []
        """The newer of two that are the same shape in the same place, and the older."""
        originals: dict[object, Volume] = {}
        for volume in sorted(self.volumes.values(), key=lambda each: each.item.rank):
            if (first := originals.setdefault((volume.placed, volume.item.components.mesh), volume)) is not volume:
                self.copies.append((volume, first))
        sizes = {it.item.id: (math.dist(it.extent[:3], it.extent[3:]), it.item.rank) for it in originals.values()}
        for key, size in sizes.items():
            small = self.volumes[key]
            for other in survey.near(small.extent, _TOUCH):
                if sizes.get(other.id, size) > size and survey.meet(small, large := self.volumes[other.id], _TOUCH):
                    self.pairs.append((small, large))

    def clusters(self) -> Iterator[list[Volume]]:
        """Each is of things that hold each other up. The parts of one model or body do, even if they are apart."""
        links, survey = defaultdict[str, list[str]](list), self.survey
        joined = [(one.item.id, other.item.id) for one, other in (*self.pairs, *self.copies)]
        for key, volume in self.volumes.items():
            source, body = volume.item.components.source, survey.body_of(volume.item)
            joined += [(key, whole) for whole in (source and source.model, body and body.id) if whole]
        for one, other in joined:
            links[one].append(other)
            links[other].append(one)
        seen: set[str] = set()
        for key in self.volumes:
            if key not in seen:
                seen.add(key)
                for each in (found := [key]):
                    found += (new := [it for it in dict.fromkeys(links[each]) if it not in seen])
                    seen.update(new)
                yield [self.volumes[each] for each in found if each in self.volumes]


def floating_things(contacts: Contacts) -> Iterator[Fault]:
    survey = contacts.survey
    for cluster in contacts.clusters():
        lowest = min(cluster, key=lambda each: each.extent[1])
        widest = max(cluster, key=lambda each: each.width)
        is_platform = widest.width > widest.height and not survey.falls(widest.item)
        if _is_meant_to_hover(survey, lowest.item) or _is_meant_to_hover(survey, widest.item):
            continue
        (x, _, z), bottom, item = lowest.center, lowest.extent[1], lowest.item
        under = survey.below((x, bottom - _TOUCH / 2, z), lambda each: contacts.volumes.get(each.id), but=item)
        name, carried = survey.name(item), f", with {len(cluster) - 1} more on it" if len(cluster) > 1 else ""
        if not under:
            is_ground = is_platform or widest.width > 2 * widest.height or len(cluster) == len(contacts.volumes)
            if not (is_ground or survey.falls(item)) and survey.has_ground:
                message = f"{name} is at {coordinates(lowest.center)}{carried}, with nothing under it."
                yield Fault("floats", "note", (item,), message, "Move it, unless that is meant.", "void", lowest.center)
            continue
        gap = under[1] + _TOUCH / 2
        message = f"{name} floats {gap:.2f} m above {survey.name(under[0].item)}{carried}."
        fix, likeness = f"Lower it by {gap:.3g} m.", stem(item)
        severity: Severity = "note"
        if survey.falls(item):
            fix, likeness = f"It will fall when play starts. If it should be at rest, lower it by {gap:.3g} m.", "falls"
        elif gap > _NEARLY_RESTING and is_platform:
            fix, likeness = f"That is fine for a platform. Otherwise lower it by {gap:.3g} m.", "platform"
        elif (
            gap > _IN_THE_SKY
            and not survey.solid(item)
            and item.components.mesh
            and item.components.mesh.primitive == "sphere"
        ):
            fix, likeness = f"That is fine for scenery in the sky. Otherwise lower it by {gap:.3g} m.", "sky"
        else:
            severity = "warning"
        yield Fault("floats", severity, (item,), message, fix, likeness, lowest.center, -gap)


def _is_meant_to_hover(survey: Survey, item: SceneObject) -> bool:
    body, material = survey.body_of(item), item.components.material
    glows = material and (material.emissive or material.unlit) and not survey.solid(item)
    is_held_up = body and (moving_kind(body) == "character" or body.components.joint or not survey.falls(body))
    is_lamp = any(each.components.light or each.components.camera for each in survey.scene.lineage(item))
    return bool(is_held_up or glows or is_lamp or survey.is_pickup(item) or not survey.mesh(item))


def intersections(contacts: Contacts) -> Iterator[Fault]:
    survey = contacts.survey
    for copy, first in contacts.copies:
        if survey.mesh(copy.item) and survey.mesh(first.item):
            message = f"{survey.name(copy.item)} has the same shape and place as {survey.name(first.item)}."
            fix = "Move it, or destroy it if it was made twice."
            yield Fault(
                "intersects", "warning", (copy.item, first.item), message, fix, ("copy", stem(copy.item)), copy.center
            )
    for small, large in contacts.pairs:
        if (
            (part := _part_inside(small, large)) > 0
            and not _are_one_thing(survey, small.item, large.item)
            and (
                fault := _stuck(survey, small, large)
                or _stuck(survey, large, small)
                or _inside(survey, small, large, part)
            )
        ):
            yield fault


def _part_inside(small: Volume, large: Volume) -> float:
    """By the boxes around them. A floor is taken to go down for ever, since a plane has no inside."""
    part, bounds = 1.0, list(large.extent)
    if large.height < _TOUCH and small.extent[4] > bounds[4]:
        bounds[1] = -math.inf
    for axis in range(3):
        low, high = small.extent[axis], small.extent[axis + 3]
        shared = min(high, bounds[axis + 3]) - max(low, bounds[axis])
        if shared <= min(_TOUCH, (high - low) / 2):
            return 0.0
        part *= shared / (high - low)
    return part


def _sampled_part_inside(small: Volume, large: Volume) -> float:
    """For things that are turned, and so do not fill the boxes around them."""
    points = [small.point_at(each) for each in itertools.product(_SPREAD, _SPREAD, _SPREAD)]
    return sum(large.holds(points, 0)) / len(points)


def _are_one_thing(survey: Survey, one: SceneObject, other: SceneObject) -> bool:
    """The parts of a tree or a character are meant to run into each other."""
    sources = one.components.source, other.components.source
    if sources[0] and sources[1] and sources[0].model == sources[1].model:
        return True
    if (body := survey.body_of(one)) is not survey.body_of(other):
        return False
    above = [{each.id for each in survey.scene.lineage(item)} for item in (one, other)]
    are_parts = one.parent and one.parent == other.parent and not (survey.solid(one) and survey.solid(other))
    return bool(body or one.id in above[1] or other.id in above[0] or are_parts)


def _are_of_one_instance(survey: Survey, one: SceneObject, other: SceneObject) -> bool:
    return (root := root_of(survey.scene, one)) is not None and root is root_of(survey.scene, other)


def _is_composed(survey: Survey, small: Volume, large: Volume) -> bool:
    """Two things that stand still, and look built into each other. Two of a kind, as in a group of crates, do not."""
    item, other = small.item, large.item
    if survey.body_of(item) or survey.body_of(other):
        return False
    if _are_of_one_instance(survey, item, other):
        return True
    if stem(item) == stem(other):
        return False
    is_trim = not survey.solid(item) and min(small.size) < _THIN * max(small.size)
    is_centred = all(abs(small.center[axis] - large.center[axis]) < _TOUCH for axis in (0, 2))
    is_collar = all(small.size[axis] > large.size[axis] + _TOUCH for axis in (0, 2))
    is_cap = small.center[1] >= large.extent[4] - _TOUCH
    return bool(item.parent and item.parent == other.parent) or is_trim or (is_centred and (is_collar or is_cap))


def _stuck(survey: Survey, mover: Volume, other: Volume) -> Fault | None:
    """A body that starts inside something solid."""
    body, own, solid = survey.body_of(mover.item), survey.solid(mover.item), survey.solid(other.item)
    if not (body and survey.falls(body) and own and solid and survey.meet(own, solid, -2 * _TOUCH)):
        return None
    if body.components.joint or survey.pass_through(mover.item, other.item):
        return None
    depth, names = solid.extent[4] - own.extent[1], (survey.name(body), survey.name(other.item))
    if solid.extent[4] < own.extent[4] and solid.width > own.width:
        message, fix = f"{names[0]} starts {depth:.2f} m into {names[1]}.", f"Raise it by {depth:.3g} m."
        severity: Severity = "note" if moving_kind(body) == "character" else "warning"
    else:
        message, fix = f"{names[0]} starts inside {names[1]}, and will be stuck or thrown out.", "Move them apart."
        severity = "error" if moving_kind(body) == "character" else "warning"
    return Fault("intersects", severity, (body, other.item), message, fix, (stem(body), fix[:4]), own.center, 2)


def _inside(survey: Survey, small: Volume, large: Volume, part: float) -> Fault | None:
    item, other = small.item, large.item
    if part < _MUCH or not (survey.mesh(item) and survey.mesh(other)) or survey.is_pickup(other):
        return None
    is_floor = large.width > _FLOOR_TIMES * small.width and large.width > large.height
    sunk, names = large.extent[4] - small.extent[1], (survey.name(item), survey.name(other))
    is_hidden = part > 0.99 and large.placed.shape.kind != "mesh" and all(large.holds(small.corners, 0))
    if not survey.meet(small, large, -_TOUCH) or "character" in (moving_kind(item), moving_kind(other)):
        return None
    are_solid = survey.solid(item) and survey.solid(other)
    severity: Severity = "note"
    if is_hidden and sunk > small.height + _TOUCH / 4:
        message, fix = f"{names[0]} is hidden inside {names[1]}.", f"Move it out: raising it by {sunk:.3g} m would do."
        if survey.solid(other):
            severity = "error" if survey.is_pickup(item) else "warning"
    elif is_floor and large.is_level:
        if not small.is_level or not _HALF_SUNK * small.height < sunk < small.height or small.height < small.width / 3:
            return None  # A ramp, a rug or a pillar under it.
        message, fix = f"{names[0]} is sunk {sunk:.2f} m into {names[1]}.", f"Raise it by {sunk:.3g} m."
        may_be_meant = small.placed.shape.kind == "sphere" or _are_of_one_instance(survey, item, other)
        severity = "note" if may_be_meant and not survey.is_pickup(item) else "warning"
    elif is_floor or (part := min(part, _sampled_part_inside(small, large))) < _MUCH:
        return None
    else:
        message = f"{names[0]} intersects {names[1]}: about {part:.0%} of it is inside."
        fix = "Move them apart, unless they are parts of one thing."
        is_alike = stem(item) == stem(other) or item.components.mesh == other.components.mesh
        is_suspect = survey.is_pickup(item) or ((are_solid or is_alike) and not _is_composed(survey, small, large))
        if small.is_level and large.is_level and is_suspect:
            severity = "warning"
    likeness = fix[:8], severity == "warning" and (stem(item), stem(other))
    return Fault("intersects", severity, (item, other), message, fix, likeness, small.center, part)
