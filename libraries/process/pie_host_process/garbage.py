"""Freeing reference cycles in good time.

Python looks for them after a count of objects, which our processes set high. But a few objects can hold much: a request
to a model its whole body, an ended game its physics and a thread.
"""

import gc
import time
from typing import NoReturn

import trio

_MIN_SECONDS = 10
_SHARE_OF_TIME = 0.001
"""Of all time that may go to collecting, so that a large heap, with its long pauses, is collected seldom."""
_IDLE_CPU_SECONDS = 0.1


async def keep_collected() -> NoReturn:
    pause, collected_at = 0.0, time.process_time()
    while True:
        await trio.sleep(max(_MIN_SECONDS, pause / _SHARE_OF_TIME))
        if time.process_time() - collected_at >= _IDLE_CPU_SECONDS:
            began = time.thread_time()
            gc.collect()
            pause, collected_at = time.thread_time() - began, time.process_time()


def collect_less_often() -> None:
    """For a process of ours that has done its imports. By default Python looks for cycles every few calls."""
    gc.freeze()
    gc.set_threshold(20_000)
