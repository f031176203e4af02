"""Surviving a file that never finishes loading, or that ends the process while it loads."""

import contextlib
import ctypes
import faulthandler
import logging
import re
import sys
import threading
import traceback
from collections.abc import Callable, Iterator
from pathlib import Path

import trio
from pydantic import Field

from pie_contracts import Model
from pie_contracts.bus.codec import to_json
from pie_host_storage.atomic import writing
from pie_host_storage.state_file import StateFile, read_replaceable_state
from pie_tools.folder import SourceFile

log = logging.getLogger(__name__)

LOAD_SECONDS = 5
_FROZEN_SECONDS = 8
"""Code that holds the GIL cannot be interrupted, so after this long its trace is written and the process must end."""
_MAX_SUSPECTS = 100


class LoadTimeout(BaseException):
    """Raised inside a file that has taken too long."""


class _Suspect(Model):
    stamp: str
    slow: bool = False
    deaths: int = 0
    trace: str = Field(default="", description="Where it was, as faulthandler or traceback writes that.")


class _Record(StateFile):
    loading: str | None = Field(default=None, description="The stamp of the file that is being run.")
    suspects: list[_Suspect] = Field(default_factory=list)


class LoadGuard:
    """Runs files under a time limit. It records which is loading, so that the next process can skip a fatal one."""

    def __init__(self, state: Path) -> None:
        self.serving = False
        """Once it is, ending a frozen process is left to the kernel's pings, which a pause does not mislead."""
        self._path = state / "tools-loading.json"
        self._trace = state / "tools-loading.trace"
        self._thread: threading.Thread | None = None
        self._record = read_replaceable_state(self._path, _Record)
        if self._record.loading:
            suspect = self._suspect(self._record.loading)
            suspect.deaths += 1
            with contextlib.suppress(OSError):
                suspect.trace = self._trace.read_text(errors="replace")
            log.warning("The last process ended while it was loading a file.\n%s", suspect.trace)
            self._note(None)

    def why_skipped(self, source: SourceFile, stamp: str) -> str | None:
        """Why this version of a file must not be run. One death with no trace may have been a kill from outside."""
        suspect = self._find(stamp)
        if not (suspect and (suspect.slow or suspect.trace or suspect.deaths > 1)):
            return None
        line = re.search(rf'[/\\]{re.escape(source.path.name)}", line (\d+)', suspect.trace)
        what = "it ended the worker's process while it was loading"
        if suspect.slow or suspect.trace.startswith("Timeout"):
            what = f"it did not load within {LOAD_SECONDS} s. Move slow work into the tool's function"
        return f"{source.at(int(line[1]) if line else None)}: {what}. It is skipped until it is saved again."

    @contextlib.contextmanager
    def running(self, source: SourceFile, stamp: str) -> Iterator[None]:
        """Around a file's code, within `run`. When one file imports another, the inner one is to blame."""
        outer = self._record.loading
        if threading.current_thread() is not self._thread:
            raise LoadTimeout
        log.info("Loading %s.", source.shown)
        self._note(stamp)
        try:
            yield
        finally:
            if threading.current_thread() is self._thread:
                self._record.suspects = [each for each in self._record.suspects if each.stamp != stamp]
                self._note(outer)

    async def run(self, load: Callable[[], object]) -> None:
        """In a thread, so that the other tools go on serving. It returns when that is done or has been given up."""

        def attempt() -> None:
            with contextlib.suppress(LoadTimeout):
                load()

        thread = self._thread = threading.Thread(target=attempt, name="loader", daemon=True)
        try:
            with self._tracing():
                thread.start()
                own_turn = trio.CapacityLimiter(1)  # Tools may be using all of trio's usual threads.
                with trio.move_on_after(LOAD_SECONDS):
                    await trio.to_thread.run_sync(thread.join, abandon_on_cancel=True, limiter=own_turn)
            self._thread = None
            if thread.ident and (frame := sys._current_frames().get(thread.ident)) and thread.is_alive():
                if self._record.loading:
                    suspect = self._suspect(self._record.loading)
                    suspect.slow, suspect.trace = True, "".join(reversed(traceback.format_stack(frame)))
                # This ends a loop. A thread that is blocked meets it when it wakes, and costs nothing until then.
                ctypes.pythonapi.PyThreadState_SetAsyncExc(ctypes.c_ulong(thread.ident), ctypes.py_object(LoadTimeout))
        finally:
            self._thread = None
            self._note(None)

    @contextlib.contextmanager
    def _tracing(self) -> Iterator[None]:
        with writing(self._trace):
            file = self._trace.open("w")
        with file:
            faulthandler.enable(file)
            faulthandler.dump_traceback_later(_FROZEN_SECONDS, exit=not self.serving, file=file)
            try:
                yield
            finally:
                faulthandler.cancel_dump_traceback_later()
                faulthandler.enable(2)  # The worker's log, for a tool that crashes in a call.

    def _find(self, stamp: str) -> _Suspect | None:
        return next((each for each in self._record.suspects if each.stamp == stamp), None)

    def _suspect(self, stamp: str) -> _Suspect:
        if not (suspect := self._find(stamp)):
            suspect = _Suspect(stamp=stamp)
            self._record.suspects = [*self._record.suspects, suspect][-_MAX_SUSPECTS:]
        return suspect

    def _note(self, loading: str | None) -> None:
        self._record.loading = loading
        with writing(self._path):  # Not synced: it need only outlive the process, and this is on the way of each save.
            self._path.write_bytes(to_json(self._record).encode(errors="replace"))
