"""Holding a history against the final state. It does no I/O, and knows nothing of how the host works."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from enum import Enum

from pydantic import Field

from faults.history import DROPPED, HUNG, NOT_SENT, Fault, PlayedGame, Request, Violation
from pie_contracts import ErrorCode, Model

_IN_DOUBT = {ErrorCode.OUTCOME_UNKNOWN, DROPPED, HUNG}
_EXPLICABLE = _IN_DOUBT | {
    NOT_SENT,
    ErrorCode.CANCELLED,
    ErrorCode.DEADLINE_EXCEEDED,
    ErrorCode.FILE_CHANGED,
    ErrorCode.FORBIDDEN,
    ErrorCode.HOST_NOT_FOUND,
    ErrorCode.HOST_UNAVAILABLE,
    ErrorCode.NOT_ATTACHED,
    ErrorCode.NOT_RUN,
    ErrorCode.NOT_UNDOABLE,
    ErrorCode.SESSION_TURN_ACTIVE,
    ErrorCode.STORAGE_FAILED,
    ErrorCode.UNDO_CONFLICT,
    ErrorCode.WORKER_UNAVAILABLE,
    "SCRIPT_CRASHED",
}
"""What a fault may cause. Every request is valid, so any other code is the host's mistake."""
_END_GAMES = {"game", "scene", "kernel"}
_OF_AN_ENDED_GAME = {"WORLD_ENDED", "MOD_FAILED"}


class View(Model):
    """The final state, read in one way."""

    name: str
    marks: dict[str, int] = Field(description="How often each is there.")
    levels: dict[str, str] = Field(default_factory=dict, description="The level in which each object's mark is.")
    blind_to: list[str] = Field(default_factory=list, description="The places that this way cannot see.")
    tool_calls: list[str] = Field(default_factory=list, description="Their ids: `call_TURN_STEP_SERIAL`.")
    tool_results: list[tuple[str, str | None]] = Field(default_factory=list, description="Id, and error code.")

    def sees(self, mark: str) -> bool:
        return mark.partition(":")[0] not in self.blind_to


class Outcome(Enum):
    """What a write's client was told."""

    ACKNOWLEDGED = "acknowledged"
    UNKNOWN = "unknown"
    REFUSED = "refused"


def outcome_of(codes: Iterable[str | None]) -> Outcome:
    """Of a write that was answered with each of these codes."""
    found = set(codes)
    return Outcome.ACKNOWLEDGED if None in found else Outcome.UNKNOWN if found & _IN_DOUBT else Outcome.REFUSED


def outcome(request: Request) -> Outcome:
    return outcome_of(answer.code for answer in request.answers)


def check(requests: list[Request], faults: list[Fault], views: list[View]) -> list[Violation]:
    found = [violation for request in requests for violation in _check_answers(request)]
    seen: set[tuple[str, str]] = set()
    for view in views:
        for violation in _check_view(requests, view):
            if (violation.kind, violation.message) not in seen:
                seen.add((violation.kind, violation.message))
                found.append(Violation(kind=violation.kind, message=f"{violation.message} Seen {view.name}."))
    for view in views[1:]:
        found += _compare(views[0], view)
    if 2 * (aimed := sum(bool(fault.during) for fault in faults)) < len(faults):
        found.append(Violation(kind="aim", message=f"Only {aimed} of {len(faults)} faults struck during a write."))
    return found


def check_games(games: list[PlayedGame]) -> Iterator[Violation]:
    """A game ends only with its own process, the scene worker, the kernel or a rename. Its seed decides its course."""
    if len(hashes := Counter(game.state_hash for game in games if game.state_hash)) > 1:
        yield Violation(kind="diverged", message=f"The playtests of one seed ended in {dict(hashes)}.")
    for game in games:
        told = f"A {game.kind} during {sorted(game.faults)} got {game.code}: {game.message}"
        struck = any((victim in _END_GAMES and kind != "pause") or kind == "rename" for victim, kind in game.faults)
        if game.code == HUNG:
            yield Violation(kind="hung", message=told)
        elif game.code and not struck and (game.started or game.code in _OF_AN_ENDED_GAME):
            yield Violation(kind="disturbed", message=told)
        elif game.code and game.code not in _EXPLICABLE | _OF_AN_ENDED_GAME:
            yield Violation(kind="error", message=told)


def _named(request: Request) -> str:
    return f"{request.id} ({request.name} by {request.interface}: {', '.join(a.code or 'ok' for a in request.answers)})"


def _check_answers(request: Request) -> Iterator[Violation]:
    for answer in request.answers:
        if answer.code == HUNG:
            yield Violation(kind="hung", message=f"{_named(request)} got no answer.")
        elif answer.code and answer.code not in _EXPLICABLE:
            yield Violation(kind="error", message=f"{_named(request)}: {answer.message}")


def _check_view(requests: list[Request], view: View) -> Iterator[Violation]:
    removals: dict[str | None, list[str | None]] = defaultdict(list)
    for request in requests:
        removals[request.takes_back] += [answer.code for answer in request.answers]
    told: dict[tuple[str, int], list[str | None]] = defaultdict(list)
    for call_id, code in view.tool_results:
        _, turn, step, _ = call_id.split("_")
        told[turn, int(step)].append(code)

    asked_for = {mark for request in requests for step in request.steps for mark in step}
    for request in requests:
        if request.name == "chat_send":
            asked_for |= {f"message:{request.id}", f"reply:{request.id}"}
            codes = [told[request.id, step] for step in range(len(request.steps))]
            yield from _check_turn(request, view, has_results=all(codes))
            outcomes = list(map(outcome_of, codes))
        else:
            outcomes = _fates_of_steps(request)
        yield from _check_steps(request, outcomes, outcome_of(removals[request.id]), view)
        yield from _check_level(request, view)

    for mark, count in view.marks.items():
        if count > 1:
            yield Violation(kind="doubled", message=f"{mark} is there {count} times.")
        if mark not in asked_for:
            yield Violation(kind="phantom", message=f"{mark} is there, and nobody asked for it.")
    calls, results = Counter(view.tool_calls), Counter(call_id for call_id, _ in view.tool_results)
    for call_id in sorted(calls | results):
        if (calls[call_id], results[call_id]) != (1, 1):
            message = f"The tool call {call_id} is there {calls[call_id]} times, with {results[call_id]} results."
            yield Violation(kind="transcript", message=message)
    for call_id, code in view.tool_results:
        if code and code not in _EXPLICABLE:
            yield Violation(kind="error", message=f"The tool call {call_id} failed with {code}.")


def _check_level(request: Request, view: View) -> Iterator[Violation]:
    """All that a request made is in one level, which is the one that its result named."""
    levels = {view.levels[mark] for step in request.steps for mark in step if mark in view.levels}
    named = {answer.facts["level"] for answer in request.answers if answer.facts.get("level")}
    if levels and len(levels | named) > 1:
        message = f"{_named(request)} has objects in {sorted(levels)}, and its result named {sorted(named)}."
        yield Violation(kind="misplaced", message=message)


def _fates_of_steps(request: Request) -> list[Outcome]:
    """A script that failed says how many of its calls applied, and whether the next one may have."""
    facts = request.success.facts if request.success else {}
    if request.name != "script_run" or facts.get("status", "completed") == "completed":
        return [outcome(request)] * len(request.steps)
    outcomes = [Outcome.ACKNOWLEDGED] * facts["appliedCount"] + [Outcome.UNKNOWN] * bool(
        facts.get("executionStateUnknown")
    )
    return (outcomes + [Outcome.REFUSED] * len(request.steps))[: len(request.steps)]


def _check_turn(request: Request, view: View, *, has_results: bool) -> Iterator[Violation]:
    said, told = f"message:{request.id}" in view.marks, outcome(request)
    if told is Outcome.ACKNOWLEDGED and not said:
        yield Violation(kind="lost", message=f"The user's message of {_named(request)} is missing.")
    if told is Outcome.REFUSED and said:
        yield Violation(kind="phantom", message=f"The user's message of {_named(request)} is there.")
    completed = any(answer.facts.get("outcome") == "completed" for answer in request.answers)
    if completed and not (has_results and f"reply:{request.id}" in view.marks):
        yield Violation(kind="lost", message=f"{_named(request)} completed, and its session lacks a part of it.")


def _check_steps(request: Request, outcomes: list[Outcome], removal: Outcome, view: View) -> Iterator[Violation]:
    there, missing, unwanted = [], [], []
    for step, told in zip(request.steps, outcomes, strict=True):
        marks = [mark for mark in step if view.sees(mark)]
        present = [mark for mark in marks if mark in view.marks]
        if present and present != marks:
            yield Violation(kind="torn", message=f"Of {marks} from {_named(request)}, only {present} is there.")
        there += present
        missing += marks if told is Outcome.ACKNOWLEDGED and not present else []
        unwanted += present if told is Outcome.REFUSED else []
    if unwanted:
        yield Violation(kind="phantom", message=f"{unwanted} from {_named(request)} was refused, and is there.")
    if removal is Outcome.REFUSED:
        if missing:
            yield Violation(kind="lost", message=f"{missing} from {_named(request)} is missing.")
    elif there and missing:
        yield Violation(kind="torn", message=f"{_named(request)} is half undone: {there} is there, {missing} is not.")
    elif there and removal is Outcome.ACKNOWLEDGED:
        yield Violation(kind="lost", message=f"The undo of {_named(request)} is lost: {there} is there.")


def _compare(first: View, other: View) -> Iterator[Violation]:
    """Even a write whose outcome was unknown has one outcome."""
    for mark in sorted(first.marks.keys() ^ other.marks.keys()):
        if first.sees(mark) and other.sees(mark):
            has, lacks = (first, other) if mark in first.marks else (other, first)
            yield Violation(kind="unsteady", message=f"{mark} is there {has.name}, and not {lacks.name}.")
