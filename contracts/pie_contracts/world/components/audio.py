"""The component that plays a sound."""

from typing import Annotated

from pydantic import Field

from pie_contracts.world.components.fields import Component, Length
from pie_contracts.world.media import SoundPath

Volume = Annotated[float, Field(ge=0, le=4)]
Pitch = Annotated[float, Field(ge=0.1, le=10, description="2 is an octave higher, and twice as fast.")]
SOUND_RANGE = 50.0


class Audio(Component):
    """In play, a sound that starts and stops with its object: music, or a hum. For effects, use api.playSound."""

    path: SoundPath | None = Field(default=None, description="A sound in the project. scene_sound_make makes one.")
    volume: Volume = 1
    pitch: Pitch = 1
    loop: bool = True
    spatial: bool = Field(default=False, description="It comes from its object, as the camera hears it.")
    range: Length = Field(default=SOUND_RANGE, description="Spatial: how far away it fades to nothing.")
