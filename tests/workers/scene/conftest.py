import contextlib
import secrets

import pytest

import module_host
from pie_contracts import PieError
from rig import tidy_host


@pytest.fixture(scope="module")
def shared_scene_host():
    with module_host.in_thread(tidy_host(workers=["scene"])) as host:
        yield host


@pytest.fixture
async def scene_host(shared_scene_host):
    """The module's host, with a new empty level open and no game running."""
    async with module_host.connected(shared_scene_host) as host:
        with contextlib.suppress(PieError):
            await host.client.call("play_stop")
        await host.client.call("scene_open", {"name": secrets.token_hex(4), "create": True})
        yield host
