"""Every interface, past each of its limits, with a real cap on the memory of the processes behind it."""

import contextlib
import json
import socket
import subprocess
import sys
import uuid

import msgpack
import psutil
import pytest
import trio
import wsproto
import zmq
from wsproto import events as ws
from wsproto.extensions import PerMessageDeflate

import module_host
from pie_contracts.bus import limits
from pie_contracts.bus.limits import MAX_BODY_BYTES, MAX_DEPTH
from pie_gateway.server.protocols import MAX_CONNECTIONS
from pie_gateway.websocket.ws_route import MAX_SOCKETS, MAX_SOCKETS_PER_USER
from pie_host_process import system
from pie_sdk.testing import ScriptedModel
from rig import piehost_command, refused, started, tidy_host, web

pytestmark = [pytest.mark.heavy, pytest.mark.skipif(sys.platform != "linux", reason="Only Linux has prlimit")]

MIB = 1 << 20
ROOM = 768 * MIB
MAPS = b"[" + b"{}," * (16 * MIB) + b"{}]"
"""Decoded, it would take half as much again as `ROOM`."""
VALUES, DEPTH = "2,000,000 values", "128 deep"
ACCEPT = {"Accept": "application/json, text/event-stream", "Content-Type": "application/json"}
INITIALIZE = {
    "jsonrpc": "2.0",
    "id": 0,
    "method": "initialize",
    "params": {"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}},
}


def cap_memory(pid):
    process = psutil.Process(pid)
    process.rlimit(psutil.RLIMIT_DATA, (process.memory_info().data + ROOM,) * 2)


def nest(depth):
    return b'{"a":' * depth + b"1" + b"}" * depth


def arguments(value):
    return b'{"value":%s}' % value


DEEPEST = nest(MAX_DEPTH - 1)
"""As a value in the arguments, which are a level themselves."""
PAST_LIMITS = [(MAPS, VALUES), (nest(MAX_DEPTH), DEPTH), (nest(100_000), DEPTH), (b"-1e999", "number is too large")]


def tool_call(value):
    params = b'{"name":"echo","arguments":%s}' % arguments(value)
    return b'{"method":"tools/call","params":%s,"jsonrpc":"2.0","id":7}' % params


@pytest.fixture(scope="module")
def running(tmp_path_factory):
    project = tmp_path_factory.mktemp("project")
    (project / "pie.toml").write_text("[roles.slow]\ncalls_per_second = 1\n[roles.brief]\nstored_sessions = 2\n")
    system.allow_many_files()
    calls = [{"name": "echo", "arguments": arguments(value).decode()} for value in (DEEPEST, nest(180))]

    @contextlib.asynccontextmanager
    async def capped_host(model):
        async with tidy_host(project, workers=["probe", "llm"], model=model) as host:
            for pid in await pids_of(host):
                cap_memory(pid)
            yield host

    with (
        ScriptedModel([{"tool_calls": calls}, {"text": "Done."}]) as model,
        module_host.in_thread(capped_host(model)) as host,
    ):
        yield host


async def pids_of(host):
    return [await host.pid(name) for name in ("kernel", "gateway", "probe", "llm")]


@pytest.fixture
async def host(running):
    """Every test must leave it unharmed."""
    async with module_host.connected(running) as host:
        pids = await pids_of(host)
        yield host
        assert await pids_of(host) == pids
    logs = [path.read_text() for path in host.home.rglob("*.log")]
    assert logs and [text for text in logs if "Traceback" in text] == []


@pytest.fixture
async def http(host):
    async with web(host) as http:
        yield http


async def test_the_greatest_depth_passes_along_the_whole_path(host):
    value = json.loads(DEEPEST)
    assert await host.call("echo", {"value": value}, key="fingerprinted") == value
    assert await host.call("tool_call", {"tool": "echo", "data": {"value": value["a"]}}) == value["a"]
    journaled = {"nested": "echo", "nestedArguments": {"value": value["a"]}}
    assert (await host.call("record", journaled))["nested"] == value["a"]
    coerced = {"nested": "echo", "nestedArguments": arguments(nest(MAX_DEPTH - 2)).decode()}
    assert (await host.call("look", coerced))["nested"] == value["a"]
    for text, limit in (arguments(DEEPEST), DEPTH), (arguments(MAPS), VALUES):
        assert limit in await refused(host.call("look", {"nestedArguments": text.decode()}), "INVALID_ARGUMENTS")
    turn = await host.call("chat_send", {"text": "Go", "wait": True})
    assert (turn["outcome"], turn["text"]) == ("completed", "Done.")
    results = (await host.call("chat_get_messages"))["messages"][2:4]
    assert [result["isError"] for result in results] == [False, True]
    assert (await host.call("timeline_read"))["changes"]
    assert "echo" in {entry["name"] for entry in (await host.call("audit_read"))["entries"]}


async def test_the_bus_refuses_what_is_past_a_limit(host):
    await trio.to_thread.run_sync(check_bus, host.instance)


def check_bus(instance):
    with zmq.Context() as context, context.socket(zmq.DEALER) as peer:
        peer.linger, peer.rcvtimeo, peer.sndhwm = 0, 120_000, 0
        peer.connect(instance.endpoint)

        def send(body, kind="call", target="echo"):
            peer.send_multipart([msgpack.packb({"kind": kind, "id": uuid.uuid4().hex, "target": target}), body])

        def answer():
            while msgpack.unpackb((frames := peer.recv_multipart())[0])["kind"] == "ping":
                pass
            return msgpack.unpackb(frames[1])

        def array(length):
            return b"\xdd" + length.to_bytes(4)

        maps = b"\x81\xa5value" + array(48 * MIB) + b"\x80" * (48 * MIB)
        send(maps, "hello")
        assert VALUES in answer()["message"]
        send(msgpack.packb({"token": instance.token}), "hello")
        assert "epoch" in answer()
        for kind, body, cause in [
            ("call", maps, VALUES),
            ("event", maps, VALUES),
            ("call", array(MIB) * 1000 + bytes(MIB), "not valid msgpack"),  # Each list claims 8 MiB of memory.
            ("call", msgpack.packb(json.loads(arguments(nest(MAX_DEPTH)))), DEPTH),
            ("call", bytes(MAX_BODY_BYTES + 1), "67,108,864 bytes"),
        ]:
            send(body, kind)
            assert cause in answer()["message"]

        send(b"\x80", target="events_read")
        wait = {"cursor": answer()["cursor"], "waitSeconds": 600, "types": ["never"]}
        for _ in range(9):
            send(msgpack.packb(wait | {"types": ["x" * (30 * MIB)]}), target="events_read")
        send(msgpack.packb({"value": "x" * 5000}))
        assert "256 MiB of arguments in flight" in answer()["message"]
        for _ in range(limits.MAX_CALLS_IN_FLIGHT - 9):
            send(msgpack.packb(wait), target="events_read")
        send(b"\x80")
        assert "10,000 calls in flight" in answer()["message"]


async def connected(host):
    client = trio.socket.socket()
    await client.connect(("127.0.0.1", host.instance.port))
    return trio.SocketStream(client)


def head(host, path="/tool/echo", token=None, method="POST", **headers):
    fields = {"Host": "localhost", "Authorization": f"Bearer {token or host.instance.token}"} | headers
    lines = [f"{name.replace('_', '-')}: {value}" for name, value in fields.items()]
    return "\r\n".join([f"{method} {path} HTTP/1.1", *lines, "", ""]).encode()


async def reply_on(stream):
    reply = b""
    with trio.fail_after(120):
        while not reply.endswith(b"}"):
            reply += (piece := await stream.receive_some())
            assert piece, reply
    return int(reply.split()[1]), json.loads(reply.partition(b"\r\n\r\n")[2])["error"]


async def test_http_takes_what_is_within_the_limits(http):
    assert (await http.post("/tool/echo", content=arguments(DEEPEST))).json()["result"] == json.loads(DEEPEST)
    table = "1,2," * (2 * MIB)
    assert (await http.post("/tool/echo", json={"value": table})).json()["result"] == table


async def test_http_names_the_limit_on_values_in_both_dialects(host, http):
    for value, limit in [*PAST_LIMITS, (b"9" * MIB, "number out of range")]:
        for headers in {}, {"X-Pie-Token": host.instance.token}:
            assert limit in (await http.post("/tool/echo", content=arguments(value), headers=headers)).json()["error"]


async def test_a_body_that_is_declared_too_long_is_refused_at_once(host):
    async with await connected(host) as stream:
        await stream.send_all(head(host, Content_Length=1 << 40))
        assert await reply_on(stream) == (413, "A body may have 67,108,864 bytes. Send less, or a file's path.")


async def test_a_chunked_body_is_refused_when_it_passes_the_limit(host):
    async with await connected(host) as stream:
        await stream.send_all(head(host, Transfer_Encoding="chunked"))
        for _ in range(70):
            await stream.send_all(b"100000\r\n%s\r\n" % bytes(MIB))
        assert (await reply_on(stream))[0] == 413


async def test_a_request_line_past_the_limit_is_refused(host):
    async with await connected(host) as stream:
        await stream.send_all(b"GET /" + b"a" * (64 * 1024))
        assert await reply_on(stream) == (431, "A request's line and headers may have 65,536 bytes.")


async def test_unfinished_bodies_count_as_in_flight(host, http):
    async with contextlib.AsyncExitStack() as stack:  # Bodies that stop just short of their end.
        streams = [await stack.enter_async_context(await connected(host)) for _ in range(5)]
        for stream in streams:
            await stream.send_all(head(host, Content_Length=MAX_BODY_BYTES) + bytes(MAX_BODY_BYTES - MIB))
        async with trio.open_nursery() as nursery:

            async def until_refused(stream):
                status, said = await reply_on(stream)
                assert (status, "256 MiB of arguments in flight" in said) == (429, True)
                nursery.cancel_scope.cancel()

            for stream in streams:
                nursery.start_soon(until_refused, stream)
        assert (await http.post("/tool/echo", json={"value": 1})).json()["result"] == 1


async def test_health_names_the_project_only_to_its_owner(host, http):
    told = await http.get("/health", headers={"Authorization": ""})
    assert told.json()["ready"] and str(host.project) not in told.text
    assert (await http.get("/health")).json()["projectPath"] == str(host.project)


async def token_of(host, role, user="ada"):
    return (await host.call("token_create", {"role": role, "user": user}))["token"]


async def post(http, token, name, body=b""):
    return await http.post(f"/rpc/{name}", content=body, headers={"Authorization": f"Bearer {token}"})


async def test_each_user_of_a_role_has_a_rate_and_a_size_of_call(host, http):
    ada, bob = await token_of(host, "slow"), await token_of(host, "slow", "bob")
    with trio.fail_after(120):
        while (reply := await post(http, ada, "events_read")).status_code == 200:
            pass
    assert (reply.status_code, reply.headers["Retry-After"]) == (429, "1")
    assert "calls_per_second of the role slow" in reply.json()["error"]
    assert (
        "10,000 values" in (await post(http, bob, "events_read", b'{"types":[%s1]}' % (b"1," * 10_000))).json()["error"]
    )
    assert "8,388,608 bytes" in (await post(http, bob, "events_read", bytes(9 * MIB))).json()["error"]
    assert (await post(http, bob, "events_read")).status_code == 200


async def test_a_role_may_store_only_so_many_sessions(host, http):
    brief = await token_of(host, "brief")
    made = [(await post(http, brief, "session_new")).json() for _ in range(3)]
    assert [each["errorCode"] for each in made] == [None, None, "BUDGET_EXCEEDED"]
    assert "2 sessions (stored_sessions of the role brief)" in made[2]["error"]


class RawSocket:
    """A WebSocket that can leave a message unfinished."""

    def __init__(self, stream):
        self.stream = stream
        self.protocol = wsproto.WSConnection(wsproto.ConnectionType.CLIENT)

    async def send(self, text, finished=True):
        # By hand: a mask of zeros changes nothing, and wsproto's masking is slow.
        length = bytes([0x80 | len(text)]) if len(text) < 126 else b"\xff" + len(text).to_bytes(8)
        if 126 <= len(text) < 1 << 16:
            length = b"\xfe" + len(text).to_bytes(2)
        await self.stream.send_all(bytes([0x81 if finished else 0x01]) + length + bytes(4) + text)

    async def event(self):
        with trio.fail_after(120):
            while not (event := next(self.protocol.events(), None)):
                self.protocol.receive_data(await self.stream.receive_some() or None)
        return event

    async def next(self):
        """A message other than a ping, or the code and reason of the close."""
        text = ""
        while not isinstance(event := await self.event(), ws.CloseConnection):
            text += event.data
            if event.message_finished:
                if (message := json.loads(text))["kind"] != "ping":
                    return message
                text = ""
        return event.code, event.reason

    async def hello(self, token, **fields):
        await self.send(json.dumps({"kind": "hello", "body": {"token": token, **fields}}).encode())
        return await self.next()


async def open_socket(host, stack):
    peer = RawSocket(await stack.enter_async_context(await connected(host)))
    await peer.stream.send_all(peer.protocol.send(ws.Request("localhost", "/ws", extensions=[PerMessageDeflate()])))
    assert (await peer.event()).extensions == []  # Or a kilobyte could stand for a megabyte.
    return peer


@pytest.fixture
async def stack(host):
    async with contextlib.AsyncExitStack() as stack:
        yield stack


async def test_a_websocket_may_send_little_before_its_hello(host, stack):
    stranger = await open_socket(host, stack)
    await stranger.send(b" " * (MIB + 1), finished=False)
    assert await stranger.next() == (1009, "Until `hello` has been accepted, a message may have 1 MiB.")


async def test_a_websocket_names_each_limit_on_a_message(host, stack):
    def call(value):
        return b'{"kind":"call","id":"%s","target":"echo","body":%s}' % (uuid.uuid4().hex.encode(), arguments(value))

    owner = await open_socket(host, stack)
    await owner.hello(host.instance.token)
    await owner.send(call(DEEPEST))
    assert (await owner.next())["body"] == json.loads(DEEPEST)
    for value, limit in PAST_LIMITS:
        await owner.send(sent := call(value))
        refusal = await owner.next()
        assert limit in refusal["body"]["message"] and refusal["id"].encode() == sent[21:53]
    await owner.send(b" " * (MAX_BODY_BYTES + limits.MAX_HEADER_BYTES + 1), finished=False)
    assert await owner.next() == (1009, "A message may have 64 MiB.")


async def test_an_answer_past_a_limit_fails_its_call(host, stack):
    engine = await open_socket(host, stack)
    await engine.hello(host.instance.token, name="engine", capabilities=[{"name": "delve"}])
    async with trio.open_nursery() as nursery:
        nursery.start_soon(refused, host.call("delve"), "TOO_LARGE")
        call_id = (await engine.next())["id"].encode()
        await engine.send(b'{"body":%s,"kind":"result","id":"%s"}' % (nest(180), call_id))


async def test_a_user_may_have_only_so_many_websockets(host, stack):
    token, answers = await token_of(host, "player"), []
    for _ in range(MAX_SOCKETS_PER_USER + 1):
        answers.append(await (await open_socket(host, stack)).hello(token))
    assert answers.pop() == (1013, "Each user may have 32 WebSockets. Close one.")
    assert {answer["kind"] for answer in answers} == {"welcome"}


async def test_websockets_with_no_hello_cannot_keep_the_owner_out(host, stack):
    for _ in range(MAX_SOCKETS):
        await open_socket(host, stack)
    assert (await (await open_socket(host, stack)).hello(host.instance.token))["kind"] == "welcome"


async def test_mcp_over_http_names_each_limit(http):
    opened = await http.post("/mcp", json=INITIALIZE, headers=ACCEPT)
    headers = ACCEPT | {"Mcp-Session-Id": opened.headers["Mcp-Session-Id"]}
    await http.post("/mcp", json={"jsonrpc": "2.0", "method": "notifications/initialized"}, headers=headers)
    assert '"isError":false' in (await http.post("/mcp", content=tool_call(DEEPEST), headers=headers)).text
    for value, limit in PAST_LIMITS:
        reply = (await http.post("/mcp", content=tool_call(value), headers=headers)).json()
        assert (reply["id"], limit in reply["error"]["message"]) == (7, True)
    reply = await http.post("/mcp", content=bytes(MAX_BODY_BYTES + 1), headers=headers)
    assert (reply.status_code, "67,108,864 bytes" in reply.json()["error"]["message"]) == (413, True)


@contextlib.asynccontextmanager
async def on_stdio(host, *command):
    """Gives a function that writes, and returns the next line that has an `id`."""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    async with started(piehost_command(*command), host.home, cwd=host.project, **pipes) as process:
        unread = b""

        async def ask(*pieces):
            nonlocal unread
            with trio.fail_after(120):
                for piece in pieces:
                    await process.stdin.send_all(piece)
                while True:
                    while b"\n" not in unread:
                        unread += (piece := await process.stdout.receive_some())
                        assert piece
                    line, _, unread = unread.partition(b"\n")
                    if "id" in (answer := json.loads(line)):
                        return answer

        yield process.pid, ask


ENDLESS = [b'{"id":8,"type":"prompt","message":"', *[b"x" * MIB] * ((ROOM >> 20) + 64)]


async def test_mcp_on_stdio_names_each_limit_and_goes_on(host):
    async with on_stdio(host, "mcp") as (pid, ask):
        await ask(json.dumps(INITIALIZE).encode(), b'\n{"jsonrpc":"2.0","method":"notifications/initialized"}\n')
        cap_memory(pid)
        for value, limit in PAST_LIMITS:
            reply = await ask(tool_call(value), b"\n")
            assert (reply["id"], limit in reply["error"]["message"]) == (7, True)
        reply = await ask(*ENDLESS)
        assert (reply["id"], "67,108,864 bytes" in reply["error"]["message"]) == (8, True)
        assert not (await ask(b"\n", tool_call(DEEPEST), b"\n"))["result"]["isError"]


async def test_pi_mode_names_each_limit_and_goes_on(host):
    def state(value):
        return b'{"id":7,"type":"get_state","value":%s}\n' % value

    async with on_stdio(host, "--mode", "rpc", "--attach") as (pid, ask):
        assert (await ask(state(DEEPEST)))["success"]
        cap_memory(pid)
        for value, limit in PAST_LIMITS:
            reply = await ask(state(value))
            assert (reply["id"], reply["command"], limit in reply["error"]) == (7, "get_state", True)
        reply = await ask(*ENDLESS)
        assert (reply["id"], "67,108,864 bytes" in reply["error"]) == (8, True)
        assert (await ask(b"\n", state(b"1")))["success"]


async def test_the_idlest_connection_gives_way_to_a_newcomer(host):
    with contextlib.ExitStack() as stack:
        address = "127.0.0.1", host.instance.port

        def connect_silently():
            return [stack.enter_context(socket.create_connection(address, 120)) for _ in range(MAX_CONNECTIONS + 1)]

        silent = await trio.to_thread.run_sync(connect_silently)
        assert await trio.to_thread.run_sync(silent[0].recv, 1) == b""
        async with web(host) as newcomer:
            assert (await newcomer.get("/health")).status_code == 200
