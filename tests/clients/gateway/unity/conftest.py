"""Each module gives its own `running` host."""

import pytest

from module_host import connected
from pie_client import Pie


@pytest.fixture
async def host(running):
    async with connected(running) as host:
        yield host


@pytest.fixture
async def pie(host):
    async with Pie(host.instance.port, host.instance.token) as pie:
        yield pie
