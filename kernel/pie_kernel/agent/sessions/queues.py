"""Messages that wait for their place in a turn. They have been acknowledged, so they are kept on disk."""

import logging
from pathlib import Path
from typing import Literal

from pie_contracts import Model, PieError
from pie_contracts.agent.chat import Queues, UnsentMessage
from pie_contracts.agent.messages import Image, UserMessage, shown_text, text_of
from pie_contracts.bus.wire import OWNER
from pie_host_storage.atomic import delete_file
from pie_host_storage.state_file import StateFile, read_state, write_state
from pie_kernel.agent.sessions.file import Session

log = logging.getLogger(__name__)

QueueName = Literal["steer", "followUp", "context"]


class QueuedMessage(Model):
    """A message in one of the queues."""

    id: str
    queue: QueueName
    message: UserMessage
    turn: str | None = None
    """The turn that was running when it was queued."""


class _QueueFile(StateFile):
    """A session's queues, as they are stored."""

    waiting: list[QueuedMessage] = []
    unsent: list[QueuedMessage] = []


class MessageQueues:
    """One session's steering messages, follow-ups and added context, and those that were handed back unsent."""

    def __init__(self, path: Path, session: Session) -> None:
        self._path = path
        self._session = session
        file = read_state(path, _QueueFile, "Delete it to go on.")
        # A crash may have come between a message's joining the session and its leaving this file.
        self.waiting = [item for item in file.waiting if not self.delivered(item.id)]
        self._unsent = file.unsent

    def delivered(self, item_id: str) -> bool:
        """Whether it is in the session. A message has its id in its turn's facts, and context in the entry itself."""
        entries = self._session.entries.values()
        return any(item_id == (entry.facts.queued if entry.facts else entry.data.get("queued")) for entry in entries)

    @property
    def has_messages(self) -> bool:
        return any(item.queue != "context" for item in self.waiting)

    def has_seen(self, item_id: str) -> bool:
        return any(item.id == item_id for item in (*self.waiting, *self._unsent)) or self.delivered(item_id)

    def add(self, item: QueuedMessage) -> None:
        self._save([*self.waiting, item])

    def of(self, queue: QueueName) -> list[QueuedMessage]:
        return [item for item in self.waiting if item.queue == queue]

    def remove(self, *items: QueuedMessage) -> None:
        gone = {item.id for item in items}
        self._save([other for other in self.waiting if other.id not in gone])

    def clear(self) -> None:
        self._save([])

    def hand_back(self) -> bool:
        """Take every message out of the queues, even if the disk is full. False if there is none."""
        if not self.has_messages:
            return False
        self._unsent = [*self._unsent, *(item for item in self.waiting if item.queue != "context")]
        self.waiting = self.of("context")
        try:
            self._save(self.waiting)
        except PieError as error:
            log.warning("%s", error)
        return True

    def forget_unsent(self) -> None:
        if self._unsent:
            self._unsent = []
            self._save(self.waiting)

    def unsent(self) -> list[UnsentMessage] | None:
        for_owner = self._session.stamp.role == OWNER
        return [
            UnsentMessage(
                id=item.id,
                queue="steer" if item.queue == "steer" else "followUp",
                text=text_of(item.message) if for_owner else shown_text(item.message),
                display_content=item.message.display_content,
                images=[part for part in item.message.content if isinstance(part, Image)] or None,
                selection=item.message.selection,
            )
            for item in self._unsent
        ] or None

    def _save(self, waiting: list[QueuedMessage]) -> None:
        if waiting or self._unsent:
            write_state(self._path, _QueueFile(waiting=waiting, unsent=self._unsent))
        else:
            delete_file(self._path)
        self.waiting = waiting

    def texts(self) -> Queues:
        text = text_of if self._session.stamp.role == OWNER else shown_text
        return Queues(
            steering=[text(item.message) for item in self.of("steer")],
            follow_up=[text(item.message) for item in self.of("followUp")],
        )
