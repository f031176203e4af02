"""Opening the workbench, signed in."""

import html
import os
import sys
import webbrowser
from pathlib import Path
from urllib.parse import quote

import trio

from pie_contracts.host.status import Instance
from pie_host_project.home import state_folder
from pie_host_storage.atomic import write_atomically


def workbench_address(instance: Instance) -> str:
    return f"http://127.0.0.1:{instance.port}/#token={quote(instance.token)}"


async def open_workbench(instance: Instance) -> None:
    """Every user can read a browser's command line, so it is given a private file that leads on to the address."""
    if not _has_desktop():
        return
    address = html.escape(workbench_address(instance))
    page = state_folder(Path(instance.project_path)) / "open-workbench.html"
    forward = f'<!doctype html><meta http-equiv="refresh" content="0;url={address}"><a href="{address}">Pie Host</a>\n'
    write_atomically(page, forward.encode(), private=True)
    # It waits for a browser that $BROWSER names to exit.
    await trio.to_thread.run_sync(webbrowser.open, page.as_uri(), abandon_on_cancel=True)


def _has_desktop() -> bool:
    """Without one, `webbrowser` would take the terminal over with a text browser."""
    return sys.platform in ("win32", "darwin") or any(map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY", "BROWSER")))
