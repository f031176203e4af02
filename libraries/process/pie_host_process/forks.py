"""Starting a host's first workers as copies of its kernel, which on Linux spares each of them most of its imports."""

import os
import sys
from collections.abc import Callable, Iterable

import trio

if sys.platform == "linux":

    class Fork:
        """As much of `trio.Process` as the supervisor uses."""

        stdin: trio.abc.SendStream
        stdout: trio.abc.ReceiveStream

        def __init__(self, pid: int, stdin: int, stdout: int) -> None:
            self.pid = pid
            self.stdin, self.stdout = trio.lowlevel.FdStream(stdin), trio.lowlevel.FdStream(stdout)
            self._status: int | None = None

        @property
        def returncode(self) -> int | None:
            if self._status is None and (ended := os.waitpid(self.pid, os.WNOHANG))[0]:
                self._status = os.waitstatus_to_exitcode(ended[1])
            return self._status

        async def wait(self) -> int:
            while (status := self.returncode) is None:
                descriptor = os.pidfd_open(self.pid)
                try:
                    await trio.lowlevel.wait_readable(descriptor)
                finally:
                    os.close(descriptor)
            return status

    def fork_each(names: Iterable[str], become: Callable[[str], None]) -> dict[str, Fork]:
        """Call it before any thread, socket or lock exists. A name that is left out is to be started as usual."""
        forks: dict[str, tuple[int, int, int]] = {}
        ours: list[int] = []
        for name in names if can_fork() else ():
            (its_stdin, stdin), (stdout, its_stdout) = os.pipe(), os.pipe()
            ours += [stdin, stdout]
            if not (pid := os.fork()):
                os.setpgid(0, 0)
                os.dup2(its_stdin, 0)
                os.dup2(its_stdout, 1)
                for descriptor in (its_stdin, its_stdout, *ours):  # An open copy would hide the kernel's death.
                    os.close(descriptor)
                become(name)
                sys.exit()
            os.close(its_stdin)
            os.close(its_stdout)
            forks[name] = (pid, stdin, stdout)
        return {name: Fork(*each) for name, each in forks.items()}

    def can_fork() -> bool:
        try:
            os.close(os.pidfd_open(os.getpid()))
        except (OSError, AttributeError):
            return False
        return True

else:
    Fork = trio.Process

    def can_fork() -> bool:
        return False

    def fork_each(names: Iterable[str], become: Callable[[str], None]) -> dict[str, Fork]:
        """Windows cannot fork, and on macOS the system's own libraries do not outlive it."""
        return {}
