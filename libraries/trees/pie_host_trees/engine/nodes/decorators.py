"""Nodes that change their child's result, or do something beside it."""

from pie_contracts.errors import PieError
from pie_host_trees.engine.action_call import ActionCall
from pie_host_trees.engine.nodes.node import AnyNode, Node
from pie_host_trees.engine.probes import Poll
from pie_host_trees.spec import settings


class ResultMap(Node[settings.Decorator], types=["inverter", "succeeder", "failer"]):
    """Inverts its child's result, or replaces it with a fixed one."""

    pure = True

    def after(self, child: AnyNode, result: bool) -> bool:
        return not result if self.spec.type == "inverter" else self.spec.type == "succeeder"

    def halt(self, why: str) -> bool:
        return self.after(self.children[0], super().halt(why))


class Chance(Node[settings.Chance], types=["random"]):
    """Runs its child with a probability, and otherwise fails."""

    def enter(self) -> bool | None:
        if self.tree.random.random() < self.settings.probability:
            return self.run_child()
        self.why = "by chance"
        return False


class Service(Node[settings.Service], types=["service"]):
    """Polls an action beside its child, which waits for the first answer so that it never decides without it."""

    def prepare(self) -> None:
        self._poll = Poll(self, self._interval, self._answered)

    def enter(self) -> bool | None:
        self._poll.watch()
        return None if self._poll.ask() is None else self.run_child()

    def leave(self, result: bool) -> None:
        self._poll.cancel()

    def _interval(self) -> float:
        return self.randomized(self.settings.interval_seconds, self.settings.random_variation)

    def _answered(self, success: bool) -> None:
        if not self.children[0].active:
            self.settle(self.run_child())


class Observer(Node[settings.Observer], types=["observer"]):
    """Runs an action when its child starts, and another when it ends.

    Nothing waits for its hooks. The end hook is often a clean-up, so it is sent even when the tree is stopped.
    """

    def prepare(self) -> None:
        start, end = self.settings.on_start, self.settings.on_end
        self._on_start = ActionCall(self.tree, self.spec, start) if start else None
        self._on_end = ActionCall(self.tree, self.spec, end, outlives_stop=True) if end else None

    def enter(self) -> bool | None:
        self._fire(self._on_start)
        return self.run_child()

    def leave(self, result: bool) -> None:
        if self.settings.result_key:
            try:
                self.tree.blackboard.write({self.settings.result_key: result})
            except PieError as error:
                self.tree.note(self.spec, "error", error.message)
        self._fire(self._on_end)

    @staticmethod
    def _fire(hook: ActionCall | None) -> None:
        if hook:
            hook.cancel()
            hook.start()
