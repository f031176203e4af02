"""Each route is one call over the bus."""

import codecs
from typing import Any

import trio
from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.routing import Route

from pie_contracts import ErrorCode, PieError
from pie_contracts.codec import parse_json
from pie_contracts.limits import MAX_BODY_BYTES
from pie_contracts.wire import Welcome
from pie_gateway.replies import json_reply, refusal, success
from pie_gateway.sse import EventResponse
from pie_sdk import Client
from pie_sdk.discovery import running_hosts
from pie_sdk.peer import Peer

_HEALTH_SECONDS = 0.6
# A client that is hung up on while it is still sending sees a reset, not our reason, so read on for a while.
_MOST_DISCARDED_BYTES = 4 * MAX_BODY_BYTES


class Routes:
    def __init__(self, client: Client, peer: Peer, welcome: Welcome) -> None:
        self._client = client
        self._peer = peer
        self._welcome = welcome
        self._closing = trio.Event()

    def application(self) -> Starlette:
        routes = [
            Route("/tool/{name}", self._call, methods=["POST"]),
            Route("/rpc/{name}", self._call, methods=["POST"]),
            Route("/health", self._health),
            Route("/instances", self._instances),
            Route("/manifest", self._manifest),
            Route("/events", self._events),
        ]
        handlers = {PieError: _refuse, HTTPException: _refuse_route, ClientDisconnect: _refuse_half_request}
        return Starlette(routes=routes, exception_handlers=handlers)  # type: ignore[arg-type]

    def end_streams(self) -> None:
        self._closing.set()

    async def _call(self, request: Request) -> Response:
        arguments = await _read_json(request)
        key = request.headers.get("idempotency-key")
        reply = await self._peer.exchange(request.path_params["name"], arguments, key=key)
        if isinstance(reply.error, PieError):
            return refusal(reply.error, reply.call_id)
        return success(reply.call_id, reply.unwrap())

    async def _health(self, _request: Request) -> Response:
        """Needs no token, so it leaves out what workers wrote to their logs."""
        with trio.move_on_after(_HEALTH_SECONDS):
            if not (reply := await self._peer.exchange("health")).error:
                for worker in reply.result["workers"]:
                    worker.pop("lastError", None)
                return json_reply(reply.result)
        return json_reply(
            {"ready": False, "instanceId": self._welcome.instance_id, "problem": "The kernel does not answer."}
        )

    async def _instances(self, _request: Request) -> Response:
        return json_reply({"instances": [instance.public() for instance in running_hosts()]})

    async def _manifest(self, request: Request) -> Response:
        return json_reply(await self._client.call("manifest", dict(request.query_params)))

    async def _events(self, request: Request) -> Response:
        query = request.query_params
        cursor = request.headers.get("last-event-id") or query.get("cursor")
        present = (await self._client.call("events_read", {"cursor": cursor}))["cursor"]  # Also refuses a bad cursor.
        attend = query.get("attend", "false").lower() in ("true", "1")
        return EventResponse(self._client, cursor or present, query.get("sessionId"), attend, self._closing)


async def _read_json(request: Request) -> Any:
    body, size = bytearray(), 0
    async for chunk in request.stream():
        size += len(chunk)
        if size <= MAX_BODY_BYTES:
            body += chunk
        elif size > _MOST_DISCARDED_BYTES:
            break
    if size > MAX_BODY_BYTES:
        raise PieError(ErrorCode.TOO_LARGE, f"A body may have {MAX_BODY_BYTES:,} bytes. Send a file's path instead.")
    try:
        return parse_json(bytes(body).removeprefix(codecs.BOM_UTF8).strip() or b"{}")
    except ValueError as error:
        raise PieError(ErrorCode.BAD_MESSAGE, f"The body is not valid JSON: {error}.") from None


async def _refuse(_request: Request, error: PieError) -> Response:
    return refusal(error)


async def _refuse_half_request(_request: Request, _error: ClientDisconnect) -> Response:
    return refusal(PieError(ErrorCode.BAD_MESSAGE, "The connection closed before the body was complete."))


async def _refuse_route(request: Request, error: HTTPException) -> Response:
    routes = "GET /health, /instances, /manifest and /events, and POST /tool/NAME and /rpc/NAME"
    problem = PieError(ErrorCode.NOT_FOUND, f"There is no {request.method} {request.url.path}. There are {routes}.")
    response = refusal(problem, status=error.status_code)
    response.headers.update(error.headers or {})
    return response
