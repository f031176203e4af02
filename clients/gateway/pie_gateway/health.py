"""The host's state, for anyone on this machine."""

import trio
from starlette.requests import Request

from pie_contracts.host.status import Health
from pie_contracts.model import JsonObject
from pie_sdk.bus.peer import Peer

SILENCE = "The kernel does not answer."
_HEALTH_SECONDS = 0.8
_NAME_THE_FOLDER = ("projectPath", "projectName", "productName")


def as_told_to(request: Request, health: JsonObject, pie_discovery: bool) -> JsonObject:
    """Problems and paths are for the owner.

    Pie's client shows no token here, so a project that invites it names its folder.
    """
    if "auth" in request.scope:
        return health
    for worker in health.get("workers", ()):
        worker["problems"] = []
        worker.pop("restartWaitsFor", None)
    if "problems" in health:
        health["problems"] = []
    return {key: value for key, value in health.items() if pie_discovery or key not in _NAME_THE_FOLDER}


async def public_health(peer: Peer) -> Health | None:
    """None if the kernel does not answer in time. It needs no token, so workers' last output is left out."""
    with trio.move_on_after(_HEALTH_SECONDS):
        if not (reply := await peer.exchange("health")).error:
            health = Health.model_validate(reply.result)
            for worker in health.workers:
                worker.last_error = None
            return health
    return None
