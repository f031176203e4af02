"""The two ways to test something repeatedly: watching keys, and polling an action."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from pie_host_trees.engine.action_call import ActionCall
from pie_host_trees.spec import NodeSpec
from pie_host_trees.spec.comparison import Comparison
from pie_host_trees.spec.invocation import ActionInvocation
from pie_host_trees.spec.settings import Predicate

if TYPE_CHECKING:
    from pie_host_trees.engine.tree import Tree


class KeyWatch:
    """Calls back in the update after any of the keys changes, once however many did."""

    def __init__(self, tree: "Tree", keys: tuple[str, ...], callback: Callable[[], None]) -> None:
        self._tree = tree
        self._keys = keys
        self._callback = callback
        self._watching = False

    def watch(self) -> None:
        if not self._watching:
            self._watching = True
            for key in self._keys:
                self._tree.blackboard.listen(key, self._changed)

    def cancel(self) -> None:
        if self._watching:
            self._watching = False
            for key in self._keys:
                self._tree.blackboard.ignore(key, self._changed)

    def _changed(self) -> None:
        self._tree.engine.schedule.notify(self._deliver)

    def _deliver(self) -> None:
        if self._tree.paused:
            self._tree.postponed[self._changed] = None
        elif self._watching:
            self._callback()


class KeyProbe(KeyWatch):
    """Evaluates a comparison whenever one of its keys changes."""

    def __init__(self, tree: "Tree", test: Comparison, on_answer: Callable[[bool], None]) -> None:
        super().__init__(tree, test.keys, lambda: on_answer(self.ask()))
        self._test = test

    def ask(self) -> bool:
        return self._test.holds(self._tree.blackboard.get)


class Poll:
    """Runs an action at intervals, skipping a turn while the last run is unanswered."""

    def __init__(
        self,
        tree: "Tree",
        node: NodeSpec,
        use: ActionInvocation,
        interval: Callable[[], float],
        on_answer: Callable[[bool], None],
    ) -> None:
        self._call = ActionCall(tree, node, use, on_answer)
        self._timer = tree.timer(self._poll)
        self._interval = interval
        self._on_answer = on_answer

    def ask(self) -> bool | None:
        """None if the answer will come later."""
        return None if self._call.run else self._call.start()

    def watch(self) -> None:
        self._timer.set(self._interval())

    def cancel(self) -> None:
        self._timer.cancel()
        self._call.cancel()

    def _poll(self) -> None:
        self.watch()
        if (answer := self.ask()) is not None:
            self._on_answer(answer)


def probe_for(tree: "Tree", node: NodeSpec, question: Predicate, on_answer: Callable[[bool], None]) -> KeyProbe | Poll:
    if question.action:
        return Poll(tree, node, question, lambda: question.interval_seconds, on_answer)
    return KeyProbe(tree, question, on_answer)
