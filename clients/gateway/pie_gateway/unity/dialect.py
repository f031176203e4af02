"""Pie's routes, for a request that carries `X-Pie-Token`."""

from contextlib import AbstractAsyncContextManager, nullcontext
from pathlib import Path

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import BaseRoute, Match, Route, Router
from starlette.types import Receive, Scope, Send

from pie_contracts import ErrorCode, JsonObject, PieError
from pie_contracts.bus.codec import to_json
from pie_contracts.bus.wire import Welcome
from pie_contracts.host.catalog import Manifest
from pie_contracts.host.status import Health
from pie_gateway.access.bodies import read_json
from pie_gateway.http.health import SILENCE, public_health, redact_health
from pie_gateway.replies import STATUSES, json_reply
from pie_gateway.unity.discovery import advertised, is_wanted
from pie_gateway.unity.identity import SERVICE, Identity
from pie_gateway.unity.manifest import SERVED_BY, manifest
from pie_host_project.discovery import running_hosts
from pie_sdk.bus.peer import Peer

TOKEN_HEADER = b"x-pie-token"


class Dialect(BaseRoute):
    """Pie's HTTP API, as one route that takes every request with the header."""

    def __init__(self, peer: Peer, welcome: Welcome) -> None:
        self._peer = peer
        self._identity = Identity(Path(welcome.project_path))
        self.discoverable = is_wanted(Path(welcome.project_path))
        routes = [
            Route("/tool/{name}", self._call, methods=["POST"]),
            Route("/rpc/{name}", self._call, methods=["POST"]),
            Route("/tool/chat_get_state", self._call),  # Pie's client polls it with GET after pie_chat.set_config.
            Route("/health", self._health),
            Route("/instances", self._instances),
            Route("/manifest", self._manifest),
        ]
        self._router = Router(routes, redirect_slashes=False)

    def matches(self, scope: Scope) -> tuple[Match, Scope]:
        return Match.FULL if TOKEN_HEADER in dict(scope["headers"]) else Match.NONE, {}

    async def handle(self, scope: Scope, receive: Receive, send: Send) -> None:
        try:
            await self._router(scope, receive, send)
        except HTTPException as error:
            routes = "GET /health, /instances and /manifest, and POST /tool/NAME and /rpc/NAME"
            problem = f"There is no {scope['method']} {scope['path']}. With X-Pie-Token there are {routes}."
            await _failure(error.status_code, ErrorCode.NOT_FOUND, problem)(scope, receive, send)

    def discovery_entry(self, port: int) -> AbstractAsyncContextManager[None]:
        return advertised(self._identity, port, self._peer.hello.token) if self.discoverable else nullcontext()

    def health(self, health: Health | None) -> JsonObject:
        """Plain /health has these fields too, because Pie's client asks for it without the header."""
        serving = {worker.name for worker in health.workers if worker.state == "serving"} if health else set()
        return self._identity.full() | {
            "running": True,
            "port": self._peer.hello.port,
            "ready": bool(health and health.ready),
            "mainThreadResponsive": bool(health),
            "bridgeReady": bool(health),
            "scriptHostReady": "script" in serving,
            "editorActive": True,
            "editorSuppressedByRuntime": False,
            "runtimeActive": bool(health and health.runtime_active),
            "playModeActive": bool(health and health.play_mode_active),
            "isPlayingOrWillChangePlaymode": bool(health and health.play_mode_active),
            "behaviorTreeActiveCount": health.behavior_tree_active_count if health else 0,
            "domainReloadPending": False,
            "availability": "" if health else _unavailable("main_thread_timeout", SILENCE),
        }

    async def _health(self, request: Request) -> Response:
        return json_reply(redact_health(request, self.health(await public_health(self._peer)), self.discoverable))

    async def _instances(self, _request: Request) -> Response:
        entries = [Identity(Path(host.project_path)).entry(host.port, host.pid) for host in running_hosts()]
        return json_reply({"service": SERVICE, "instances": entries})

    async def _manifest(self, request: Request) -> Response:
        reply, query = await self._peer.exchange("manifest"), request.query_params
        if reply.error:
            return _failure(503, ErrorCode.HOST_UNAVAILABLE, str(reply.error))
        capabilities = Manifest.model_validate(reply.result).capabilities
        listing = manifest(capabilities, query.get("namespace", ""), query.get("name", ""))
        return json_reply(self._identity.full() | listing)

    async def _call(self, request: Request) -> Response:
        _, kind, name = request.scope["path"].split("/")
        fields = self._identity.brief() | {"kind": kind, "name": name, "callId": None}
        try:
            arguments, key = await read_json(request), request.headers.get("idempotency-key")
            reply = await self._peer.exchange(SERVED_BY.get(name, name), arguments, key=key)
            fields["callId"] = reply.call_id
            result = to_json(reply.unwrap())
        except PieError as error:
            # Pie's client sends a call again after any status but 200, so only one that did not run may have another.
            status = 503 if error.code in STATUSES[503] else 200
            return _failure(status, "CAPABILITY_ERROR", error.message, fields | {"hostErrorCode": error.code})
        return json_reply(
            fields | {"ok": True, "result": result, "error": "", "errorCode": "", "serverAvailability": ""}
        )


def refusal(error: PieError) -> Response:
    """The guard's objection, as Pie would put it."""
    if error.code == ErrorCode.UNAUTHORIZED:
        return _failure(401, "RPC_UNAUTHORIZED", "X-Pie-Token must be the token from this host's discovery entry.")
    return _failure(403, error.code, error.message)


def _failure(status: int, code: str, message: str, fields: JsonObject | None = None) -> Response:
    availability = _unavailable("host_unavailable", message) if status == 503 else ""
    failure = {"ok": False, "result": "null", "error": message, "errorCode": code, "serverAvailability": availability}
    return json_reply({"service": SERVICE, **(fields or {}), **failure}, status)


def _unavailable(reason: str, message: str) -> str:
    return to_json({"status": "temporarily_unavailable", "reason": reason, "message": message})
