"""What else differs by system: sockets, signals, limits, processes' identity and priority, and the terminal."""

import contextlib
import os
import signal
import sys
from pathlib import Path

if sys.platform == "win32":
    import msvcrt

    HAS_IPC = False
    STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGBREAK)

    def discard_typed_input() -> None:
        while msvcrt.kbhit():
            msvcrt.getwch()

    def never_block(descriptor: int) -> None:
        if sys.version_info >= (3, 12):  # Before that, Windows has no way to do this to a pipe.
            os.set_blocking(descriptor, False)

    def allow_many_files() -> None:
        """Windows already allows thousands."""
else:
    import resource
    import termios

    HAS_IPC = True
    STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)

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


def lower_priority() -> None:
    """Of this process, and of the threads that it starts from now on."""
    if sys.platform == "win32":
        import psutil

        psutil.Process().nice(psutil.BELOW_NORMAL_PRIORITY_CLASS)
    else:
        os.nice(5)


def process_mark(pid: int) -> str | None:
    """Tells a process from any other that has its pid, however the clock is set meanwhile. None if it has ended."""
    if sys.platform == "linux":  # Without psutil, whose import is a sixth of a short command's time.
        try:
            state, *fields = Path(f"/proc/{pid}/stat").read_bytes().rpartition(b")")[2].split()
        except (OSError, ValueError):
            return None
        boot = ""
        with contextlib.suppress(OSError):  # A process's start is counted from the boot.
            boot = Path("/proc/sys/kernel/random/boot_id").read_text("ascii")[:8]
        return None if state in (b"Z", b"X") else f"{boot}-{pid}-{int(fields[18])}"
    else:  # noqa: RET505 - mypy skips only a branch
        import psutil

        try:
            process = psutil.Process(pid)
            # psutil hashes the pid and the start time as the system recorded it.
            return None if process.status() == psutil.STATUS_ZOMBIE else f"{hash(process):+x}"
        except psutil.Error:
            return None
