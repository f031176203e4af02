"""How much audio a role's user has had recognised and spoken. The owner pays for it, in money or in CPU."""

import math
from collections import deque
from pathlib import Path

import trio

from pie_contracts import ErrorCode, PieError, Stamp
from pie_contracts.wire import OWNER
from pie_sdk.settings import Role, read_project_file

_HOUR = 3600


class Airtime:
    def __init__(self, project: Path) -> None:
        self._project = project
        self._roles: dict[str, Role] | None = None
        self._used: deque[tuple[float, str, float]] = deque()
        """When, by whom and how many seconds, the oldest first."""
        self._totals: dict[str, float] = {}

    def check(self, stamp: Stamp) -> None:
        if stamp.role == OWNER:
            return
        if self._roles is None:
            self._roles = read_project_file(self._project).roles
        now, minutes = trio.current_time(), self._roles.get(stamp.role, Role()).audio_minutes_per_hour
        while self._used and self._used[0][0] <= now - _HOUR:
            _, who, seconds = self._used.popleft()
            if (left := self._totals.pop(who, 0) - seconds) > 0:
                self._totals[who] = left
        if self._totals.get(stamp.principal, 0) >= minutes * 60:
            first = next((at for at, who, _ in self._used if who == stamp.principal), now)
            wait = math.ceil(first + _HOUR - now)
            raise PieError(
                ErrorCode.RATE_LIMITED,
                f"Each user may have {minutes:g} minutes of audio an hour "
                f"(audio_minutes_per_hour of the role {stamp.role}). Try again in {wait} s.",
                {"retryAfterSeconds": wait},
            )

    def charge(self, stamp: Stamp, seconds: float) -> None:
        """In whole seconds, so that a stream of tiny requests is not free."""
        if stamp.role != OWNER:
            seconds = max(math.ceil(seconds), 1)
            self._used.append((trio.current_time(), stamp.principal, seconds))
            self._totals[stamp.principal] = self._totals.get(stamp.principal, 0) + seconds
