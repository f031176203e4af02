"""Nodes with several children."""

from abc import ABC, abstractmethod

from pie_host_trees.engine.nodes.node import AnyNode, Node, S
from pie_host_trees.engine.probes import KeyProbe, Poll
from pie_host_trees.spec import settings


class Composite(Node[S], ABC):
    """A node with several children, which a condition below it may interrupt."""

    pure = True

    def prepare(self) -> None:
        self.probes: dict[KeyProbe | Poll, None] = {}
        """Of the conditions below that go on watching until this node ends."""

    def leave(self, result: bool) -> None:
        for probe in self.probes:
            probe.cancel()
        self.probes.clear()

    @abstractmethod
    def interrupt(self, branch: AnyNode, go_back: bool, why: str) -> None:
        """A condition in this branch has turned true while it was not running."""


class _InOrder(Composite[settings.Composite]):
    continues_on: bool
    _position = 0

    def prepare(self) -> None:
        super().prepare()
        self._shuffles = self.spec.type.startswith("random_")
        self.pure = not self._shuffles

    def enter(self) -> bool | None:
        if self._shuffles:
            self.tree.random.shuffle(self.children)
        return self._run_from(0)

    def after(self, child: AnyNode, result: bool) -> bool | None:
        return self._run_from(self._position + 1) if result == self.continues_on else result

    def interrupt(self, branch: AnyNode, go_back: bool, why: str) -> None:
        position = self.children.index(branch)
        if position >= self._position:
            return
        result = self.children[self._position].stop(why)
        if go_back and result == self.continues_on:
            self.settle(self._run_from(position, why))
        else:
            self.why = why
            self.settle(result)

    def _run_from(self, first: int, why: str = "") -> bool | None:
        for position in range(first, len(self.children)):
            self._position = position
            result = self.children[position].start(why if position == first else "")
            if result != self.continues_on:
                return result
        return self.continues_on


class Selector(_InOrder, types=["selector", "random_selector"]):
    """Runs its children, in order or shuffled, until one succeeds."""

    continues_on = False


class Sequence(_InOrder, types=["sequence", "random_sequence"]):
    """Runs its children, in order or shuffled, until one fails."""

    continues_on = True

    def halt(self, why: str) -> bool:
        return super().halt(why) and self._position == len(self.children) - 1


class Parallel(Composite[settings.Parallel], types=["parallel"]):
    """Runs all its children at once, and ends as its policies say."""

    def enter(self) -> bool | None:
        self._results = {child: child.start() for child in self.children}
        return self._conclude()

    def after(self, child: AnyNode, result: bool) -> bool | None:
        self._results[child] = result
        return self._conclude()

    def halt(self, why: str) -> bool:
        self._results |= self._stop_all(why)
        return bool(self._verdict())

    def interrupt(self, branch: AnyNode, go_back: bool, why: str) -> None:
        if not branch.active:
            self._results[branch] = branch.start(why)
            self.settle(self._conclude())

    def _conclude(self) -> bool | None:
        verdict = self._verdict()
        if verdict is not None:
            self._stop_all("another branch of the parallel " + ("succeeded" if verdict else "failed"))
        return verdict

    def _verdict(self) -> bool | None:
        results = self._results.values()
        if self.settings.failure_policy == "one" and False in results:
            return False
        if self.settings.success_policy == "one" and True in results:
            return True
        return None if None in results else all(results)

    def _stop_all(self, why: str) -> dict[AnyNode, bool | None]:
        return {child: child.stop(why) for child in self.children if child.active}
