"""The actions scene.distance and scene.can_see."""

import math
from collections.abc import Callable, Collection

from pie_contracts import Vector3
from pie_contracts.workers.trees import ActionResult
from pie_host_game.actions.catalog import CanSee, Distance
from pie_host_game.actions.targets import ObjectHandle, bodies_of, position_of, target_of
from pie_host_game.poses import Poses

IsBlocked = Callable[[Vector3, Vector3, Collection[str]], bool]
"""Whether anything but these objects is between two different points."""


def sense(run: int, args: Distance | CanSee, poses: Poses, is_blocked: IsBlocked) -> ActionResult:
    subject, target = ObjectHandle(poses, args.object), target_of(poses, args.target)
    here, there = subject.place.position, position_of(target)
    distance = math.dist(here, there)
    found = {"distance": round(distance, 4), "position": [round(each, 4) for each in there]}
    if isinstance(args, Distance):
        near = args.within is None or distance <= args.within
        return ActionResult(id=run, status="success" if near else "failure", result=found)
    eye = here[0], here[1] + args.eye_height, here[2]
    seen = (
        distance <= args.range
        and all(each.active for each in (subject, target) if isinstance(each, ObjectHandle))
        and abs(subject.bearing_of(there)) <= args.field_of_view / 2
        and (eye == there or not is_blocked(eye, there, bodies_of(poses.scene, subject, target)))
    )
    # With no result, the blackboard keeps where the target was last seen.
    return ActionResult(id=run, result=found) if seen else ActionResult(id=run, status="failure")
