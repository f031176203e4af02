"""Threads for numpy's work, which lets go of the GIL. Panda is only ever used from the main one."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import TypeVar

import numpy as np

from pie_scene.render.drawing.arrays import Array

_T = TypeVar("_T")

_COUNT = 2
_STRIP_ROWS = 240
_MIN_BATCH = 4_096

THREADS = ThreadPoolExecutor(_COUNT, initializer=partial(np.seterr, all="ignore"))


def in_strips(work: Callable[[slice], _T], rows: int) -> list[_T]:
    """Its results for each strip of a grid's rows. A strip has whole pixels, at two or three samples each."""
    return list(THREADS.map(work, [slice(top, top + _STRIP_ROWS) for top in range(0, rows, _STRIP_ROWS)]))


def in_batches(work: Callable[[Array], Array], values: Array, most: int) -> Array:
    """Its results for all the values, which it is given up to `most` at a time."""
    if len(values) < _COUNT * _MIN_BATCH:
        return work(values)
    batches = np.array_split(values, -(-len(values) // (most * _COUNT)) * _COUNT)
    return np.concatenate(list(THREADS.map(work, batches)))
