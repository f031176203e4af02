"""The web sites that a session's model may fetch from without asking."""

from collections.abc import Awaitable, Callable

from pie_contracts import Preview, Stamp
from pie_kernel.calls.audit.known_secrets import KnownSecrets

_MAX_REMEMBERED = 10_000


class Sites:
    """The sites that the user has named in a session, or said yes to. Outside any session, a yes is for one client."""

    def __init__(self, secrets: KnownSecrets) -> None:
        self.is_named: Callable[[str, str], Awaitable[bool]] | None = None
        """Given a session's id and a site. The agent layer, which has the messages, sets it."""
        self._secrets = secrets
        self._agreed: dict[tuple[str, str], None] = {}

    async def allows(self, stamp: Stamp, preview: Preview) -> bool:
        """Never for an address with a known secret in it: anybody can have a page on some sites."""
        if not preview.site or any(each in preview.summary for each in self._secrets.values()):
            return False
        if (_asker(stamp), preview.site) in self._agreed:
            return True
        return bool(stamp.session and self.is_named and await self.is_named(stamp.session, preview.site))

    def agree(self, stamp: Stamp, preview: Preview) -> None:
        if (stamp.session or stamp.client) and preview.site:
            self._agreed[_asker(stamp), preview.site] = None
            if len(self._agreed) > _MAX_REMEMBERED:
                del self._agreed[next(iter(self._agreed))]


def _asker(stamp: Stamp) -> str:
    return stamp.session or f"{stamp.principal} {stamp.client}"
