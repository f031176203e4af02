"""The arguments and results of the tools that make a sound or an image."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from pie_contracts.agent.messages import Content
from pie_contracts.model import Arguments, Model
from pie_contracts.world.media import ProjectPath
from pie_contracts.world.scene import Color, FileName

Effect = Literal[
    "coin", "pickup", "powerup", "jump", "land", "step", "bounce", "hit", "hurt", "shoot", "explosion", "whoosh",
    "splash", "click", "error", "win", "lose",
]  # fmt: skip
Ambience = Literal["wind", "rain", "fire", "hum"]
Mood = Literal["happy", "adventure", "calm", "sad", "tense", "spooky"]
Instrument = Literal["pluck", "bell", "flute", "chip", "pad", "bass"]
Pattern = Literal[
    "checker", "grid", "stripes", "dots", "bricks", "tiles", "planks", "stone", "rock", "grass", "dirt", "sand",
    "water", "metal", "noise",
]  # fmt: skip


class _MakeFile(Arguments):
    """Where a new file goes."""

    name: FileName | None = Field(default=None, description="Of its file. By default, that of what it is made from.")
    path: ProjectPath | None = Field(default=None, description="In place of `name`: anywhere in the project.")
    seed: int = Field(default=0, ge=0, lt=2**32, description="Another gives a variation.")

    def _needs_one_of(self, *fields: str) -> None:
        if self.name and self.path:
            raise ValueError("give either `name` or `path`")
        if sum(getattr(self, field) is not None for field in fields) != 1:
            raise ValueError(f"give one of {', '.join(f'`{field}`' for field in fields)}")

    def _refuses(self, source: str, *fields: str) -> None:
        if getattr(self, source) is not None and (given := [f for f in fields if getattr(self, f) is not None]):
            raise ValueError(f"`{given[0]}` does not go with `{source}`")


class MakeSound(_MakeFile):
    """The arguments of `scene_sound_make`."""

    preset: Literal[Effect, Ambience] | None = Field(default=None, description="An effect. The last four are loops.")
    mood: Mood | None = Field(default=None, description="It composes eight bars of music that loop.")
    notes: Annotated[str, Field(max_length=8000)] | None = Field(
        default=None,
        description='Your own tune: "C4 E4 G4:2 -:0.5 C4+Eb4+G4". A note lasts a beat, or as many as follow its colon. '
        '"-" rests, and + makes a chord. Each line is a voice, and may begin with its instrument: "bass: C2:4".',
    )
    instrument: Instrument | None = Field(default=None, description="For the melody of `mood`, or for `notes`.")
    tempo: float | None = Field(default=None, ge=40, le=400, description="Beats a minute, for `mood` or `notes`.")
    loop: bool | None = Field(default=None, description="For `notes`. False lets the last ring out, as in a jingle.")
    seconds: float | None = Field(default=None, ge=0.02, le=20, description="For `preset`: how long it lasts.")
    pitch: float = Field(default=1, ge=0.25, le=4, description="2 is an octave higher.")
    volume: float = Field(default=1, gt=0, le=1)
    sample_rate: int = Field(default=44_100, ge=8000, le=44_100, description="Lower is duller, and a smaller file.")

    @model_validator(mode="after")
    def _has_one_source(self) -> Self:
        self._needs_one_of("preset", "mood", "notes")
        self._refuses("preset", "instrument", "tempo", "loop")
        self._refuses("mood", "seconds")
        self._refuses("notes", "seconds")
        if self.mood and self.loop is False:
            raise ValueError("a `mood` always loops. For a jingle, give `notes`")
        return self


class MakeTexture(_MakeFile):
    """The arguments of `scene_texture_make`."""

    pattern: Pattern | None = Field(default=None, description="A texture that tiles with no seam.")
    colors: list[Color] | None = Field(
        default=None,
        min_length=1,
        max_length=2,
        description="For `pattern`: its main colour, and then that of its joints, marks or other squares.",
    )
    count: int | None = Field(default=None, ge=1, le=64, description="How many bricks, squares and so on fit across.")
    rows: list[Annotated[str, Field(max_length=128)]] | None = Field(
        default=None,
        min_length=1,
        max_length=128,
        description='Pixel art, for an icon or a sprite: a character for each pixel, as in [".r.r.", "rrrrr"].',
    )
    palette: dict[str, Color] | None = Field(
        default=None, description='For `rows`: each character\'s colour. "." and a space are clear.'
    )
    size: int = Field(default=256, ge=16, le=1024, description="Pixels across. Pixel art is enlarged to about this.")

    @model_validator(mode="after")
    def _has_one_source(self) -> Self:
        self._needs_one_of("pattern", "rows")
        self._refuses("pattern", "palette")
        self._refuses("rows", "colors", "count")
        return self


class MadeSound(Model):
    """The result of `scene_sound_make`."""

    summary: str
    path: str = Field(description="Relative to the project, as `api.playSound` and `audio.path` take it.")
    seconds: float
    loops: bool = Field(description="Its end runs into its start with no seam.")


class MadeTexture(Model):
    """The result of `scene_texture_make`."""

    summary: str
    content: list[Content] = Field(description="The summary, and a small picture.")
    path: str = Field(description="Relative to the project, as `material.texture` and `image.path` take it.")
    width: int
    height: int
