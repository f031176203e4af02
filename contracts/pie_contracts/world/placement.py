"""The arguments of an edit that place an object by other objects, so that its caller needs no arithmetic."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from pie_contracts.model import HIDE_DOCSTRING, Arguments
from pie_contracts.world.components import Length

MAX_SCATTERED = 5_000
PLACING = ("on", "beside", "side", "gap", "size", "align", "scatter")
"""The names of those arguments."""

Side = Literal["left", "right", "front", "back", "above", "below"]
Edge = Literal["min", "center", "max"]
Distance = Annotated[float, Field(ge=0, le=1e6)]
Size = Length | Annotated[list[Distance], Field(min_length=3, max_length=3)]


class Align(Arguments):
    """Lines boxes up along the world's axes."""

    model_config = HIDE_DOCSTRING

    to: str = Field(min_length=1, description="The object that stays.")
    x: Edge | None = None
    y: Edge | None = None
    z: Edge | None = None
    others: list[str] = Field(default=[], max_length=1000, description="More objects to move in the same way.")

    @model_validator(mode="after")
    def _has_an_axis(self) -> Self:
        if not (self.x or self.y or self.z):
            raise ValueError('give `x`, `y` or `z` as "min", "center" or "max"')
        return self


class Scatter(Arguments):
    """Many copies at random places."""

    model_config = HIDE_DOCSTRING

    count: int = Field(ge=1, le=MAX_SCATTERED)
    on: str | None = Field(default=None, min_length=1, description="The same as the edit's own `on`.")
    area: Annotated[list[Length], Field(min_length=2, max_length=2)] | None = Field(
        default=None, description="[along X, along Z] in metres, about `position`. By default, all of `on`."
    )
    gap: Distance = Field(default=0, description="The least room around each.")
    turn: bool = Field(default=False, description="Turn each about Y at random.")
    seed: int | None = Field(default=None, ge=0, le=2**53)
