"""A sandbox, as the game library's scripts and mods use it."""

from collections.abc import Callable

from pie_contracts import JsonObject
from pie_host_javascript.sandbox import Sandbox
from pie_host_javascript.steps import JavaScript, StepOutput
from pie_sdk.bus.game_tasks import TaskDriver


class SandboxedContext(JavaScript):
    """Each step is waited for outside the library's tasks."""

    def __init__(self, driver: TaskDriver, sandbox: Sandbox, release: Callable[[], None] = lambda: None) -> None:
        self._driver, self._sandbox, self._release = driver, sandbox, release

    @property
    def killed(self) -> bool:  # type: ignore[override]
        return self._sandbox.killed

    async def exchange(self, command: JsonObject, budget: float, poses: bytes = b"") -> StepOutput:
        return await self._driver.outside(self._sandbox.exchange, command, budget, poses)

    def close(self) -> None:
        self._release()
