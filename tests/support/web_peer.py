"""A peer on /ws that uses nothing of ours, as an engine's add-on would."""

import contextlib
import uuid

import httpx
import trio
from httpx_ws import aconnect_ws


class WebPeer:
    def __init__(self, socket):
        self.socket = socket

    async def send(self, kind, body=None, **header):
        await self.socket.send_json({"kind": kind, "body": body, **header})

    async def next(self):
        """The next message that is not a ping."""
        with trio.fail_after(60):
            while (message := await self.socket.receive_json())["kind"] == "ping":
                await self.send("ping")
        return message

    async def call(self, target, arguments=None, **header):
        await self.send("call", arguments, id=uuid.uuid4().hex, target=target, **header)
        return await self.next()


@contextlib.asynccontextmanager
async def web_peer(host, headers=None, path="/ws"):
    url = f"http://127.0.0.1:{host.instance.port}{path}"
    async with (
        httpx.AsyncClient(trust_env=False, headers=headers) as client,
        aconnect_ws(url, client, max_message_size_bytes=1 << 20, keepalive_ping_interval_seconds=None) as socket,
    ):
        yield WebPeer(socket)
