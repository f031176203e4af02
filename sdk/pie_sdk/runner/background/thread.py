"""The background thread, and the way to give it work without waiting for it."""

import contextlib
import logging
import sys
import threading
from collections import deque
from collections.abc import Awaitable, Callable, Iterator

import trio

from pie_contracts import ErrorCode, PieError
from pie_host_process import event_loop
from pie_host_process.tasks import background

log = logging.getLogger(__name__)

Work = Callable[[], Awaitable[object]]
OnError = Callable[[PieError], None]

_SWITCH_SECONDS = 0.0005
_switch_lock = threading.Lock()
_earlier_intervals: list[float] = []


@contextlib.contextmanager
def _short_switch_interval() -> Iterator[None]:
    """Shortens Python's switch interval while any Runner runs: to wait 5 ms for the GIL is a third of a frame."""
    with _switch_lock:
        _earlier_intervals.append(sys.getswitchinterval())
        sys.setswitchinterval(min(_SWITCH_SECONDS, _earlier_intervals[-1]))
    try:
        yield
    finally:
        with _switch_lock:
            sys.setswitchinterval(_earlier_intervals.pop())


class BackgroundThread:
    """A thread with a trio event loop, to which any thread can submit work."""

    def __init__(self) -> None:
        self._actions: deque[Callable[[], object]] = deque()
        self._token: trio.lowlevel.TrioToken | None = None
        self._nursery: trio.Nursery | None = None
        self._woken = False
        self._ended = threading.Event()

    def start(self, main: Work) -> None:
        """The thread lasts until `main` returns."""
        threading.Thread(target=self._run, args=(main,), name="pie-runner", daemon=True).start()

    def wait_for_end(self) -> None:
        self._ended.wait()

    def submit(self, action: Callable[[], object]) -> None:
        """From any thread: have this called on the background thread. Actions run in the order given."""
        if not self._ended.is_set():
            self._actions.append(action)
            if self._token and not self._woken:  # To wake the thread is to hand it the GIL, so do it seldom.
                self._woken = True
                with contextlib.suppress(trio.RunFinishedError):
                    self._token.run_sync_soon(self._run_actions)

    def spawn(self, work: Work, report: OnError) -> None:
        """From the background thread: run this as a task of its own."""
        if self._nursery:
            self._nursery.start_soon(reporting, work, report)

    def _run(self, main: Work) -> None:
        try:
            with _short_switch_interval():
                event_loop.run(self._serve, main)
        finally:
            self._ended.set()

    async def _serve(self, main: Work) -> None:
        async with background() as self._nursery:
            self._token = trio.lowlevel.current_trio_token()
            self._run_actions()
            try:
                await main()
            finally:
                self._nursery = None

    def _run_actions(self) -> None:
        self._woken = False
        while self._actions and self._nursery:
            self._actions.popleft()()


class SerialQueue:
    """Work that is done one piece at a time, in order."""

    def __init__(self, thread: BackgroundThread, report: OnError) -> None:
        self._thread = thread
        self._report = report
        self._work: deque[Work] = deque()

    def add(self, work: Work) -> None:
        """From any thread."""
        self._thread.submit(lambda: self._append(work))

    async def drain(self) -> None:
        """Return when all that has been added so far is done."""
        drained = trio.Event()

        async def mark() -> None:
            drained.set()

        self._append(mark)
        await drained.wait()

    def _append(self, work: Work) -> None:
        self._work.append(work)
        if len(self._work) == 1:
            self._thread.spawn(self._run, self._report)

    async def _run(self) -> None:
        while self._work:
            await reporting(self._work[0], self._report)
            self._work.popleft()


async def reporting(work: Work, report: OnError) -> None:
    """Run it, and report a failure. One that ended the thread would never reach the game."""
    try:
        await work()
    except PieError as error:
        report(error)
    except Exception as error:
        log.exception("The Runner failed.")
        report(PieError(ErrorCode.INTERNAL, f"The Runner failed: {error!r}."))
