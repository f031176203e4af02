"""The limits on a connection, against the real server. A test of a time limit shortens it, and waits for its effect."""

import contextlib
import math
import socket

import pytest
import trio
import wsproto
from starlette.requests import Request

from pie_contracts import PieError
from pie_gateway.access.bodies import BodyLimiter, read_json
from pie_gateway.http.sse import EventStreamResponse
from pie_gateway.replies import json_reply, refusal
from pie_gateway.server import protocols
from pie_gateway.server.http_server import HttpServer
from pie_gateway.server.trio_bridge import until_disconnect
from pie_host_project.roles.tokens import Bearer
from rig import until


async def repeat(scope, receive, send):
    scope["auth"] = Bearer()
    try:
        reply = json_reply("x" * await read_json(Request(scope, receive)))
    except PieError as error:
        reply = refusal(error)
    await reply(scope, receive, send)


@contextlib.asynccontextmanager
async def served(app=repeat):
    """Gives a function that connects, and the server."""
    with socket.create_server(("127.0.0.1", 0)) as listener, trio.fail_after(60):
        address = listener.getsockname()
        async with HttpServer.serving(BodyLimiter(app), listener) as server, contextlib.AsyncExitStack() as clients:

            async def connect():
                return await clients.enter_async_context(await trio.open_tcp_stream(*address))

            yield connect, server


def head(length, more=b""):
    return b"POST / HTTP/1.1\r\nHost: localhost\r\n%sContent-Length: %d\r\n\r\n" % (more, length)


LAST = b"Connection: close\r\n"


async def rest_of(client):
    """All that comes until the connection is closed."""
    received = b""
    with contextlib.suppress(trio.BrokenResourceError):
        async for data in client:
            received += data
    return received


async def replies_to(data):
    async with served() as (connect, _):
        await (client := await connect()).send_all(data)
        return await rest_of(client)


def test_the_time_limits_are_those_of_the_docs():
    assert (protocols.MAX_IDLE_SECONDS, protocols.MAX_WRITE_SECONDS) == (75, 60)


async def test_headers_that_never_end_do_not_keep_a_connection(monkeypatch):
    monkeypatch.setattr(protocols, "MAX_IDLE_SECONDS", 0.2)
    assert await replies_to(b"GET / HTTP/1.1\r\nA: ") == b""


async def test_a_connection_is_idle_only_from_the_end_of_its_last_request(monkeypatch):
    async def slow(scope, receive, send):
        await trio.sleep(0.7)
        await repeat(scope, receive, send)

    monkeypatch.setattr(protocols, "MAX_IDLE_SECONDS", 0.5)
    async with served(slow) as (connect, _):
        await (client := await connect()).send_all(head(1) + b"1")
        assert (await rest_of(client)).startswith(b"HTTP/1.1 200")


async def test_headers_that_dribble_do_not_keep_a_connection(monkeypatch):
    monkeypatch.setattr(protocols, "MAX_IDLE_SECONDS", 0.2)
    async with served() as (connect, _):
        client = await connect()
        with pytest.raises(trio.BrokenResourceError):
            await client.send_all(b"GET / HTTP/1.1\r\nA: ")
            while True:
                await client.send_all(b"a")
                await trio.sleep(0.02)


async def seconds_served(length, each_second):
    """How long a request lasts whose body never ends, and the messages of its reply."""
    sent, due = [], 0

    async def receive():
        nonlocal due
        await trio.sleep_until(due)
        due = math.floor(trio.current_time()) + 1
        return {"type": "http.request", "body": each_second, "more_body": True}

    async def send(message):
        sent.append(message)

    await BodyLimiter(repeat)({"type": "http", "headers": [(b"content-length", b"%d" % length)]}, receive, send)
    assert (b"connection", b"close") in sent[0]["headers"]
    return trio.current_time(), sent


async def test_a_body_that_dribbles_is_refused_by_the_name_of_its_limit(autojump_clock):
    seconds, sent = await seconds_served(10_000, b" ")
    assert seconds == 65 and b"must arrive within 60 seconds" in sent[1]["body"]


async def test_a_refused_body_that_keeps_coming_is_cut_off(autojump_clock):
    seconds, sent = await seconds_served(1 << 40, bytes(1 << 20))
    assert seconds == 65 and sent[0]["status"] == 413


async def test_a_client_that_does_not_read_is_cut_off(monkeypatch):
    monkeypatch.setattr(protocols, "MAX_WRITE_SECONDS", 0.2)
    async with served() as (connect, server):
        await (client := await connect()).send_all(head(8) + b"40000000")
        await client.receive_some(1)
        server.stop_accepting()
        await server.finish_requests()
        assert len(await rest_of(client)) < 40_000_000


@pytest.mark.parametrize("length", [0, 100_000, 1_000_000, 3_000_000])
async def test_a_client_that_hangs_up_cancels_its_request(length):
    began, ended = trio.Event(), trio.Event()

    async def wait(scope, receive, _send):
        scope["auth"] = Bearer()
        await read_json(Request(scope, receive))
        with until_disconnect(scope):
            began.set()
            await trio.sleep_forever()
        ended.set()

    async with served(wait) as (connect, _):
        await (client := await connect()).send_all(head(length) + b" " * length)
        await began.wait()
        assert not ended.is_set()
        await client.aclose()
        await ended.wait()


async def test_a_websocket_is_not_read_while_its_messages_wait():
    async def accept(_scope, _receive, send):
        await send({"type": "websocket.accept"})
        await trio.sleep_forever()

    async with served(accept) as (connect, server):
        client, protocol = await connect(), wsproto.WSConnection(wsproto.ConnectionType.CLIENT)
        await client.send_all(protocol.send(wsproto.events.Request("localhost", "/")))
        protocol.receive_data(await client.receive_some())
        (connection,) = server._server.server_state.connections
        await client.send_all(protocol.send(wsproto.events.TextMessage("{}")) * 1000)
        await until(lambda: connection.queue.qsize() > 1 and not connection.transport.is_reading())


class SilentKernel:
    """A client whose subscription is never answered."""

    def __init__(self):
        self.asked, self.cancelled = trio.Event(), trio.Event()

    async def events(self, _cursor, session_id):
        self.asked.set()
        try:
            await trio.sleep_forever()
        finally:
            self.cancelled.set()


async def test_a_hang_up_ends_an_event_stream():
    kernel = SilentKernel()
    async with served(EventStreamResponse(kernel, "7", None, False, trio.Event(), math.inf)) as (connect, _):
        await (client := await connect()).send_all(head(0))
        await kernel.asked.wait()
        await client.aclose()
        await kernel.cancelled.wait()


async def test_an_event_stream_that_ends_before_it_began_tells_its_client_to_come_back():
    (closing := trio.Event()).set()
    async with served(EventStreamResponse(SilentKernel(), "7", None, False, closing, math.inf)) as (connect, _):
        await (client := await connect()).send_all(head(0, LAST))
        reply = await rest_of(client)
    assert reply.startswith(b"HTTP/1.1 200") and b"id: 7\nretry: 500\n\n" in reply


async def test_pipelined_requests_are_answered_in_order():
    replies = (await replies_to(head(1) + b"1" + head(1) + b"2" + head(1, LAST) + b"3")).split(b"HTTP/1.1 200")[1:]
    assert [reply.partition(b"\r\n\r\n")[2] for reply in replies] == [b'"x"', b'"xx"', b'"xxx"']


async def test_only_so_many_pipelined_requests_are_taken():
    replies = await replies_to((head(1) + b"1") * 100)
    assert replies.count(b"HTTP/1.1 200") == replies.count(b"HTTP/1.1") == 1 + protocols.MAX_PIPELINED


async def test_a_request_that_offers_http_2_keeps_its_body():
    assert (await replies_to(head(1, b"Connection: Upgrade, close\r\nUpgrade: h2c\r\n") + b"2")).endswith(b'"xx"')


@pytest.mark.parametrize("data", [b"hello\r\n\r\n", b"GET / HTTP/1.1\nHost: localhost\n\n"], ids=["text", "bare LF"])
async def test_what_is_not_http_is_refused_in_json(data):
    reply = await replies_to(data)
    assert reply.startswith(b"HTTP/1.1 400") and b'"errorCode":"BAD_MESSAGE"' in reply


async def test_trailers_are_held_to_the_limit_of_headers():
    start = b"POST / HTTP/1.1\r\nHost: localhost\r\nTransfer-Encoding: chunked\r\n\r\n1\r\n1\r\n0\r\nA: "
    assert (await replies_to(start + b"a" * (1 << 20))).startswith(b"HTTP/1.1 431")


async def test_a_newcomer_is_turned_away_only_while_every_connection_has_a_request(monkeypatch):
    monkeypatch.setattr(protocols, "MAX_CONNECTIONS", 1)
    async with served() as (connect, _):
        await (client := await connect()).send_all(head(1, b"Expect: 100-continue\r\n"))
        assert (await client.receive_some()).startswith(b"HTTP/1.1 100")
        assert (await rest_of(await connect())).startswith(b"HTTP/1.1 503")
        await client.send_all(b"1")
        assert (await client.receive_some()).startswith(b"HTTP/1.1 200")
        await (newcomer := await connect()).send_all(head(1, LAST) + b"1")
        assert (await rest_of(newcomer)).startswith(b"HTTP/1.1 200")
