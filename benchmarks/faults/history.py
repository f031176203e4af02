"""What the clients asked and were told, and which faults struck. The host has no hand in it."""

import contextlib
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Literal, NamedTuple

from pydantic import Field

from pie_contracts import JsonObject, Model
from pie_contracts.bus.codec import to_json
from pie_host_process.tasks import Changes

NOT_SENT = "NOT_SENT"
"""No connection could be made."""
DROPPED = "DROPPED"
"""The connection ended, or the client left, before the answer."""
HUNG = "HUNG"
PATIENCE_SECONDS = 120
"""For an answer, and for whatever else the host must do by itself."""

Landing = Literal["before", "inside", "after"]
GameKind = Literal["playtest", "play"]
Target = tuple[str, str]
"""A victim and a kind of fault."""


class Answer(Model):
    """What a client was told of one sending."""

    code: str | None = Field(default=None, description="None for a success.")
    message: str | None = None
    call_id: str | None = None
    facts: JsonObject = Field(default_factory=dict, description="The few fields of the result that matter.")


class Request(Model):
    """One write. Each thing that it makes carries a mark, `PLACE:NAME`, that nothing else has."""

    id: str
    name: str
    arguments: JsonObject
    steps: list[list[str]] = Field(default_factory=list, description="In order. A step's marks are all or nothing.")
    takes_back: str | None = Field(default=None, description="The request whose marks it removes.")
    workers: list[str] = Field(default_factory=list, description="Those that hold it for as long as it runs.")
    rewrites: str | None = Field(default=None, description="The file that it reads, and then writes whole.")
    interface: str = ""
    key: str | None = None
    answers: list[Answer] = Field(default_factory=list, description="One for each time that it was sent.")

    @property
    def success(self) -> Answer | None:
        return next((answer for answer in self.answers if answer.code is None), None)

    def passes_through(self, victim: str) -> bool:
        if victim == "gateway":
            return self.interface in ("http", "ws")
        return victim in ("kernel", "disk", "user", *self.workers)


class Fault(Model):
    """A fault that struck."""

    victim: str
    kind: str
    during: list[str] = Field(description="The writes that were in flight through the victim.")
    landing: Landing | None = Field(default=None, description="How far a worker's journal had come with the first.")


class PlayedGame(Model):
    """One playtest, or one live game."""

    kind: GameKind
    started: bool = Field(default=False, description="Whether its client has seen it run.")
    code: str | None = Field(default=None, description="None if it passed, or ran until it was stopped.")
    message: str | None = None
    state_hash: str | None = None
    faults: set[Target] = Field(default_factory=set, description="Those that were at work at any time during it.")


class Violation(Model):
    """A broken promise."""

    kind: Literal[
        "lost",
        "doubled",
        "misplaced",
        "phantom",
        "torn",
        "hung",
        "unsteady",
        "transcript",
        "error",
        "process",
        "aim",
        "disturbed",
        "diverged",
    ]
    message: str


class SentRequest(NamedTuple):
    """A request that has no answer yet."""

    request: Request
    sent: float


class CampaignHistory:
    """All the requests and faults of a campaign."""

    def __init__(self, path: Path) -> None:
        self.requests: dict[str, Request] = {}
        self.faults: list[Fault] = []
        self.games: list[PlayedGame] = []
        self.violations: list[Violation] = []
        """Those that can only be seen as they happen."""
        self.in_flight: dict[str, SentRequest] = {}
        self.successes = 0
        self.changes = Changes()
        self._at_work: set[Target] = set()
        self._playing: dict[GameKind, PlayedGame] = {}
        self._file = path.open("w", encoding="utf-8", buffering=1)

    def _write(self, event: str, what: Model, **more: str) -> None:
        print(to_json({"time": round(time.time(), 4), "event": event, **more, **what.wire()}), file=self._file)
        self.changes.announce()

    @contextlib.contextmanager
    def flying(self, request: Request) -> Iterator[None]:
        """From when it has been sent until its answer is read."""
        self.in_flight[request.id] = SentRequest(request, time.monotonic())
        self._write("sent", request.model_copy(update={"answers": []}))
        try:
            yield
        finally:
            del self.in_flight[request.id]

    @contextlib.contextmanager
    def playing(self, game: PlayedGame) -> Iterator[None]:
        game.faults |= self._at_work
        self._playing[game.kind] = game
        try:
            yield
        finally:
            self.games.append(self._playing.pop(game.kind))
            self._write("game", game)

    @contextlib.contextmanager
    def at_work(self, fault: Target) -> Iterator[None]:
        """From when a fault takes aim until the host has got over it."""
        self._at_work.add(fault)
        for game in self._playing.values():
            game.faults.add(fault)
        try:
            yield
        finally:
            self._at_work.remove(fault)

    def answered(self, request: Request, answer: Answer) -> None:
        self.requests[request.id] = request
        request.answers.append(answer)
        self.successes += answer.code is None
        self._write("answer", answer, id=request.id)

    def struck(self, fault: Fault) -> None:
        self.faults.append(fault)
        self._write("fault", fault)

    def violated(self, violation: Violation) -> None:
        self.violations.append(violation)
        self._write("violation", violation)

    def close(self) -> None:
        self._file.close()
