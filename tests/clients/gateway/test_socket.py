import pytest
import trio
from httpx_ws import WebSocketDisconnect, WebSocketUpgradeError

from rig import tidy_host
from web_peer import web_peer

pytestmark = pytest.mark.heavy


async def test_a_websocket_is_a_peer_like_any_other():
    async with tidy_host() as host:
        with pytest.raises(WebSocketUpgradeError) as refusal:
            async with web_peer(host, {"Origin": "http://elsewhere.example"}):
                pass
        assert refusal.value.response.status_code == 403

        async with web_peer(host) as peer:
            assert (await peer.call("health"))["body"]["code"] == "NOT_ATTACHED"
            await peer.send("hello", {"token": "wrong"})
            assert (await peer.next())["body"]["code"] == "UNAUTHORIZED"
            await peer.send("hello", {"token": host.instance.token, "name": "dice", "capabilities": [{"name": "roll"}]})
            assert (await peer.next())["kind"] == "welcome"

            long = "é" * 300_000
            assert (await peer.call("echo", {"value": long}))["body"] == long
            for text, cause in [("{", "not valid JSON"), ("[]", "one JSON object"), ('{"kind": "shout"}', "kind")]:
                await peer.socket.send_text(text)
                assert cause in (await peer.next())["body"]["message"]
            too_big = await peer.call("echo", {"value": 2**70})
            assert (too_big["kind"], bool(too_big["id"])) == ("error", True)

            async def roll():
                assert await host.call("roll") == {"rolled": 4}

            async with trio.open_nursery() as nursery:
                nursery.start_soon(roll)
                await peer.send("result", {"rolled": 4}, id=(await peer.next())["id"])

        events = await host.client.events(types=["manifest_changed"])
        while any(each["name"] == "roll" for each in (await host.call("manifest"))["capabilities"]):
            await anext(events)

        async with web_peer(host) as peer:
            await peer.send("hello", {"token": host.instance.token})
            await peer.next()
            await host.restart("gateway")
            with pytest.raises(WebSocketDisconnect) as closed:
                while (await peer.socket.receive_json())["kind"] == "ping":
                    pass
            assert closed.value.code == 1012
