"""Which faults a seed gives, and in what order."""

import random
from typing import Literal, NamedTuple

from faults.history import Target
from faults.host import WORKERS

Aim = Literal["anywhere", "write", "append"]

_OF_A_WORKER = {"kill": 10, "pause": 6, "freeze": 2, "restart": 3}
_HABITS = {"rename": 7, "switch": 20, "save": 20, "lock": 9, "checkout": 7}
WEIGHTS: dict[Target, int] = {
    **{(victim, kind): weight for victim in (*WORKERS, "gateway") for kind, weight in _OF_A_WORKER.items()},
    ("scene", "kill"): 16,
    ("files", "kill"): 14,
    **{("v8", kind): weight for kind, weight in {"kill": 8, "pause": 4, "freeze": 1}.items()},
    **{("game", kind): weight for kind, weight in {"kill": 6, "pause": 4, "freeze": 2}.items()},
    **{("kernel", kind): weight for kind, weight in {"kill": 9, "pause": 7, "freeze": 2}.items()},
    **{(f"{interface} client", kind): 5 for interface in ("bus", "http", "ws") for kind in ("stall", "vanish")},
    ("disk", "fill"): 14,
    **{("user", kind): weight for kind, weight in _HABITS.items()},
}
OPENING: list[Target] = [
    ("scene", "kill"),
    ("bus client", "stall"),
    ("disk", "fill"),
    ("files", "kill"),
    ("llm", "pause"),
    ("http client", "vanish"),
    ("v8", "kill"),
    ("behavior_tree", "freeze"),
    ("script", "restart"),
    ("ws client", "vanish"),
    ("game", "kill"),
    ("gateway", "kill"),
    ("kernel", "kill"),
    *(("user", kind) for kind in _HABITS),
]
"""Every victim and every kind, so that a short run leaves none out."""


class PlannedFault(NamedTuple):
    """A fault that is still to strike."""

    victim: str
    kind: str
    aim: Aim
    seed: float
    """For its delays and its length."""


def plan(count: int, seed: int, only: list[Target]) -> list[PlannedFault]:
    chance, targets = random.Random(seed), only or list(WEIGHTS)
    opening = (only or OPENING)[:count]
    rest = chance.choices(targets, [WEIGHTS[target] for target in targets], k=count - len(opening))
    aims: list[Aim] = ["anywhere", "write", "append"]
    schedule = [PlannedFault(*target, "write", chance.random()) for target in opening]
    return schedule + [PlannedFault(*target, chance.choices(aims, [1, 5, 4])[0], chance.random()) for target in rest]
