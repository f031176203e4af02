"""Asking the person at the terminal."""

import sys
import threading
from collections.abc import Awaitable, Callable
from concurrent.futures import Future

import click
import trio

from pie_cli.terminal import plain
from pie_host_process import system

ReadLine = Callable[[str], Awaitable[str | None]]


class _Stdin:
    """Reads lines in a thread. A read cannot be stopped, so a cancelled one's line goes to the next."""

    _reading: Future[bytes] | None = None

    def forget_typing(self) -> None:
        """What was typed before a question was shown is no answer to it."""
        system.discard_typed_input()
        if self._reading and self._reading.done():
            self._reading = None

    async def line(self) -> bytes:
        if not (reading := self._reading):
            reading = self._reading = Future()
            threading.Thread(target=self._read, args=[reading], daemon=True).start()
        line = await trio.to_thread.run_sync(reading.result, abandon_on_cancel=True)
        self._reading = None
        return line

    @staticmethod
    def _read(reading: Future[bytes]) -> None:
        try:
            # Unbuffered, because a thread left waiting on a buffered stdin stops the interpreter from exiting.
            reading.set_result(sys.stdin.buffer.raw.readline())  # type: ignore[union-attr]
        except (AttributeError, OSError):  # The program was started with no stdin.
            reading.set_result(b"")


_STDIN = _Stdin()


async def read_line(prompt: str = "") -> str | None:
    """From stdin, whether or not that is a terminal. None at its end."""
    if prompt and sys.stdin.isatty():
        _STDIN.forget_typing()
    click.echo(plain(prompt), err=True, nl=False)
    line = b""
    try:
        line = await _STDIN.line()
    finally:
        if prompt and not (line and sys.stdin.isatty()):
            click.echo(err=True)
    return line.decode("utf-8-sig", errors="replace").strip() if line else None


async def agree(question: str, read: ReadLine = read_line) -> bool | None:
    """Yes or no. None if there is no answer to be had."""
    answer = await read(f"{question} [y/N] ")
    return None if answer is None else answer.lower() in ("y", "yes")
