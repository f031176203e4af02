"""Ending the HTTP requests of a role's token when it is revoked."""

import contextlib

import trio
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from pie_contracts import PieError
from pie_gateway import replies
from pie_host_project.roles.revocations import REVOKED, Revocations, revoked
from pie_host_project.roles.tokens import Bearer
from pie_sdk import Client


class RevocationWatcher:
    """Runs the requests that came with a role's token, and cancels those whose token is revoked."""

    def __init__(self, revocations: Revocations) -> None:
        self._revocations = revocations
        self._open: dict[trio.CancelScope, Bearer] = {}
        self._wanted = trio.Event()

    async def serve(self, app: ASGIApp, scope: Scope, receive: Receive, send: Send) -> None:
        bearer, begun, ended = scope["auth"], False, False

        async def note(message: Message) -> None:
            nonlocal begun, ended
            begun, ended = True, message["type"] == "http.response.body" and not message.get("more_body")
            await send(message)

        if not self._revocations.holds(bearer):
            self._wanted.set()
            with trio.CancelScope() as life:
                self._open[life] = bearer
                try:
                    return await app(scope, receive, note)
                finally:
                    del self._open[life]
        if not begun:
            await replies.refusal(revoked())(scope, receive, send)
        elif not ended:
            await send({"type": "http.response.body", "body": b""})
        return None

    async def follow(self, client: Client) -> None:
        """Watch for revocations, from the first request with a role's token."""
        await self._wanted.wait()
        while True:
            with contextlib.suppress(PieError):  # The kernel is being replaced.
                events = await client.events(types=[REVOKED])
                while True:
                    for life, bearer in self._open.items():
                        if self._revocations.holds(bearer):
                            life.cancel()
                    await anext(events)
            await trio.sleep(1)
