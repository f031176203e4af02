"""What a kernel must be told before anything else is sent to it."""

from collections import deque
from functools import partial
from pathlib import Path

from pie_contracts.model import JsonObject
from pie_contracts.wire import OWNER
from pie_sdk.runner.backstage import Report, reporting
from pie_sdk.runner.line import Line
from pie_sdk.runner.toolbox import Toolbox
from pie_sdk.settings import Role, read_project_file


class Setup:
    def __init__(self, line: Line, toolbox: Toolbox, workspace: Path, role: str, report: Report) -> None:
        self.role_tools: list[str] = []
        """The patterns of the host's own tools that the role has."""
        self._line = line
        self._toolbox = toolbox
        self._workspace = workspace
        self._role = role
        self._report = report
        self._config: JsonObject | None = None
        self._told: JsonObject | None = None
        self._knows_role = False
        self._skills: deque[JsonObject] = deque()
        line.on_disconnect.append(self._forget_kernel)

    def configure(self, config: JsonObject) -> None:
        self._config = config
        self._line.set_up_again()

    def install(self, skill: JsonObject) -> None:
        self._skills.append(skill)
        self._line.set_up_again()

    def _forget_kernel(self) -> None:
        self._told, self._knows_role = None, False

    async def run(self) -> None:
        if self._told is not self._config:
            self._told = self._config
            await reporting(partial(self._line.ask, "set_config", self._config), self._report)
        while self._skills:
            await reporting(partial(self._line.ask, "skills_install", self._skills[0]), self._report)
            self._skills.popleft()
        await self._toolbox.offer()
        if not self._knows_role:
            self._knows_role = True
            role = read_project_file(self._workspace).roles.get(self._role, Role())
            self.role_tools = ["*"] if self._role == OWNER else role.tools
