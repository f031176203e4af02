from contextlib import asynccontextmanager

import pytest
import trio
import zmq

from pie_host_process.tasks import background
from pie_sdk.bus.socket import TrioSocket


@pytest.fixture
def sockets():
    with zmq.Context() as context, context.socket(zmq.ROUTER) as router, context.socket(zmq.DEALER) as dealer:
        router.router_mandatory = True
        router.linger = dealer.linger = 0
        dealer.routing_id, dealer.rcvtimeo = b"peer", 60_000
        router.bind("inproc://link")
        dealer.connect("inproc://link")
        yield router, dealer


@asynccontextmanager
async def after_a_burst(link, dealer):
    arrived = trio.Event()
    for _ in range(20):
        dealer.send(b"call")
    async with background() as nursery:
        nursery.start_soon(link.read, lambda _: arrived.set())
        await arrived.wait()
        yield


async def test_a_busy_link_sends_together_and_in_order(sockets):
    router, dealer = sockets
    link = TrioSocket(router)
    async with after_a_burst(link, dealer):
        for number in range(3):
            link.send(b"peer", bytes([number]))
        assert not dealer.poll(0)
        assert await trio.to_thread.run_sync(lambda: [dealer.recv() for _ in range(3)]) == [b"\0", b"\1", b"\2"]
        link.send(b"peer", b"calm again")
        assert dealer.recv() == b"calm again"


async def test_what_a_busy_link_holds_is_sent_when_its_reader_ends(sockets):
    router, dealer = sockets
    link = TrioSocket(router)
    async with after_a_burst(link, dealer):
        link.send(b"peer", b"last")
    link.send(b"peer", b"bye")
    assert [dealer.recv(), dealer.recv()] == [b"last", b"bye"]


async def test_a_message_for_a_peer_that_has_gone_is_handed_back_and_the_rest_go_on(sockets):
    router, dealer = sockets
    returned = []
    link = TrioSocket(router, returned.append)
    link.send(b"gone", b"at once")
    async with after_a_burst(link, dealer):
        link.send(b"gone", b"held")
        link.send(b"peer", b"behind it")
    assert returned == [(b"gone", b"at once"), (b"gone", b"held")]
    assert dealer.recv() == b"behind it"
