"""The processes' logs. The kernel reads them and keeps them small, since a log matters most when its worker is down."""

from collections.abc import Iterable
from pathlib import Path
from typing import NoReturn

import trio

from pie_contracts import ErrorCode, PieError
from pie_contracts.errors import nearest_or_all
from pie_contracts.host.status import ReadWorkerLog, WorkerLog
from pie_host_project import logs
from pie_host_project.home import log_file
from pie_sdk import tool

_ROTATE_SECONDS = 10


class WorkerLogs:
    """Serves and rotates the log files."""

    def __init__(self, state: Path, workers: Iterable[str]) -> None:
        self._state = state
        self._of_workers = {name: log_file(state, name) for name in workers}

    def _paths(self) -> dict[str, Path]:
        pattern = log_file(self._state, "*")
        return {path.stem: path for path in sorted(pattern.parent.glob(pattern.name))}

    async def keep_small(self) -> NoReturn:
        while True:
            await trio.sleep(_ROTATE_SECONDS)
            await trio.to_thread.run_sync(self._rotate)

    def _rotate(self) -> None:
        for path in self._paths().values():
            logs.set_aside_if_full(path)

    @tool(kind="rpc", ns="host", read_only=True, summed=True)
    async def worker_log(self, args: ReadWorkerLog) -> WorkerLog:
        """Give the end of a worker's log, or of the kernel's."""
        paths = self._paths() | self._of_workers  # One that has never been started has no file.
        if args.name not in paths:
            raise PieError(ErrorCode.NOT_FOUND, f'There is no log "{args.name}".{nearest_or_all(args.name, paths)}')
        return WorkerLog(text=logs.tail(paths[args.name], lines=args.lines), path=str(paths[args.name]))
