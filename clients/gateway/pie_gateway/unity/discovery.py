"""The entry in `~/.pie-unity/instances` by which Pie's client finds a host."""

import codecs
import contextlib
import logging
import os
from collections.abc import AsyncIterator
from pathlib import Path

import trio

from pie_contracts import PieError
from pie_contracts.bus.codec import to_json
from pie_gateway.unity.identity import Identity
from pie_host_process.tasks import background
from pie_host_project.settings import read_project_file
from pie_host_storage.atomic import private_folder, write_atomically

log = logging.getLogger(__name__)

HEARTBEAT_SECONDS = 15


def is_wanted(project: Path) -> bool:
    try:
        return read_project_file(project).pie_unity.discovery
    except PieError as error:  # It was broken after the host started, which is no reason to go without a gateway.
        log.warning("There will be no entry for Pie's client. %s", error.message)
        return False


@contextlib.asynccontextmanager
async def advertised(identity: Identity, port: int, token: str) -> AsyncIterator[None]:
    """The entry has the gateway's pid, so it lapses as soon as nothing listens."""
    path = Path.home() / ".pie-unity" / "instances" / f"{identity.id}_{os.getpid()}_{port}.json"

    def write() -> None:
        entry = identity.entry(port, os.getpid()) | {"token": token}
        try:
            private_folder(path.parent)
            write_atomically(path, codecs.BOM_UTF8 + to_json(entry, indent=2).encode(), private=True)
        except (OSError, PieError) as error:
            log.warning("Pie's client will not find this host. %s", error)

    async def beat() -> None:
        while True:
            await trio.sleep(HEARTBEAT_SECONDS)
            await trio.to_thread.run_sync(write)

    # A killed gateway leaves its entry behind. Unity's own for this project has the same id, but another token.
    for other in path.parent.glob(f"{identity.id}_*.json"):
        with contextlib.suppress(OSError):
            if token.encode() in other.read_bytes():
                other.unlink()
    write()
    try:
        async with background() as nursery:
            nursery.start_soon(beat)
            yield
    finally:
        with contextlib.suppress(OSError):
            path.unlink()
