"""Giving the game's tools names that are free in the host, and taking the calls that come for them."""

import itertools
import re
from collections.abc import Callable, Iterable
from functools import partial
from typing import Protocol

from pie_contracts import Capability, ErrorCode, PieError, Stamp
from pie_contracts.bus.codec import pack, unpack
from pie_contracts.bus.wire import OWNER, Header
from pie_sdk.runner.background.connection import HostConnection
from pie_sdk.runner.background.thread import BackgroundThread, OnError
from pie_sdk.runner.game_tools import QueuedToolCall
from pie_sdk.tools import Tool

SendOutcome = Callable[[bytes | PieError], None]

_RUNNER_PEER_NAME = re.compile("game_[0-9a-f]{8}")
"""How a Runner names itself on the bus, in any language."""


class ToolOwner(Protocol):
    """A conversation, as the registry sees it."""

    session_id: str | None
    leaving: int
    tools: dict[str, Tool]

    def deliver_call(self, call: QueuedToolCall, answer: SendOutcome) -> None: ...


class ToolRegistry:
    """The game's tools as the host's capabilities. Those declared alike share one, and the caller's session picks."""

    def __init__(self, connection: HostConnection, thread: BackgroundThread, report: OnError) -> None:
        self.conversations: list[ToolOwner] = []
        """The main conversation is the first."""
        self._connection = connection
        self._thread = thread
        self._report = report
        self._offered: dict[str, Capability] = {}
        """As the game declared them, by their names in the host."""
        self._calls: dict[str, QueuedToolCall] = {}
        connection.serve = self._serve
        connection.on_disconnect.append(self._forget_kernel)

    def name_in_host(self, declared: Tool) -> str | None:
        return next((name for name, each in self._offered.items() if _alike(each, declared.capability)), None)

    async def tools_of_role(self, stamp: Stamp) -> list[str]:
        """What a role's model may use, less the tools of this Runner and of others."""
        if stamp.role == OWNER:
            return ["*"]
        manifest = await self._connection.request("manifest", {"usableBy": stamp.wire() | {"origin": "model"}})
        return [each["name"] for each in manifest["capabilities"] if not _RUNNER_PEER_NAME.fullmatch(each["owner"])]

    def _forget_kernel(self) -> None:
        self._offered = {}
        for call in self._calls.values():
            call.claim()
        self._calls = {}

    async def offer(self) -> None:
        wanted = _by_name(each.capability for target in self.conversations for each in target.tools.values())
        offered = {name: each for name, each in self._offered.items() if each in wanted.get(each.name, ())}
        had = _by_name(offered.values())
        new = [each for name, namesakes in wanted.items() for each in namesakes if each not in had.get(name, ())]
        while new or offered != self._offered:
            added = []
            for capability in new:
                offered[name := await self._free_name(capability.name, offered)] = capability
                added.append(name)
            self._declare(offered)
            new = []
            for name in added:
                if not (owner := await self._owner_of(name)):
                    message = f"The host refused the game's tool {name}. `piehost logs` says why."
                    self._report(PieError(ErrorCode.INVALID_CAPABILITY, message))
                elif owner != self._connection.hello.name:  # Another Runner took the name in the same moment.
                    new.append(offered.pop(name))

    def _declare(self, offered: dict[str, Capability]) -> None:
        self._offered = dict(offered)
        self._connection.send_hello(
            capabilities=[each.model_copy(update={"name": name, "for_players": True}) for name, each in offered.items()]
        )

    async def _free_name(self, wanted: str, ours: dict[str, Capability]) -> str:
        names = itertools.chain([wanted], (f"{wanted[:58]}_{number}" for number in itertools.count(2)))
        while (name := next(names)) in ours or await self._owner_of(name) not in (None, self._connection.hello.name):
            pass
        return name

    async def _owner_of(self, name: str) -> str | None:
        try:
            return str((await self._connection.request("manifest", {"name": name}))["capabilities"][0]["owner"])
        except PieError as error:
            if error.code != ErrorCode.UNKNOWN_CAPABILITY:
                raise
            return None

    def _serve(self, header: Header, body: bytes) -> None:
        if header.kind == "cancel" and (call := self._calls.get(header.id)) and call.claim():
            self._answer(call, PieError(ErrorCode.CANCELLED, f"{call.tool.capability.name} was cancelled."))
        elif header.kind == "call":
            try:
                self._take(header, body)
            except PieError as error:
                self._connection.send(Header(kind="error", id=header.id), pack(error.failure()))

    def _take(self, header: Header, body: bytes) -> None:
        stamp, offered = header.stamp or Stamp(), self._offered.get(header.target)
        caller = next((each for each in self.conversations if stamp.session and each.session_id == stamp.session), None)
        target = caller or next(iter(self.conversations), None)
        declared = target.tools.get(offered.name) if target and offered else None
        if not (target and offered and declared and _alike(declared.capability, offered)) or header.replay == "recall":
            raise PieError(ErrorCode.NOT_RUN, f"Not run: the game does not offer you {header.target} now.")
        try:
            values = declared._signature.fill(header.target, unpack(body))
        except PieError:
            raise
        except Exception as error:  # From a validator of the game's own.
            raise PieError(ErrorCode.INTERNAL, f"{header.target} could not read its arguments: {error!r}.") from None
        call = self._calls[header.id] = QueuedToolCall(header.id, stamp, declared, values, caller is not None)
        target.deliver_call(call, lambda outcome: self._thread.submit(partial(self._answer, call, outcome)))

    def _answer(self, call: QueuedToolCall, outcome: bytes | PieError) -> None:
        if self._calls.get(call.id) is call:
            del self._calls[call.id]
            if isinstance(outcome, PieError):
                failure = {"code": outcome.code, "message": outcome.message}
                self._connection.send(Header(kind="error", id=call.id), pack(failure))
            else:
                self._connection.send(Header(kind="result", id=call.id), outcome)


def _alike(one: Capability, other: Capability) -> bool:
    return one is other or (one.name == other.name and one == other)


def _by_name(capabilities: Iterable[Capability]) -> dict[str, list[Capability]]:
    """Each once."""
    by_name: dict[str, list[Capability]] = {}
    for capability in capabilities:
        if capability not in (namesakes := by_name.setdefault(capability.name, [])):
            namesakes.append(capability)
    return by_name
