"""The sounds of a running game: starting and changing one, and what a viewer is told of them."""

from typing import Self

from pydantic import Field, model_validator

from pie_contracts.model import Model, Vector3
from pie_contracts.world.components import SOUND_RANGE, Coordinates, Length, Pitch, Volume
from pie_contracts.world.media import SoundPath
from pie_contracts.world.scene import InWorld, SceneResult


class PlaySound(InWorld):
    """The arguments of `scene_sound_play`."""

    path: SoundPath = Field(description="A sound in the project.")
    volume: Volume = 1
    pitch: Pitch = 1
    loop: bool = Field(default=False, description="One that is already looping in the same place goes on.")
    position: Coordinates | None = Field(default=None, description="Where in the world it comes from.")
    object: str | None = Field(default=None, min_length=1, description="It comes from this. A loop ends with it.")
    range: Length = Field(default=SOUND_RANGE, description="How far from the camera it fades to nothing.")

    @model_validator(mode="after")
    def _has_one_place(self) -> Self:
        if self.object and self.position:
            raise ValueError("give either a `position` or an `object`")
        return self


class ChangeSound(InWorld):
    """The arguments of `scene_sound_change`. With no `id` or `path`, it is about all that scene_sound_play started."""

    id: int | None = Field(default=None, description="As scene_sound_play gave it. One that has ended is no error.")
    path: SoundPath | None = Field(default=None, description="All that play this file.")
    stop: bool = False
    volume: Volume | None = None
    pitch: Pitch | None = None


class StartedSound(SceneResult):
    """The result of `scene_sound_play`."""

    id: int


class Sound(Model):
    """One that has begun. The game does not know how long a file is, so a viewer works out whether it has ended."""

    id: int
    path: str
    frame: int = Field(description="In which it began.")
    volume: float
    pitch: float
    loop: bool
    position: Vector3 | None = Field(default=None, description="Where it began. Without one, it is not spatial.")
    object: str | None = Field(default=None, description="The id of the object that it goes with.")
    range: float


class SoundUpdate(Model):
    """What has changed among a game's sounds. Effects that are over half a second old are left out."""

    frame: int = Field(description="The present one, by which a sound's age is told.")
    reset: bool = Field(default=False, description="Nothing plays but these. A reset of the scene says so too.")
    started: list[Sound] = Field(default=[], description="Those that are new.")
    changed: list[Sound] = Field(default=[], description="Those with another volume or pitch.")
    stopped: list[int] = Field(default=[])
