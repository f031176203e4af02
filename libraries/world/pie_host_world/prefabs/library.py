"""Prefabs as they are instantiated: with those nested in them up to date, and a link on every object."""

from collections.abc import Callable
from typing import NamedTuple

from pie_contracts import ErrorCode, PieError
from pie_contracts.world.components import STILL
from pie_host_world.prefabs.following import follow_prefabs, outdated
from pie_host_world.prefabs.instances import unlinked
from pie_host_world.scene import HierarchyError, Link, Scene, SceneObject

MAX_NESTING = 16

ReadPrefab = Callable[[str], tuple[str, list[SceneObject]]]
"""Gives a prefab's name as it is spelled, and its file's objects, parents first: one list until the file changes."""


class _Loaded(NamedTuple):
    stored: list[SceneObject]
    links: list[Link]
    """Of the instances that are nested in it."""
    newer: dict[str, list[SceneObject]]
    """The prefabs of those, where they have changed since it was saved."""
    objects: list[SceneObject]


class PrefabLibrary:
    """Loads prefabs, and works each out again only when it or one in it has changed."""

    def __init__(self, read: ReadPrefab) -> None:
        self._read = read
        self._loaded: dict[str, _Loaded] = {}

    def load(self, name: str, within: tuple[str, ...] = ()) -> list[SceneObject]:
        """Its root first, and parents before their children."""
        name, stored = self._read(name)
        if name in within or len(within) >= MAX_NESTING:  # Its caller then leaves that instance as it was saved.
            raise PieError(ErrorCode.INVALID_FILE, f'The prefab "{name}" is nested in itself, or too deep.')
        known = self._loaded.get(name)
        known = known if known and known.stored is stored else None
        links = known.links if known else [item.link for item in stored if item.link]
        newer = outdated(links, lambda inner: self.load(inner, (*within, name))) if links else {}
        if not known or known.newer != newer:
            known = self._loaded[name] = _Loaded(stored, links, newer, _linked(name, _updated(name, stored, newer)))
        return known.objects


def _updated(name: str, stored: list[SceneObject], newer: dict[str, list[SceneObject]]) -> list[SceneObject]:
    stored = unlinked(stored)
    if not newer:
        return stored
    scene = Scene.of_forest(stored)
    try:
        with scene.transaction():
            follow_prefabs(scene, newer)
    except HierarchyError as error:
        raise PieError(ErrorCode.INVALID_FILE, f'In the prefab "{name}", {error}. Save it again.') from None
    return scene.subtree(scene.objects[stored[0].id])


def _linked(name: str, objects: list[SceneObject]) -> list[SceneObject]:
    """A base leaves out what no instance follows, so that a change to that touches no level."""
    root, *rest = objects
    base = root.but(order=0, position=STILL, rotation=STILL, active=True)
    return [
        root.but(link=Link(prefab=name, base=base, parts={item.id: item.name for item in rest})),
        *(item.but(link=Link(prefab=name, base=item.but(order=0))) for item in rest),
    ]
