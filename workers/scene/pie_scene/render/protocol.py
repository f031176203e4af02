"""What the worker and its drawing process say to each other."""

from pathlib import Path

from pydantic import Field

from pie_contracts import Model
from pie_contracts.world.components import Coordinates
from pie_contracts.world.screenshot import Side


class DrawRequest(Model):
    """What to draw. The frame's body is the scene, as `pack_scene` gives it."""

    project: Path
    output: Path
    width: int
    height: int
    include_ui: bool
    frame: int = Field(default=0, description="Of the running game, if it is one.")
    camera: str | None = Field(description="An id. Without one, the view is fitted to the target or to everything.")
    target: str | None
    view: Side | Coordinates


class Drawn(Model):
    """A finished picture, and what is in it."""

    image: str = Field(description="A PNG that a model's provider will take, in base64.")
    in_view: int = Field(description="How many objects can be seen.")
    largest: list[str] = Field(description="The names of those that fill most of the picture.")
    warnings: list[str]


class DrawReply(Model):
    """The picture, or why there is none."""

    drawn: Drawn | None = None
    failure: str | None = None
