"""Nodes that change their child's result, or do something beside it."""

from pie_contracts.errors import PieError
from pie_host_trees.engine.action_call import ActionCall
from pie_host_trees.engine.nodes.node import AnyNode, Node
from pie_host_trees.engine.probes import Poll
from pie_host_trees.spec import settings


class _Mapping(Node[settings.Decorator]):
    pure = True
    on_success: bool
    on_failure: bool

    def after(self, child: AnyNode, result: bool) -> bool:
        return self.on_success if result else self.on_failure

    def halt(self, why: str) -> bool:
        return self.on_success if super().halt(why) else self.on_failure


class Inverter(_Mapping, type="inverter"):
    on_success, on_failure = False, True


class Succeeder(_Mapping, type="succeeder"):
    on_success, on_failure = True, True


class Failer(_Mapping, type="failer"):
    on_success, on_failure = False, False


class Chance(Node[settings.Chance], type="random"):
    """Runs its child with a probability, and otherwise fails."""

    def enter(self) -> bool | None:
        if self.tree.random.random() < self.settings.probability:
            return self.run_child()
        self.why = "by chance"
        return False


class Service(Node[settings.Service], type="service"):
    """Polls an action beside its child, which waits for the first answer so that it never decides without it."""

    def prepare(self) -> None:
        self._poll = Poll(self.tree, self.spec, self.settings, self._interval, self._answered)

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


class Observer(Node[settings.Observer], type="observer"):
    """Runs an action when its child starts, and another when it ends.

    Nothing waits for its hooks. The end hook is often a clean-up, so it is sent even when the tree is stopped.
    """

    def prepare(self) -> None:
        start, end = self.settings.on_start, self.settings.on_end
        self._on_start = ActionCall(self.tree, self.spec, start, lambda success: None) if start else None
        self._on_end = ActionCall(self.tree, self.spec, end, lambda success: None, outlives_stop=True) if end else None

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
