"""How much one caller may have in the kernel's hands, and how fast a role's user may call."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import trio

from pie_contracts import ErrorCode, PieError, Stamp
from pie_contracts.bus import limits, shape
from pie_contracts.bus.codec import unpack, unpack_body
from pie_host_project.roles.usage import CountFile
from pie_host_project.settings import Role

_BURST_SECONDS = 10
_UNSAVED_SECONDS = 0.5
"""A restart may forget so much of a user's burst, which is about what they earn back while it lasts."""


@dataclass(slots=True)
class InFlight:
    """The calls in flight of one connection, or of one role's user."""

    holder: str = "A connection"
    max_calls: int = limits.MAX_CALLS_IN_FLIGHT
    max_bytes: int = limits.MAX_BYTES_IN_FLIGHT
    max_values: int = limits.MAX_VALUES
    calls: int = 0
    size: int = 0

    def take(self, body: bytes) -> tuple[Any, int]:
        """A call's arguments, and the weight to `release` when it has ended."""
        if self.calls >= self.max_calls:
            raise self._full(f"{self.max_calls:,} calls")
        if len(body) <= limits.SMALL_BODY_BYTES:
            arguments, weight = unpack_body(body, wrappers=0), 0
        elif self.size >= self.max_bytes:
            raise self._full(f"{self.max_bytes >> 20} MiB of arguments")
        else:
            arguments = unpack(body, max_values=self.max_values)
            weight = shape.weight(len(body), shape.check_depth(arguments))
        self.calls += 1
        self.size += weight
        return arguments, weight

    def release(self, weight: int) -> None:
        self.calls -= 1
        self.size -= weight

    def _full(self, limit: str) -> PieError:
        message = f"{self.holder} may have {limit} in flight. Wait for an answer, then send this call again."
        return PieError(ErrorCode.RATE_LIMITED, message, {"retryAfterSeconds": 1})


@dataclass(slots=True)
class _User:
    in_flight: InFlight
    refilled_at: float
    """When their token bucket is full again. Each call moves it on by its share of a second."""
    saved: float = -math.inf


class UserRateLimits:
    """The call rates of those who come with a role's token. All of a user's connections count together."""

    def __init__(self, roles: Mapping[str, Role], state: Path) -> None:
        self._roles = roles
        self._file = CountFile(state, "calls", _BURST_SECONDS)
        self._users: dict[str, _User] = {}
        self._swept_at = -math.inf

    def count(self, stamp: Stamp) -> InFlight:
        """Count a call towards their rate, and return their calls in flight."""
        role, now = self._roles[stamp.role], trio.current_time()
        if self._swept_at == -math.inf:
            self._users = {principal: _User(_user_in_flight(), until) for until, principal, _ in self._file.load()}
        if now - self._swept_at > _BURST_SECONDS:
            self._users = {
                key: each for key, each in self._users.items() if each.in_flight.calls or each.refilled_at > now
            }
            self._swept_at = now
        if not (user := self._users.get(stamp.principal)):
            user = self._users[stamp.principal] = _User(_user_in_flight(), now)
        refilled_at = max(user.refilled_at, now) + 1 / role.calls_per_second
        if (early := refilled_at - now - _BURST_SECONDS) > 1e-6:
            rate = f"{role.calls_per_second:,} calls a second (calls_per_second of the role {stamp.role})"
            wait = math.ceil(early)
            message = f"Each user may make {rate}. Try again in {wait} s."
            raise PieError(ErrorCode.RATE_LIMITED, message, {"retryAfterSeconds": wait})
        user.refilled_at = refilled_at
        if refilled_at - max(user.saved, now) > _UNSAVED_SECONDS:
            user.saved = refilled_at
            self._file.add(refilled_at, stamp.principal, 1)
        return user.in_flight


def _user_in_flight() -> InFlight:
    return InFlight(
        "Each user", limits.MAX_ROLE_CALLS_IN_FLIGHT, limits.MAX_ROLE_BYTES_IN_FLIGHT, limits.MAX_ROLE_VALUES
    )
