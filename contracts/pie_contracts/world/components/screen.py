"""The components of a game's UI."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from pie_contracts.world.components.fields import Component, HexColor, Length, ObjectTarget
from pie_contracts.world.media import ImagePath

Anchor = Literal["top-left", "top", "top-right", "left", "center", "right", "bottom-left", "bottom", "bottom-right"]
ScreenOffset = Annotated[tuple[float, float], Field(description="Right and down, on a screen of 1280 by 720.")]
ScreenLength = Annotated[float, Field(ge=1, le=10_000)]
Font = Literal["sans-serif", "serif", "monospace"]
Followed = Annotated[
    ObjectTarget | None, Field(description="An object. It then floats over that in the world, and has no `anchor`.")
]
Above = Annotated[
    float | None, Field(ge=-1e6, le=1e6, description="With `follow`: metres over its origin. By default, at its top.")
]
Range = Annotated[
    Length | None, Field(description="With `follow`: it is hidden beyond so many metres from the camera.")
]
AlwaysVisible = Annotated[
    bool | None, Field(description="With `follow`: true shows it through walls and fog, at full size, as for a marker.")
]
Stacking = Annotated[
    int | None, Field(ge=-1000, le=1000, description="Higher is in front. Of equals, a child or a newer object is.")
]


class ScreenText(Component):
    """Text on the screen, wherever its object is."""

    text: str = Field(default="", max_length=2000)
    anchor: Anchor = "top-left"
    offset: ScreenOffset = (0, 0)
    size: float = Field(default=28, ge=4, le=400, description="In the same pixels.")
    font: Font | None = None
    bold: bool | None = None
    color: HexColor = "#ffffff"
    background: HexColor | None = None
    follow: Followed = None
    above: Above = None
    range: Range = None
    always_visible: AlwaysVisible = None
    order: Stacking = None


class ScreenButton(Component):
    """A button on the screen. A press calls a mod's game_onButton(api, {button}). A parent's `active` hides a menu."""

    text: str = Field(default="", max_length=200, description="By default, its object's name.")
    anchor: Anchor = "center"
    offset: ScreenOffset = (0, 0)
    size: float = Field(default=28, ge=4, le=400, description="Of its text, in the same pixels.")
    font: Font | None = None
    bold: bool | None = None
    width: ScreenLength | None = Field(default=None, description="By default 9 times `size`, or what its text needs.")
    height: ScreenLength | None = Field(default=None, description="By default, twice `size`.")
    color: HexColor | None = Field(default=None, description="Of its text. By default, white or black.")
    background: HexColor = "#2f6fed"
    disabled: bool = Field(default=False, description="It is shown greyed, and cannot be pressed.")
    order: Stacking = None


class ScreenBar(Component):
    """A bar on the screen that is filled to `value` over `max`, as for health. A mod sets handle.value."""

    value: float | None = Field(default=None, description="By default, it is full.")
    max: float | None = Field(default=None, gt=0, description="Without it, 1.")
    text: str = Field(default="", max_length=200, description="Written on it.")
    anchor: Anchor = "top-left"
    offset: ScreenOffset = (0, 0)
    width: ScreenLength | None = Field(default=None, description="By default 260, or 72 with `follow`.")
    height: ScreenLength | None = Field(default=None, description="By default 26, or 10 with `follow`.")
    color: HexColor = "#3ecf6e"
    background: HexColor = "#10141cb3"
    follow: Followed = None
    above: Above = None
    range: Range = None
    always_visible: AlwaysVisible = None
    order: Stacking = None

    @model_validator(mode="after")
    def _has_a_scale(self) -> Self:
        if self.max is None and (self.value or 0) >= 2:
            raise ValueError("`value` is from 0 to 1, unless you give a `max`")
        return self


class ScreenImage(Component):
    """A picture or a plain panel on the screen. With no `path` and no size, it is a backdrop that fills the screen."""

    path: ImagePath | None = Field(default=None, description="An image in the project.")
    color: HexColor | None = Field(default=None, description="Of the panel, or behind the picture. By default, dark.")
    anchor: Anchor = "center"
    offset: ScreenOffset = (0, 0)
    width: ScreenLength | None = Field(default=None, description="A picture keeps its shape. A panel spans the screen.")
    height: ScreenLength | None = None
    fill: bool = Field(default=False, description="The picture covers the whole screen.")
    radius: float | None = Field(default=None, ge=0, le=10_000, description="Of its corners.")
    alt: str | None = Field(default=None, max_length=200, description="What it shows. By default, its object's name.")
    click_through: bool | None = Field(default=None, description="By default, only panels and `fill` stop clicks.")
    follow: Followed = None
    above: Above = None
    range: Range = None
    always_visible: AlwaysVisible = None
    order: Stacking = None
