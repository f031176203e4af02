"""A frame of 1,000 guards' behavior trees, against py_trees. In each frame, one fact changes for 5% of the guards."""

import argparse
import random
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import asynccontextmanager
from functools import partial
from typing import Protocol

from py_trees.behaviour import Behaviour
from py_trees.common import Status
from py_trees.composites import Selector, Sequence

from measure import Contestant, Row, Work, in_turns, latency_ms, report
from pie_contracts import JsonObject
from pie_contracts.world.frames import FRAMES_A_SECOND
from pie_host_trees.engine import ActionOutcome, ActionRequest, Blackboard, Tree, TreeEngine
from pie_host_trees.spec import read_spec

GUARDS = 1000
URGES = {"flee": ("hurt", "has_cover"), "attack": ("enemy", "has_ammo"), "search": ("noise",)}
"""Long actions by priority, each with the facts that call for it. With none, a guard picks a waypoint and patrols."""
FACTS = [fact for facts in URGES.values() for fact in facts]

Changes = list[tuple[int, str, bool]]


def guard_spec() -> JsonObject:
    urges = [
        {
            "type": "condition",
            "all": [{"key": fact, "value": True} for fact in facts],
            "stopsOnChange": "immediate_restart",
            "child": {"type": "action", "action": action},
        }
        for action, facts in URGES.items()
    ]
    patrol = [{"type": "action", "action": action} for action in ("pick_waypoint", "patrol")]
    return {"type": "selector", "children": [*urges, {"type": "sequence", "children": patrol}]}


def changes_by_frame() -> Iterator[Changes]:
    rng = random.Random(0)
    while True:
        yield [(guard, rng.choice(FACTS), rng.random() < 0.3) for guard in rng.sample(range(GUARDS), GUARDS // 20)]


class Guards(Protocol):
    def frame(self, changes: Changes) -> None: ...

    def doing(self) -> list[str]: ...


class PieGuards:
    """The engine alone, with its trace on, as it always is."""

    def __init__(self) -> None:
        self._frame = 0
        self._engine = TreeEngine(lambda: self._frame / FRAMES_A_SECOND, answer=self._answer)
        spec, facts = read_spec(guard_spec()), dict.fromkeys(FACTS, False)
        self._trees = [Tree(self._engine, str(guard), spec, Blackboard(facts)) for guard in range(GUARDS)]
        for tree in self._trees:
            tree.start()

    @staticmethod
    def _answer(start: ActionRequest) -> ActionOutcome | None:
        return ActionOutcome(True) if start.action == "pick_waypoint" else None

    def frame(self, changes: Changes) -> None:
        for guard, fact, value in changes:
            self._trees[guard].blackboard.write({fact: value})
        self._frame += 1
        self._engine.update()
        self._engine.take_requests()

    def doing(self) -> list[str]:
        return [action for tree in self._trees for action in tree.running_actions()]


class Fact(Behaviour):
    def __init__(self, name: str, facts: dict[str, bool]) -> None:
        super().__init__(name)
        self._facts = facts

    def update(self) -> Status:
        return Status.SUCCESS if self._facts[self.name] else Status.FAILURE


class Act(Behaviour):
    def __init__(self, name: str, result: Status = Status.RUNNING) -> None:
        super().__init__(name)
        self._result = result

    def update(self) -> Status:
        return self._result


class PyTreesGuards:
    """py_trees at its fastest: 15 nodes, ticked from the root with no visitors, and facts in plain dicts."""

    def __init__(self) -> None:
        self._facts = [dict.fromkeys(FACTS, False) for _ in range(GUARDS)]
        self._roots = [self._build(facts) for facts in self._facts]

    @staticmethod
    def _build(facts: dict[str, bool]) -> Selector:
        branches = [[*(Fact(name, facts) for name in names), Act(action)] for action, names in URGES.items()]
        branches.append([Act("pick_waypoint", Status.SUCCESS), Act("patrol")])
        return Selector("guard", memory=False, children=[Sequence("", memory=False, children=b) for b in branches])

    def frame(self, changes: Changes) -> None:
        for guard, fact, value in changes:
            self._facts[guard][fact] = value
        for root in self._roots:
            root.tick_once()

    def doing(self) -> list[str]:
        return [tip.name for root in self._roots if (tip := root.tip())]


def check_that_they_decide_alike(frames: int = 60) -> None:
    ours, theirs, changes = PieGuards(), PyTreesGuards(), changes_by_frame()
    for frame in range(frames):
        change = next(changes)
        ours.frame(change)
        theirs.frame(change)
        assert ours.doing() == theirs.doing(), f"They differ in frame {frame}."
    assert set(ours.doing()) == {*URGES, "patrol"}


@asynccontextmanager
async def in_process(make: Callable[[], Guards]) -> AsyncIterator[Work]:
    guards, changes = make(), changes_by_frame()

    async def frame() -> None:
        guards.frame(next(changes))

    yield frame


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=11)
    rounds = parser.parse_args().rounds
    check_that_they_decide_alike()
    pair = (Contestant(partial(in_process, make)) for make in (PieGuards, PyTreesGuards))
    figures = in_turns(rounds, partial(latency_ms, count=10), *pair)
    report([Row("1,000 trees in process, a frame, ms", "py_trees", figures, at_most=0.1)])


if __name__ == "__main__":
    main()
