"""The character's skeleton and shape. Here it is 2 high, stands on y = 0, and faces -Z, so +X is its right."""

import math
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from pie_contracts import Vector3
from pie_contracts.world.characters import Hat
from pie_scene.assets.character.surfaces import Surface, blob, dome, hoop, lathe, limb

HEIGHT = 2.0
_MIDDLE: dict[str, tuple[str | None, Vector3]] = {
    "Hips": (None, (0, 0.62, 0)),
    "Chest": ("Hips", (0, 0.78, 0)),
    "Head": ("Chest", (0, 1.12, 0)),
    "Scarf": ("Chest", (0.13, 1.1, 0.25)),
}
_RIGHT: dict[str, tuple[str, Vector3]] = {
    "Arm": ("Chest", (0.29, 1.0, 0)),
    "Forearm": ("Arm", (0.38, 0.84, 0)),
    "Hand": ("Forearm", (0.475, 0.67, 0)),
    "Leg": ("Hips", (0.145, 0.58, 0)),
    "Shin": ("Leg", (0.145, 0.36, 0)),
    "Foot": ("Shin", (0.145, 0.15, 0)),
}
JOINTS = _MIDDLE | {
    name + side: (parent + side * (parent in _RIGHT), (x * sign, y, z))
    for side, sign in (("R", 1), ("L", -1))
    for name, (parent, (x, y, z)) in _RIGHT.items()
}
"""Each one's parent, and where it is in the whole figure."""
FIXED_COLORS = {"dark": "#2a2233", "white": "#fffaf0", "cheek": "#ff8f8a", "gold": "#ffc53d"}

_HEAD: Vector3 = (0, 1.48, 0)
_SKULL, _SKULL_SQUARENESS = (0.46, 0.39, 0.41), 2.4
_EYE_Y = -0.045


class Part(NamedTuple):
    """A surface in one colour, and what moves it."""

    color: str
    surface: Surface
    joint: str
    lower: str | None = None
    """A second joint, which takes over from its own height down."""

    def mirrored(self) -> "Part":
        joint, lower = (name and name.removesuffix("R") + "L" * name.endswith("R") for name in self[2:])
        return Part(self.color, self.surface.mirrored(), joint or self.joint, lower)


def body(hat: Hat) -> list[Part]:
    right = [*_limbs(), *_on_head(_side_of_head())]
    return [*_trunk(), *_on_head(_head(hat)), *_on_head(_hat(hat)), *right, *(part.mirrored() for part in right)]


def eyes(*, shut: bool) -> list[Part]:
    """Open or shut, they have the same triangles."""

    def lid(x: float, y: float, z: float) -> Vector3:
        return (x * 1.15, y * 0.14 + 5 * x * x - 0.03, z) if shut else (x, y, z)

    pupil = blob(0.058, 0.088, 0.022, sides=12).bent(lid).bent(_on_face(0.175, _EYE_Y))
    glint = blob(0.021, 0.027, 0.008, sides=8)
    glints = [glint.bent(_on_face(x + 0.016, _EYE_Y + 0.034, -0.03 if shut else 0.02)) for x in (0.175, -0.175)]
    return list(_on_head([("dark", pupil), ("dark", pupil.mirrored()), *(("white", each) for each in glints)]))


def _on_head(shapes: Iterable[tuple[str, Surface]]) -> Iterator[Part]:
    return (Part(color, surface.at(_HEAD), "Head") for color, surface in shapes)


def _on_face(across: float, up: float, lift: float = 0) -> Callable[[float, float, float], Vector3]:
    """Wraps a flat shape onto the front of the skull."""

    def wrap(x: float, y: float, z: float) -> Vector3:
        x, y, power = x + across, y + up, _SKULL_SQUARENESS
        depth = (1 - abs(x / _SKULL[0]) ** power - abs(y / _SKULL[1]) ** power) ** (1 / power)
        return x, y, z - depth * _SKULL[2] - lift + 0.006

    return wrap


def _trunk() -> Iterator[Part]:
    yield Part("trousers", blob(0.29, 0.16, 0.225, squareness=2.5, sides=14).at((0, 0.63, 0)), "Hips")
    shirt = lathe([(0, 1.14), (0.18, 1.11), (0.27, 1.0), (0.305, 0.84), (0.32, 0.7), (0.3, 0.65), (0, 0.65)], 14)
    yield Part("shirt", shirt.bent(lambda x, y, z: (x, y, z * 0.8)), "Chest", "Hips")
    for y, z in (0.9, -0.238), (0.78, -0.25):
        yield Part("gold", blob(0.03, 0.03, 0.016, sides=8).at((0, y, z)), "Chest")
    yield Part("accent", hoop(0.2, 0.08, 0.07).at((0, 1.09, 0), (-7, 0, 0)), "Chest")
    yield Part("accent", blob(0.075, 0.07, 0.06, sides=8).at((0.13, 1.1, 0.26)), "Chest")
    for length, swing in (0.3, 8), (0.22, 36):
        tail = blob(0.065, length / 2, 0.024, squareness=3, sides=8).at((0, -length / 2, 0))
        yield Part("accent", tail.at((0.13, 1.1, 0.29), (-14, 0, swing)), "Scarf")


def _limbs() -> Iterator[Part]:
    shoulder, outwards = JOINTS["ArmR"][1], (0, 0, 29)
    yield Part("shirt", limb(0.1, 0.082, 0.26).at(shoulder, outwards), "ArmR", "ForearmR")
    yield Part("white", hoop(0.07, 0.028, 0.03, 8).at((0, -0.29, 0)).at(shoulder, outwards), "ForearmR")
    yield Part("skin", blob(0.092, 0.1, 0.098).at(JOINTS["HandR"][1]), "HandR")
    yield Part("skin", blob(0.036, 0.04, 0.052, sides=6).at((0.45, 0.69, -0.09)), "HandR")
    yield Part("trousers", limb(0.13, 0.1, 0.36).at(JOINTS["LegR"][1]), "LegR", "ShinR")
    shoe = blob(0.128, 0.115, 0.195, squareness=2.4, sides=12).at((0.15, 0.115, -0.055))
    yield Part("shoes", shoe.bent(lambda x, y, z: (x, max(y, 0.03), z)), "FootR")
    yield Part("white", blob(0.133, 0.034, 0.203, squareness=3, sides=12).at((0.15, 0.034, -0.055)), "FootR")


def _head(hat: Hat) -> Iterator[tuple[str, Surface]]:
    yield "skin", blob(*_SKULL, squareness=_SKULL_SQUARENESS, sides=20)
    yield "skin", blob(0.042, 0.03, 0.036, sides=8).bent(_on_face(0, -0.115))
    smile = blob(0.07, 0.03, 0.012, sides=12).bent(lambda x, y, z: (x, y * 0.7 + 7 * x * x, z))
    yield "dark", smile.bent(_on_face(0, -0.215, 0.004))
    yield "hair", dome(96).at((0, 0, 0), (42, 0, 0)).inflated((0.5, 0.44, 0.455), _SKULL_SQUARENESS)
    for x, y, tilt, size in (-0.27, 0.2, -32, 0.9), (-0.06, 0.225, -24, 1.1), (0.2, 0.225, 28, 1.0):
        lock = blob(0.125 * size, 0.105 * size, 0.075).at((0, 0, 0), (0, 0, -tilt))
        yield "hair", lock.at((x, y, -0.335 + 0.75 * x * x), (18, -x * 95, 0))
    if hat in ("none", "ears"):
        for tilt, length in (-28, 0.1), (22, 0.075):
            yield "hair", blob(0.045, length, 0.045, sides=6).at((0, length * 0.7, 0)).at((0, 0.42, 0), (-15, 0, tilt))


def _side_of_head() -> Iterator[tuple[str, Surface]]:
    yield "skin", blob(0.06, 0.085, 0.05, sides=8).at((0.47, -0.08, -0.06), (0, -20, -10))
    yield "cheek", blob(0.062, 0.038, 0.013).bent(_on_face(0.275, -0.16))


def _hat(hat: Hat) -> Iterator[tuple[str, Surface]]:
    if hat == "cap":
        yield "accent", dome(70).at((0, 0, 0), (17, 0, 0)).inflated((0.535, 0.5, 0.495), _SKULL_SQUARENESS)
        peak = blob(0.34, 0.03, 0.24, squareness=2.5, sides=14).bent(lambda x, y, z: (x, y - 0.45 * x * x, z))
        yield "white", peak.at((0, 0.325, -0.42), (7, 0, 0))
        yield "white", blob(0.055, 0.035, 0.055, sides=8).at((0, 0.5, 0.04))
    elif hat == "wizard":
        cone = lathe([(0, 0.66), (0.08, 0.52), (0.18, 0.36), (0.32, 0.2), (0.47, 0)], 14)
        place, tilt = (0.0, 0.28, 0.05), (12, 0, 0)
        yield "accent", cone.bent(lambda x, y, z: (x, y, z + 0.7 * y**3)).at(place, tilt)
        yield "accent", blob(0.66, 0.035, 0.64, sides=18).at(place, tilt)
        yield "gold", hoop(0.42, 0.03, 0.055).at((0, 0.06, 0)).at(place, tilt)
    elif hat == "crown":
        place, tilt = (0.04, 0.445, 0.02), (4, 0, -8)
        yield "gold", hoop(0.21, 0.028, 0.075, 10).at(place, tilt)
        for turn in (math.tau * step / 5 for step in range(5)):
            x, z = 0.21 * math.sin(turn), -0.21 * math.cos(turn)
            yield "gold", lathe([(0, 0.19), (0.06, 0.02), (0, 0)], 6).at((x, 0, z)).at(place, tilt)
            yield "accent", blob(0.032, 0.032, 0.032, sides=6).at((x, 0.19, z)).at(place, tilt)
    elif hat == "ears":
        ear = lathe([(0, 0.27), (0.07, 0.2), (0.15, 0.05), (0.15, -0.05), (0, -0.08)], 8)
        outer, inner = ear.bent(lambda x, y, z: (x, y, z * 0.5)), ear.bent(lambda x, y, z: (x * 0.6, y * 0.75, z * 0.3))
        for color, surface in ("hair", outer), ("cheek", inner.at((0, 0.01, -0.04))):
            placed = surface.at((0.3, 0.35, -0.06), (0, 0, -28))
            yield from ((color, placed), (color, placed.mirrored()))
