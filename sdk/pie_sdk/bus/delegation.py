"""Making calls on someone's behalf."""

from dataclasses import dataclass, replace
from typing import Any, Self

from pie_contracts import Stamp
from pie_sdk.bus.peer import OnProgress, Peer
from pie_sdk.call import Call
from pie_sdk.client import Client, peer_of


@dataclass
class Delegate:
    """Makes calls with another caller's stamp, as for their script. It can do no more than they may."""

    _peer: Peer
    stamp: Stamp
    _parent: str | None = None

    @classmethod
    def within(cls, call: Call, worker: Client) -> Self:
        """Its calls are nested in `call`, and end with it."""
        return cls(peer_of(worker), call.stamp, call.id)

    @classmethod
    def beyond(cls, call: Call, worker: Client) -> Self:
        """It keeps the stamp, and outlasts `call`."""
        return cls(peer_of(worker), call.stamp)

    def in_world(self, world: str) -> Self:
        return replace(self, stamp=self.stamp.model_copy(update={"world": world}))

    def as_model(self) -> Self:
        """For code from a file, which a model or a stranger may have written."""
        return replace(self, stamp=self.stamp.model_copy(update={"origin": "model"}))

    async def call(
        self, name: str, arguments: object = None, *, frame: bool = False, on_progress: OnProgress | None = None
    ) -> Any:
        reply = await self._peer.exchange(
            name, arguments, parent=self._parent, stamp=self.stamp, frame=frame, on_progress=on_progress
        )
        self.stamp = reply.stamp or self.stamp  # The call may have opened another level.
        return reply.unwrap()
