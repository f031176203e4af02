"""An engine on /ws whose scene is the built-in one, reached as "built_in", with at most one fault switched on."""

import base64
import contextlib
import io
import json
import uuid

import httpx
import trio
from httpx_ws import HTTPXWSException
from PIL import Image

from pie_contracts import PieError
from pie_host_process.tasks import background
from web_peer import web_peer

PROVIDES = [
    *("scene_query", "scene_object_inspect", "scene_object_edit", "scene_screenshot", "scene_raycast"),
    *("scene_watch", "scene_runtime", "frame_join", "frame_next", "frame_wake"),
]
NOTHING_CHANGED = {"total": 0}


class ProxyEngine:
    """Its edits are nested calls, so the host has the built-in scene undo them."""

    def __init__(self, host, claim):
        self.fault = None
        self.calls = []
        self.connections = 0
        self.claim = {"title": "Proxy 1.0", "provides": PROVIDES, "epoch": "only"} | claim
        self._host = host
        self._results = {}

    async def run(self, task_status):
        while True:
            with contextlib.suppress(ExceptionGroup, httpx.TransportError, HTTPXWSException):
                async with web_peer(self._host) as self._peer, background() as nursery:
                    await self.hello()
                    if (await self._peer.next())["kind"] == "welcome":
                        self.connections += 1
                        if self.connections == 1:
                            task_status.started()
                        await self._read(nursery)
            await trio.sleep(0.05)

    async def hello(self):
        await self._peer.send("hello", {"token": self._host.instance.token, "name": "proxy", "claim": self.claim})

    async def _read(self, nursery):
        self._waiting, self._in_hand = {}, {}
        while True:
            message = await self._peer.next()
            if message["kind"] == "call":
                self._in_hand[message["id"]] = trio.CancelScope()
                nursery.start_soon(self._answer, message)
            elif message["kind"] == "cancel" and message["id"] in self._in_hand:
                self._in_hand[message["id"]].cancel()
            elif message.get("id") in self._waiting:
                self._waiting[message["id"]].send_nowait(message)

    async def _answer(self, call):
        kind, body = "error", {"code": "CANCELLED", "message": "It was cancelled."}
        try:
            with self._in_hand[call["id"]]:
                kind, body = "result", await self._serve(call)
        except PieError as error:
            body = error.failure().wire()
        await self._peer.send(kind, body, id=call["id"])

    async def _nest(self, call, target, arguments):
        send, receive = trio.open_memory_channel(float("inf"))
        self._waiting[key := uuid.uuid4().hex] = send
        await self._peer.send("call", arguments, id=key, target=target, parent=call["id"])
        while (message := await receive.receive())["kind"] == "progress":
            await self._peer.send("progress", message["body"], id=call["id"])
        if message["kind"] == "error":
            raise PieError(**message["body"])
        return message["body"]

    async def _serve(self, call):
        if call.get("step"):
            return NOTHING_CHANGED
        self.calls.append(target := call["target"])
        arguments = call["body"] | {"world": "built_in"}
        if target == "scene_screenshot":
            return await self._screenshot(call, arguments)
        if target == "scene_object_edit":
            if call.get("replay") == "recall" and call["id"] not in self._results:
                raise PieError("NOT_RUN", "It never came.")
            if call["id"] not in self._results or self.fault == "forgets call ids":
                self._results[call["id"]] = await self._edit(call, arguments)
            return self._results[call["id"]]
        if self.fault == "ignores filters" and target == "scene_query":
            arguments.pop("name", None)
        result = await self._nest(call, target, arguments)
        if self.fault == "z up" and "worldPosition" in result:
            x, y, z = result["worldPosition"]
            result["worldPosition"] = [x, -z, y]
        if self.fault == "misspells" and "childCount" in result:
            result["child_count"] = result.pop("childCount")
        return result

    async def _edit(self, call, arguments):
        for feature in self.claim.get("lacks", ()):
            if f'"{feature.removeprefix("components.")}"' in json.dumps(arguments) and self.fault != "pretends":
                raise PieError("UNSUPPORTED", f"Proxy has no {feature}.")
        if self.fault == "loose batches" and "edits" in arguments:
            for edit in arguments["edits"]:
                result = await self._nest(call, "scene_object_edit", edit | {"world": "built_in"})
            return result
        if self.fault == "names its own way" and "edits" in arguments:
            arguments["edits"] = [
                edit if edit["action"] == "destroy" else {"name": uuid.uuid4().hex} | edit
                for edit in arguments["edits"]
            ]
        if self.fault == "edits twice" and "primitive" in arguments:
            await self._nest(call, "scene_object_edit", arguments)
        return await self._nest(call, "scene_object_edit", arguments)

    async def _screenshot(self, call, arguments):
        path = arguments.pop("path", None)
        result = await self._nest(call, "scene_screenshot", arguments)
        image = result["content"][1]
        if self.fault == "mirrors pictures":
            picture = Image.open(io.BytesIO(base64.b64decode(image["data"])))
            picture.transpose(Image.Transpose.FLIP_LEFT_RIGHT).save(mirrored := io.BytesIO(), "PNG")
            image["data"] = base64.b64encode(mirrored.getvalue()).decode()
        return result | await self._nest(call, "scene_screenshot_keep", {"data": image["data"], "path": path})


@contextlib.asynccontextmanager
async def proxy_engine(host, **claim):
    async with background() as nursery:
        await nursery.start((engine := ProxyEngine(host, claim)).run)
        yield engine
