"""One real connection under a clock that jumps. What a pair of sockets is sent can be read at once, so none is late."""

import contextlib
import sys

import pytest
import trio
from hypercorn.config import Config
from hypercorn.trio.worker_context import WorkerContext
from starlette.requests import Request

from pie_contracts import PieError
from pie_gateway import crowd
from pie_gateway.bodies import WholeRequests, read_json
from pie_gateway.connection import Connection
from pie_gateway.replies import json_reply, refusal
from pie_host_project.roles.tokens import Bearer

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="Its pairs of sockets are TCP")


async def repeat(scope, receive, send):
    scope["auth"] = Bearer()
    try:
        reply = json_reply("x" * await read_json(Request(scope, receive)))
    except PieError as error:
        reply = refusal(error)
    await reply(scope, receive, send)


def pair():
    client, server = map(trio.SocketStream, trio.socket.socketpair())
    return client, Connection(WholeRequests(repeat), Config(), WorkerContext(max_requests=None), server)


def head(length):
    return b"POST / HTTP/1.1\r\nHost: localhost\r\nContent-Length: %d\r\n\r\n" % length


async def seconds_served(first, each_second):
    """How long the connection lasts, and the first that its client then finds on it."""
    client, connection = pair()

    async def dribble():
        with contextlib.suppress(trio.BrokenResourceError):
            await client.send_all(first)
            while each_second:
                await client.send_all(each_second)
                await trio.sleep(1)

    async with client, trio.open_nursery() as nursery:
        nursery.start_soon(dribble)
        with trio.fail_after(1000):
            await connection.run()
        nursery.cancel_scope.cancel()
        with trio.CancelScope(shield=True):
            return trio.current_time(), await client.receive_some()


async def test_headers_that_never_end_do_not_keep_a_connection(autojump_clock):
    assert await seconds_served(b"GET / HTTP/1.1\r\nA: ", b"") == (Config.keep_alive_timeout, b"")


async def test_a_body_that_dribbles_is_refused_by_the_name_of_its_limit(autojump_clock):
    seconds, reply = await seconds_served(head(10_000), b" ")
    assert seconds == 65 and b"must arrive within 60 seconds" in reply


async def test_a_refused_body_that_keeps_coming_is_cut_off(autojump_clock):
    seconds, reply = await seconds_served(head(1 << 40), bytes(1 << 20))
    assert seconds == 65 and reply.startswith(b"HTTP/1.1 413")


async def test_a_client_that_does_not_read_is_cut_off(autojump_clock):
    assert (await seconds_served(head(7) + b"4000000", b""))[0] == 60


async def test_a_newcomer_is_turned_away_only_while_every_connection_has_a_request(autojump_clock, monkeypatch):
    monkeypatch.setattr(crowd, "MAX_CONNECTIONS", 1)
    open_ones, (client, connection) = crowd.Crowd(), pair()
    async with client, trio.open_nursery() as nursery:
        nursery.start_soon(open_ones.serve, connection)
        await client.send_all(head(1))
        await trio.sleep(1)
        assert not open_ones.make_room()
        newcomer, its_stream = map(trio.SocketStream, trio.socket.socketpair())
        async with newcomer, its_stream:
            await crowd.turn_away(its_stream)
            assert (await newcomer.receive_some()).startswith(b"HTTP/1.1 503")
        await client.send_all(b"1")
        assert (await client.receive_some()).startswith(b"HTTP/1.1 200")
        await trio.sleep(1)
        assert open_ones.make_room()
