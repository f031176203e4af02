"""Threads for numpy's work, which lets go of the GIL. Panda is only ever used from the main one."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np

from pie_scene.render.drawing.arrays import Array

_COUNT = 2
_MIN_BATCH = 4_096

THREADS = ThreadPoolExecutor(_COUNT, initializer=partial(np.seterr, all="ignore"))


def in_batches(work: Callable[[Array], Array], values: Array, most: int) -> Array:
    """Its results for all the values, which it is given up to `most` at a time."""
    if len(values) < _COUNT * _MIN_BATCH:
        return work(values)
    batches = np.array_split(values, -(-len(values) // (most * _COUNT)) * _COUNT)
    return np.concatenate(list(THREADS.map(work, batches)))
