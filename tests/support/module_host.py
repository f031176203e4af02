"""One host for all the tests of a module. Each test has an event loop of its own, so the host runs in a thread."""

import contextlib

from anyio.from_thread import start_blocking_portal

from pie_sdk import Client
from pie_sdk.testing import Host


@contextlib.contextmanager
def in_thread(starting):
    """For a module's fixture: enter this async context manager, such as a `tidy_host`."""
    with start_blocking_portal("trio") as portal, portal.wrap_async_context_manager(starting) as value:
        yield value


@contextlib.asynccontextmanager
async def connected(host):
    """For a test's fixture: that host, with a client in the test's own event loop."""
    async with Client.connect(host.project, home=host.home) as client:
        yield Host(client, host.project, host.home)
