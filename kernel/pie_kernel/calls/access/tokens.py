"""The capabilities that make and revoke a role's tokens."""

import secrets
import time

from pie_contracts import ErrorCode, Event, PieError
from pie_contracts.bus.wire import OWNER
from pie_contracts.errors import nearest_or_all
from pie_contracts.host.roles import CreateToken, Revoked, RevokeToken, Token
from pie_host_project.roles.revocations import REVOKED
from pie_host_project.roles.tokens import Bearer, bearer_of, make_token
from pie_kernel.core.bus import Bus
from pie_kernel.core.events import EventLog
from pie_sdk import Call, tool


class TokenTools:
    """The capabilities `token_create` and `pie_token_revoke`."""

    def __init__(self, bus: Bus, events: EventLog) -> None:
        self._bus = bus
        self._events = events

    @tool(kind="rpc", ns="host")
    async def token_create(self, args: CreateToken, call: Call) -> Token:
        """Make a token with which one user has the rights of a role."""
        _check_caller(call, "makes")
        self._check_role(args.role)
        user = args.user or secrets.token_hex(8)
        expires_at = None if args.expires_in_seconds is None else time.time() + args.expires_in_seconds
        bearer = Bearer(role=args.role, user=user, expires_at=expires_at, serial=secrets.token_hex(8))
        bearer.generation = self._bus.revocations.generation_of(bearer.stamp.principal)
        token = make_token(self._bus.address.token, bearer)
        return Token(token=token, role=args.role, user=user, expires_at=expires_at)

    @tool(kind="rpc", ns="host")
    async def pie_token_revoke(self, args: RevokeToken, call: Call) -> Revoked:
        """End one token, or all of one user's, now and for good. The user's sessions stay."""
        _check_caller(call, "revokes")
        if args.token:
            try:
                bearer = bearer_of(self._bus.address.token, args.token.strip())
            except PieError:  # Its own code would say that the caller's token is wrong.
                raise PieError(ErrorCode.NOT_FOUND, "This host did not make that token. Give all of it.") from None
            if bearer.role == OWNER:
                advice = "To replace it, stop the host and delete host.json in the project's state."
                raise PieError(ErrorCode.INVALID_ARGUMENTS, f"That is the owner's token. {advice}")
            self._bus.revocations.add_token(bearer)
        else:
            self._check_role(args.role or "")
            bearer = Bearer(role=args.role or "", user=args.user)
            self._bus.revocations.add_user(bearer.stamp.principal)
        self._bus.drop_revoked()
        whose = Revoked(role=bearer.role, user=bearer.user)
        self._events.publish(Event(type=REVOKED, data=whose.wire()))
        return whose

    def _check_role(self, role: str) -> None:
        if role == OWNER:
            raise PieError(
                ErrorCode.INVALID_ARGUMENTS, "The owner has one token, in the host's entry in ~/.pie/instances."
            )
        if role not in (roles := self._bus.roles):
            advice = "A role that is new in pie.toml counts once the host has been started again."
            raise PieError(
                ErrorCode.NOT_FOUND, f'There is no role "{role[:64]}".{nearest_or_all(role, roles)} {advice}'
            )


def _check_caller(call: Call, deed: str) -> None:
    if call.stamp.role != OWNER:
        raise PieError(ErrorCode.FORBIDDEN, f"Only the owner {deed} tokens, and not on behalf of a role.")
