"""Finding the peers that have hung, by pinging them. `supervisor.hang_seconds` in pie.toml says how long to wait."""

from typing import NoReturn

import trio

from pie_contracts.bus.limits import PING_SECONDS
from pie_contracts.bus.wire import Header
from pie_host_project.roles.tokens import expired
from pie_kernel.core.bus import Bus


async def keep_pinging(bus: Bus, hang_seconds: float) -> NoReturn:
    """Ping every peer, and drop a worker that stays silent or a client whose token has expired.

    Silence is counted in pings, not seconds, so that a pause of the kernel's own is not held against a peer.
    """
    while True:
        await trio.sleep(PING_SECONDS)
        for connection in list(bus.connections.values()):
            if not connection.bearer.seconds_left():
                connection.refuse(expired())
                continue
            hello = connection.hello
            at_work = connection.replaced or (hello.serving and (hello.capabilities or hello.launch))
            if at_work and connection.missed_pings * PING_SECONDS >= hang_seconds:
                connection.terminate(f"answered no ping for {hang_seconds:g} s")
            connection.missed_pings += 1
            connection.send(Header(kind="ping"))
