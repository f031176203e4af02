import pytest

from module_host import connected, in_thread
from rig import tidy_host
from unity_rig import attached_editor


@pytest.fixture(scope="module")
def running():
    with in_thread(tidy_host(workers=["scene", "files", "behavior_tree"])) as host:
        yield host


@pytest.fixture
async def host(running):
    async with connected(running) as host:
        yield host


@pytest.fixture
async def editor(host):
    """Attached, with an empty scene."""
    async with attached_editor(host) as editor:
        yield editor
    for engine in (await host.call("engine_list"))["engines"]:
        await host.call("engine_release", {"name": engine["name"]})
