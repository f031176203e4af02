"""Playtests: a script that plays a stepped, seeded copy of the level, and gives a verdict."""

from typing import Annotated, Any, Literal

from pydantic import Field

from pie_contracts.agent.messages import Image, ToolOutput
from pie_contracts.errors import Failure
from pie_contracts.model import Arguments, JsonObject, Model, either
from pie_contracts.world.play import Seed

ASSERTION_FAILED = "ASSERTION_FAILED"
PLAYTESTS_FOLDER = "pie/playtests"
MAX_SCREENSHOTS = 12


class RunPlaytest(Arguments):
    """The arguments of `playtest_run`."""

    path: str | None = Field(default=None, min_length=1, description="A .js or .ts file, usually in pie/playtests/.")
    script: str | None = Field(default=None, description="Or the code: `export async function run(ctx) {...}`.")
    seed: Seed = 1
    level: str | None = Field(default=None, description="By default, the one that you are working in.")
    args: JsonObject = Field(default_factory=dict, description="`ctx.args`.")
    max_frames: int = Field(default=7200, ge=1, le=216_000, description="There are 60 in a second.")
    screenshots: list[Annotated[int, Field(ge=0)]] = Field(
        default_factory=list, max_length=MAX_SCREENSHOTS, description="Frames to see. A failure is always shown."
    )

    _has_one_origin = either("path", "script")


class PlaytestList(Model):
    """The project's playtest files."""

    paths: list[str] = Field(description="From the project, as `playtest_run` takes them.")


class PlaytestFailure(Model):
    """Why a playtest failed, and in which frame."""

    code: str
    message: str
    frame: int
    file: str | None = Field(default=None, description="The playtest's or a mod's, if the failure has a place.")
    line: int | None = None


class Shot(Model):
    """A screenshot that a playtest took."""

    frame: int
    path: str = Field(description="The PNG file, which the host keeps for a while.")
    of_failure: bool = False


class PlayScript(Arguments):
    """What a playtest's game is given to run."""

    code: str = Field(description="Compiled.")
    name: str
    args: JsonObject
    max_frames: int = Field(ge=1, le=216_000)
    screenshots: list[Annotated[int, Field(ge=0)]] = Field(max_length=MAX_SCREENSHOTS)


class Picture(Model):
    """A screenshot with its image."""

    shot: Shot
    image: Image


class PlaytestOutcome(Model):
    """What a playtest's game has found."""

    asserted: bool = False
    frames: int = 0
    state_hash: str | None = None
    error: Failure | None = None
    result: Any = None
    logs: list[str] = Field(default_factory=list)
    pictures: list[Picture] = Field(default_factory=list)
    warnings: list[str] = Field(default_factory=list)
    mod_paths: list[str] = Field(default_factory=list, description="Of the mods that ran.")


class PlaytestResult(ToolOutput):
    """`content` has a report, and then the image of each of `screenshots`, in order."""

    name: str
    verdict: Literal["passed", "failed"]
    summary: str
    level: str
    revision: str = Field(description="As `scene_game_revision` gave it at the start. The verdict is about that one.")
    seed: int
    frames: int
    state_hash: str | None = Field(default=None, description="Of the copy, as the script left it.")
    failure: PlaytestFailure | None = None
    result: Any = Field(default=None, description="What `run` returned.")
    logs: list[str] = Field(description="The script's, and then each mod's.")
    screenshots: list[Shot]
    warnings: list[str]
    duration_ms: int
