"""What all of a Runner's conversations share."""

import logging
from collections.abc import Sequence
from functools import partial
from pathlib import Path

import trio

from pie_contracts import PieError, Stamp
from pie_contracts.errors import Failure
from pie_contracts.workers.voice import RECORDING_TIMED_OUT
from pie_host_process.tasks import background
from pie_sdk.client import Client
from pie_sdk.runner.backstage import Backstage, Report, reporting
from pie_sdk.runner.hosting import Hosting
from pie_sdk.runner.inbox import Inbox
from pie_sdk.runner.line import Line
from pie_sdk.runner.setup import Setup
from pie_sdk.runner.toolbox import Toolbox

log = logging.getLogger(__name__)

_LEAVING_SECONDS = 5


class Crew:
    def __init__(
        self, workspace: Path, state: Path, workers: Sequence[str] | None, stamp: Stamp, report: Report
    ) -> None:
        self.stamp = stamp
        self.inbox = Inbox()
        self.backstage = Backstage()
        self._hosting = Hosting(workspace, state, workers)
        self.line = Line(self._hosting.address)
        self.toolbox = Toolbox(self.line, self.backstage, report)
        self.setup = Setup(self.line, self.toolbox, report)
        self.paused = False
        self.recordings: dict[str, Report] = {}
        """Those that are open, each with whom to tell if it times out."""
        self.ending: set[str] = set()
        """Recordings that have been ended here, which the host may not know yet."""
        self._report = report
        self._closing = False
        self._cursor: str | None = None
        self.line.on_disconnect.append(self._forget_kernel)

    def set_paused(self, paused: bool) -> None:
        self.paused = paused
        self.line.changes.announce()

    def close(self) -> None:
        self._closing = True
        self.line.changes.announce()

    async def run(self) -> None:
        line = self.line
        async with background() as nursery:
            nursery.start_soon(reporting, partial(self._hosting.run, line, self._report), self._report)
            nursery.start_soon(line.keep_set_up, self._set_up, self._report)
            nursery.start_soon(reporting, partial(line.attempt, self._follow_events), self._report)
            await line.changes.until(lambda: self._closing)
            with trio.move_on_after(_LEAVING_SECONDS):  # In a host that stays, our turns would go on spending.
                await line.changes.until(lambda: not (line.welcome and self.toolbox.holders))

    def _forget_kernel(self) -> None:
        self._cursor = None

    async def _set_up(self) -> None:
        """The cursor comes first, since setting up may itself cause a notice."""
        self._cursor = self._cursor or (await self.line.ask("events_read"))["cursor"]
        await self.setup.run()

    async def _follow_events(self) -> None:
        """A player is told only the kind of a failure. The game's author finds its cause in the log."""
        async for event in await Client(self.line).events(self._cursor, types=["notice", RECORDING_TIMED_OUT]):
            if event.type == "notice":
                log.warning("%s", event.data.get("message"))
            elif report := self.recordings.pop(event.data.get("recordingId", ""), None):
                report(PieError.from_failure(Failure.model_validate(event.data)))
