"""The images and sounds that a scene's components name. The files themselves are somebody else's to read."""

from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from pydantic.alias_generators import to_camel

from pie_contracts import PieError
from pie_contracts.errors import Failure
from pie_contracts.world.components import Components
from pie_contracts.world.media import NAMES_A_FILE, MediaKind
from pie_host_world.reference_fields import marked_fields
from pie_host_world.scene import ObjectChanges, SceneObject

_FIELDS = [
    (owner, field, kind) for kind, mark in NAMES_A_FILE.items() for owner, field in marked_fields(Components, mark)
]

CheckMedia = Callable[[MediaKind, str], None]
"""For a file that is missing or cannot be used, it raises a `PieError` that lists those that there are."""


class MediaUse(NamedTuple):
    """A file, and the field that names it, as in `audio.path`."""

    kind: MediaKind
    path: str
    field: str


def media_of(components: Components) -> Iterator[MediaUse]:
    for attribute, field, kind in _FIELDS:
        if (component := getattr(components, attribute)) and (path := getattr(component, field)):
            yield MediaUse(kind, path, f"{to_camel(attribute)}.{to_camel(field)}")


def media_users(objects: Iterable[SceneObject]) -> dict[MediaUse, SceneObject]:
    """Each file, with one of the objects that name it."""
    distinct = {id(item.components): item for item in objects}
    return {use: item for item in distinct.values() for use in media_of(item.components)}


def check_new_media(changes: ObjectChanges, check: CheckMedia) -> None:
    """Call it within an edit's transaction. An object whose file has gone can still be edited in other ways."""
    checked: set[MediaUse] = set()
    for before, after in changes.values():
        if not after or (before and before.components is after.components):
            continue
        for use in media_of(after.components):
            if use not in checked and not (before and use in media_of(before.components)):
                checked.add(use)
                if failure := _failure(use, after, check):
                    raise PieError(failure.code, f"{failure.message} Nothing was changed.")


def lost_media(objects: Iterable[SceneObject], check: CheckMedia) -> Iterator[Failure]:
    """For each file that these objects name, and that cannot be used."""
    return filter(None, (_failure(use, item, check) for use, item in media_users(objects).items()))


def _failure(use: MediaUse, item: SceneObject, check: CheckMedia) -> Failure | None:
    try:
        check(use.kind, use.path)
    except PieError as error:
        return Failure(code=error.code, message=f'The {use.field} of "{item.name}": {error.message}')
    return None
