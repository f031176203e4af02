"""The audit log: every call, with what was decided about it and what came of it."""

from pathlib import Path
from typing import Any

import trio

from pie_contracts import Capability
from pie_kernel.calls.call import RoutedCall


class Audit:
    def __init__(self, state: Path, token: str) -> None:
        self._state = state

    def record(self, call: RoutedCall, capability: Capability | None, result: Any, error: BaseException | None) -> None:
        """Called once as each call ends, before its caller is answered. It never raises."""

    async def run(self) -> None:
        await trio.sleep_forever()

    def close(self) -> None:
        pass
