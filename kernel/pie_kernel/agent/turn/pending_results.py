"""Results that came before that of an earlier call. A session has them in call order, so they wait here, on disk."""

import contextlib
from pathlib import Path

from pydantic import ValidationError

from pie_contracts import PieError
from pie_contracts.agent.messages import ToolResultMessage
from pie_contracts.bus.codec import to_json
from pie_host_storage.append_log import AppendLog
from pie_host_storage.atomic import delete_file


class HeldResults:
    """One session's. It is read only after a crash, so a disk that refuses it does not fail the turn."""

    def __init__(self, path: Path) -> None:
        self._path = path

    def add(self, result: ToolResultMessage) -> None:
        with contextlib.suppress(PieError), contextlib.closing(AppendLog(self._path)) as log:
            log.append(to_json(result).encode())

    def by_call_id(self) -> dict[str, ToolResultMessage]:
        results = {}
        with contextlib.suppress(OSError, ValidationError):  # There are none, or the last line is torn.
            for line in self._path.read_bytes().splitlines():
                result = ToolResultMessage.model_validate_json(line)
                results[result.details["callId"]] = result
        return results

    def clear(self) -> None:
        with contextlib.suppress(PieError):
            delete_file(self._path)
