"""A game's saved data, which its mods have as `api.storage`."""

from pydantic import Field

from pie_contracts.model import Arguments, JsonObject, Model

MAX_KEYS = 10_000
MAX_KEY_CHARACTERS = 200
MAX_CHARACTERS = 1_000_000
"""Of all the keys, and of all the values as JSON."""
MAX_DEPTH = 32


class UseStorage(Arguments):
    """The arguments of `scene_storage`. With none, it only reads."""

    set: JsonObject = Field(default_factory=dict, description='Values to store, such as {"best": 12}.')
    remove: list[str] = Field(default_factory=list, description="Keys to remove.")
    clear: bool = Field(default=False, description="First remove every key.")
    world: str | None = Field(default=None, description='By default "play", whether or not it is running.')


class StoredValues(Model):
    """All of a game's saved data."""

    world: str
    summary: str
    storage: JsonObject
