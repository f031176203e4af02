import contextlib
import secrets
import threading
from concurrent.futures import Future, ThreadPoolExecutor

import pytest
import trio

from pie_contracts import PieError
from pie_sdk import Client
from pie_sdk.testing import Host
from rig import tidy_host


@pytest.fixture(scope="module")
def shared_scene_host():
    """One host for a module's tests. It has a thread of its own, since each test has its own event loop."""
    started, ended = Future(), threading.Event()

    async def serve():
        async with tidy_host(workers=["scene"]) as running:
            started.set_result(running)
            await trio.to_thread.run_sync(ended.wait)

    with ThreadPoolExecutor(1) as pool:
        serving = pool.submit(trio.run, serve)
        serving.add_done_callback(lambda _: started.done() or started.set_exception(serving.exception()))
        try:
            yield started.result()
        finally:
            ended.set()
            serving.result()


@pytest.fixture
async def scene_host(shared_scene_host):
    """The module's host, with a new empty level open and no game running."""
    project, home = shared_scene_host.project, shared_scene_host.home
    async with Client.connect(project, home=home) as client:
        with contextlib.suppress(PieError):
            await client.call("play_stop")
        await client.call("scene_open", {"name": secrets.token_hex(4), "create": True})
        yield Host(client, project, home)
