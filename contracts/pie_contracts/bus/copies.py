"""Naming conventions for the copies of a level: running games and playtests."""

ENTER_SUFFIX = "_enter_world"
"""When a copy of the level is made, every capability whose name ends so is called in it, by name, before frame 1."""

PLAYTEST_PREFIX = "copy-"
"""It begins the name of each world that `world_copy` makes. What runs in one may change nothing outside it."""


def is_playtest(world: str) -> bool:
    return world.startswith(PLAYTEST_PREFIX)
