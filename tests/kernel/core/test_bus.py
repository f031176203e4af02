"""The protocol as docs/reference/protocol.md gives it, spoken with nothing but ZeroMQ and msgpack."""

import contextlib
import stat
import sys
import uuid

import msgpack
import pytest
import trio
import zmq

from module_host import connected, in_thread
from pie_contracts.bus.wire import Address
from pie_sdk.client import connect_to
from rig import next_event, refused, tidy_host


class RawPeer:
    def __init__(self, socket, token):
        self.socket = socket
        self.token = token

    def send(self, kind, body=None, **header):
        self.socket.send_multipart([msgpack.packb({"v": 1, "kind": kind, **header}), msgpack.packb(body)])

    async def receive(self):
        while True:
            header, body = map(msgpack.unpackb, await trio.to_thread.run_sync(self.socket.recv_multipart))
            if header["kind"] != "ping":
                return header, body
            self.send("ping")

    async def hello(self, **fields):
        self.send("hello", {"token": self.token, **fields})
        return (await self.receive())[1]


@contextlib.contextmanager
def raw_peer(host):
    instance = host.instance
    with zmq.Context() as context, context.socket(zmq.DEALER) as socket:
        socket.linger, socket.rcvtimeo = 0, 30_000
        if instance.server_key:
            socket.curve_publickey, socket.curve_secretkey = zmq.curve_keypair()
            socket.curve_serverkey = instance.server_key.encode()
        socket.connect(instance.endpoint)
        yield RawPeer(socket, instance.token)


@pytest.fixture(scope="module", params=["ipc", pytest.param("tcp", marks=pytest.mark.heavy)])
def transport(request):
    return request.param


@pytest.fixture(scope="module")
def running(transport):
    with in_thread(tidy_host(env={"PIE_BUS": transport})) as host:
        yield host


@pytest.fixture
async def host(running):
    async with connected(running) as host:
        yield host


async def test_a_worker_can_be_written_from_the_protocol_alone(transport):
    async with tidy_host(workers=[], env={"PIE_BUS": transport}) as host:
        assert host.instance.endpoint.startswith("tcp" if sys.platform == "win32" else transport)
        events = await host.client.events()
        with raw_peer(host) as peer:
            schema = {"type": "object", "properties": {"n": {"type": "integer"}}}
            welcome = await peer.hello(name="raw", capabilities=[{"name": "double", "inputSchema": schema}])
            assert welcome["projectPath"] == str(host.project)

            async def serve():
                header, body = await peer.receive()
                assert header["stamp"] == {"role": "owner", "origin": "person", "world": "authored"}
                assert 0 < header["timeLeft"] <= 30
                peer.send("progress", {"fraction": 0.5}, id=header["id"])
                peer.send("result", body["n"] * 2, id=header["id"])

            progress = []
            async with trio.open_nursery() as nursery:
                nursery.start_soon(serve)
                assert await host.call("double", {"n": "21"}, on_progress=progress.append) == 42
            assert [step.fraction for step in progress] == [0.5]

            peer.send("hello", {"token": peer.token, "name": "raw", "capabilities": [{"name": "triple"}]})
            peer.send("event", {"type": "renamed"})
            await next_event(events, "renamed")
            listed = await host.call("manifest", {"namespace": "raw"})
            assert [capability["name"] for capability in listed["capabilities"]] == ["triple"]


async def test_a_peer_is_known_only_after_a_hello_with_the_right_token(host):
    with raw_peer(host) as peer:
        peer.send("call", {}, id="early", target="health")
        assert (await peer.receive())[1]["code"] == "NOT_ATTACHED"
        assert (await peer.hello(token="wrong"))["code"] == "UNAUTHORIZED"
        assert "epoch" in await peer.hello()


def call(**fields):
    return msgpack.packb({"v": 1, "kind": "call", "id": uuid.uuid4().hex, "target": "health", **fields})


MALFORMED = [
    ([b"alone"], "BAD_MESSAGE", "two frames"),
    ([call(), b"\x80", b"extra"], "BAD_MESSAGE", "two frames"),
    ([b"\xc1", b"\x80"], "BAD_MESSAGE", "header is not valid msgpack"),
    ([msgpack.packb([1]), b"\x80"], "BAD_MESSAGE", "header is malformed"),
    ([call(kind="dance"), b"\x80"], "BAD_MESSAGE", "kind"),
    ([call(kind="welcome"), b"\x80"], "BAD_MESSAGE", "Only the kernel"),
    ([call(v=2), b"\x80"], "UNSUPPORTED_VERSION", "version 2"),
    ([call(id=""), b"\x80"], "BAD_MESSAGE", "needs an `id`"),
    ([call(timeLeft=float("nan")), b"\x80"], "BAD_MESSAGE", "timeLeft"),
    ([call(note="x" * 20_000), b"\x80"], "TOO_LARGE", "header"),
    ([call(), b"\x81\xa1"], "BAD_MESSAGE", "body is not valid msgpack"),
    ([call(), b"\x91" * 5000 + b"\x00"], "TOO_LARGE", "128 deep"),
    ([call(), msgpack.packb({1: 2})], "BAD_MESSAGE", "map key"),
    ([call(), msgpack.packb([1])], "INVALID_ARGUMENTS", "object"),
    ([call(), msgpack.packb({b"k": 1})], "INVALID_ARGUMENTS", "Wrong arguments"),
    ([call(), 65 << 20], "TOO_LARGE", "body"),
    ([call(parent="nobody"), b"\x80"], "CANCELLED", "has ended"),
    ([call(target="helth"), b"\x80"], "UNKNOWN_CAPABILITY", 'Did you mean "health"'),
]
"""A number stands for a frame of that many bytes."""


@pytest.mark.parametrize(("frames", "code", "cause"), MALFORMED, ids=[cause for *_, cause in MALFORMED])
async def test_a_malformed_message_gets_an_error_with_its_cause_and_the_connection_goes_on(host, frames, code, cause):
    with raw_peer(host) as peer:
        await peer.hello()
        peer.socket.send_multipart([bytes(frame) for frame in frames])
        header, body = await peer.receive()
        assert (header["kind"], body["code"]) == ("error", code), body
        assert cause in body["message"]
        peer.socket.send_multipart([call(), b"\x80"])
        assert (await peer.receive())[1]["ready"]


@pytest.mark.parametrize(
    ("name", "capability", "causes"),
    [
        ("rival", {"name": "echo"}, ['"rival"', '"probe"', "echo"]),
        ("probe", {"name": "fresh"}, ['"probe"']),
        ("kernel", {"name": "fresh"}, ['"kernel"']),
        ("rival", {"name": "Fresh!"}, ["capabilities[1].name"]),
    ],
)
async def test_a_clash_or_a_wrong_name_refuses_the_whole_worker(host, name, capability, causes):
    before = await host.call("manifest")
    with raw_peer(host) as peer:
        refusal = await peer.hello(name=name, capabilities=[{"name": "innocent"}, capability])
    assert all(cause in refusal["message"] for cause in causes), refusal
    assert await host.call("manifest") == before
    await refused(host.call("manifest", {"namespace": "rival"}), "NOT_FOUND")


async def test_a_guest_loses_only_the_tools_that_clash_or_have_an_unusable_schema(transport):
    async with tidy_host(env={"PIE_BUS": transport}) as host:
        local = (host.project / "schema.json").as_uri()
        (host.project / "schema.json").write_text("{}")
        schemas = {"innocent": {}, "listy": {"type": "array"}, "nosy": {"$ref": local}, "echo": {}}
        with raw_peer(host) as peer:
            offered = [{"name": name, "inputSchema": schema} for name, schema in schemas.items()]
            await peer.hello(name="guest", guest=True, capabilities=offered)
            listed = (await host.call("manifest", {"namespace": "guest"}))["capabilities"]
            assert [(each["name"], each["inputSchema"]) for each in listed] == [("innocent", {"type": "object"})]
            said = await refused(host.call("listy"), "UNKNOWN_CAPABILITY")
            assert all(cause in said for cause in ('listy is unusable: its "type"', "may not refer", '"probe" already'))


@pytest.mark.heavy
async def test_a_wrong_or_missing_server_key_is_named_and_the_right_one_still_works():
    async with tidy_host(workers=[], env={"PIE_BUS": "tcp"}) as host:

        async def health_with(key):
            address = Address(endpoint=host.instance.endpoint, token=host.instance.token, server_key=key)
            async with connect_to(lambda: address) as client:
                return await client.call("health")

        # A client that only waited would give up with HOST_UNAVAILABLE.
        for key, cause in [
            (zmq.curve_keypair()[0].decode(), "does not accept this `serverKey`"),
            (None, "wants a `serverKey`"),
            ("too short", "is not a CURVE key"),
        ]:
            assert cause in await refused(health_with(key), "UNAUTHORIZED")
        assert (await health_with(host.instance.server_key))["ready"]


async def test_a_client_that_stops_reading_holds_up_nobody(transport):
    async with tidy_host(env={"PIE_BUS": transport}) as host:
        with raw_peer(host) as stalled:
            await stalled.hello()
            for number in range(3000):
                stalled.send("call", {"value": "x" * 2000}, id=f"stalled-{number}", target="echo")
            assert await host.call("echo", {"value": "prompt"}) == "prompt"


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no such modes")
async def test_sockets_tokens_and_state_are_the_users_alone():
    async with tidy_host() as host:
        await host.call("record")
        await host.call("session_new")
        paths = [host.home, *host.home.rglob("*")]
        assert {"bus", "host.json", "probe.jsonl", "kernel.log"} <= {path.name for path in paths}
        assert [path for path in paths if stat.S_IMODE(path.stat().st_mode) & 0o077] == []
