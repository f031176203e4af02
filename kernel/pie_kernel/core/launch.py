"""Starting the process of a worker. It imports little, so that a launcher can do so before its own imports."""

import subprocess

import trio

from pie_host_process.interpreter import start_python
from pie_host_process.process_groups import OWN_GROUP


async def start_unassigned(*arguments: str) -> trio.Process:
    """A process that waits to be told which worker it is. Meanwhile it loads the worker named, or does `--warm`."""
    return await start_python(
        "-m", "pie_kernel.core.boot", *arguments, stdin=subprocess.PIPE, stdout=subprocess.PIPE, **OWN_GROUP
    )
