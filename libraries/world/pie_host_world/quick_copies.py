"""Making a scene's immutable models from values that are known to be valid, in a fraction of pydantic's time."""

from typing import TypeVar

from pydantic import BaseModel

_Model = TypeVar("_Model", bound=BaseModel)

NO_FIELDS: set[str] = set()
"""Nothing asks a scene which fields were given, so its models can share one empty set of them."""

_set_values, _set_given, _set_extra, _set_private = (
    vars(BaseModel)[slot].__set__
    for slot in ("__dict__", "__pydantic_fields_set__", "__pydantic_extra__", "__pydantic_private__")
)


def unchecked(kind: type[_Model], values: dict[str, object]) -> _Model:
    """`values` has every field, and becomes the model's own."""
    model = object.__new__(kind)
    _set_values(model, values)
    _set_given(model, NO_FIELDS)
    _set_extra(model, None)
    _set_private(model, None)
    return model


def copy_of(model: _Model, /, **changes: object) -> _Model:
    return unchecked(type(model), model.__dict__ | changes)
