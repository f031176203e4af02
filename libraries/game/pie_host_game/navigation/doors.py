"""Whether a door on a route gives way. A character is walked into it, so the game must be a throwaway one."""

import math

from pie_contracts import Vector3
from pie_contracts.world.frames import FRAMES_A_SECOND
from pie_host_game.actions.targets import ground_distance
from pie_host_game.input.controls import Controls
from pie_host_game.navigation.routes import Planner
from pie_host_game.physics.placement import local_pose, parent_space, world_position
from pie_host_game.physics.vectors import UNTURNED
from pie_host_world.scene import SceneObject

_SECONDS_TO_PUSH = 6
_METRES_BEYOND = 1.5


def doors_met(planner: Planner) -> list[SceneObject]:
    """The bodies that its searches have run into, and that hang loose on a joint."""
    bodies = {(body := planner.physics.owners[each].body).id: body for each in sorted(planner.mover.met)}
    joints = planner.physics.joints
    return [body.item for key, body in bodies.items() if body.plan.kind == "dynamic" and joints.hangs_loose(key)]


def crossings(planner: Planner, track: list[Vector3], doors: list[SceneObject]) -> dict[str, list[Vector3]]:
    """By the id of each door that a track goes through: its part from just before that to well beyond it."""
    owners, ids, inside = planner.physics.owners, {door.id for door in doors}, dict[str, list[int]]()
    for at, position in enumerate(track):
        for key in sorted(ids & {owners[each].body.id for each in planner.mover.in_the_way_at(position)}):
            inside.setdefault(key, []).append(at)
    beyond = math.ceil(2 * _METRES_BEYOND / planner.can.radius)
    return {key: track[max(places[0] - 2, 0) : places[-1] + beyond] for key, places in inside.items()}


def pushes_through(planner: Planner, character: SceneObject, stretch: list[Vector3]) -> bool:
    poses, physics, speed = planner.game.poses, planner.physics, planner.can.speed
    if not (start := local_pose(parent_space(poses, character), stretch[0], UNTURNED)):
        return False
    poses.positions[character.id], poses.velocities[character.id] = start[0], (0.0, 0.0, 0.0)
    physics.moved([character.id])
    near = max(planner.can.radius, speed / FRAMES_A_SECOND)
    for frame in range(_SECONDS_TO_PUSH * FRAMES_A_SECOND):
        physics.step(frame, Controls(), planner.game.gravity)
        if not (here := world_position(poses, character)):
            return False
        passed = max((at for at, each in enumerate(stretch) if ground_distance(here, each) < near), default=-1)
        if not (stretch := stretch[passed + 1 :]):
            return True
        (x, _, z), pace = stretch[0], speed / ground_distance(here, stretch[0])
        poses.velocities[character.id] = (x - here[0]) * pace, poses.velocities[character.id][1], (z - here[2]) * pace
    return False
