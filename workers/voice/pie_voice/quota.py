"""How much audio a role's user has had recognised and spoken. The owner pays for it, in money or in CPU."""

import math
from pathlib import Path

from pie_contracts import ErrorCode, PieError, Stamp
from pie_contracts.bus.wire import OWNER
from pie_host_project.roles.usage import UsageWindow
from pie_host_project.settings import Role, read_project_file

_HOUR = 3600


class AudioQuota:
    """Each user's seconds of audio in the last hour, against their role's limit."""

    def __init__(self, project: Path, state: Path) -> None:
        self._project = project
        self._roles: dict[str, Role] | None = None
        self._seconds = UsageWindow(state, "audio", _HOUR)

    def check(self, stamp: Stamp) -> None:
        if stamp.role == OWNER:
            return
        if self._roles is None:
            self._roles = read_project_file(self._project).roles
        minutes = self._roles.get(stamp.role, Role()).audio_minutes_per_hour
        if wait := self._seconds.wait(stamp.principal, minutes * 60):
            raise PieError(
                ErrorCode.RATE_LIMITED,
                f"Each user may have {minutes:g} minutes of audio an hour "
                f"(audio_minutes_per_hour of the role {stamp.role}). Try again in {wait} s.",
                {"retryAfterSeconds": wait},
            )

    def charge(self, stamp: Stamp, seconds: float) -> None:
        """In whole seconds, so that a stream of tiny requests is not free."""
        if stamp.role != OWNER:
            self._seconds.add(stamp.principal, max(math.ceil(seconds), 1))
