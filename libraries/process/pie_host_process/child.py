"""A child process for work that holds the GIL. It gets orders a line at a time, and answers in lines of `Report`."""

import contextlib
import os
import subprocess
import tempfile
from collections.abc import Callable
from typing import IO, Self, TypeVar

import trio

from pie_contracts import Model, PieError
from pie_contracts.bus.codec import to_json
from pie_contracts.errors import Failure
from pie_host_process import system
from pie_host_project.secrets.keys import without_keys

M = TypeVar("M", bound=Model)


class Report(Model):
    fraction: float | None = None
    message: str | None = None
    result: str | None = None
    error: str | None = None
    failure: Failure | None = None
    """A `PieError`, which the parent raises as it is."""


class ChildFailedError(Exception):
    pass


class Child:
    """The parent's end."""

    def __init__(self, process: trio.Process, log: IO[bytes]) -> None:
        self._process = process
        self._log = log

    @classmethod
    async def start(cls, module: str) -> Self:
        log = tempfile.TemporaryFile()  # noqa: SIM115 - `stop` closes it.
        process = await system.start_python(
            "-m", module, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=log, env=without_keys()
        )
        return cls(process, log)

    @property
    def alive(self) -> bool:
        return self._process.poll() is None

    async def order(self, orders: Model, on_progress: Callable[[Report], None] = lambda _: None) -> str:
        """Wait for the child's result. Orders go by stdin, where no other user can read a key in them."""
        assert self._process.stdin and self._process.stdout
        with contextlib.suppress(trio.BrokenResourceError):
            await self._process.stdin.send_all(f"{to_json(orders)}\n".encode())
        unread = bytearray()
        async for data in self._process.stdout:
            unread += data
            if b"\n" not in data:
                continue
            *lines, unread = unread.split(b"\n")
            for report in map(Report.model_validate_json, lines):
                if report.result is not None:
                    return report.result
                if report.failure:
                    raise PieError.from_failure(report.failure)
                if report.error is not None:
                    raise ChildFailedError(report.error)
                on_progress(report)
        raise ChildFailedError(f"its process ended with status {await self._process.wait()}")

    def log_lines(self) -> list[str]:
        self._log.seek(0)
        return self._log.read().decode(errors="replace").splitlines()

    async def stop(self) -> None:
        self._process.kill()
        with trio.CancelScope(shield=True):
            await self._process.wait()
            for pipe in filter(None, (self._process.stdin, self._process.stdout)):
                await pipe.aclose()
        self._log.close()


def serve(shape: type[M], work: Callable[[M, Callable[[Report], None]], None]) -> None:
    """The child's end. It dies with its parent."""
    reports = os.dup(1)
    os.dup2(2, 1)  # Whatever a library prints must not be taken for a report.

    def report(what: Report) -> None:
        os.write(reports, f"{to_json(what)}\n".encode())

    for orders in system.follow_orders():
        try:
            work(shape.model_validate_json(orders), report)
        except PieError as error:
            report(Report(failure=error.failure()))
        except Exception as error:
            report(Report(error=_cause(error)))


def _cause(error: BaseException) -> str:
    """Libraries wrap a plain cause, such as a refused connection, in advice that is meant for programmers."""
    while error.__cause__:
        error = error.__cause__
    return str(error).strip().partition("\n")[0].rstrip(".") or type(error).__name__
