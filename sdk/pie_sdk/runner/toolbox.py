"""Giving the game's tools names that are free in the host, and taking the calls that come for them."""

import itertools
import re
from collections.abc import Callable, Iterable
from functools import partial
from typing import Protocol

from pie_contracts import Capability, ErrorCode, PieError, Stamp
from pie_contracts.bus.codec import pack, unpack
from pie_contracts.bus.wire import OWNER, Header
from pie_sdk.runner.backstage import Backstage, Report
from pie_sdk.runner.game_tools import Job
from pie_sdk.runner.line import Line
from pie_sdk.tools import Tool

Answer = Callable[[bytes | PieError], None]

_RUNNERS_NAME = re.compile("game_[0-9a-f]{8}")
"""Of a peer, in any language."""


class Holder(Protocol):
    """A conversation, as far as its tools go."""

    session_id: str | None
    leaving: int
    tools: dict[str, Tool]

    def hand_over(self, job: Job, answer: Answer) -> None: ...


class Toolbox:
    """Tools that are declared alike share one capability, and the caller's session says whose function runs."""

    def __init__(self, line: Line, backstage: Backstage, report: Report) -> None:
        self.holders: list[Holder] = []
        """The main conversation is the first."""
        self._line = line
        self._backstage = backstage
        self._report = report
        self._offered: dict[str, Capability] = {}
        """As the game declared them, by their names in the host."""
        self._jobs: dict[str, Job] = {}
        line.serve = self._serve
        line.on_disconnect.append(self._forget_kernel)

    def name_in_host(self, declared: Tool) -> str | None:
        return next((name for name, each in self._offered.items() if _alike(each, declared.capability)), None)

    async def tools_of_role(self, stamp: Stamp) -> list[str]:
        """What a role's model may use, less the tools of this Runner and of others."""
        if stamp.role == OWNER:
            return ["*"]
        manifest = await self._line.ask("manifest", {"usableBy": stamp.wire() | {"origin": "model"}})
        return [each["name"] for each in manifest["capabilities"] if not _RUNNERS_NAME.fullmatch(each["owner"])]

    def _forget_kernel(self) -> None:
        self._offered = {}
        for job in self._jobs.values():
            job.claim()
        self._jobs = {}

    async def offer(self) -> None:
        wanted = _by_name(each.capability for holder in self.holders for each in holder.tools.values())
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
                    self._report(
                        PieError(ErrorCode.INVALID_CAPABILITY, f"The host refused {name}. See `piehost logs`.")
                    )
                elif owner != self._line.hello.name:  # Another Runner took the name in the same moment.
                    new.append(offered.pop(name))

    def _declare(self, offered: dict[str, Capability]) -> None:
        self._offered = dict(offered)
        self._line.say(
            capabilities=[each.model_copy(update={"name": name, "for_players": True}) for name, each in offered.items()]
        )

    async def _free_name(self, wanted: str, ours: dict[str, Capability]) -> str:
        names = itertools.chain([wanted], (f"{wanted[:58]}_{number}" for number in itertools.count(2)))
        while (name := next(names)) in ours or await self._owner_of(name) not in (None, self._line.hello.name):
            pass
        return name

    async def _owner_of(self, name: str) -> str | None:
        try:
            return str((await self._line.ask("manifest", {"name": name}))["capabilities"][0]["owner"])
        except PieError as error:
            if error.code != ErrorCode.UNKNOWN_CAPABILITY:
                raise
            return None

    def _serve(self, header: Header, body: bytes) -> None:
        if header.kind == "cancel" and (job := self._jobs.get(header.id)) and job.claim():
            self._answer(job, PieError(ErrorCode.CANCELLED, f"{job.tool.capability.name} was cancelled."))
        elif header.kind == "call":
            try:
                self._take(header, body)
            except PieError as error:
                self._line.send(Header(kind="error", id=header.id), pack(error.failure()))

    def _take(self, header: Header, body: bytes) -> None:
        stamp, offered = header.stamp or Stamp(), self._offered.get(header.target)
        caller = next((each for each in self.holders if stamp.session and each.session_id == stamp.session), None)
        holder = caller or next(iter(self.holders), None)
        declared = holder.tools.get(offered.name) if holder and offered else None
        if not (holder and offered and declared and _alike(declared.capability, offered)) or header.replay == "recall":
            raise PieError(ErrorCode.NOT_RUN, f"Not run: the game does not offer you {header.target} now.")
        try:
            values = declared._signature.fill(header.target, unpack(body))
        except PieError:
            raise
        except Exception as error:  # From a validator of the game's own.
            raise PieError(ErrorCode.INTERNAL, f"{header.target} could not read its arguments: {error!r}.") from None
        job = self._jobs[header.id] = Job(header.id, stamp, declared, values, own=bool(caller))
        holder.hand_over(job, lambda outcome: self._backstage.order(partial(self._answer, job, outcome)))

    def _answer(self, job: Job, outcome: bytes | PieError) -> None:
        if self._jobs.get(job.id) is job:
            del self._jobs[job.id]
            if isinstance(outcome, PieError):
                self._line.send(
                    Header(kind="error", id=job.id), pack({"code": outcome.code, "message": outcome.message})
                )
            else:
                self._line.send(Header(kind="result", id=job.id), outcome)


def _alike(one: Capability, other: Capability) -> bool:
    return one is other or (one.name == other.name and one == other)


def _by_name(capabilities: Iterable[Capability]) -> dict[str, list[Capability]]:
    """Each once."""
    by_name: dict[str, list[Capability]] = {}
    for capability in capabilities:
        if capability not in (namesakes := by_name.setdefault(capability.name, [])):
            namesakes.append(capability)
    return by_name
