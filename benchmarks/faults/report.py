"""A campaign's figures, as data and as Markdown."""

from collections import Counter
from typing import Self, get_args

from faults.checker import Outcome, outcome
from faults.history import NOT_SENT, CampaignHistory, Landing, Request, Violation
from faults.plan import WEIGHTS
from pie_contracts import Model

_MAX_SHOWN = 30
_HEADLINE = {"lost": "Lost", "doubled": "Doubled", "misplaced": "Misplaced", "hung": "Hung"}


class Row(Model):
    """How often one kind of fault struck one victim."""

    victim: str
    kind: str
    faults: int
    during_a_write: int


class Report(Model):
    """A campaign's figures."""

    seed: int
    seconds: int
    full_disk: str
    faults: int
    during_a_write: int
    rows: list[Row]
    landings: dict[str, int]
    writes: dict[str, dict[str, int]]
    """By capability, and then by outcome."""
    playtests_passed: int
    live_games: int
    violations: list[Violation]

    @classmethod
    def of(cls, seed: int, seconds: float, disk: str, history: CampaignHistory, found: list[Violation]) -> Self:
        requests, faults, games = history.requests.values(), history.faults, history.games
        dealt = Counter((fault.victim, fault.kind) for fault in faults)
        aimed = Counter((fault.victim, fault.kind) for fault in faults if fault.during)
        outcomes = Counter((request.name, outcome(request)) for request in requests if _was_sent(request))
        return cls(
            seed=seed,
            seconds=round(seconds),
            full_disk=disk,
            faults=len(faults),
            during_a_write=aimed.total(),
            rows=[Row(victim=t[0], kind=t[1], faults=dealt[t], during_a_write=aimed[t]) for t in WEIGHTS if dealt[t]],
            landings={where: sum(fault.landing == where for fault in faults) for where in get_args(Landing)},
            writes={
                name: {told.value: outcomes[name, told] for told in Outcome} for name, _ in sorted(outcomes, key=str)
            },
            playtests_passed=sum(bool(game.state_hash) for game in games),
            live_games=sum(game.kind == "play" and game.started for game in games),
            violations=found,
        )

    def markdown(self) -> str:
        shown = "\n".join(f"- {each.kind}: {each.message}" for each in self.violations[:_MAX_SHOWN])
        faults = self._faults("Faults", user_actions=False), self._faults("User actions", user_actions=True)
        return "\n\n".join(filter(None, [self._summary(), *faults, self._writes(), shown]))

    def _summary(self) -> str:
        kinds = Counter[str](each.kind for each in self.violations)
        figures: dict[str, object] = {
            "Seed": str(self.seed),
            "Seconds": self.seconds,
            "Faults": self.faults,
            "Faults during a write": self.during_a_write,
            "Signals before, inside and after the journal's append": ", ".join(map(str, self.landings.values())),
            "Full disk": self.full_disk,
            "Acknowledged writes": self._total(Outcome.ACKNOWLEDGED),
            "Unknown outcomes": self._total(Outcome.UNKNOWN),
            "Playtests that passed; live games": f"{self.playtests_passed:,}; {self.live_games:,}",
            **{title: kinds[kind] for kind, title in _HEADLINE.items()},
            "Other violations": sum(count for kind, count in kinds.items() if kind not in _HEADLINE),
        }
        return _table(["Figure", "Value"], [[name, value] for name, value in figures.items()])

    def _total(self, told: Outcome) -> int:
        return sum(counts[told.value] for counts in self.writes.values())

    def _faults(self, title: str, *, user_actions: bool) -> str:
        if not (dealt := [row for row in self.rows if (row.victim == "user") == user_actions]):
            return ""
        cells = {(row.victim, row.kind): f"{row.faults} ({row.during_a_write})" for row in dealt}
        victims, kinds = dict.fromkeys(row.victim for row in dealt), dict.fromkeys(row.kind for row in dealt)
        rows: list[list[object]] = [[victim, *(cells.get((victim, kind), "") for kind in kinds)] for victim in victims]
        return _table([f"{title} (during a write)", *kinds], rows)

    def _writes(self) -> str:
        rows: list[list[object]] = [[f"`{name}`", *counts.values()] for name, counts in self.writes.items()]
        return _table(["Writes", *(told.value for told in Outcome)], rows)


def _was_sent(request: Request) -> bool:
    return any(answer.code != NOT_SENT for answer in request.answers)


def _table(head: list[str], rows: list[list[object]]) -> str:
    body = [[f"{cell:,}" if isinstance(cell, int) else str(cell) for cell in row] for row in rows]
    return "\n".join(f"| {' | '.join(row)} |" for row in [head, ["---"] * len(head), *body])
