"""The character's wrists, which keep what a hand holds upright however the arm swings."""

from pie_contracts.world.transforms import quaternion_of
from pie_host_game.physics.interface import Quaternion
from pie_host_game.physics.vectors import inverse, product
from pie_scene.assets.character.body import JOINTS
from pie_scene.assets.character.clips import Pose

_FORWARDS, _OUTWARDS = 22, 24
"""The degrees by which a hand's +Y leans, so that a staff clears the head."""
_STRUCK = 82
"""Degrees forwards, at the end of a blow."""


def wrist_turns(pose: Pose) -> dict[str, Quaternion]:
    """Each undoes the turns of the joints between its hand and the hips."""
    turns = {}
    for hand, outwards, strike in ("HandR", -_OUTWARDS, pose.strike), ("HandL", _OUTWARDS, 0.0):
        forwards = _FORWARDS + (_STRUCK - _FORWARDS) * strike
        wanted = quaternion_of((-forwards, 0, outwards * (1 - max(strike, 0))))
        arm, joint = quaternion_of((0, 0, 0)), JOINTS[hand][0]
        while joint and joint != "Hips":
            arm, joint = product(quaternion_of(pose.turns.get(joint, (0, 0, 0))), arm), JOINTS[joint][0]
        turns[hand] = product(inverse(arm), wanted)
    return turns
