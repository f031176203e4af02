"""Results that came before that of an earlier call. A session has them in call order, so they wait here, on disk."""

import contextlib
from pathlib import Path

from pie_contracts import PieError
from pie_contracts.agent.messages import ToolResultMessage
from pie_host_storage.atomic import delete_file
from pie_host_storage.record_log import LogFormat, RecordLog

_FORMAT = LogFormat("pie-pending-results", ToolResultMessage)


class PendingResults:
    """One session's file of them. It is read only after a crash, so a failure to write it does not fail the turn."""

    def __init__(self, path: Path) -> None:
        self._path = path

    def add(self, result: ToolResultMessage) -> None:
        with contextlib.suppress(PieError), contextlib.closing(RecordLog(self._path, _FORMAT)) as log:
            log.add(result)

    def by_call_id(self) -> dict[str, ToolResultMessage]:
        if self._path.exists():
            with contextlib.suppress(PieError, OSError), contextlib.closing(RecordLog(self._path, _FORMAT)) as log:
                return {result.details["callId"]: result for result in log.load()}
        return {}

    def clear(self) -> None:
        with contextlib.suppress(PieError):
            delete_file(self._path)
