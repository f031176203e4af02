"""Small levels for a character to get through."""

from libraries.game.game_driver import player
from libraries.game.random_courses import block, trigger

GOAL = trigger("Goal", (0, 1, -9))


def corridor(*things, **settings):
    return [player(**settings), block("Floor", (0, -0.5, -4), (4, 1, 12)), GOAL, *things]


def two_platforms(gap, rise=0):
    far = block("Far", (0, rise - 0.5, -3 - gap), (3, 1, 3))
    return [player(), block("Near", (0, -0.5, 0), (3, 1, 3)), far, trigger("Goal", (0, rise + 1, -3.8 - gap))]


def doorway(width):
    return [block(f"Wall{side}", (0.23 + side * (4 + width / 2), 2, -4), (8, 4, 0.5)) for side in (-1, 1)]


STAIRS = [block(f"Stair{at}", (0, 0.125 * at, -2 - 0.4 * at), (4, 0.25 * at, 0.4)) for at in range(1, 9)]
LAVA = trigger("Pool", (0, 0, -4), (4, 0.4, 2), tags=["lava"])


def gate(**joint):
    """For a doorway of 2.2 m. A positive angle is towards the goal."""
    return block("Gate", (0.23, 1.6, -4), (2, 3, 0.1), rigidBody={}, joint={"anchor": (-0.5, 0, 0)} | joint)
