"""What a service manager or a container expects of the process that it starts. Only Linux has either."""

import contextlib
import os
import signal
import sys

_FROM_THE_TERMINAL = 0x80  # SI_KERNEL


def act_as_init() -> None:
    """Process 1 inherits every orphan, and must reap it. So it stays for that alone, and a child returns from here.

    To reap in the process that does the work would take its children's statuses from those who wait for them.
    """
    if sys.platform == "linux" and os.getpid() == 1:
        awaited = {signal.SIGCHLD, signal.SIGHUP, signal.SIGINT, signal.SIGTERM}
        before = signal.pthread_sigmask(signal.SIG_BLOCK, awaited)
        if not (child := os.fork()):
            signal.pthread_sigmask(signal.SIG_SETMASK, before)
            return
        while True:
            received = signal.sigwaitinfo(awaited)
            if received.si_signo == signal.SIGCHLD:
                while (ended := os.waitpid(-1, os.WNOHANG))[0]:
                    if ended[0] == child:
                        status = os.waitstatus_to_exitcode(ended[1])
                        sys.exit(status if status >= 0 else 128 - status)
            elif (received.si_signo, received.si_code) != (signal.SIGINT, _FROM_THE_TERMINAL):  # Ctrl-C reaches both.
                os.kill(child, received.si_signo)


def notify_ready() -> None:
    """Ends the start of a systemd unit with `Type=notify`."""
    if sys.platform == "linux" and (address := os.environ.get("NOTIFY_SOCKET")):
        import socket  # Every command loads this file.

        with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as manager, contextlib.suppress(OSError):
            manager.sendto(b"READY=1", f"\0{address[1:]}" if address.startswith("@") else address)
