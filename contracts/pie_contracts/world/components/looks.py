"""The components that are drawn in the world, light it, or look at it."""

from typing import Literal, Self

from pydantic import Field, model_validator

from pie_contracts.model import JsonObject
from pie_contracts.world.components.fields import (
    MAX_COORDINATE,
    MAX_SPEED,
    STILL,
    Component,
    Extent,
    Fraction,
    HexColor,
    Length,
    ObjectTarget,
)
from pie_contracts.world.media import ImagePath

MAX_PARTICLES = 2000

Primitive = Literal["cube", "sphere", "capsule", "cylinder", "plane", "quad"]
Projection = Literal["perspective", "orthographic"]
CAMERA_DEFAULTS: dict[str, JsonObject] = {
    "perspective": {"fov": 60, "near": 0.1, "far": 1000},
    "orthographic": {"height": 10, "near": 0.1, "far": 1000},
}
"""What an edit gives a new camera, by its projection. Other components' defaults are those of their fields."""


class Mesh(Component):
    """The shape that is drawn."""

    primitive: Primitive | None = None
    index: int | None = Field(default=None, ge=0, description="Which mesh of the object's source asset.")

    @model_validator(mode="after")
    def _has_one_shape(self) -> Self:
        if (self.primitive is None) == (self.index is None):
            raise ValueError("a mesh has either a `primitive` or an `index`")
        return self


class Material(Component):
    """On an imported mesh, what is left out stays as the model has it."""

    color: HexColor | None = None
    metallic: Fraction | None = None
    roughness: Fraction | None = None
    emissive: HexColor | None = Field(default=None, description="The colour that it glows with.")
    texture: ImagePath | None = Field(default=None, description="On a primitive: an image's path. `color` tints it.")
    tile_size: Length | None = Field(
        default=None,
        description="Metres that one copy covers, at any scale. Unset: 1, but a quad fits it once.",
    )
    tiling: tuple[Length, Length] | None = Field(
        default=None, description="In place of tileSize: copies across and down each face. [1, 1] fits it once."
    )
    unlit: bool | None = Field(default=None, description="True shows its own colour, whatever the light.")
    shadows: bool | None = Field(default=None, description="False: it casts none.")
    fog: bool | None = Field(default=None, description="False: fog spares it, as for a moon 500 m off.")


class Light(Component):
    """It shines along its own -Z."""

    type: Literal["directional", "point", "spot"] = "point"
    color: HexColor = "#ffffff"
    intensity: float = Field(default=1, ge=0, le=1e9, description="1 lights a facing surface fully; a lamp, at 1 m.")
    range: Length | None = Field(default=None, description="Point and spot: where it ends.")
    inner_angle: float = Field(default=0, ge=0, lt=90, description="Spot: from its axis to where it starts to fade.")
    outer_angle: float = Field(default=45, gt=0, le=90, description="Spot: from its axis to its edge.")
    shadows: bool | None = Field(default=None, description="False: it makes none.")

    @model_validator(mode="after")
    def _fades_outwards(self) -> Self:
        if self.inner_angle >= self.outer_angle:
            raise ValueError("`innerAngle` must be less than `outerAngle`")
        return self


class Camera(Component):
    """It looks along its own -Z."""

    projection: Projection = "perspective"
    fov: float | None = Field(default=None, ge=0.001, lt=180, description="Perspective: the vertical angle.")
    height: float | None = Field(
        default=None,
        ge=0,
        le=MAX_COORDINATE,
        description="Orthographic: the view's. Perspective: how far above the origin of what it follows.",
    )
    aspect: float | None = Field(default=None, ge=1e-9, le=1e9, description="Width over height.")
    near: float = Field(ge=0)
    far: float | None = Field(default=None, description="Without it, a perspective camera sees for ever.")
    background: HexColor | None = Field(default=None, description="Without it, a sky.")
    follow: ObjectTarget | None = Field(
        default=None,
        description="An object to keep in view, from in front of any solid wall. The camera's own position is then "
        "ignored, and its rotation's y is the way that it first faces. A `keys` character walks relative to it.",
    )
    distance: float | None = Field(
        default=None, ge=0, le=1e6, description="How far behind what it follows. By default 7, for a thing 2 m tall."
    )
    look_height: float | None = Field(
        default=None, ge=-1e6, le=1e6, description="The point that it looks at or from, above that object's origin."
    )
    shoulder: float = Field(
        default=0,
        ge=-1000,
        le=1000,
        description="Metres to the right, or below 0 to the left, so that what it follows does not cover a crosshair.",
    )
    smoothing: float = Field(default=0.1, ge=0, le=10, description="Seconds by which it trails. 0 is rigid.")
    orbit: bool = Field(default=True, description="With `follow`, the mouse, a drag and the right stick turn it.")
    sensitivity: float = Field(default=0.2, gt=0, le=10, description="Degrees for each pixel that the mouse moves.")
    first_person: bool = Field(default=False, description="It looks from the eyes of what it follows, and hides that.")
    lock_pointer: bool | None = Field(
        default=None,
        description="Mouse look: the pointer is held at the centre. Otherwise a player drags to turn. "
        "By default, only in first person.",
    )

    @model_validator(mode="after")
    def _can_see(self) -> Self:
        if self.far is not None and self.far <= self.near:
            raise ValueError("`far` must be more than `near`")
        if self.projection == "perspective" and not (self.fov and self.near and (self.height is None or self.follow)):
            raise ValueError("a perspective camera has a `fov`, a `near` above 0, and no `height` without `follow`")
        if self.first_person and not self.follow:
            raise ValueError('`firstPerson` needs `follow`, as in follow: "Player"')
        if self.projection == "orthographic" and not ((self.height or 0) >= 1e-9 and self.far and self.fov is None):
            raise ValueError("an orthographic camera has a `height`, a `far`, and no `fov`")
        return self


class Environment(Component):
    """The level's sky, ambient light and fog. Put it on any object: the oldest that is active counts."""

    sky_color: HexColor | None = Field(default=None, description="Overhead. The next two follow it, unless given.")
    horizon_color: HexColor | None = None
    ground_color: HexColor | None = Field(default=None, description="Of the sky below the horizon.")
    ambient_color: HexColor | None = Field(default=None, description="Of the light that comes from all round.")
    ambient_intensity: float | None = Field(
        default=None, ge=0, le=10, description="1 lights all fully. Unset: about 0.3, or 0.6 with an ambientColor."
    )
    fog_color: HexColor | None = Field(default=None, description="Any fog field turns fog on. Unset: the horizon's.")
    fog_near: float | None = Field(default=None, ge=0, le=1e6, description="Metres from the camera to where it begins.")
    fog_far: Length | None = Field(default=None, description="Where it hides all. Unset: 60 m past fogNear.")
    shadows: bool = Field(default=True, description="False switches off every shadow.")

    @model_validator(mode="after")
    def _fog_thickens(self) -> Self:
        if self.fog_far is not None and self.fog_far <= (self.fog_near or 0):
            raise ValueError("`fogFar` must be more than `fogNear`")
        return self


class Particles(Component):
    """Soft dots that fly out along its own +Y, and move with it. A mod's `handle.burst()` fires some once."""

    rate: float | None = Field(default=None, ge=0, le=10_000, description="A second. Unset: 30, or 0 with a `burst`.")
    burst: int | None = Field(
        default=None, ge=1, le=MAX_PARTICLES, description="So many at once, when it is spawned or switched on in play."
    )
    lifetime: float = Field(default=1.5, ge=0.01, le=600, description="Seconds.")
    speed: float = Field(default=2, ge=0, le=MAX_SPEED, description="Metres a second. Each has from half to all of it.")
    spread: float = Field(default=25, ge=0, le=180, description="Degrees from +Y. 180 is all round.")
    gravity: float = Field(default=0, ge=-1000, le=1000, description="Downwards: 9.8 falls, and -1 rises like smoke.")
    area: tuple[Extent, Extent, Extent] = Field(default=STILL, description="The box that they start in, in metres.")
    size: Length = Field(default=0.25, description="Metres across. The object's scale changes nothing.")
    end_size: Extent | None = Field(default=None, description="At the end of its life.")
    color: HexColor = "#ffffff"
    end_color: HexColor | None = Field(default=None, description="At the end of its life, when it also fades out.")
    seed: int = Field(default=0, ge=0, lt=2**31, description="Another gives another pattern.")
    one_off: bool = Field(default=False, description="For api.spawn: it bursts, and its object is then destroyed.")
    started_at: int | None = Field(default=None, ge=0, description="The game sets this: the frame when it began.")

    @property
    def per_second(self) -> float:
        return self.rate if self.rate is not None else 0 if self.burst else 30

    @model_validator(mode="after")
    def _is_few_enough(self) -> Self:
        if self.per_second * self.lifetime > MAX_PARTICLES:
            raise ValueError(f"`rate` times `lifetime` may be {MAX_PARTICLES} at most: lower either")
        return self
