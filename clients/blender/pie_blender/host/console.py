"""What Python prints in Blender while it is attached: the extension's own log, scripts' output and tracebacks."""

import logging
import sys
from collections import deque
from typing import Any, TextIO

from ..errors import Json

_MAX_WRITES = 10_000
_MAX_WRITE_LENGTH = 4000


class _Tee:
    """A stream that also keeps a copy of what is written to it."""

    def __init__(self, stream: TextIO | None, copy: deque[str]) -> None:
        self.stream, self._copy = stream, copy

    def write(self, text: str) -> int:
        self._copy.append(text[-_MAX_WRITE_LENGTH:])
        return self.stream.write(text) if self.stream else len(text)

    def __getattr__(self, name: str) -> Any:
        return getattr(self.stream, name)


class ConsoleCapture:
    """Keeps the latest of stdout and stderr, for `engine_log_read`."""

    def __init__(self, logger: logging.Logger) -> None:
        self._written: deque[str] = deque(maxlen=_MAX_WRITES)
        self._logger = logger
        self._tees = {name: _Tee(getattr(sys, name), self._written) for name in ("stdout", "stderr")}
        for name, tee in self._tees.items():
            setattr(sys, name, tee)
        self._handler = logging.StreamHandler(sys.stderr)
        self._handler.setFormatter(logging.Formatter("%(asctime)s %(levelname)s Pie Host: %(message)s"))
        logger.addHandler(self._handler)
        logger.setLevel(logging.INFO)

    def close(self) -> None:
        self._logger.removeHandler(self._handler)
        for name, tee in self._tees.items():
            if getattr(sys, name) is tee:
                setattr(sys, name, tee.stream)

    def read(self, args: Json) -> Json:
        if args.get("source", "active") not in ("active", "editor", "blender"):
            return {"found": False, "content": 'Blender has one log, "editor".'}
        wanted, count = (args.get("contains") or "").casefold(), args.get("tailLines", 200)
        lines = [line for line in "".join(self._written.copy()).splitlines() if wanted in line.casefold()]
        return {"content": "\n".join(lines[-count:]), "resolvedSource": "editor", "truncated": len(lines) > count}
