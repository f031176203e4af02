"""A game's joints, as rapier3d has them. The other body is Rapier's first, so the joint's own moves forwards."""

import rapier3d as rapier
from rapier3d import JointAxesMask, JointAxis, MotorModel

from pie_host_game.physics.interface import Drive, JointPlan

_LOCKED = {
    "hinge": JointAxesMask.LOCKED_REVOLUTE_AXES,
    "slider": JointAxesMask.LOCKED_PRISMATIC_AXES,
    "fixed": JointAxesMask.LOCKED_FIXED_AXES,
    "spring": JointAxesMask.empty(),
}
MOTOR_GRIP = 1e6
"""So firm that only the most force that a motor has can keep it from its speed."""
_SHORTEST_SPRING = 1e-3


def free_axis(plan: JointPlan) -> JointAxis:
    return JointAxis.ANG_X if plan.kind == "hinge" else JointAxis.LIN_X


def native_joint(plan: JointPlan) -> rapier.GenericJoint:
    joint = rapier.GenericJoint(_LOCKED[plan.kind])
    joint.local_frame2, joint.local_frame1 = (rapier.Isometry3(*frame) for frame in plan.frames)
    joint.contacts_enabled = plan.collides
    axes = [free_axis(plan)]
    if plan.kind == "spring" and plan.drive and plan.drive.target < _SHORTEST_SPRING:
        axes += [JointAxis.LIN_Y, JointAxis.LIN_Z]  # With no length, there is no direction to pull along.
    elif plan.kind == "spring":
        joint.coupled_axes = JointAxesMask.LIN_AXES
    if plan.limits:
        joint.set_limits(axes[0], *plan.limits)
    if plan.drive:
        for axis in axes:
            _set_drive(joint, axis, plan.drive)
    return joint


def _set_drive(joint: rapier.GenericJoint, axis: JointAxis, drive: Drive) -> None:
    if drive.max_force:
        joint.set_motor_model(axis, MotorModel.ACCELERATION_BASED)
        joint.set_motor_velocity(axis, drive.speed, MOTOR_GRIP)
        joint.set_motor_max_force(axis, drive.max_force)
    elif drive.stiffness or drive.damping:
        joint.set_motor_model(axis, MotorModel.FORCE_BASED)
        joint.set_motor_position(axis, drive.target, drive.stiffness, drive.damping)
