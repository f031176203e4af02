"""Messages that wait for their place in a turn. They are acknowledged, so they are kept on disk."""

from pathlib import Path
from typing import Literal

from pydantic import ValidationError

from pie_contracts import ErrorCode, Model, PieError
from pie_contracts.chat import Queues
from pie_contracts.codec import to_json
from pie_contracts.errors import explain
from pie_contracts.messages import UserMessage, text_of
from pie_kernel.agent.session import Session
from pie_sdk.storage import check_version, read_text, write_atomically, writing

QueueName = Literal["steer", "followUp"]


class Waiting(Model):
    id: str
    queue: QueueName
    message: UserMessage


class _QueueFile(Model):
    version: int = 1
    waiting: list[Waiting] = []


class MessageQueues:
    def __init__(self, path: Path, session: Session) -> None:
        self._path = path
        self._session = session
        try:
            file = _QueueFile.model_validate_json(read_text(path) or "{}")
        except ValidationError as error:
            raise PieError(ErrorCode.INVALID_FILE, f"{path}: {explain(error)} Delete it to go on.") from None
        check_version(path, file.version, 1)
        # A crash may have come between a message's joining the session and its leaving this file.
        self.waiting = [item for item in file.waiting if not self._delivered(item.id)]

    def _delivered(self, item_id: str) -> bool:
        return any(entry.facts and entry.facts.queued == item_id for entry in self._session.branch)

    def add(self, item: Waiting) -> None:
        if not self._delivered(item.id) and all(other.id != item.id for other in self.waiting):
            self._save([*self.waiting, item])

    def of(self, queue: QueueName) -> list[Waiting]:
        return [item for item in self.waiting if item.queue == queue]

    def remove(self, item: Waiting) -> None:
        self._save([other for other in self.waiting if other is not item])

    def _save(self, waiting: list[Waiting]) -> None:
        if waiting:
            write_atomically(self._path, to_json(_QueueFile(waiting=waiting)).encode(), private=True)
        else:
            with writing(self._path):
                self._path.unlink(missing_ok=True)
        self.waiting = waiting

    def texts(self) -> Queues:
        steering, follow_up = self.of("steer"), self.of("followUp")
        return Queues(
            steering=[text_of(item.message) for item in steering],
            follow_up=[text_of(item.message) for item in follow_up],
        )
