import contextlib

import pytest

from browser_rig import chromium, workbench


@pytest.fixture(scope="module")
def browser():
    """Not for the whole run: Playwright keeps an asyncio loop running in this thread, which other tests would find."""
    with chromium() as started:
        yield started


@pytest.fixture
def open_workbench(browser):
    """`open_workbench(host, color_scheme="dark")` gives a page that is signed in. Options are `workbench`'s."""
    with contextlib.ExitStack() as pages:
        yield lambda host, **options: pages.enter_context(workbench(browser, host, **options))
