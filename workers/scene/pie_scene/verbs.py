"""One-verb forms of scene_object_edit, for tiny models."""

from typing import get_args

from pie_contracts.components import Primitive
from pie_contracts.verbs import KnownName, NewName, Triple, Verb, VerbChoice


def _words(text: str) -> list[str]:
    return text.split(", ")


_SHAPES = {shape: shape for shape in get_args(Primitive)} | {"box": "cube", "block": "cube", "ball": "sphere"}
_COLORS = _words(
    "red, green, blue, yellow, orange, purple, pink, brown, black, white, gray, grey, cyan, magenta, gold, silver, "
    "violet, indigo, teal, turquoise, lime, navy, maroon, olive, beige, crimson, dark red, dark green, dark blue, "
    "dark gray, dark grey, dark orange, light green, light blue, light gray, light grey, light pink, sky blue"
)
_COLOR_PHRASES = {color: color for color in _COLORS}
_TARGET = KnownName(tool="scene_query", argument="name")

# A prompt about one of these has the same names, colours and numbers in it as one that a verb can serve.
_OTHER_WORK = _words(
    "rotate, rotation, spin, degrees, scale, size, resize, bigger, smaller, larger, taller, wider, rename, copy, "
    "duplicate, clone, hide, invisible, all, every, everything, except, and a, and an, left of, right of, above, below"
)
_PLACING = _words("put, place, drop, set, stick, position, want, need")
_DELETING = _words("delete, remove, destroy, erase, discard, trash, get rid of, throw away, take away")

EDIT_VERBS: list[Verb] = [
    Verb(
        name="create",
        fixed={"action": "create"},
        blanks={
            "name": NewName(after=["called", "named", "call it", "name it"], optional=True),
            "color": VerbChoice(phrases=_COLOR_PHRASES, optional=True),
            "primitive": VerbChoice(phrases=_SHAPES),
            "position": Triple(optional=True),
        },
        examples={
            "Add a green sphere at (4, 5, 6)": {"color": "green", "primitive": "sphere", "position": [4, 5, 6]},
            "Make a white capsule called Hero": {"name": "Hero", "color": "white", "primitive": "capsule"},
            "Put a cylinder at 7 0 -2": {"primitive": "cylinder", "position": [7, 0, -2]},
        },
        cues=[*_words("create, add, make, spawn, build, insert, generate, new, another, give me"), *_PLACING],
        vetoes=[*_OTHER_WORK, *_DELETING, "make the", *(f"the {shape}" for shape in _SHAPES)],
    ),
    Verb(
        name="move",
        fixed={"action": "update"},
        blanks={"target": _TARGET, "position": Triple()},
        examples={
            "Move Door to (1, 7, 2)": {"target": "Door", "position": [1, 7, 2]},
            "Put the lamp at 3, 0, 8": {"target": "lamp", "position": [3, 0, 8]},
        },
        cues=[*_words("move, shift, slide, drag, send, bring, teleport, relocate, reposition, go"), *_PLACING],
        vetoes=[*_OTHER_WORK, "by", "color", "colour", "rgb"],
    ),
    Verb(
        name="paint",
        fixed={"action": "update"},
        blanks={"target": _TARGET, "color": VerbChoice(phrases=_COLOR_PHRASES)},
        examples={
            "Make Wall yellow": {"target": "Wall", "color": "yellow"},
            "Change the black table to pink": {"target": "table", "color": "pink"},
            "Turn the roof from brown to gray": {"target": "roof", "color": "gray"},
        },
        cues=_words("paint, repaint, color, colour, recolor, recolour, tint, dye, make, turn, change, set, be, want"),
        vetoes=[*_OTHER_WORK, *_DELETING],
    ),
    Verb(
        name="delete",
        fixed={"action": "destroy"},
        blanks={"target": _TARGET},
        examples={"Delete Tree": {"target": "Tree"}, "Get rid of the rock": {"target": "rock"}},
        cues=_DELETING,
        fillers=_words(
            "the, that, this, my, object, called, named, from the scene, from the level, from the world, please, now, "
            "just, thanks, can you, could you, would you, i want you to, i want to, let's, for me"
        ),
    ),
]
