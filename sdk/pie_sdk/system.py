"""Processes and locks. Everything that differs between operating systems is here."""

import contextlib
import gc
import os
import queue
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

import psutil
import trio

if sys.platform == "win32":
    import msvcrt

    HAS_IPC = False
    BINARY = os.O_BINARY
    OWN_GROUP: dict[str, Any] = {"creationflags": subprocess.CREATE_NEW_PROCESS_GROUP}
    OWN_SESSION = OWN_GROUP
    STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGBREAK)

    def try_lock(descriptor: int) -> bool:
        # Windows locks stop readers too, so lock a byte far past the end.
        os.lseek(descriptor, 1 << 30, os.SEEK_SET)
        try:
            msvcrt.locking(descriptor, msvcrt.LK_NBLCK, 1)
        except OSError:
            return False
        return True

    def replace_file(draft: Path, path: Path) -> None:
        """Windows refuses while either file is open, as it is for a moment in a reader or a virus scanner."""
        for attempt in range(8):
            with contextlib.suppress(PermissionError):
                draft.replace(path)
                return
            time.sleep(0.004 * 2**attempt)
        draft.replace(path)

    def sync_folder(folder: Path) -> None:
        """Windows cannot open a folder to sync it."""

    def discard_typed_input() -> None:
        while msvcrt.kbhit():
            msvcrt.getwch()

    def never_block(descriptor: int) -> None:
        if sys.version_info >= (3, 12):  # Before that, Windows has no way to do this to a pipe.
            os.set_blocking(descriptor, False)

    def allow_many_files() -> None:
        """Windows already allows thousands."""

    def kill_group(leader: int) -> None:
        """Windows has no such groups. There, children are found by walking the tree."""

    def group_exists(leader: int) -> bool:
        return False

    class Reaper:
        """Windows has no groups to reap. There, a command outlives a worker that is killed from outside."""

        def watch(self, leaders: Iterable[int]) -> None: ...

        def close(self) -> None: ...

else:
    import fcntl
    import resource
    import termios

    HAS_IPC = True
    BINARY = 0
    # Its own group, but its parent's session: if the parent dies, POSIX wakes and hangs up on a stopped child.
    OWN_GROUP: dict[str, Any] = {"process_group": 0}
    OWN_SESSION: dict[str, Any] = {"start_new_session": True}
    STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)

    def try_lock(descriptor: int) -> bool:
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            return False
        return True

    def replace_file(draft: Path, path: Path) -> None:
        draft.replace(path)

    def sync_folder(folder: Path) -> None:
        """Make a rename in this folder outlast a power cut."""
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            with contextlib.suppress(OSError):  # Some network file systems refuse.
                os.fsync(descriptor)
        finally:
            os.close(descriptor)

    def discard_typed_input() -> None:
        with contextlib.suppress(termios.error):
            termios.tcflush(0, termios.TCIFLUSH)

    def never_block(descriptor: int) -> None:
        os.set_blocking(descriptor, False)

    def allow_many_files() -> None:
        """Each session takes a file and some sockets, and macOS begins at 256. Children inherit the limit."""
        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        wanted = 8192 if hard == resource.RLIM_INFINITY else min(8192, hard)
        if soft != resource.RLIM_INFINITY and soft < wanted:
            with contextlib.suppress(ValueError, OSError):
                resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))

    def kill_group(leader: int) -> None:
        """Kill the group that this process led, even if the process itself has gone."""
        with contextlib.suppress(ProcessLookupError, PermissionError):
            os.killpg(leader, signal.SIGKILL)

    def group_exists(leader: int) -> bool:
        try:
            os.killpg(leader, 0)
        except (ProcessLookupError, PermissionError):
            return False
        return True

    class Reaper:
        """Kills process groups when this process ends, however it ends: a shell that waits for our pipe to close."""

        # It leaves our tree and our session, so that whatever kills those spares it.
        _SCRIPT = "{ while read -r now; do all=$now; done; for one in $all; do kill -KILL -$one; done; } <&3 &"

        def __init__(self) -> None:
            lifeline, self._pipe = os.pipe()
            nowhere = subprocess.DEVNULL
            try:
                command = ["/bin/sh", "-c", f"exec 3<&0; {self._SCRIPT}"]
                subprocess.run(command, stdin=lifeline, stdout=nowhere, stderr=nowhere, check=True, **OWN_SESSION)
            finally:
                os.close(lifeline)

        def watch(self, leaders: Iterable[int]) -> None:
            """These groups, in place of those given before."""
            with contextlib.suppress(BrokenPipeError):
                os.write(self._pipe, " ".join(map(str, leaders)).encode() + b"\n")

        def close(self) -> None:
            os.close(self._pipe)


def lower_priority() -> None:
    """Of this process, and of the threads that it starts from now on."""
    if sys.platform == "win32":
        psutil.Process().nice(psutil.BELOW_NORMAL_PRIORITY_CLASS)
    else:
        os.nice(5)


def kill_children(pid: int) -> None:
    with contextlib.suppress(psutil.Error):
        for child in psutil.Process(pid).children(recursive=True):
            with contextlib.suppress(psutil.Error):
                child.kill()


def kill_tree(pid: int) -> None:
    """Kill a process that we started, and all that it started."""
    kill_children(pid)
    kill_group(pid)
    with contextlib.suppress(psutil.Error):
        psutil.Process(pid).kill()


def process_mark(pid: int) -> str | None:
    """Tells a process from any other that has its pid, however the clock is set meanwhile. None if it has ended."""
    try:
        process = psutil.Process(pid)
        if process.status() == psutil.STATUS_ZOMBIE:
            return None
    except psutil.Error:
        return None
    boot = ""
    with contextlib.suppress(OSError):  # Linux counts a process's start from the boot.
        boot = Path("/proc/sys/kernel/random/boot_id").read_text("ascii")[:8]
    return f"{boot}{hash(process):+x}"  # psutil hashes the pid and the start time as the system recorded it.


def is_running(pid: int, *, since: float) -> bool:
    """Whether this pid still belongs to a process that was already running at that Unix time."""
    try:
        process = psutil.Process(pid)
        return process.status() != psutil.STATUS_ZOMBIE and process.create_time() <= since + 2
    except psutil.Error:
        return False


def module_command(module: str, *arguments: str) -> list[str]:
    """Run one of our modules. -P keeps a project's own `json.py` from being imported in place of the real one."""
    return [sys.executable, "-P", "-X", "utf8", "-m", module, *arguments]


async def start_blank_worker(*, warm: bool = False, name: str | None = None) -> trio.Process:
    """A process that waits for a kernel's orders. If it is known which worker it will be, it loads that meanwhile."""
    command = module_command("pie_sdk.boot", *(["--warm"] if warm else [name] if name else []))
    return await trio.lowlevel.open_process(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, **OWN_GROUP)


def read_orders() -> bytes:
    """The one line that a parent sends its child on stdin, or nothing if the parent went away first."""
    line = b""
    while not line.endswith(b"\n"):
        if not (piece := os.read(0, 65536)):
            return b""
        line += piece
    return line


def calm_the_collector() -> None:
    """For a process of ours that has done its imports. By default Python looks for cycles every few calls."""
    gc.freeze()
    gc.set_threshold(20_000)


def _exit_at_once() -> None:
    kill_children(os.getpid())
    os._exit(1)


def _take_stdin() -> int:
    descriptor = os.dup(0)
    with Path(os.devnull).open("rb") as nothing:  # Our own children must not inherit it.
        os.dup2(nothing.fileno(), 0)
    return descriptor


def follow_orders() -> Iterator[bytes]:
    """Each line that a parent sends on stdin. When the parent leaves, this process ends, whatever it is doing."""
    lifeline, lines = _take_stdin(), queue.SimpleQueue[bytes]()

    def watch() -> None:
        with contextlib.suppress(OSError), os.fdopen(lifeline, "rb") as stream:
            for line in stream:
                lines.put(line)
        _exit_at_once()

    threading.Thread(target=watch, name="lifeline", daemon=True).start()
    while True:
        yield lines.get()


def when_parent_leaves(action: Callable[[], None] = _exit_at_once) -> None:
    """The parent holds the other end of stdin, which therefore closes however the parent dies."""
    lifeline = _take_stdin()

    def watch() -> None:
        with contextlib.suppress(OSError):
            while os.read(lifeline, 1024):
                pass
        action()

    threading.Thread(target=watch, name="lifeline", daemon=True).start()
