"""Starting our own modules on the Python that this process runs on."""

import os
import sys
from collections.abc import Mapping
from typing import Any

import trio

_PYTHON_OPTIONS = ("-P", "-X", "utf8")
"""-P keeps a project's own `json.py` from being imported in place of the real one."""


def module_command(module: str, *arguments: str) -> list[str]:
    """The command with which another program runs one of our modules. For a child of our own, use `start_python`."""
    return [sys.executable, *_PYTHON_OPTIONS, "-m", module, *arguments]


async def start_python(*arguments: str, env: Mapping[str, str] | None = None, **options: Any) -> trio.Process:
    """Start the Python that this process runs on.

    On Windows a virtual environment's python.exe is a launcher, whose pid, memory and CPU time are not Python's. So
    this starts the real one as the launcher would, which is also what `multiprocessing` does.
    """
    python = sys.executable
    if sys.platform == "win32" and (real := getattr(sys, "_base_executable", python)) != python:
        python, env = real, {**(os.environ if env is None else env), "__PYVENV_LAUNCHER__": python}
    return await trio.lowlevel.open_process([python, *_PYTHON_OPTIONS, *arguments], env=env, **options)
