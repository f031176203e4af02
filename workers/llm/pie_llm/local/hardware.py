"""What this machine has, and which local model suits it."""

import platform

import psutil

from pie_llm.local.models import PROFILE

_MAX_THREADS = 16


def usable_cores() -> int:
    """Physical ones, since llama.cpp gains nothing from a core's second thread."""
    cores, process = psutil.cpu_count(logical=False) or 1, psutil.Process()
    return min(cores, len(process.cpu_affinity()) if hasattr(process, "cpu_affinity") else cores, _MAX_THREADS)


def best_for(memory_bytes: int, cores: int, *, gpu: bool) -> str:
    """local/default reads the whole first request, which takes minutes on a few cores."""
    if memory_bytes >= 12e9 and (gpu or cores >= 12):
        return f"{PROFILE}/default"
    return f"{PROFILE}/small" if memory_bytes >= 3.9e9 else f"{PROFILE}/tiny"


def has_gpu() -> bool:
    """Of llama.cpp's builds on PyPI, only Apple Silicon's uses one."""
    return (platform.system(), platform.machine()) == ("Darwin", "arm64")


def best_for_this_machine() -> str:
    return best_for(psutil.virtual_memory().total, usable_cores(), gpu=has_gpu())
