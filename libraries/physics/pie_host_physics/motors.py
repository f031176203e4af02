"""The motor of a hinge or a slider.

Rapier's goes by speed alone, and solves it only roughly, so at a speed of 0 it creeps under a load far below its force.
So one that should stand still, as a brake or at its limit, is given a place to hold. If it is overpowered, that slips.
"""

import math

import rapier3d as rapier

from pie_contracts.world.transforms import dot
from pie_host_game.physics.interface import Drive, JointPlan, Pose
from pie_host_game.physics.vectors import inverse, minus, plus, product, rotated
from pie_host_physics.joints import MOTOR_GRIP, free_axis

_GIVE = {"hinge": math.radians(1), "slider": 0.01}
"""It springs back from this far. Further, it has slipped."""
_FIRMNESS = 240.0
"""While it holds, it goes back at this many times its distance a second."""
_EXTRA_SUBSTEPS = 12


class Motor:
    """It drives its joint, or holds it."""

    def __init__(self, plan: JointPlan, drive: Drive, ends: tuple[rapier.RigidBody, rapier.RigidBody]) -> None:
        """`ends` are its own body and the other."""
        self._plan, self._speed, self._ends = plan, drive.speed, ends
        self._moving = [end for end in ends if end.is_dynamic]
        self._stop = plan.limits[drive.speed > 0] if plan.limits and drive.speed else None
        self._held_at: float | None = None

    def prepare(self, joints: rapier.ImpulseJointSet, handle: rapier.ImpulseJointHandle) -> None:
        """Before a step."""
        if self._held_at is None:
            for end in self._moving:  # However slow, it must not fall asleep.
                end.wake_up()
        elif all(end.is_sleeping for end in self._moving):
            return
        if (place := self._place_to_hold()) != self._held_at:
            self._held_at, joint = place, joints[handle].data
            speed, firmness = (self._speed, 0.0) if place is None else (0.0, _FIRMNESS)
            joint.set_motor(free_axis(self._plan), place or 0.0, speed, firmness * MOTOR_GRIP, MOTOR_GRIP)
            joints[handle].data = joint
            self._set_substeps(0)
        if place is not None:  # In each step, since another motor of the same body may have let go.
            self._set_substeps(_EXTRA_SUBSTEPS)

    def remove(self) -> None:
        self._set_substeps(0)

    def _set_substeps(self, count: int) -> None:
        for end in self._moving:
            end.additional_solver_iterations = count

    def _place_to_hold(self) -> float | None:
        if self._speed and self._stop is None:
            return None
        place, give = self._place(), _GIVE[self._plan.kind]
        if self._stop is not None:
            return self._stop if abs(place - self._stop) < (give / 10 if self._held_at is None else give) else None
        if self._held_at is None:
            least, most = self._plan.limits or (place, place)
            return min(max(place, least), most)
        off = place - self._held_at
        off = math.remainder(off, math.tau) if self._plan.kind == "hinge" else off
        return self._held_at if abs(off) <= give else place - math.copysign(give / 2, off)

    def _place(self) -> float:
        """From where it took hold."""
        (near, own), (far, other) = map(_in_world, self._ends, self._plan.frames)
        if self._plan.kind == "slider":
            return dot(minus(near, far), rotated(other, (1.0, 0.0, 0.0)))
        x, _, _, w = product(inverse(other), own)
        return math.remainder(2 * math.atan2(x, w), math.tau)


def _in_world(body: rapier.RigidBody, frame: Pose) -> Pose:
    turn = body.rotation.to_tuple()
    return plus(body.translation.to_tuple(), rotated(turn, frame[0])), product(turn, frame[1])
