"""Calling out of a game, and knowing which calls need not leave it."""

import contextlib
from dataclasses import dataclass, field
from typing import Any

import trio

from pie_contracts import PieError, Progress, Stamp
from pie_contracts.bus.games import CallCount, CountCalls, FollowRights, Rights
from pie_host_game.tasks import until
from pie_sdk import Client
from pie_sdk.bus.delegation import Delegate
from pie_sdk.bus.game_tasks import RemoteCaller, TaskDriver
from pie_sdk.client import peer_of

_COUNT_SECONDS = 1


@dataclass
class _Principal:
    """What the kernel last said that one stamp may do, and the calls that it has yet to be told of."""

    stamp: Stamp
    rights: Rights | None = None
    counts: dict[str, CallCount] = field(default_factory=dict)


class BusCaller:
    """An `OutsideCaller`."""

    def __init__(self, remote: RemoteCaller, principal: _Principal) -> None:
        self._remote, self._principal = remote, principal

    @property
    def stamp(self) -> Stamp:
        return self._remote.stamp

    async def call(self, name: str, arguments: object = None, *, frame: bool = False) -> Any:
        return await self._remote.call(name, arguments, frame=frame)

    def is_direct(self, name: str, *, frame: bool) -> bool:
        rights = self._principal.rights
        return bool(rights and name in rights.names and (frame or not rights.hooked))

    def count(self, name: str, seconds: float, error: PieError | None) -> None:
        counts = self._principal.counts
        total = counts.get(name) or counts.setdefault(name, CallCount())
        total.count += 1
        total.seconds += seconds
        if error:
            total.failures, total.error_code = total.failures + 1, error.code


class Callers:
    """A game's callers. The kernel tells it of each change to their rights, ahead of any later call."""

    def __init__(self, client: Client, driver: TaskDriver, names: list[str]) -> None:
        self._client, self._driver, self._names = client, driver, names
        self._principals: dict[str, _Principal] = {}
        driver.nursery.start_soon(self._keep_counted)

    async def new(self, stamp: Stamp, parent: str | None) -> BusCaller:
        if (key := stamp.model_dump_json(include={"role", "user", "origin", "session"})) not in self._principals:
            self._principals[key] = _Principal(stamp)
            self._driver.nursery.start_soon(self._follow, self._principals[key])
        principal = self._principals[key]
        await until(lambda: principal.rights)
        return BusCaller(RemoteCaller(self._driver, Delegate(peer_of(self._client), stamp, parent)), principal)

    async def send_counts(self) -> None:
        for principal in list(self._principals.values()):
            if counts := principal.counts:
                principal.counts = {}
                with contextlib.suppress(PieError):  # The host is stopping.
                    await self._client.call("pie_game_count", CountCalls(stamp=principal.stamp, calls=counts))

    async def _keep_counted(self) -> None:
        while True:
            await trio.sleep(_COUNT_SECONDS)
            await self.send_counts()

    async def _follow(self, principal: _Principal) -> None:
        def set_rights(rights: Rights) -> None:
            principal.rights = rights
            self._driver.tasks.touch()

        def on_progress(progress: Progress) -> None:
            set_rights(Rights.model_validate(progress.data))

        request = FollowRights(stamp=principal.stamp, names=self._names)
        with contextlib.suppress(PieError):  # Each call then asks the kernel, which says what is wrong.
            await self._client.call("pie_game_rights", request, on_progress=on_progress)
        set_rights(Rights())
