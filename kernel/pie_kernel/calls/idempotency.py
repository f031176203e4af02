"""What the kernel remembers of calls that came with an idempotency key."""

from pathlib import Path

from pie_contracts.bus.codec import parse_json, to_json
from pie_contracts.bus.wire import Kind
from pie_contracts.errors import check_version
from pie_host_storage.append_log import AppendLog
from pie_host_storage.journal import key_conflict
from pie_kernel.calls.unsynced import UNSYNCED

REMEMBERED_KEYS = 2_000
_REMEMBERED_BYTES = 32 * 1024 * 1024
_HEADER = {"format": "pie-keys", "version": 1}

Answer = tuple[Kind, bytes]


class Keys:
    """Answers last as long as this kernel. That a call was started lasts longer, so that none runs a second time."""

    def __init__(self, path: Path) -> None:
        self._answers: dict[str, tuple[str, Answer]] = {}
        self._size = 0
        self._log = AppendLog(path, UNSYNCED)
        lines = self._log.read()
        try:
            version = parse_json(lines[0])["version"]
        except (IndexError, ValueError, TypeError, KeyError):
            self._log.append(to_json(_HEADER).encode())
        else:
            check_version(path, version, 1)
        self._started = dict.fromkeys(lines[1:])

    def recall(self, call_id: str, request: str) -> Answer | None:
        if call_id not in self._answers:
            return None
        first_request, answer = self._answers[call_id]
        if first_request != request:
            raise key_conflict()
        return answer

    def remember(self, call_id: str, request: str, answer: Answer) -> None:
        self._answers[call_id] = (request, answer)
        self._size += len(answer[1])
        while len(self._answers) > REMEMBERED_KEYS or (self._size > _REMEMBERED_BYTES and len(self._answers) > 1):
            self._size -= len(self._answers.pop(next(iter(self._answers)))[1][1])

    def was_started(self, call_id: str) -> bool:
        return to_json(call_id).encode() in self._started

    def note_start(self, call_id: str) -> None:
        if len(self._started) >= 2 * REMEMBERED_KEYS:
            self._started = dict.fromkeys(list(self._started)[-REMEMBERED_KEYS:])
            self._log.replace([to_json(_HEADER).encode(), *self._started])
        self._log.append(line := to_json(call_id).encode())
        self._started[line] = None
