"""The numbered stream of events. Readers ask for what follows their cursor, so none can hold up another."""

import itertools
import secrets
from collections import defaultdict, deque
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from typing import Literal

import trio

from pie_contracts import ErrorCode, Event, PieError, Stamp
from pie_contracts.bus.codec import pack
from pie_contracts.bus.events import RESYNC, ROLE_EVENTS, EventBatch, ReadEvents
from pie_contracts.bus.wire import OWNER
from pie_sdk import Call, tool

MAX_KEPT_EVENTS = 50_000
MAX_KEPT_BYTES = 32 * 1024 * 1024
_BATCH_BYTES = 1024 * 1024

_Topic = tuple[Literal["all", "session", "audience"], str | None]
"""A part of the stream. A reader looks only at its own, so that other sessions' events cost it nothing."""
_ALL: _Topic = ("all", None)


@dataclass(slots=True, eq=False)
class _Reader:
    principal: str
    session_id: str | None
    types: Collection[str] | None
    with_sessionless: bool = True
    """With a session, it also gets the events that belong to none."""
    woken: trio.Event = field(default_factory=trio.Event)
    woken_by: int = 0

    @property
    def topics(self) -> list[_Topic]:
        if self.session_id:
            own: _Topic = ("session", self.session_id)
            return [own, ("session", None)] if self.with_sessionless else [own]
        return [_ALL if self.principal == OWNER else ("audience", self.principal)]

    def wants(self, event: Event) -> bool:
        """Of an event in one of its topics."""
        may = self.principal == OWNER or (self.principal == event.audience and event.type in ROLE_EVENTS)
        return may and (self.types is None or event.type in self.types)


class EventLog:
    """The latest events, in memory, with the readers that wait for more."""

    def __init__(self) -> None:
        self.epoch = secrets.token_hex(6)
        self._kept: dict[int, tuple[Event, int]] = {}
        self._topics: defaultdict[_Topic, deque[int]] = defaultdict(deque)
        self._waiting: dict[_Topic, set[_Reader]] = {}
        self._newest = 0
        self._bytes = 0

    @property
    def cursor(self) -> str:
        return f"{self.epoch}:{self._newest}"

    def publish(self, event: Event) -> None:
        self._newest += 1
        event.cursor = self.cursor
        try:
            size = len(pack(event))
        except PieError:
            size = MAX_KEPT_BYTES + 1  # It cannot be sent, so it pushes itself out and readers take a snapshot.
        self._kept[self._newest] = (event, size)
        self._bytes += size
        for topic in _topics_of(event):
            self._topics[topic].append(self._newest)
            for reader in self._waiting.get(topic, ()):
                if not reader.woken_by and reader.wants(event):
                    reader.woken_by = self._newest
                    reader.woken.set()
        while len(self._kept) > MAX_KEPT_EVENTS or self._bytes > MAX_KEPT_BYTES:
            self._drop_oldest()

    def notice(self, message: str, stamp: Stamp | None = None) -> None:
        """Tell the owner something, about the stamp's session and turn if there is one."""
        session, turn = (stamp.session, stamp.turn) if stamp else (None, None)
        self.publish(Event(type="notice", data={"message": message}, session_id=session, client_turn_id=turn))

    def _drop_oldest(self) -> None:
        event, size = self._kept.pop(self._newest - len(self._kept) + 1)
        self._bytes -= size
        for topic in _topics_of(event):
            self._topics[topic].popleft()
            if not self._topics[topic]:
                del self._topics[topic]

    def read(
        self, cursor: str, principal: str = OWNER, session_id: str | None = None, types: Collection[str] | None = None
    ) -> EventBatch:
        epoch, _, digits = cursor.partition(":")
        if not (digits.isascii() and digits.isdecimal() and len(digits) < 20):
            raise PieError(
                ErrorCode.INVALID_ARGUMENTS, f'"{cursor[:60]}" is not a cursor. One looks like {self.cursor}.'
            )
        if epoch != self.epoch or not self._newest - len(self._kept) <= int(digits) <= self._newest:
            return EventBatch(events=[Event(type=RESYNC, cursor=self.cursor)], cursor=self.cursor)
        reader = _Reader(principal, session_id, types)
        runs: list[list[Event]] = []
        total = 0
        for number in self._numbers_after(int(digits), reader.topics):
            if total >= _BATCH_BYTES:
                return EventBatch(events=list(map(_merged, runs)), cursor=f"{self.epoch}:{number - 1}", more=True)
            event, size = self._kept[number]
            if reader.wants(event):
                total += size
                if runs and event.merge_key and event.merge_key == runs[-1][0].merge_key:
                    runs[-1].append(event)
                else:
                    runs.append([event])
        return EventBatch(events=list(map(_merged, runs)), cursor=self.cursor)

    def _numbers_after(self, last: int, topics: list[_Topic]) -> Iterable[int]:
        if topics == [_ALL]:
            return range(last + 1, self._newest + 1)
        tails = (itertools.takewhile(last.__lt__, reversed(self._topics.get(topic, ()))) for topic in topics)
        return sorted(itertools.chain(*tails))

    async def _wait(self, reader: _Reader, seconds: float) -> str:
        """A cursor past all that the reader does not want, which may by now be more than is kept."""
        for topic in reader.topics:
            self._waiting.setdefault(topic, set()).add(reader)
        try:
            with trio.move_on_after(seconds):
                await reader.woken.wait()
        finally:
            for topic in reader.topics:
                self._waiting[topic].remove(reader)
                if not self._waiting[topic]:
                    del self._waiting[topic]
        return f"{self.epoch}:{reader.woken_by - 1}" if reader.woken_by else self.cursor

    async def next_in(self, session_id: str, cursor: str, seconds: float) -> None:
        """Wait until this session has an event after a cursor of this kernel's, or the time is up."""
        topic = self._topics.get(("session", session_id))
        if not topic or topic[-1] <= int(cursor.partition(":")[2]):
            await self._wait(_Reader(OWNER, session_id, None, with_sessionless=False), max(seconds, 0))

    @tool(kind="rpc", ns="host", read_only=True, timeout=0, summed=True, for_roles=True)
    async def events_read(self, args: ReadEvents, call: Call) -> EventBatch:
        """Read the events after a cursor, waiting for one if asked to. Call it in a loop to follow the host."""
        wanted = call.stamp.principal, args.session_id, args.types
        batch = self.read(args.cursor or self.cursor, *wanted)
        if batch.events or not args.wait_seconds:
            return batch
        return self.read(await self._wait(_Reader(*wanted), args.wait_seconds), *wanted)


def _topics_of(event: Event) -> tuple[_Topic, ...]:
    return _ALL, ("session", event.session_id), ("audience", event.audience)


def _merged(run: list[Event]) -> Event:
    if len(run) == 1:
        return run[0]
    text = "".join(str(event.data.get("text", "")) for event in run)
    return run[0].model_copy(update={"data": run[0].data | {"text": text}, "cursor": run[-1].cursor})
