"""One real connection under a clock that jumps. What a pair of sockets is sent can be read at once, so none is late."""

import contextlib
import sys

import pytest
import trio
from starlette.requests import Request

from pie_contracts import PieError
from pie_gateway.access.bodies import BodyLimiter, read_json
from pie_gateway.replies import json_reply, refusal
from pie_gateway.server import pool as pool_module
from pie_gateway.server.guest_loop import GuestLoop
from pie_gateway.server.pool import ConnectionPool
from pie_host_process.tasks import background
from pie_host_project.roles.tokens import Bearer

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="Its pairs of sockets are TCP")


async def repeat(scope, receive, send):
    scope["auth"] = Bearer()
    try:
        reply = json_reply("x" * await read_json(Request(scope, receive)))
    except PieError as error:
        reply = refusal(error)
    await reply(scope, receive, send)


@pytest.fixture
async def pool():
    with contextlib.closing(GuestLoop()) as loop:
        yield ConnectionPool(BodyLimiter(repeat), loop)


def pair():
    return map(trio.SocketStream, trio.socket.socketpair())


@contextlib.asynccontextmanager
async def connected(pool):
    client, server = pair()
    async with client, server, background() as nursery:
        nursery.start_soon(pool.serve, server)
        yield client


def head(length, more=b""):
    return b"POST / HTTP/1.1\r\nHost: localhost\r\n%sContent-Length: %d\r\n\r\n" % (more, length)


async def replies_to(pool, *pieces):
    """All that comes back until the connection is closed."""
    async with connected(pool) as client:
        for piece in pieces:
            await client.send_all(piece)
            await trio.sleep(1)
        return b"".join([data async for data in client])


async def seconds_served(pool, first, each_second):
    """How long the connection lasts, and the first that its client then finds on it."""
    client, server = pair()

    async def dribble():
        with contextlib.suppress(trio.BrokenResourceError):
            await client.send_all(first)
            while each_second:
                await client.send_all(each_second)
                await trio.sleep(1)

    async with client, background() as nursery:
        nursery.start_soon(dribble)
        with trio.fail_after(1000):
            await pool.serve(server)
        return trio.current_time(), await client.receive_some()


@pytest.mark.parametrize("each_second", [b"", b"a"])
async def test_headers_that_never_end_do_not_keep_a_connection(pool, autojump_clock, each_second):
    client, server = pair()
    async with client, background() as nursery:
        nursery.start_soon(pool.serve, server)
        await client.send_all(b"GET / HTTP/1.1\r\nA: ")
        for _ in range(70):
            await trio.sleep(1)
            await client.send_all(each_second)
        assert (await client.receive_some(), trio.current_time()) == (b"", 75)


async def test_a_body_that_dribbles_is_refused_by_the_name_of_its_limit(pool, autojump_clock):
    seconds, reply = await seconds_served(pool, head(10_000), b" ")
    assert seconds == 65 and b"must arrive within 60 seconds" in reply


async def test_a_refused_body_that_keeps_coming_is_cut_off(pool, autojump_clock):
    seconds, reply = await seconds_served(pool, head(1 << 40), bytes(1 << 20))
    assert seconds == 65 and reply.startswith(b"HTTP/1.1 413")


async def test_a_client_that_does_not_read_is_cut_off(pool, autojump_clock):
    assert (await seconds_served(pool, head(7) + b"4000000", b""))[0] == 60


async def test_pipelined_requests_are_answered_in_order(pool, autojump_clock):
    replies = await replies_to(pool, head(1) + b"1" + head(1) + b"2" + head(1)[:-1], b"\n", b"3")
    assert [reply.partition(b"\r\n\r\n")[2] for reply in replies.split(b"HTTP/1.1 200")[1:]] == [
        b'"x"',
        b'"xx"',
        b'"xxx"',
    ]


async def test_requests_are_not_read_ahead_of_a_client_that_takes_no_replies(pool, autojump_clock):
    async with connected(pool) as client:
        with trio.move_on_after(30) as blocked:
            await client.send_all((head(5) + b"10000") * 50_000)
        assert blocked.cancelled_caught


async def test_a_request_that_offers_http_2_keeps_its_body(pool, autojump_clock):
    assert (await replies_to(pool, head(1, b"Connection: Upgrade\r\nUpgrade: h2c\r\n") + b"2")).endswith(b'"xx"')


async def test_a_client_that_expects_100_continue_is_told_to(pool, autojump_clock):
    replies = await replies_to(pool, head(1, b"Expect: 100-continue\r\n"), b"2")
    assert replies.startswith(b"HTTP/1.1 100") and replies.endswith(b'"xx"')


async def test_what_is_not_http_is_refused_in_json(pool, autojump_clock):
    reply = await replies_to(pool, b"hello\r\n\r\n")
    assert reply.startswith(b"HTTP/1.1 400") and b'"errorCode":"BAD_MESSAGE"' in reply


async def test_trailers_are_held_to_the_limit_of_headers(pool, autojump_clock):
    start = b"POST / HTTP/1.1\r\nHost: localhost\r\nTransfer-Encoding: chunked\r\n\r\n1\r\n1\r\n0\r\nA: "
    assert (await replies_to(pool, start, b"a" * 65_537)).startswith(b"HTTP/1.1 431")


async def test_a_newcomer_is_turned_away_only_while_every_connection_has_a_request(pool, autojump_clock, monkeypatch):
    monkeypatch.setattr(pool_module, "MAX_CONNECTIONS", 1)
    async with connected(pool) as client:
        await client.send_all(head(1))
        await trio.sleep(1)
        async with connected(pool) as newcomer:
            assert (await newcomer.receive_some()).startswith(b"HTTP/1.1 503")
        await client.send_all(b"1")
        assert (await client.receive_some()).startswith(b"HTTP/1.1 200")
        await trio.sleep(1)
        assert (await replies_to(pool, head(1) + b"1")).startswith(b"HTTP/1.1 200")
