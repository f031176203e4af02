"""Each reader of files and streams at ten times its usual size, against itself at the usual size, for each unit read.

CPU time is the lesser of two runs. Memory is the peak of what Python and numpy allocate, without the input.
"""

import ctypes
import gc
import sys
import tempfile
import time
import tracemalloc
from collections.abc import Callable
from pathlib import Path

from measure import Row, report
from pie_host_process.garbage import collect_less_often
from reader_inputs import READERS, Work

_RUNS = 2
_MMAP_THRESHOLD = -3
_LINEAR = 1.5
"""A quadratic reader would be at 10."""


def cpu_seconds(work: Work) -> float:
    gc.collect()
    start = time.process_time()
    work()
    return time.process_time() - start


def peak_bytes(work: Work) -> float:
    tracemalloc.start()
    try:
        work()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def rows_of(name: str, usual: int, unit: str, prepare: Callable[[Path, int], Work]) -> list[Row]:
    with tempfile.TemporaryDirectory() as large, tempfile.TemporaryDirectory() as small:
        works = {10 * usual: prepare(Path(large), 10 * usual), usual: prepare(Path(small), usual)}
        works[usual]()  # Imports and caches.
        collect_less_often()  # As a worker does.
        times = [min(cpu_seconds(work) for _ in range(_RUNS)) * 1e6 / size for size, work in works.items()]
        peaks = [peak_bytes(work) / size for size, work in works.items()]
    what, peer = f"{name}: {10 * usual:,} {unit}", f"{usual:,}"
    return [
        Row(f"{what}, µs each", peer, times, at_most=_LINEAR),
        Row(f"{what}, bytes each", peer, peaks, at_most=_LINEAR),
    ]


if __name__ == "__main__":
    if sys.platform == "linux":
        # Otherwise glibc reuses blocks of up to 32 MiB, and only the larger input pays for fresh pages.
        ctypes.CDLL(None).mallopt(_MMAP_THRESHOLD, 1 << 20)
    wanted = " ".join(sys.argv[1:])
    report([row for reader in READERS if wanted in reader[0] for row in rows_of(*reader)])
