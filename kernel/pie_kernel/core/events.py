"""The numbered stream of events. Readers ask for what follows their cursor, so none can hold up another."""

import secrets
from collections.abc import Collection

import trio

from pie_contracts import ErrorCode, Event, PieError
from pie_contracts.codec import pack
from pie_contracts.events import RESYNC, EventBatch, ReadEvents
from pie_contracts.wire import OWNER
from pie_sdk import Call, tool
from pie_sdk.tasks import Changes

KEPT_EVENTS = 50_000
KEPT_BYTES = 32 * 1024 * 1024
_BATCH_BYTES = 1024 * 1024


class EventLog:
    def __init__(self) -> None:
        self.epoch = secrets.token_hex(6)
        self._kept: dict[int, tuple[Event, int]] = {}
        self._newest = 0
        self._bytes = 0
        self._published = Changes()

    @property
    def cursor(self) -> str:
        return f"{self.epoch}:{self._newest}"

    def publish(self, event: Event) -> None:
        self._newest += 1
        event.cursor = self.cursor
        try:
            size = len(pack(event))
        except PieError:
            size = KEPT_BYTES + 1  # It cannot be sent, so it pushes itself out and readers take a snapshot.
        self._kept[self._newest] = (event, size)
        self._bytes += size
        while len(self._kept) > KEPT_EVENTS or self._bytes > KEPT_BYTES:
            self._bytes -= self._kept.pop(self._newest - len(self._kept) + 1)[1]
        self._published.announce()

    def read(
        self, cursor: str, role: str = OWNER, session_id: str | None = None, types: Collection[str] | None = None
    ) -> EventBatch:
        epoch, _, digits = cursor.partition(":")
        if not (digits.isascii() and digits.isdecimal() and len(digits) < 20):
            raise PieError(
                ErrorCode.INVALID_ARGUMENTS, f'"{cursor[:60]}" is not a cursor. One looks like {self.cursor}.'
            )
        number = int(digits)
        if epoch != self.epoch or not self._newest - len(self._kept) <= number <= self._newest:
            return EventBatch(events=[Event(type=RESYNC, cursor=self.cursor)], cursor=self.cursor)
        runs: list[list[Event]] = []
        total = 0
        while number < self._newest and total < _BATCH_BYTES:
            number += 1
            event, size = self._kept[number]
            if types is not None and event.type not in types:
                continue
            if role in (OWNER, event.audience) and (not session_id or event.session_id in (None, session_id)):
                total += size
                if runs and event.merge_key and event.merge_key == runs[-1][0].merge_key:
                    runs[-1].append(event)
                else:
                    runs.append([event])
        return EventBatch(
            events=[_merged(run) for run in runs], cursor=f"{self.epoch}:{number}", more=number < self._newest
        )

    @tool(kind="rpc", ns="host", read_only=True, timeout=0, summed=True)
    async def events_read(self, args: ReadEvents, call: Call) -> EventBatch:
        """Read the events after a cursor, waiting for one if asked to. Call it in a loop to follow the host."""
        batch = self.read(args.cursor or self.cursor, call.stamp.role, args.session_id, args.types)
        with trio.move_on_after(args.wait_seconds):
            while not batch.events:
                await self._published.next()
                batch = self.read(batch.cursor, call.stamp.role, args.session_id, args.types)
        return batch


def _merged(run: list[Event]) -> Event:
    if len(run) == 1:
        return run[0]
    text = "".join(str(event.data.get("text", "")) for event in run)
    return run[0].model_copy(update={"data": run[0].data | {"text": text}, "cursor": run[-1].cursor})
