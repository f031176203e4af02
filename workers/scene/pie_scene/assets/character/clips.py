"""The character's clips. Each is a function from how far through it is, 0 to 1, to a pose.

Angles are degrees. About X, a positive one swings a limb forwards, and leans the trunk back. About Z, it lifts a limb
of the right side outwards.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

from pie_contracts import Vector3

_Turns = dict[str, Vector3]


class Pose(NamedTuple):
    """What differs from standing at rest."""

    turns: _Turns
    shift: Vector3 = (0, 0, 0)
    """Of the hips."""
    blink: float = 0
    strike: float = 0
    """How far what the right hand holds is swung: 1 is pointed ahead, and below 0 it is drawn back."""


def _wave(phase: float, times: float = 1, delay: float = 0) -> float:
    return math.sin(math.tau * (phase * times - delay))


def _ease(phase: float, start: float, end: float) -> float:
    share = max(0.0, min((phase - start) / (end - start), 1.0))
    return share * share * (3 - 2 * share)


def _pulse(phase: float, start: float, peak: float, end: float) -> float:
    return _ease(phase, start, peak) - _ease(phase, peak, end)


def _sides(right: _Turns, left: _Turns | None = None) -> _Turns:
    """Both are given as for the right side."""
    mirrored = {f"{name}L": (x, -y, -z) for name, (x, y, z) in (right if left is None else left).items()}
    return {f"{name}R": turn for name, turn in right.items()} | mirrored


def _idle(phase: float) -> Pose:
    breath, late = _wave(phase, 2), _wave(phase, 2, 0.15)
    turns = _sides({"Arm": (0, 0, -6 + 3 * late), "Forearm": (12 + 3 * late, 0, 0)}) | _crouch(9 - 6 * breath)
    turns |= {"Chest": (1.5 * breath, 0, 0), "Head": (1.5 * late, 9 * _wave(phase), 2.5 * _wave(phase, 1, 0.1))}
    return Pose(turns | {"Scarf": (-4 - 4 * late, 0, 0)}, _sunk(9 - 6 * breath), _pulse(phase, 0.6, 0.63, 0.67))


def _crouch(degrees: float) -> _Turns:
    return _sides({"Leg": (degrees, 0, 0), "Shin": (-2 * degrees, 0, 0), "Foot": (degrees, 0, 0)})


def _sunk(degrees: float, lift: float = 0) -> Vector3:
    """The shift that keeps the feet on the ground in a crouch."""
    return 0, 0.43 * (math.cos(math.radians(degrees)) - 1) + lift, 0


def _stride(phase: float, *, swing: float, knee: float, elbow: float, lean: float) -> _Turns:
    def side(phase: float) -> _Turns:
        forwards, lifted = _wave(phase), max(0.0, _wave(phase, 1, -0.32))
        leg, shin = swing * forwards + 0.3 * knee * lifted, -knee * lifted - 4
        limbs: _Turns = {"Leg": (leg, 0, 0), "Shin": (shin, 0, 0), "Foot": (-0.45 * (leg + shin), 0, 0)}
        return limbs | {"Arm": (-1.15 * swing * forwards, 0, -4), "Forearm": (elbow - 14 * forwards, 0, 0)}

    twist, nod = 0.2 * swing * _wave(phase), _wave(phase, 2, 0.1)
    return _sides(side(phase), side(phase + 0.5)) | {
        "Hips": (0, twist, 2 * _wave(phase, 1, 0.25)),
        "Chest": (-lean, -2 * twist, 0),
        "Head": (0.7 * lean + 2 * nod, 0.8 * twist, -2.5 * _wave(phase, 1, 0.3)),
        "Scarf": (-5 * lean - 12 * nod, 0, 10 * _wave(phase)),
    }


def _walk(phase: float) -> Pose:
    turns = _stride(phase, swing=32, knee=52, elbow=24, lean=4)
    return Pose(turns, (0, -0.014 + 0.018 * _wave(phase, 2, -0.25), 0))


def _run(phase: float) -> Pose:
    turns = _stride(phase, swing=50, knee=95, elbow=68, lean=14)
    return Pose(turns, (0, 0.03 + 0.045 * _wave(phase, 2, 0.2), 0))


def _jump(phase: float) -> Pose:
    up = 0.5 + 0.5 * _ease(phase, 0, 0.6)
    right: _Turns = {"Arm": (25 * up, 0, 92 * up), "Forearm": (0, 0, 25 * up), "Leg": (-24 * up, 0, 3)}
    right |= {"Shin": (-22 * up, 0, 0), "Foot": (-25 * up, 0, 0)}
    left: _Turns = {"Arm": (-42 * up, 0, 8), "Forearm": (40, 0, 0), "Leg": (72 * up, 0, 3), "Shin": (-80 * up, 0, 0)}
    trunk: _Turns = {"Chest": (4 * up, 8 * up, 5 * up), "Head": (9 * up, -6 * up, 4 * up), "Scarf": (-15, 0, 0)}
    return Pose(_sides(right, left) | trunk)


def _fall(phase: float) -> Pose:
    def side(phase: float) -> _Turns:
        arm: _Turns = {"Arm": (10, 0, 66 + 13 * _wave(phase, 2)), "Forearm": (0, 0, 16 + 14 * _wave(phase, 2, 0.2))}
        return arm | {"Leg": (16 + 18 * _wave(phase), 0, 9), "Shin": (-32 + 14 * _wave(phase, 1, 0.2), 0, 0)}

    trunk: _Turns = {"Chest": (-4, 0, 0), "Head": (-8, 0, 0), "Scarf": (-105 + 12 * _wave(phase, 2), 0, 0)}
    return Pose(_sides(side(phase), side(phase + 0.5)) | trunk)


def _hello(phase: float) -> Pose:
    up = _ease(phase, 0, 0.16) - _ease(phase, 0.84, 1)
    right: _Turns = {"Arm": (14 * up, 0, (76 + 8 * _wave(phase, 4)) * up)}
    right["Forearm"] = 0, 0, (32 + 28 * _wave(phase, 4, 0.1)) * up
    trunk: _Turns = {"Chest": (0, 0, 6 * up), "Head": (4 * up, 0, (8 + 2 * _wave(phase, 2)) * up)}
    return Pose(_sides(right, {"Arm": (0, 0, -5), "Forearm": (14, 0, 0)}) | trunk)


def _cheer(phase: float) -> Pose:
    air, bend = max(0.0, math.sin(math.pi * (phase - 0.3) / 0.7)), 34 * _pulse(phase, 0, 0.15, 0.33)
    arms = _sides({"Arm": (16, 0, 50 + 42 * air), "Forearm": (0, 0, 48 - 22 * air)})
    trunk: _Turns = {"Chest": (7 * air - bend / 5, 0, 0), "Head": (11 * air, 0, 0), "Scarf": (-70 * air, 0, 0)}
    return Pose(arms | _crouch(bend + 14 * air) | trunk, _sunk(bend, 0.3 * air), air)


def _attack(phase: float) -> Pose:
    back, out = _pulse(phase, 0, 0.25, 0.45), _pulse(phase, 0.25, 0.48, 1)
    right: _Turns = {"Arm": (92 * out - 45 * back, 0, -18 * out), "Forearm": (85 * back, 0, 0)}
    left: _Turns = {"Arm": (35 * back - 40 * out, 0, 0), "Forearm": (60 * (back + out), 0, 0)}
    twist = 38 * out - 28 * back
    trunk: _Turns = {"Chest": (-10 * out, twist, 0), "Head": (6 * out, -0.8 * twist, 0), "Scarf": (-60 * out, 0, 0)}
    return Pose(
        _sides(right, left) | _crouch(20 * (back + out)) | trunk, _sunk(20 * (back + out)), strike=out - 0.4 * back
    )


def _hurt(phase: float) -> Pose:
    hit = _pulse(phase, 0, 0.2, 1)
    arms = _sides({"Arm": (42 * hit, 0, 22 * hit), "Forearm": (40 * hit, 0, 0)})
    trunk: _Turns = {"Chest": (17 * hit, 0, 0), "Head": (12 * hit, 10 * hit * _wave(phase, 2), 0)}
    return Pose(arms | _crouch(24 * hit) | trunk, _sunk(24 * hit), min(1.0, 2 * hit))


def _die(phase: float) -> Pose:
    down, bounce = min(1.0, phase / 0.55) ** 2, _pulse(phase, 0.55, 0.7, 0.9)
    limbs = _sides({"Arm": (20 * bounce, 0, 48 * down), "Leg": (-6 * down + 36 * bounce, 0, 14 * down)})
    trunk: _Turns = {"Hips": (80 * down, 0, 0), "Head": (-4 * down, 22 * _ease(phase, 0.6, 1), 0)}
    return Pose(limbs | trunk, (0, -0.38 * down + 0.07 * bounce, 0.25 * down), _ease(phase, 0, 0.2))


CLIPS: dict[str, tuple[float, Callable[[float], Pose]]] = {
    "idle": (4.0, _idle),
    "walk": (0.6, _walk),
    "run": (0.5, _run),
    "jump": (0.3, _jump),
    "fall": (0.7, _fall),
    "wave": (1.6, _hello),
    "cheer": (0.7, _cheer),
    "attack": (0.5, _attack),
    "hurt": (0.5, _hurt),
    "die": (1.0, _die),
}
"""With each one's length in seconds."""
