"""The capability that makes a role's tokens."""

import secrets
import time
from collections.abc import Collection

from pie_contracts import ErrorCode, PieError
from pie_contracts.errors import did_you_mean
from pie_contracts.roles import CreateToken, Token
from pie_contracts.wire import OWNER
from pie_sdk import Call, tool
from pie_sdk.tokens import Bearer, make_token


class Tokens:
    def __init__(self, owner_token: str, roles: Collection[str]) -> None:
        self._owner_token = owner_token
        self._roles = roles

    @tool(kind="rpc", ns="host")
    async def token_create(self, args: CreateToken, call: Call) -> Token:
        """Make a token with which one user has the rights of a role."""
        if call.stamp.role != OWNER:
            raise PieError(ErrorCode.FORBIDDEN, "Only the owner makes tokens, and not on behalf of a role.")
        if args.role == OWNER:
            raise PieError(
                ErrorCode.INVALID_ARGUMENTS, "The owner has one token, in the host's entry in ~/.pie/instances."
            )
        if args.role not in self._roles:
            hint = did_you_mean(args.role, self._roles) or f" There are: {', '.join(self._roles)}."
            advice = "A role that is new in pie.toml counts once the host has been started again."
            raise PieError(ErrorCode.NOT_FOUND, f'There is no role "{args.role[:64]}".{hint} {advice}')
        user = args.user or secrets.token_hex(8)
        expires_at = None if args.expires_in_seconds is None else time.time() + args.expires_in_seconds
        token = make_token(self._owner_token, Bearer(role=args.role, user=user, expires_at=expires_at))
        return Token(token=token, role=args.role, user=user, expires_at=expires_at)
