"""In a test's host, names that end in .test are written down and never put to a real resolver."""

import os
import socket
from pathlib import Path

_real = socket.getaddrinfo


def _getaddrinfo(host, port, family=0, type=0, proto=0, flags=0):
    name = host.decode() if isinstance(host, bytes) else host or ""
    if not name.endswith(".test"):
        return _real(host, port, family, type, proto, flags)
    with Path(os.environ["LOOKED_UP"]).open("a") as file:
        print(name, file=file)
    raise socket.gaierror(socket.EAI_NONAME, "There is no such name")


socket.getaddrinfo = _getaddrinfo
