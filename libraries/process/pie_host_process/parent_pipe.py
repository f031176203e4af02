"""A child's stdin, which brings its parent's messages and closes when the parent dies."""

import contextlib
import os
import queue
import threading
from collections.abc import Callable, Iterable, Iterator
from typing import BinaryIO, TypeVar

from pie_host_process.process_groups import kill_children

T = TypeVar("T")


def read_line() -> bytes:
    """The one line that a parent sends its child on stdin, or nothing if the parent went away first."""
    line = b""
    while not line.endswith(b"\n"):
        if not (piece := os.read(0, 65536)):
            return b""
        line += piece
    return line


def _exit_at_once() -> None:
    try:
        kill_children(os.getpid())
    finally:
        os._exit(1)


def take_stdin() -> int:
    """Move stdin to a descriptor of its own, and leave an empty one. Do this before a thread waits on it.

    Children must not inherit it. And on Windows, whatever so much as looks at a pipe waits for the read that is under
    way, as numpy and other libraries do while they load.
    """
    descriptor = os.dup(0)
    empty, writer = os.pipe()  # Windows would take its null device for a terminal.
    os.close(writer)
    os.dup2(empty, 0)
    os.close(empty)
    return descriptor


def follow_stdin(split: Callable[[BinaryIO], Iterable[T]]) -> Iterator[T]:
    """Each message that `split` finds on stdin. When the parent leaves, this process ends, whatever it is doing."""
    lifeline, messages = take_stdin(), queue.SimpleQueue[T]()

    def watch() -> None:
        with contextlib.suppress(OSError), os.fdopen(lifeline, "rb") as stream:
            for message in split(stream):
                messages.put(message)
        _exit_at_once()

    threading.Thread(target=watch, name="lifeline", daemon=True).start()
    while True:
        yield messages.get()


def when_parent_leaves(action: Callable[[], None] = _exit_at_once) -> None:
    """The parent holds the other end of stdin, which therefore closes however the parent dies."""
    lifeline = take_stdin()

    def watch() -> None:
        with contextlib.suppress(OSError):
            while os.read(lifeline, 1024):
                pass
        action()

    threading.Thread(target=watch, name="lifeline", daemon=True).start()
