"""Play mode, and the other throwaway copies of a level."""

from typing import Annotated, Literal

from pydantic import Field, JsonValue

from pie_contracts.errors import Failure
from pie_contracts.model import Arguments, JsonObject, Model
from pie_contracts.world.frames import WorldInfo
from pie_contracts.world.input import Finger, GamepadInput, MouseInput
from pie_contracts.world.scene import InWorld

WORLD_STARTED = "world_started"
WORLD_PAUSED = "world_paused"
WORLD_RESUMED = "world_resumed"
WORLD_STOPPED = "world_ended"
WORLD_LEVEL_LOADED = "world_level_loaded"
"""The types of events. The data of each is a `WorldInfo`."""

RUNTIME_PATH_NOT_FOUND = "RUNTIME_PATH_NOT_FOUND"
RUNTIME_MEMBER_NOT_CALLABLE = "RUNTIME_MEMBER_NOT_CALLABLE"
RUNTIME_CALL_FAILED = "RUNTIME_CALL_FAILED"

MAX_STEPS = 1_000_000

Seed = Annotated[int, Field(gt=-(2**53), lt=2**53)]
Keys = Annotated[list[Annotated[str, Field(max_length=32)]], Field(max_length=64)]


class InPlay(Arguments):
    """Arguments about a running game."""

    world: str | None = Field(default=None, description='By default, "play".')


class CopyWorld(InWorld):
    """Makes a copy of a level, which lasts until the call is cancelled. Its progress has a `WorldInfo`."""

    seed: Seed
    level: str | None = Field(default=None, description="By default, the one that you are working in.")
    storage: JsonObject = Field(default_factory=dict, description="Its saved data at the start.")


class GetWorldInfo(InWorld):
    """The arguments of `world_info`."""

    hash: bool = Field(default=False, description="Also give `stateHash`.")


class FailWorld(InWorld):
    """The arguments of `scene_world_fail`."""

    failure: Failure


class GameRevision(Model):
    """Which version of a game a playtest's verdict is about."""

    level: str
    revision: str = Field(
        description="It changes with each level that the game can reach, and its scripts, trees and prefabs."
    )


class WorldReview(Model):
    """What has gone wrong in a copy of a level."""

    failure: Failure | None = Field(default=None, description="The first part of the game that failed.")
    warnings: list[str] = Field(default_factory=list)


class StartPlay(InPlay):
    """The arguments of `play_start`."""

    paused: bool = Field(default=False, description="Wait at frame 0 for play_step.")
    seed: Seed | None = Field(default=None, description="For the game's randomness. By default, a new one.")


class StepPlay(InPlay):
    """The arguments of `play_step`."""

    frames: int = Field(default=1, ge=1, le=MAX_STEPS, description="There are 60 in a second.")


class PlayInput(InPlay):
    """The arguments of `play_input`."""

    down: Keys = Field(default_factory=list, description='Keys to hold, such as "w", "space" or "up".')
    up: Keys = Field(default_factory=list, description="Keys to let go.")
    tap: Keys = Field(default_factory=list, description="Keys to hold for one frame.")
    mouse: MouseInput | None = None
    gamepad: GamepadInput | None = None
    touches: list[Finger] | None = Field(default=None, max_length=10, description="Every finger that is now down.")
    button: str | None = Field(
        default=None, min_length=1, max_length=1000, description="A button on the screen to press, by name or text."
    )
    past_ui: bool = Field(default=False, description="For viewers: the game's UI has already let this pointer by.")


class UseRuntime(InWorld):
    """The arguments of `scene_runtime`."""

    op: Literal["has", "get", "members", "call"]
    path: str = Field(default="", max_length=1000, description='Such as "scene.Player.position". "" is the root.')
    args: list[JsonValue] = Field(default_factory=list, max_length=16, description="For `call`.")


class WorldState(WorldInfo):
    """A world after a `play_` tool, or as `world_info` finds it."""

    summary: str = Field(description="One sentence for people.")
    held: list[str] | None = Field(default=None, description="The keys that are down, once queued input has arrived.")
    pointer_locked: bool | None = Field(default=None, description="After mouse input: true if the game wants that.")
    game_paused: bool | None = Field(default=None, description="True from a mod's `api.pause` until its `api.resume`.")
    state_hash: str | None = Field(default=None, description="The same whenever every object is the same.")
    notices: list[str] | None = None


class RuntimeValue(Model):
    """The result of `scene_runtime`."""

    world: str
    value: JsonValue = Field(default=None, description="For `has`, true or false. For `members`, a list of names.")
