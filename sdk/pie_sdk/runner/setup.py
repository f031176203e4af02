"""What a kernel must be told before anything else is sent to it."""

from collections import deque
from functools import partial

from pie_contracts.model import JsonObject
from pie_sdk.runner.backstage import Report, reporting
from pie_sdk.runner.line import Line
from pie_sdk.runner.toolbox import Toolbox


class Setup:
    def __init__(self, line: Line, toolbox: Toolbox, report: Report) -> None:
        self._line = line
        self._toolbox = toolbox
        self._report = report
        self._config: JsonObject | None = None
        self._told: JsonObject | None = None
        self._skills: deque[JsonObject] = deque()
        line.on_disconnect.append(self._forget_kernel)

    def configure(self, config: JsonObject) -> None:
        self._config = config
        self._line.set_up_again()

    def install(self, skill: JsonObject) -> None:
        self._skills.append(skill)
        self._line.set_up_again()

    def _forget_kernel(self) -> None:
        self._told = None

    async def run(self) -> None:
        if self._told is not self._config:
            self._told = self._config
            await reporting(partial(self._line.ask, "set_config", self._config), self._report)
        while self._skills:
            await reporting(partial(self._line.ask, "skills_install", self._skills[0]), self._report)
            self._skills.popleft()
        await self._toolbox.offer()
