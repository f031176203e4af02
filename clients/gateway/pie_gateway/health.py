"""The host's state, for anyone on this machine."""

import trio

from pie_contracts.host import Health
from pie_sdk.peer import Peer

SILENCE = "The kernel does not answer."
_HEALTH_SECONDS = 0.6


async def public_health(peer: Peer) -> Health | None:
    """None if the kernel does not answer in time. It needs no token, so workers' last output is left out."""
    with trio.move_on_after(_HEALTH_SECONDS):
        if not (reply := await peer.exchange("health")).error:
            health = Health.model_validate(reply.result)
            for worker in health.workers:
                worker.last_error = None
            return health
    return None
