"""The frame protocol: mods, trees and scripts each make one call for every frame that they act in."""

import base64
import struct
from enum import IntEnum, IntFlag
from typing import Annotated, Literal

from pydantic import BeforeValidator, Field

from pie_contracts.model import JsonObject, Model, Vector3
from pie_contracts.world.scene import InWorld, ObjectRef

FRAMES_A_SECOND = 60
WORLD_ENDED = "WORLD_ENDED"

MAX_UNREAD_EVENTS = 10_000
MAX_WATCHED = 20_000
POSE = struct.Struct("<14d")
"""One row of `poses`: the object's place in `watch`, a `Posed` mask, then local position, rotation, scale, velocity."""

Packed = Annotated[bytes, BeforeValidator(lambda data: base64.b64decode(data) if isinstance(data, str) else data)]


class Posed(IntFlag):
    """A pose row's mask. Sent to the world: which parts to set. From the world: only GROUNDED and DESTROYED."""

    POSITION = 1
    ROTATION = 2
    SCALE = 4
    HORIZONTAL_VELOCITY = 8
    VERTICAL_VELOCITY = 16
    GROUNDED = 32
    DESTROYED = 64


class Order(IntEnum):
    """The participants' order in a stepped frame, after physics."""

    MODS = 10
    TREES = 20
    SCRIPTS = 30


class WorldInfo(Model):
    """Which world this is, and where its clock stands."""

    world: str
    level: str
    seed: int | None = Field(default=None, description="In a copy, for every source of randomness.")
    frame: int
    time: float = Field(description="Seconds: `frame` over 60.")
    stepped: bool = Field(description="The clock waits for everyone, and moves only when it is told to.")


class Participant(InWorld):
    """Arguments that name a participant in a world's frames."""

    participant: str = Field(max_length=128, description="Any id that is unique in the world.")


class JoinFrames(Participant):
    """Joins the frames, until the call is cancelled or the world ends. The first progress has a `WorldInfo`.

    From then until its first `frame_next`, and from each frame until its next, a stepped clock waits for the caller.
    """

    order: int = Field(description="Lower goes first. Equals go in the order in which they joined.")
    events: bool = Field(default=False, description="It is given the world's events, and is due when there are any.")
    part: str | None = Field(
        default=None,
        max_length=64,
        description='The part of the game that it runs, such as "mods". A copy ends without it.',
    )


class NextFrame(Participant):
    """Says that the participant has finished its last frame, and waits for the next."""

    due: int | None = Field(default=None, description="The first frame that it wants. None is only when it is woken.")
    seen: int | None = Field(
        default=None, description="Its last frame. If a later one went to a cancelled call, it is given that again."
    )
    watch: list[str] | None = Field(
        default=None, max_length=MAX_WATCHED, description="Ids to add to the end of its watch list. Copies only."
    )
    poses: Packed = Field(default=b"", description="Rows to set. One with a number that is not finite fails the call.")


class Touched(ObjectRef):
    """An object as it was when a touch began."""

    tags: list[str] | None = None
    data: JsonObject | None = None


class WorldEvent(Model):
    """Input, a collision or a trigger that began or ended in a frame."""

    type: Literal["key", "click", "button", "collision", "trigger", "level", "sound"]
    frame: int
    started: bool = Field(description="The key went down, or the two came into touch. False is the reverse.")
    key: str | None = Field(default=None, description='Lower case: "w", "space", "up", "enter".')
    a: Touched | None = Field(default=None, description="For a trigger, the one that has it. Or what was clicked.")
    b: Touched | None = None
    level: str | None = Field(default=None, description="The one that was loaded just before this frame.")
    point: Vector3 | None = Field(default=None, description="Where a click met `a`, or a sound began.")
    path: str | None = Field(default=None, description="A sound's file. Only a playtest's `ctx.events` has sounds.")
    volume: float | None = None
    pitch: float | None = None
    loop: bool | None = None


class Frame(Model):
    """One participant's turn: the result of `frame_next`."""

    frame: int = Field(description="Live, a participant that is late skips frames.")
    stepped: bool = False
    events: list[WorldEvent] = Field(default_factory=list, description="Those since its last frame.")
    poses: Packed = Field(default=b"", description="The watched rows that are new, or that others have changed.")
    edited: list[JsonObject] | None = Field(
        default=None, description="The watched objects of which more than the pose has been edited, as they now are."
    )
