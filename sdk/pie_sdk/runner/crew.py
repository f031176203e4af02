"""What all of a Runner's conversations share."""

import logging
from collections.abc import Sequence
from functools import partial
from pathlib import Path

import trio

from pie_contracts import Stamp
from pie_sdk.client import Client
from pie_sdk.runner.backstage import Backstage, Report, reporting
from pie_sdk.runner.hosting import Hosting
from pie_sdk.runner.inbox import Inbox
from pie_sdk.runner.line import Line
from pie_sdk.runner.setup import Setup
from pie_sdk.runner.toolbox import Toolbox
from pie_sdk.tasks import background

log = logging.getLogger(__name__)

_LEAVING_SECONDS = 2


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
        self.setup = Setup(self.line, self.toolbox, workspace, stamp.role, report)
        self.paused = False
        self._report = report
        self._closing = False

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
            nursery.start_soon(line.keep_set_up, self.setup.run, self._report)
            nursery.start_soon(reporting, partial(line.attempt, self._log_notices), self._report)
            await line.changes.until(lambda: self._closing)
            with trio.move_on_after(_LEAVING_SECONDS):  # In a host that stays, our turns would go on spending.
                await line.changes.until(lambda: not (line.welcome and self.toolbox.holders))

    async def _log_notices(self) -> None:
        """A player is told only the kind of a failure. The game's author finds its cause here."""
        async for event in await Client(self.line).events(types=["notice"]):
            if message := event.data.get("message"):
                log.warning("%s", message)
