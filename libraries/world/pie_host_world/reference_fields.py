"""The fields of components that are declared as `ObjectTarget`: reading them, and replacing their values."""

from collections.abc import Callable, Iterator
from typing import NamedTuple, TypeVar, get_args

from pydantic import BaseModel
from pydantic.alias_generators import to_camel

from pie_contracts.world.components import NAMES_AN_OBJECT, Components
from pie_host_world.quick_copies import copy_of

_Model = TypeVar("_Model", bound=BaseModel)


class Reference(NamedTuple):
    """One field that refers to an object."""

    field: str
    """As on the wire: "camera.follow"."""
    target: str


def marked_fields(kind: type[BaseModel], mark: str) -> Iterator[tuple[str, ...]]:
    """The attributes that lead to each field whose type has this annotation."""
    for attribute, field in kind.model_fields.items():
        for option in (field.rebuild_annotation(), *get_args(field.annotation)):
            if mark in getattr(option, "__metadata__", ()):
                yield (attribute,)
            elif isinstance(option, type) and issubclass(option, BaseModel):
                yield from ((attribute, *rest) for rest in marked_fields(option, mark))


REFERENCE_FIELDS = {
    ".".join(map(to_camel, attributes)): attributes for attributes in marked_fields(Components, NAMES_AN_OBJECT)
}


def references_in(components: Components) -> list[Reference]:
    found = []
    for field, attributes in REFERENCE_FIELDS.items():
        value: object = components
        for attribute in attributes:
            if (value := getattr(value, attribute)) is None:
                break
        else:
            found.append(Reference(field, str(value)))
    return found


def retargeted(components: Components, new_target: Callable[[Reference], str]) -> Components:
    """The very same components, if no target changes."""
    for reference in references_in(components):
        if (target := new_target(reference)) != reference.target:
            components = _with(components, REFERENCE_FIELDS[reference.field], target)
    return components


def with_ids_mapped(components: Components, twins: dict[str, str]) -> Components:
    """Each id that they hold is replaced with its twin, if it has one: references, a skin's joints, a model's root."""
    if (source := components.source) and source.model in twins:
        components = copy_of(components, source=copy_of(source, model=twins[source.model]))
    if skin := components.skin:
        joints = tuple(twins.get(joint, joint) for joint in skin.joints)
        components = copy_of(components, skin=copy_of(skin, joints=joints))
    return retargeted(components, lambda reference: twins.get(reference.target, reference.target))


def _with(model: _Model, attributes: tuple[str, ...], target: str) -> _Model:
    first, rest = attributes[0], attributes[1:]
    return copy_of(model, **{first: _with(getattr(model, first), rest, target) if rest else target})
