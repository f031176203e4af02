"""What the worker and its drawing process say to each other."""

from pathlib import Path

from pydantic import Field

from pie_contracts import Model, Vector3
from pie_contracts.world.components import Coordinates
from pie_contracts.world.screenshot import Side


class DrawnRoute(Model):
    """A character's way, at the height of its feet."""

    track: list[Vector3]
    goal: Vector3
    blocked_at: Vector3 | None = None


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
    colliders: bool = False
    names: bool = False
    route: DrawnRoute | None = None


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
