"""Who may speak to the gateway: programs on this machine that have the token, and no other site's pages."""

import hmac
import re

from starlette.types import ASGIApp, Receive, Scope, Send

from pie_contracts import ErrorCode, PieError
from pie_gateway import replies, unity

_LOOPBACK = re.compile(rb"(127\.0\.0\.1|localhost|\[::1\])(:\d+)?", re.IGNORECASE)


class Guard:
    def __init__(self, app: ASGIApp, token: str) -> None:
        self._app = app
        self._token = token.encode()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        headers: dict[bytes, bytes] = dict(scope["headers"])
        dialect_token = headers.get(unity.TOKEN_HEADER)
        refusal = replies.refusal if dialect_token is None else unity.refusal
        error = self._objection(scope["path"], headers, _bearer(headers) if dialect_token is None else dialect_token)
        await (refusal(error) if error else self._app)(scope, receive, send)

    def _objection(self, path: str, headers: dict[bytes, bytes], token: bytes) -> PieError | None:
        host = headers.get(b"host", b"")
        if not _LOOPBACK.fullmatch(host):  # Any other name that leads here is a site that has pointed its DNS at us.
            return PieError(ErrorCode.FORBIDDEN, "The Host header must be 127.0.0.1 or localhost.")
        if headers.get(b"origin", b"http://" + host) != b"http://" + host:
            return PieError(ErrorCode.FORBIDDEN, "The Origin header names another site, which may not call this host.")
        if path == "/health" or hmac.compare_digest(token.strip(), self._token):
            return None
        return PieError(
            ErrorCode.UNAUTHORIZED,
            "Send `Authorization: Bearer TOKEN`, with the token from this host's entry in ~/.pie/instances.",
        )


def _bearer(headers: dict[bytes, bytes]) -> bytes:
    scheme, _, token = headers.get(b"authorization", b"").partition(b" ")
    return token if scheme.lower() == b"bearer" else b""
