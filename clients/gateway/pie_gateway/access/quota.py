"""How much the bearer of a token may send."""

from dataclasses import dataclass

from pie_contracts.bus import limits
from pie_contracts.bus.wire import OWNER
from pie_host_project.roles.tokens import Bearer


@dataclass(frozen=True)
class Quota:
    """The bytes and values that one message may have, and the bytes of all that are in flight."""

    body_bytes: int
    values: int
    bytes_in_flight: int


_OWNER_QUOTA = Quota(limits.MAX_BODY_BYTES, limits.MAX_VALUES, limits.MAX_BYTES_IN_FLIGHT)
_ROLE_QUOTA = Quota(limits.MAX_ROLE_BODY_BYTES, limits.MAX_ROLE_VALUES, limits.MAX_ROLE_BYTES_IN_FLIGHT)


def quota_of(bearer: Bearer) -> Quota:
    return _OWNER_QUOTA if bearer.role == OWNER else _ROLE_QUOTA
