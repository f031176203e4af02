"""Tokens for roles. Each says whose it is, and is signed with the owner's token."""

import base64
import hmac
import time

from pie_contracts import ErrorCode, Model, PieError, Stamp
from pie_contracts.bus.codec import fingerprint, to_json
from pie_contracts.bus.wire import OWNER

_PREFIX = "pie1"
"""The format and its version."""


class Bearer(Model):
    """Whose a token is, and for how long."""

    role: str = OWNER
    user: str | None = None
    expires_at: float | None = None
    generation: int = 0
    """How often all of its principal's tokens had been revoked when it was made."""
    serial: str | None = None
    """It tells two tokens of one user apart. Those of 0.1 have none."""

    @property
    def fingerprint(self) -> str:
        """What a revoked token is remembered by. The token cannot be made from it."""
        return self.serial or fingerprint([self.role, self.user, self.expires_at])

    @property
    def stamp(self) -> Stamp:
        return Stamp(role=self.role, user=self.user)

    def seconds_left(self) -> float:
        return float("inf") if self.expires_at is None else max(0, self.expires_at - time.time())


_THE_OWNER = Bearer()


def make_token(owner_token: str, bearer: Bearer) -> str:
    claim = f"{_PREFIX}.{_encoded(to_json(bearer).encode())}"
    return f"{claim}.{_signature(owner_token, claim)}"


def read_token(owner_token: str, token: str) -> Bearer:
    """Raises `UNAUTHORIZED` unless it is the owner's own, or was signed with that and has not expired."""
    if not (bearer := bearer_of(owner_token, token)).seconds_left():
        raise expired()
    return bearer


def bearer_of(owner_token: str, token: str) -> Bearer:
    """The same, even if it has expired."""
    if _same(token, owner_token):
        return _THE_OWNER
    claim, _, signature = token.rpartition(".")
    prefix, _, fields = claim.partition(".")
    if prefix != _PREFIX or not _same(signature, _signature(owner_token, claim)):
        advice = "The owner's is in the host's entry in ~/.pie/instances, and `piehost token` makes a role's."
        raise PieError(ErrorCode.UNAUTHORIZED, f"Wrong token. {advice}")
    bearer = Bearer.model_validate_json(base64.urlsafe_b64decode(f"{fields}=="))
    if bearer.role == OWNER:  # Or it would pass for a role's where only those are let in.
        raise PieError(ErrorCode.UNAUTHORIZED, "A signed token is for a role, and cannot have the owner's rights.")
    return bearer


def is_for_a_role(token: str) -> bool:
    return token.startswith(f"{_PREFIX}.")


def expired() -> PieError:
    return PieError(ErrorCode.UNAUTHORIZED, "This token has expired. Get a new one from the host's owner.")


def _signature(owner_token: str, claim: str) -> str:
    return _encoded(hmac.digest(owner_token.encode(), claim.encode(), "sha256"))


def _encoded(data: bytes) -> str:
    return base64.urlsafe_b64encode(data).rstrip(b"=").decode()


def _same(given: str, expected: str) -> bool:
    return hmac.compare_digest(given.encode(), expected.encode())
