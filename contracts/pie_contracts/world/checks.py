"""Finding what is wrong with a level: its faults, and whether a character can get through it."""

from typing import Annotated, Literal

from pydantic import Field

from pie_contracts.model import HIDE_DOCSTRING, Arguments, Model, Vector3
from pie_contracts.world.components import Coordinates
from pie_contracts.world.scene import InLevel, ObjectRef, SceneResult

NO_WAY = "NO_WAY"

Target = Annotated[str, Field(min_length=1, max_length=1000)]
Selectors = Annotated[list[Target], Field(max_length=100)]
FindingKind = Literal["missing", "invisible", "notSolid", "intersects", "floats"]
Severity = Literal["error", "warning", "note"]
Move = Literal["start", "walk", "jump", "drop"]
BlockerKind = Literal["invisible", "movable", "avoided", "wall", "ledge", "gap", "noFloor"]


class CheckScene(InLevel):
    """The arguments of `scene_check`."""

    target: Target | None = Field(default=None, description="Check only this object, with all under it.")
    kinds: list[FindingKind] | None = Field(default=None, description="Look only for these.")
    limit: int = Field(default=20, ge=1, le=200, description="How many findings to give.")


class Finding(Model):
    """Something that looks wrong, with one object or with several that are alike."""

    kind: FindingKind
    severity: Severity = Field(description="An error breaks the game. A note may well be meant.")
    message: str
    fix: str
    objects: list[ObjectRef] = Field(description="Up to 10. The message is about the first.")
    position: Vector3 | None = None


class Checked(SceneResult):
    """The result of `scene_check`."""

    total: int
    findings: list[Finding] = Field(description="The worst first.")


class PathOptions(Arguments):
    """Who goes, and what it keeps away from."""

    character: Target | None = Field(
        default=None, description="Whose characterController to go by. By default `from`'s, or else the player's."
    )
    avoid: Selectors = Field(default=[], description='What it must not touch: tags, names or paths, as "Lava*".')
    within: float | None = Field(default=None, gt=0, le=1000, description="Coming this near to `to` is enough.")
    speed: float | None = Field(default=None, gt=0, le=200)
    jump_speed: float | None = Field(default=None, ge=0, le=200, description="0 for no jumps.")


class Route(PathOptions):
    """A way to look for."""

    model_config = HIDE_DOCSTRING

    start: Target | Coordinates | None = Field(
        default=None, alias="from", description="An object or [x, y, z]. By default, the player."
    )
    to: Target | Coordinates = Field(description="An object to touch, a platform to stand on, or [x, y, z].")
    ignore: Selectors = Field(default=[], description="What to take as gone, such as a door that opens.")
    radius: float | None = Field(default=None, ge=0.01, le=100)
    height: float | None = Field(default=None, gt=0, le=200)
    step_height: float | None = Field(default=None, ge=0, le=100)
    max_slope: float | None = Field(default=None, ge=0, le=90)


class FindPath(Route, InLevel):
    """The arguments of `scene_path`."""


class Waypoint(Model):
    """A place on a path."""

    position: Vector3 = Field(description="Of the character's middle.")
    by: Move = Field(description="How it gets here from the one before.")
    on: str | None = Field(default=None, description="The path of what it stands on.")


class Blocker(Model):
    """What is in the way."""

    kind: BlockerKind
    message: str
    object: ObjectRef | None = None
    position: Vector3


class FoundPath(SceneResult):
    """The result of `scene_path`."""

    reachable: bool | None = Field(default=None, description="Left out if the search gave up.")
    waypoints: list[Waypoint] = Field(description="To the end, or else as far as it gets.")
    length: float = Field(description="Of those, in metres.")
    blockers: list[Blocker] | None = Field(default=None, description="In the order in which it would meet them.")
    touches: list[str] | None = Field(default=None, description="The triggers on the way. `avoid` keeps off them.")
    notes: list[str] | None = None
