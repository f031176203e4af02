"""The web sites that the user has named in a session. Results, files and pages name none."""

import contextlib
import re
from collections.abc import Iterator
from urllib.parse import urlsplit

from pie_contracts import PieError, Stamp
from pie_contracts.agent.messages import UserMessage, shown_text
from pie_kernel.agent.sessions.manager import Sessions

_ADDRESS = re.compile(r"https?://[^\s<>\"'`]+", re.IGNORECASE)
_HOST = re.compile(r"[a-z0-9.-]*[a-z0-9]")
_BARE = re.compile(r"(?<![\w.@/\\=-])((?:[\w-]++\.)+[\w-]++)(?!@)(?:/\S*)?", re.ASCII)
_ENDINGS = frozenset("com org net edu gov io dev info wiki uk de fr nl eu jp cn kr ru br ca au test example".split())  # noqa: SIM905
"""Those that make a name a site without `https://` or `www.`. Not all: `README.md` and `build.sh` are domains too."""


async def is_named(sessions: Sessions, session_id: str, site: str) -> bool:
    try:
        async with sessions.entered(session_id, Stamp()) as open_session:
            messages = [entry.message for entry in open_session.session.branch if entry.role == "user"]
    except PieError:
        return False
    return any(site in sites_in(shown_text(each)) for each in messages if isinstance(each, UserMessage))


def sites_in(text: str) -> set[str]:
    """Each in lower case and without `www.`."""
    return {host.lower().removeprefix("www.") for host in _hosts(text)}


def _hosts(text: str) -> Iterator[str]:
    for address in _ADDRESS.findall(text):
        with contextlib.suppress(ValueError):
            host = urlsplit(address).hostname or ""
            if plain := _HOST.match(host):  # A sentence may go on with no space.
                yield plain[0]
            yield host.rstrip(".,;!?)").encode("idna").decode()
    for name in _BARE.findall(_ADDRESS.sub(" ", text)):
        if name.startswith("www.") or name.rpartition(".")[2] in _ENDINGS:
            yield name
