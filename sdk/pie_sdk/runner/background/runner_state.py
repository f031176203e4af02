"""What all of a Runner's conversations share."""

import logging
from collections import deque
from collections.abc import Sequence
from functools import partial
from pathlib import Path

import trio

from pie_contracts import JsonObject, PieError, Stamp
from pie_contracts.errors import Failure
from pie_contracts.workers.voice import RECORDING_TIMED_OUT
from pie_host_process.tasks import background
from pie_sdk.client import Client
from pie_sdk.runner.background.connection import HostConnection
from pie_sdk.runner.background.host_launcher import HostLauncher
from pie_sdk.runner.background.thread import BackgroundThread, OnError, reporting
from pie_sdk.runner.background.tool_registry import ToolRegistry
from pie_sdk.runner.inbox import Inbox

log = logging.getLogger(__name__)

_LEAVING_SECONDS = 5


class RunnerState:
    """The thread, the inbox, the connection and the tools, with the settings that each new kernel must be told."""

    def __init__(
        self, workspace: Path, state: Path, workers: Sequence[str] | None, stamp: Stamp, report: OnError
    ) -> None:
        self.stamp = stamp
        self.inbox = Inbox()
        self.thread = BackgroundThread()
        self._launcher = HostLauncher(workspace, state, workers)
        self.connection = HostConnection(self._launcher.address)
        self.tools = ToolRegistry(self.connection, self.thread, report)
        self.paused = False
        self.recordings: dict[str, OnError] = {}
        """The open recordings, each with the error handler that is told if it times out."""
        self.ending: set[str] = set()
        """Recordings that have been ended here, which the host may not know yet."""
        self._report = report
        self._closing = False
        self._cursor: str | None = None
        self._config: JsonObject | None = None
        self._sent_config: JsonObject | None = None
        self._skills: deque[JsonObject] = deque()
        self.connection.on_disconnect.append(self._forget_kernel)

    def configure(self, config: JsonObject) -> None:
        self._config = config
        self.connection.set_up_again()

    def install_skill(self, skill: JsonObject) -> None:
        self._skills.append(skill)
        self.connection.set_up_again()

    def set_paused(self, paused: bool) -> None:
        self.paused = paused
        self.connection.changes.announce()

    def close(self) -> None:
        self._closing = True
        self.connection.changes.announce()

    async def run(self) -> None:
        connection = self.connection
        async with background() as nursery:
            nursery.start_soon(reporting, partial(self._launcher.run, connection, self._report), self._report)
            nursery.start_soon(connection.keep_set_up, self._set_up, self._report)
            nursery.start_soon(reporting, partial(connection.attempt, self._follow_events), self._report)
            await connection.changes.until(lambda: self._closing)
            with trio.move_on_after(_LEAVING_SECONDS):  # In a host that stays, our turns would go on spending.
                await connection.changes.until(lambda: not (connection.welcome and self.tools.conversations))

    def _forget_kernel(self) -> None:
        self._cursor = self._sent_config = None

    async def _set_up(self) -> None:
        """Tell the kernel the config, skills and tools. The cursor comes first, since those may cause a notice."""
        self._cursor = self._cursor or (await self.connection.request("events_read"))["cursor"]
        if self._sent_config is not self._config:
            self._sent_config = self._config
            await reporting(partial(self.connection.request, "set_config", self._config), self._report)
        while self._skills:
            await reporting(partial(self.connection.request, "skills_install", self._skills[0]), self._report)
            self._skills.popleft()
        await self.tools.offer()

    async def _follow_events(self) -> None:
        """A player is told only the kind of a failure. The game's author finds its cause in the log."""
        async for event in await Client(self.connection).events(self._cursor, types=["notice", RECORDING_TIMED_OUT]):
            if event.type == "notice":
                log.warning("%s", event.data.get("message"))
            elif report := self.recordings.pop(event.data.get("recordingId", ""), None):
                report(PieError.from_failure(Failure.model_validate(event.data)))
