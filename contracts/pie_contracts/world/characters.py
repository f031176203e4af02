"""The ready-made character."""

from typing import Annotated, Literal

from pydantic import AfterValidator, Field

from pie_contracts.world.colors import to_hex
from pie_contracts.world.components import STILL, Coordinates
from pie_contracts.world.scene import InLevel, Name

Hat = Literal["cap", "none", "ears", "crown", "wizard"]
_Color = Annotated[str, AfterValidator(lambda color, about: to_hex(color, about.field_name))]


class MakeCharacter(InLevel):
    """The arguments of `scene_character_make`."""

    name: Name | None = None
    parent: str | None = Field(
        default=None, min_length=1, description="Usually the object with the characterController that it is to show."
    )
    position: Coordinates = Field(default=STILL, description="Of its middle, from its parent.")
    height: float | None = Field(
        default=None, ge=0.05, le=1000, description="By default, that of its parent's characterController, or 2."
    )
    shirt: _Color = Field(default="#2f9be0", description='Each colour is a CSS name or "#rrggbb".')
    trousers: _Color = "#3b4270"
    shoes: _Color = "#8a4b2d"
    skin: _Color = "#ffcfa3"
    hair: _Color = "#6b3a22"
    accent: _Color = Field(default="#f0483e", description="Of its scarf and its hat.")
    hat: Hat = "cap"

    @property
    def colors(self) -> dict[str, str]:
        return {name: getattr(self, name) for name in ("shirt", "trousers", "shoes", "skin", "hair", "accent")}
