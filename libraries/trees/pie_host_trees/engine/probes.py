"""The two ways to test something repeatedly: watching keys, and polling an action."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

from pie_host_trees.engine.action_call import ActionCall
from pie_host_trees.spec.comparison import Comparison

if TYPE_CHECKING:
    from pie_host_trees.engine.nodes.node import AnyNode
    from pie_host_trees.engine.tree import Tree


@dataclass(eq=False)
class KeyWatch:
    """Calls back in the update after any of the keys changes, once however many did."""

    _tree: "Tree"
    _keys: tuple[str, ...]
    _callback: Callable[[], None]
    _watching: bool = False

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
    """Runs a node's action at intervals, skipping a turn while the last run is unanswered."""

    def __init__(self, node: "AnyNode", interval: Callable[[], float], on_answer: Callable[[bool], None]) -> None:
        self._call = ActionCall(node.tree, node.spec, node.settings, on_answer)
        self._timer = node.tree.timer(self._poll)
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


def probe_for(node: "AnyNode", on_answer: Callable[[bool], None]) -> KeyProbe | Poll:
    """For a node whose settings are a `Predicate`."""
    if node.settings.action:
        return Poll(node, lambda: node.settings.interval_seconds, on_answer)
    return KeyProbe(node.tree, node.settings, on_answer)
