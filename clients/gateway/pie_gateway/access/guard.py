"""Who may speak to the gateway: programs on this machine that have a token, and no other site's pages."""

import contextlib
import re
from functools import partial

from starlette.types import ASGIApp, Receive, Scope, Send

from pie_contracts import ErrorCode, PieError
from pie_contracts.bus.wire import OWNER
from pie_gateway import replies, unity
from pie_gateway.access.revocation import RevocationWatcher
from pie_host_project.roles.tokens import Bearer, is_for_a_role, read_token

_LOOPBACK = re.compile(rb"(127\.0\.0\.1|localhost|\[::1\])(:\d+)?", re.IGNORECASE)
_PAGES = re.compile(r"/|/workbench/.*")
_ROLE_ROUTES = re.compile(r"/(tool|rpc)/[^/]+|/manifest|/events|/openapi\.json")
"""These make every call with the bearer's stamp, so the kernel decides what it may do."""


class AuthMiddleware:
    """Middleware that checks Host, Origin and the token, and puts the token's `Bearer` in the scope as `auth`."""

    def __init__(self, app: ASGIApp, token: str, revocation: RevocationWatcher) -> None:
        self._app = app
        self._revocation = revocation
        self._token = token

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        headers: dict[bytes, bytes] = dict(scope["headers"])
        app = self._app
        try:
            _check_site(headers)
            roles_only = scope["type"] == "http" and is_roles_only(scope)
            if roles_only or not _is_open(scope):
                scope["auth"] = self._admit(scope["path"], headers, roles_only)
                if scope["type"] == "http" and scope["auth"].role != OWNER:
                    app = partial(self._revocation.serve, app)
            elif scope["path"] == "/health":
                with contextlib.suppress(PieError):  # It answers anybody, and tells the owner more.
                    scope["auth"] = self._admit(scope["path"], headers, roles_only)
        except PieError as error:
            app = (unity.refusal if unity.TOKEN_HEADER in headers else replies.refusal)(error)
        await app(scope, receive, send)

    def _admit(self, path: str, headers: dict[bytes, bytes], roles_only: bool) -> Bearer:
        token = headers.get(unity.TOKEN_HEADER, _bearer_token(headers)).strip().decode("latin-1")
        if roles_only:
            require_role(token)
        if not token:
            advice = "with the token from this host's entry in ~/.pie/instances, or one from `piehost token`"
            raise PieError(ErrorCode.UNAUTHORIZED, f"Send `Authorization: Bearer TOKEN`, {advice}.")
        bearer = read_token(self._token, token)
        if bearer.role != OWNER and (unity.TOKEN_HEADER in headers or not _ROLE_ROUTES.fullmatch(path)):
            routes = "/rpc/NAME, /manifest, /events, /openapi.json and /ws"
            raise PieError(ErrorCode.FORBIDDEN, f"A role's token is for {routes}, and not for X-Pie-Token.")
        return bearer


def is_roles_only(scope: Scope) -> bool:
    """Whether a proxy has marked the request as coming from outside."""
    return b"x-pie-roles-only" in dict(scope["headers"])


def require_role(token: str) -> None:
    """By its form alone, so the answer does not say whether a guess at the owner's token was right."""
    if not is_for_a_role(token):
        raise PieError(ErrorCode.UNAUTHORIZED, "This address takes only a role's token. Get one from the game.")


def _check_site(headers: dict[bytes, bytes]) -> None:
    host = headers.get(b"host", b"")
    if not _LOOPBACK.fullmatch(host):  # Any other name that leads here is a site that has pointed its DNS at us.
        raise PieError(ErrorCode.FORBIDDEN, "The Host header must be 127.0.0.1 or localhost.")
    if headers.get(b"origin", b"http://" + host) != b"http://" + host:
        raise PieError(ErrorCode.FORBIDDEN, "The Origin header names another site, which may not call this host.")


def _is_open(scope: Scope) -> bool:
    """A browser can send no header for a page or a WebSocket. The token of /ws comes in its `hello`."""
    if scope["type"] == "websocket":
        return bool(scope["path"] == "/ws")
    return scope["path"] == "/health" or (scope["method"] in ("GET", "HEAD") and bool(_PAGES.fullmatch(scope["path"])))


def _bearer_token(headers: dict[bytes, bytes]) -> bytes:
    scheme, _, token = headers.get(b"authorization", b"").partition(b" ")
    return token if scheme.lower() == b"bearer" else b""
