"""The routes of the HTTP API. Each makes one call over the bus."""

from contextlib import nullcontext

import trio
from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from pie_contracts import ErrorCode, PieError, Stamp
from pie_contracts.bus.wire import OWNER, Welcome
from pie_contracts.errors import envelope
from pie_contracts.host.catalog import Manifest
from pie_gateway.access.bodies import read_json
from pie_gateway.http.health import SILENCE, public_health, redact_health
from pie_gateway.http.openapi import describe
from pie_gateway.http.sse import EventStreamResponse
from pie_gateway.http.workbench import WORKBENCH_ROUTES
from pie_gateway.replies import json_reply, refusal
from pie_gateway.server.trio_bridge import until_disconnect
from pie_gateway.unity import Dialect
from pie_host_project.discovery import running_hosts
from pie_host_project.roles.tokens import Bearer
from pie_sdk import Client
from pie_sdk.bus.peer import Peer


class Routes:
    """The handlers of the HTTP API, and the Starlette application that routes to them."""

    def __init__(self, peer: Peer, welcome: Welcome) -> None:
        self._peer = peer
        self._welcome = welcome
        self.dialect = Dialect(peer, welcome)
        self._closing = trio.Event()
        routes = [
            self.dialect,
            Route("/tool/{name}", self._call, methods=["POST"]),
            Route("/rpc/{name}", self._call, methods=["POST"]),
            Route("/health", self._health),
            Route("/instances", self._instances),
            Route("/manifest", self._manifest),
            Route("/events", self._events),
            Route("/openapi.json", self._openapi),
            *WORKBENCH_ROUTES,
        ]
        handlers = {PieError: _refuse, HTTPException: _refuse_route}
        self.application = Starlette(routes=routes, exception_handlers=handlers)  # type: ignore[arg-type]

    def end_streams(self) -> None:
        self._closing.set()

    async def _call(self, request: Request) -> Response:
        arguments = await read_json(request)
        key = request.headers.get("idempotency-key")
        # Whoever gave a key means to come back for the answer.
        with nullcontext() if key else until_disconnect(request.scope):
            reply = await self._peer.exchange(request.path_params["name"], arguments, key=key, stamp=_stamp_of(request))
            if isinstance(reply.error, PieError):
                return refusal(reply.error, reply.call_id)
            return json_reply(envelope(reply.call_id, reply.unwrap()))
        return refusal(PieError(ErrorCode.CANCELLED, "The client hung up."))

    async def _health(self, request: Request) -> Response:
        health = await public_health(self._peer)
        ours = (
            health.wire() if health else {"ready": False, "instanceId": self._welcome.instance_id, "problem": SILENCE}
        )
        return json_reply(redact_health(request, self.dialect.health(health) | ours, self.dialect.discoverable))

    async def _instances(self, _request: Request) -> Response:
        return json_reply({"instances": [instance.public() for instance in running_hosts()]})

    async def _manifest(self, request: Request) -> Response:
        return json_reply(await self._client_for(request).call("manifest", dict(request.query_params)))

    async def _openapi(self, request: Request) -> Response:
        manifest = Manifest.model_validate(await self._client_for(request).call("manifest"))
        return json_reply(describe(manifest.capabilities, server=f"http://{request.url.netloc}"))

    async def _events(self, request: Request) -> Response:
        query, client = request.query_params, self._client_for(request)
        cursor = request.headers.get("last-event-id") or query.get("cursor")
        present = (await client.call("events_read", {"cursor": cursor}))["cursor"]  # Also refuses a bad cursor.
        attend = query.get("attend", "false").lower() in ("true", "1")
        seconds = request.auth.seconds_left()
        return EventStreamResponse(client, cursor or present, query.get("sessionId"), attend, self._closing, seconds)

    def _client_for(self, request: Request) -> Client:
        return Client(self._peer, _stamp_of(request))


def _stamp_of(request: Request) -> Stamp | None:
    bearer: Bearer = request.auth
    return None if bearer.role == OWNER else bearer.stamp


async def _refuse(_request: Request, error: PieError) -> Response:
    return refusal(error)


async def _refuse_route(request: Request, error: HTTPException) -> Response:
    routes = "GET /health, /instances, /manifest, /events and /openapi.json, and POST /tool/NAME and /rpc/NAME"
    problem = PieError(ErrorCode.NOT_FOUND, f"There is no {request.method} {request.url.path}. There are {routes}.")
    response = refusal(problem, status=error.status_code)
    response.headers.update(error.headers or {})
    return response
