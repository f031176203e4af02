"""How much the bearer of a token may send."""

from dataclasses import dataclass

from pie_contracts.bus import limits
from pie_contracts.bus.wire import OWNER
from pie_host_project.roles.tokens import Bearer


@dataclass(frozen=True)
class Quota:
    body_bytes: int
    values: int
    bytes_in_flight: int


_OWNERS = Quota(limits.MAX_BODY_BYTES, limits.MAX_VALUES, limits.MAX_BYTES_IN_FLIGHT)
_ROLES = Quota(limits.MAX_ROLE_BODY_BYTES, limits.MAX_ROLE_VALUES, limits.MAX_ROLE_BYTES_IN_FLIGHT)


def quota_of(bearer: Bearer) -> Quota:
    return _OWNERS if bearer.role == OWNER else _ROLES
