"""The copies of a level, which are running games and playtests: their names, and their place on the bus."""

from pydantic import Field

from pie_contracts.model import Model

ENTER_SUFFIX = "_enter_world"
"""When a copy of the level is made, every capability whose name ends so is called in it, by name, before frame 1."""

PLAYTEST_PREFIX = "copy-"
"""It begins the name of each world that `world_copy` makes. What runs in one may change nothing outside it."""


def is_playtest(world: str) -> bool:
    return world.startswith(PLAYTEST_PREFIX)


class GameClaim(Model):
    """In the `hello` of a copy's process: the calls that are to be sent to it."""

    world: str
    provides: list[str] = Field(description="Of any worker's capabilities, those that it serves for its world.")
    by_default: list[str] = Field(default=[], description="Those that it also serves when no world is given.")
