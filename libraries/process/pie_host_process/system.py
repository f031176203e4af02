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
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, BinaryIO, TypeVar

import psutil
import trio

T = TypeVar("T")

if sys.platform == "win32":
    import msvcrt
    import stat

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

    def copy_file_flags(path: Path, draft: Path) -> bool:
        """Give a file's replacement its flags, such as hidden. False if the two differ in who may use them."""
        import win32api
        import win32security

        def access_list(file: Path) -> object:
            part = win32security.DACL_SECURITY_INFORMATION
            found = win32security.GetFileSecurity(str(file), part)
            return win32security.ConvertSecurityDescriptorToStringSecurityDescriptor(found, 1, part)

        try:
            win32api.SetFileAttributes(str(draft), path.stat().st_file_attributes | stat.FILE_ATTRIBUTE_ARCHIVE)
            return access_list(path) == access_list(draft)
        except win32api.error:  # Some disks keep neither.
            return True

    def discard_typed_input() -> None:
        while msvcrt.kbhit():
            msvcrt.getwch()

    def never_block(descriptor: int) -> None:
        if sys.version_info >= (3, 12):  # Before that, Windows has no way to do this to a pipe.
            os.set_blocking(descriptor, False)

    def allow_many_files() -> None:
        """Windows already allows thousands."""

    _jobs: dict[int, tuple[Any, Any]] = {}
    """Each group's job object and its leader's handle, by the leader's pid. Closing a job kills all that is in it."""

    async def start_group(command: Sequence[str], **options: Any) -> trio.Process:
        import win32api
        import win32con
        import win32job

        job = win32job.CreateJobObject(None, "")
        limits = win32job.QueryInformationJobObject(job, win32job.JobObjectExtendedLimitInformation)
        limits["BasicLimitInformation"]["LimitFlags"] = win32job.JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE
        win32job.SetInformationJobObject(job, win32job.JobObjectExtendedLimitInformation, limits)
        flags = subprocess.CREATE_NEW_PROCESS_GROUP | win32con.CREATE_SUSPENDED  # It starts nothing outside the job.
        process = await trio.lowlevel.open_process(command, creationflags=flags, **options)
        try:
            rights = win32con.PROCESS_SET_QUOTA | win32con.PROCESS_TERMINATE
            leader = win32api.OpenProcess(rights, False, process.pid)
            win32job.AssignProcessToJobObject(job, leader)
            psutil.Process(process.pid).resume()
        except (win32api.error, psutil.Error) as error:
            process.kill()
            raise OSError(f"Windows would not put it in a job object: {error}") from error
        _jobs[process.pid] = job, leader  # While a handle is open, no other process gets the pid.
        return process

    def kill_group(leader: int) -> None:
        for handle in _jobs.pop(leader, ()):
            handle.Close()

    def group_exists(leader: int) -> bool:
        import win32job

        if leader in _jobs:
            job, _ = _jobs[leader]
            if win32job.QueryInformationJobObject(job, win32job.JobObjectBasicAccountingInformation)["ActiveProcesses"]:
                return True
            kill_group(leader)
        return False

    class Reaper:
        """Nothing to do: when this process ends, however it ends, Windows closes its job objects."""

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

    async def start_group(command: Sequence[str], **options: Any) -> trio.Process:
        """Start a program whose descendants `kill_group` will find. With no terminal, a password prompt fails."""
        return await trio.lowlevel.open_process(command, start_new_session=True, **options)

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


async def start_blank_worker(*, warm: bool = False, name: str | None = None) -> trio.Process:
    """A process that waits for a kernel's orders. If it is known which worker it will be, it loads that meanwhile."""
    command = ["-m", "pie_kernel.core.boot", *(["--warm"] if warm else [name] if name else [])]
    return await start_python(*command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, **OWN_GROUP)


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
