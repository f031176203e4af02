"""Sending a scene to another of our processes. The bytes are a pickle: never read any that came from elsewhere."""

import gc
import io
import pickle
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from pie_contracts.world.components import SETTABLE, Components, Frozen, Skin, Source
from pie_host_world.quick_copies import unchecked
from pie_host_world.scene import Link, Scene, SceneObject, SceneSnapshot


def _reduced(model: Frozen) -> tuple[Callable[..., Frozen], tuple[object, ...]]:
    return unchecked, (type(model), model.__dict__)


class _Pickler(pickle.Pickler):
    dispatch_table = dict.fromkeys([Components, Link, SceneObject, Skin, Source, *SETTABLE.values()], _reduced)


def pack_scene(scene: SceneSnapshot) -> bytes:
    with no_collection():
        _Pickler(file := io.BytesIO(), pickle.HIGHEST_PROTOCOL).dump([item.__dict__ for item in scene.objects.values()])
        return file.getvalue()


def unpack_scene(data: bytes) -> Scene:
    """Nothing is validated again, and objects that shared their components still do."""
    with no_collection():
        return Scene.of_forest([unchecked(SceneObject, values) for values in pickle.loads(data)])


@contextmanager
def no_collection() -> Iterator[None]:
    """The collector would go through all the new objects many times, and find no garbage."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()
