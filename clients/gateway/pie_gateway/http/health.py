"""What /health reports. It needs no token, so it hides what only the owner may see."""

import trio
from starlette.requests import Request

from pie_contracts import JsonObject
from pie_contracts.host.status import Health
from pie_sdk.bus.peer import Peer

SILENCE = "The kernel does not answer."
_HEALTH_SECONDS = 0.8
_FOLDER_FIELDS = ("projectPath", "projectName", "productName")


def redact_health(request: Request, health: JsonObject, pie_discovery: bool) -> JsonObject:
    """Leave out problems and paths, unless the request has the owner's token.

    Pie's client sends no token here, so the folder's name stays if Pie's discovery is on.
    """
    if "auth" in request.scope:
        return health
    for worker in health.get("workers", ()):
        worker["problems"] = []
        worker.pop("restartWaitsFor", None)
    if "problems" in health:
        health["problems"] = []
    return {key: value for key, value in health.items() if pie_discovery or key not in _FOLDER_FIELDS}


async def public_health(peer: Peer) -> Health | None:
    """None if the kernel does not answer in time. It needs no token, so workers' last output is left out."""
    with trio.move_on_after(_HEALTH_SECONDS):
        if not (reply := await peer.exchange("health")).error:
            health = Health.model_validate(reply.result)
            for worker in health.workers:
                worker.last_error = None
            return health
    return None
