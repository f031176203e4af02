"""The soak's load. A round leaves the project as it found it, and never uses a name, a key or a user twice."""

import json
import uuid
from pathlib import Path
from typing import Any

import httpx
import trio

from pie_contracts import Event
from pie_contracts.bus.codec import pack, pack_header
from pie_contracts.bus.wire import Header, Hello
from pie_sdk.bus.socket import KernelSocket
from pie_sdk.client import peer_of
from pie_sdk.testing import Host, ScriptedModel
from web_socket import web_socket

CYCLE = 10
"""After this many rounds, every kind of work has been done."""

_EVENTS = 80
_REPLY = {"text": "Done. " * 40, "chunk_size": 4, "delay": 0.001}
_MOD = """let ball;
async function game_init(api) { ball = await api.spawn({name: "Ball", primitive: "sphere"}); }
function game_update(api, dt) { ball.position.x += dt; }"""
_SCRIPT = """export async function run(ctx, {name}) {
  await ctx.edit({action: "create", name, primitive: "cube"});
  ctx.log(name);
  await ctx.edit({action: "destroy", target: name});
}"""
_PLAYTEST = """export async function run(ctx) {
  await ctx.hold("d", 10);
  ctx.assert((await ctx.inspect("Crate 0")).position[1] < 5, "The crate did not fall.");
}"""


def _fresh() -> str:
    return uuid.uuid4().hex


class Load:
    def __init__(self, host: Host, model: ScriptedModel, http: httpx.AsyncClient) -> None:
        self._call = host.call
        self._peer = peer_of(host.client)
        self._project = host.project
        self._instance = host.instance
        self._model = model
        self._http = http
        self._sessions: list[str] = []

    async def set_up(self) -> None:
        body: dict[str, object] = {"rigidBody": {}, "collider": {}}
        crates = [
            {"action": "create", "name": f"Crate {n}", "primitive": "cube", "position": [2 * n, 5, 0]}
            | ({"components": body} if n < 5 else {})
            for n in range(100)
        ]
        await self._call("scene_object_edit", {"edits": crates})
        await self._call("write_file", {"path": "pie/mods/ball.js", "content": _MOD})

    async def round(self, number: int) -> None:
        for _ in range(_EVENTS):  # As a worker may.
            self._peer.send(Header(kind="event"), pack(Event(type="weather", data={"rain": _fresh()})))
        async with trio.open_nursery() as nursery:
            for work in *[self._object] * 13, *[self._tree] * 5, self._file, self._undo, self._vanishing_clients:
                nursery.start_soon(work)
            nursery.start_soon(self._now_and_then, number)
            await self._turn(new_session=number % 2 == 0)
            await self._player()
        self._model.requests.clear()
        self._model.headers.clear()

    async def _now_and_then(self, number: int) -> None:
        match number % CYCLE:
            case 0 | 2 | 4 | 6 | 8:
                status = await self._call("script_run", {"script": _SCRIPT, "args": {"name": _fresh()}})
                assert status["status"] == "completed", status
            case 1:
                await self._play()
            case 3:
                verdict = await self._call("playtest_run", {"script": _PLAYTEST})
                assert verdict["verdict"] == "passed", verdict
            case 5:
                await self._call("scene_screenshot", {"width": 320, "height": 180})
            case 7:
                await self._call("chat_get_messages", {"sessionId": self._sessions[len(self._sessions) // 4]})

    async def _turn(self, *, new_session: bool) -> None:
        """It makes an object and a file, and is rewound."""
        if new_session:
            self._sessions.append((await self._call("session_new", {"makeCurrent": False}))["sessionId"])
        calls = [
            {"name": "scene_object_edit", "arguments": {"action": "create", "name": _fresh(), "primitive": "cube"}},
            {"name": "write_file", "arguments": {"path": f"{_fresh()}.txt", "content": _fresh()}},
        ]
        self._model.play([{"tool_calls": calls}, _REPLY])
        turn = {"sessionId": self._sessions[-1], "clientTurnId": _fresh()}
        assert (await self._call("chat_send", turn | {"text": "Build", "wait": True}))["outcome"] == "completed"
        assert (await self._call("turn_rewind", turn))["total"] == len(calls)

    async def _object(self) -> None:
        name = _fresh()
        await self._call("scene_object_edit", {"action": "create", "name": name, "tags": [name]}, key=_fresh())
        await self._call("scene_object_edit", {"action": "destroy", "target": name})

    async def _undo(self) -> None:
        made = await self._post("scene_object_edit", {"action": "create", "name": _fresh()}, self._instance.token)
        await self._call("call_undo", {"callId": made["callId"]})

    async def _file(self) -> None:
        path, text = f"{_fresh()}.txt", _fresh()
        await self._call("write_file", {"path": path, "content": text}, key=_fresh())
        for _ in range(7):
            await self._call("edit_file", {"path": path, "oldText": text, "newText": (text := _fresh())})
        await self._call("read_file", {"path": path})
        Path(self._project, path).unlink()

    async def _tree(self) -> None:
        tree = {"treeId": _fresh()}
        spec = {"root": {"type": "wait", "seconds": 60}, "sharedBlackboard": _fresh(), "start": True}
        await self._call("behavior_tree_create", tree | spec)
        await self._call("behavior_tree_set_blackboard", tree | {"entries": {_fresh(): 1}}, key=_fresh())
        await self._call("behavior_tree_destroy", tree)

    async def _play(self) -> None:
        await self._call("play_start", {"paused": True})
        await self._call("mod_load", {"name": (mod := _fresh()), "source": _MOD})
        await self._call("play_step", {"frames": 10})
        await self._call("mod_unload", {"name": mod})
        await self._call("play_stop")

    async def _player(self) -> None:
        token = (await self._call("token_create", {"role": "player"}))["token"]
        self._model.play([_REPLY])
        turn = await self._post("chat_send", {"text": "Hello", "wait": True}, token)
        assert turn["result"]["outcome"] == "completed", turn
        async with web_socket(self._instance.port, token) as socket:
            cursor = (await socket.call("timeline_read", {}))["cursor"]
            await socket.send("call", {"cursor": cursor, "waitSeconds": 600}, id=_fresh(), target="timeline_read")

    async def _post(self, name: str, arguments: object, token: str) -> Any:
        headers = {"Authorization": f"Bearer {token}", "Idempotency-Key": _fresh()}
        reply = await self._http.post(f"/rpc/{name}", json=arguments, headers=headers)
        assert reply.is_success, reply.text
        return reply.json()

    async def _vanishing_clients(self) -> None:
        """Each leaves in the middle of a call that would never end."""
        port, token = self._instance.port, self._instance.token
        link = KernelSocket(self._instance)
        link.send(pack_header(Header(kind="hello")), pack(Hello(token=token)))
        link.send(pack_header(Header(kind="call", id=_fresh(), target="person_attend")), pack({}))
        link.close(linger_ms=1000)

        body = json.dumps({"sessionId": _fresh()})
        head = f"Host: 127.0.0.1:{port}\r\nAuthorization: Bearer {token}\r\nContent-Length: {len(body)}"
        async with await trio.open_tcp_stream("127.0.0.1", port) as stream:
            await stream.send_all(f"POST /rpc/person_attend HTTP/1.1\r\n{head}\r\n\r\n{body}".encode())
            headers = {"Authorization": f"Bearer {token}"}
            async with self._http.stream("GET", "/events?attend=1", headers=headers) as events:
                events.raise_for_status()
