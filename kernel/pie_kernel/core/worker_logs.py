"""Reading a process's log. The kernel does it, since a log matters most when its worker is down."""

from pathlib import Path

from pie_contracts import ErrorCode, PieError
from pie_contracts.errors import did_you_mean
from pie_contracts.host import ReadWorkerLog, WorkerLog
from pie_sdk import logs, tool
from pie_sdk.home import log_file


class WorkerLogs:
    def __init__(self, state: Path) -> None:
        self._state = state

    @tool(kind="rpc", ns="host", read_only=True, summed=True)
    async def worker_log(self, args: ReadWorkerLog) -> WorkerLog:
        """Give the end of a worker's log, or of the kernel's."""
        pattern = log_file(self._state, "*")
        paths = {path.stem: path for path in sorted(pattern.parent.glob(pattern.name))}
        if args.name not in paths:
            hint = did_you_mean(args.name, paths) or f" There are: {', '.join(paths)}."
            raise PieError(ErrorCode.NOT_FOUND, f'There is no log "{args.name}".{hint}')
        return WorkerLog(text=logs.tail(paths[args.name], lines=args.lines), path=str(paths[args.name]))
