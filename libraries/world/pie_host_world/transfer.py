"""Sending a scene to another of our processes. The bytes are a pickle: never read any that came from elsewhere."""

import gc
import pickle
from collections.abc import Iterator
from contextlib import contextmanager

from pie_host_world.scene import Scene, SceneSnapshot, unchecked_object


def pack_scene(scene: SceneSnapshot) -> bytes:
    with _no_collection():
        return pickle.dumps([item.__dict__ for item in scene.objects.values()], pickle.HIGHEST_PROTOCOL)


def unpack_scene(data: bytes) -> Scene:
    """Nothing is validated again, and objects that shared their components still do."""
    with _no_collection():
        return Scene.unchecked(map(unchecked_object, pickle.loads(data)))


@contextmanager
def _no_collection() -> Iterator[None]:
    """The collector would go through all the new objects many times, and find no garbage."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()
