"""Calling a host and following its events."""

import os
from collections import deque
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import asynccontextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any, Self

import trio

from pie_contracts import Event, PieError, Stamp
from pie_contracts.bus.codec import pack
from pie_contracts.bus.events import EventBatch, ReadEvents
from pie_contracts.bus.wire import Address, Facts, Header, Hello
from pie_host_process.tasks import outlasting
from pie_host_project.discovery import choose_host
from pie_sdk.bus.peer import OnProgress, Peer


class EventStream:
    """The host's events, as an endless async iterator. It asks only when it is read, so it holds nobody up."""

    def __init__(self, client: "Client", request: ReadEvents) -> None:
        self._client = client
        self._request = request
        self._unread: deque[Event] = deque()

    def __aiter__(self) -> Self:
        return self

    async def __anext__(self) -> Event:
        while not self._unread:
            batch = EventBatch.model_validate(await self._client.call("events_read", self._request))
            self._request.cursor = batch.cursor
            self._unread.extend(batch.events)
        return self._unread.popleft()


class Client:
    """A connection to a host, which outlasts restarts of its kernel. Get one from `Client.connect`."""

    def __init__(self, peer: Peer, stamp: Stamp | None = None) -> None:
        """With a `stamp`, its calls have only that principal's rights."""
        self._peer = peer
        self._stamp = stamp

    @classmethod
    @asynccontextmanager
    async def connect(cls, project: str | Path | None = None, *, home: Path | None = None) -> AsyncIterator["Client"]:
        """Attach to a project's host. With no project: the host of the current folder, or the only one."""
        async with connect_to(follow(choose_host(project, home=home).instance_id, home)) as client:
            yield client

    async def call(
        self,
        name: str,
        arguments: object = None,
        *,
        timeout: float | None = None,
        key: str | None = None,
        frame: bool = False,
        on_progress: OnProgress | None = None,
    ) -> Any:
        """Call a capability with a dict or a model, and return its result as plain data or raise `PieError`.

        `timeout` shortens the capability's own. A call repeated with the same idempotency `key` runs once.
        `frame` says that it is made every frame, so that the audit log only counts it.
        """
        reply = await self._peer.exchange(
            name, arguments, timeout=timeout, key=key, stamp=self._stamp, frame=frame, on_progress=on_progress
        )
        return reply.unwrap()

    def tell(self, facts: Facts) -> None:
        """Replace what this peer adds to `health`. It holds while the peer is attached."""
        if facts != self._peer.hello.facts:
            self._peer.hello.facts = facts
            self._peer.send(Header(kind="facts"), pack(facts))

    async def events(
        self, cursor: str | None = None, *, session_id: str | None = None, types: Sequence[str] | None = None
    ) -> EventStream:
        """The events after `cursor`, or from now on. One of type `resync` means that some were missed."""
        cursor, wanted = cursor or (await self.call("events_read"))["cursor"], None if types is None else list(types)
        return EventStream(self, ReadEvents(cursor=cursor, session_id=session_id, types=wanted, wait_seconds=600))


def peer_of(client: Client) -> Peer:
    """The peer underneath, for our own clients, which need more of the protocol than is public."""
    return client._peer


async def call_passively(client: Client, name: str, arguments: object) -> Any:
    """If its worker is idle, it waits until something else starts that, and is then the first to be answered."""
    return (await client._peer.exchange(name, arguments, stamp=client._stamp, passive=True)).unwrap()


@asynccontextmanager
async def attending(client: Client, session_id: str | None) -> AsyncIterator[None]:
    """For the length of the block, the host knows that there is a person to ask."""
    holds = trio.Event()

    async def attend() -> None:
        with suppress(PieError):  # The host has stopped, which the block's own calls will find out.
            await client.call("person_attend", {"sessionId": session_id}, on_progress=lambda _: holds.set())
        holds.set()

    async with outlasting(attend):  # A cancelled block can abort its turn before its open question counts as skipped.
        await holds.wait()
        yield


def follow(instance_id: str, home: Path | None = None) -> Callable[[], Address]:
    """Look the host up afresh for each connection, since a new kernel may have a new address."""
    return partial(choose_host, instance_id=instance_id, home=home)


@asynccontextmanager
async def connect_to(locate: Callable[[], Address]) -> AsyncIterator[Client]:
    peer = Peer(locate, Hello(token="", pid=os.getpid()))
    async with outlasting(peer.run):
        await peer.attached()
        yield Client(peer)
