"""Starting a process so that its descendants can be found, and killing them all."""

import contextlib
import os
import signal
import subprocess
import sys
from collections.abc import Iterable, Sequence
from typing import Any

import trio

if sys.platform == "win32":
    OWN_GROUP: dict[str, Any] = {"creationflags": subprocess.CREATE_NEW_PROCESS_GROUP}
    OWN_SESSION = OWN_GROUP

    _jobs: dict[int, tuple[Any, Any]] = {}
    """Each group's job object and its leader's handle, by the leader's pid. Closing a job kills all that is in it."""

    async def start_group(command: Sequence[str], **options: Any) -> trio.Process:
        import psutil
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
    # Its own group, but its parent's session: if the parent dies, POSIX wakes and hangs up on a stopped child.
    OWN_GROUP: dict[str, Any] = {"process_group": 0}
    OWN_SESSION: dict[str, Any] = {"start_new_session": True}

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


def kill_children(pid: int) -> None:
    import psutil  # Every process loads this file as it starts.

    with contextlib.suppress(psutil.Error):
        for child in psutil.Process(pid).children(recursive=True):
            with contextlib.suppress(psutil.Error):
                child.kill()


def kill_tree(pid: int) -> None:
    """Kill a process that we started, and all that it started."""
    import psutil

    kill_children(pid)
    kill_group(pid)
    with contextlib.suppress(psutil.Error):
        psutil.Process(pid).kill()
