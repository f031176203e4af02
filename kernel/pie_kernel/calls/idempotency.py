"""What the kernel remembers of calls that came with an idempotency key."""

from pathlib import Path

from pie_contracts.bus.wire import Kind
from pie_host_storage.journal import key_conflict
from pie_host_storage.record_log import LogFormat, RecordLog
from pie_kernel.calls.unsynced import UNSYNCED

REMEMBERED_KEYS = 2_000
_MAX_ANSWER_BYTES = 32 * 1024 * 1024
_FORMAT = LogFormat("pie-keys", str)

Answer = tuple[Kind, bytes]


class IdempotencyKeys:
    """The answers to calls that had a key, and which of those calls were started.

    Answers last as long as this kernel. Starts are stored, so that no call runs a second time.
    """

    def __init__(self, path: Path) -> None:
        self._answers: dict[str, tuple[str, Answer]] = {}
        self._size = 0
        self._log = RecordLog(path, _FORMAT, UNSYNCED)
        self._started = dict.fromkeys(self._log.load())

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
        while len(self._answers) > REMEMBERED_KEYS or (self._size > _MAX_ANSWER_BYTES and len(self._answers) > 1):
            self._size -= len(self._answers.pop(next(iter(self._answers)))[1][1])

    def was_started(self, call_id: str) -> bool:
        return call_id in self._started

    def note_start(self, call_id: str) -> None:
        if len(self._started) >= 2 * REMEMBERED_KEYS:
            self._started = dict.fromkeys(list(self._started)[-REMEMBERED_KEYS:])
            self._log.rewrite(self._started)
        self._log.add(call_id)
        self._started[call_id] = None
