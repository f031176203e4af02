"""The actions scene.distance and scene.can_see, which a thousand trees may each run in every frame."""

import math
from collections.abc import Callable, Collection

from pie_contracts import Vector3
from pie_host_game.actions.catalog import CanSee, Distance
from pie_host_game.actions.targets import bearing_of, position_in_reach
from pie_host_game.physics.vectors import rounded
from pie_host_game.poses import Poses
from pie_host_trees.engine import ActionOutcome

IsBlocked = Callable[[Vector3, Vector3, Collection[str]], bool]
"""Whether anything but these objects is between two different points."""

UNSEEN = ActionOutcome(False)
"""It has no result, so the blackboard keeps where the target was last seen."""


def sense(args: Distance | CanSee, poses: Poses, is_blocked: IsBlocked) -> ActionOutcome:
    objects, subject, there = poses.scene.objects, poses.lookups[args.object], args.target
    if isinstance(there, str):
        target = poses.lookups[there]
        here, there = position_in_reach(poses, objects[subject.id]), position_in_reach(poses, objects[target.id])
    else:
        target, here = subject, position_in_reach(poses, objects[subject.id])
    distance = math.dist(here, there)
    if type(args) is CanSee:  # `isinstance` is slow to say no of a pydantic model.
        eye, widest = (here[0], here[1] + args.eye_height, here[2]), args.field_of_view / 2
        if not (
            distance <= args.range
            and subject.active
            and target.active
            and (widest == 180 or abs(bearing_of(poses, objects[subject.id], there)) <= widest)
            and (eye == there or not is_blocked(eye, there, subject.bodies | target.bodies))
        ):
            return UNSEEN
    found = {"distance": round(distance * 1e4) / 1e4, "position": [*rounded(there, 1e4)]}
    is_far = type(args) is Distance and args.within is not None and distance > args.within
    return ActionOutcome(not is_far, found, result_is_data=True)
