"""What all components are made of."""

import json
from collections.abc import ValuesView
from typing import Annotated

from pydantic import AfterValidator, ConfigDict, Field, JsonValue

from pie_contracts.model import Model, Vector3

MAX_COORDINATE = 1e15
MAX_SPEED = 1e6
MAX_DATA_BYTES = 64 * 1024
MAX_DATA_DEPTH = 16


def _within_range(vector: Vector3) -> Vector3:
    if max(map(abs, vector)) > MAX_COORDINATE:
        raise ValueError(f"each number must be between -{MAX_COORDINATE:g} and {MAX_COORDINATE:g}")
    return vector


def _storable(data: dict[str, JsonValue]) -> dict[str, JsonValue]:
    values = list(data.values())
    for _ in range(MAX_DATA_DEPTH):
        if any(isinstance(value, int) and not -(2**63) <= value < 2**63 for value in values):
            raise ValueError("a whole number must fit in 64 bits")
        nests = [value.values() if isinstance(value, dict) else value for value in values]
        values = [value for nest in nests if isinstance(nest, list | ValuesView) for value in nest]
    if values:
        raise ValueError(f"it may be nested {MAX_DATA_DEPTH} deep")
    try:
        text = json.dumps(data, allow_nan=False, ensure_ascii=False, separators=(",", ":"))
    except ValueError:
        raise ValueError("NaN and infinity cannot be stored") from None
    if len(text.encode()) > MAX_DATA_BYTES:
        raise ValueError(f"it may take {MAX_DATA_BYTES // 1024} KiB as JSON")
    return data


GameData = Annotated[dict[str, JsonValue], AfterValidator(_storable)]
Coordinates = Annotated[Vector3, AfterValidator(_within_range)]
HexColor = Annotated[str, Field(pattern=r"^#([0-9a-fA-F]{2}){3,4}$", description="sRGB, as #rrggbb or #rrggbbaa.")]
Fraction = Annotated[float, Field(ge=0, le=1)]
Length = Annotated[float, Field(gt=0, le=1e6)]
Extent = Annotated[float, Field(ge=0, le=1e6)]
Layer = Annotated[int, Field(ge=0, le=31)]
NAMES_AN_OBJECT = "names an object"
ObjectTarget = Annotated[str, Field(min_length=1, max_length=1000), NAMES_AN_OBJECT]
"""A field that refers to another object. An edit takes a name, a path or an id."""
STILL: Vector3 = (0.0, 0.0, 0.0)


class Frozen(Model):
    """Part of a scene. It is replaced, never changed, and a misspelled field is an error."""

    model_config = ConfigDict(frozen=True, extra="forbid")


class Component(Frozen):
    """A part of an object that can be switched off."""

    enabled: bool = Field(default=True, description="False keeps its values, and switches it off.")
