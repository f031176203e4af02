"""Nodes with no children."""

from pie_host_trees.engine.action_call import ActionCall
from pie_host_trees.engine.nodes.node import Node
from pie_host_trees.engine.schedule import ROUNDING
from pie_host_trees.spec import settings
from pie_host_trees.spec.values import is_number


class ActionLeaf(Node[settings.ActionLeaf], types=["action"]):
    """Runs an action, and ends as that does."""

    _ready_at = 0.0
    _last_result = False

    def prepare(self) -> None:
        self._call = ActionCall(self.tree, self.spec, self.settings, self.settle)

    def enter(self) -> bool | None:
        if interval := self.settings.min_interval_seconds:
            if self._ready_at - self.tree.time > ROUNDING:
                self.tree.counters.skipped_action_count += 1
                self.tree.counters.last_skipped_action = self.settings.action
                self.why = "skipped, within minIntervalSeconds"
                return self._last_result
            self._ready_at = self.tree.time + interval
        return self._call.start()

    def halt(self, why: str) -> bool:
        self._call.cancel()
        return self.settings.succeed_when_stopped

    def leave(self, result: bool) -> None:
        self._last_result = result


class Constant(Node[settings.Settings], types=["succeed", "fail"]):
    """Succeeds, or fails, at once."""

    pure = True

    def enter(self) -> bool:
        return self.spec.type == "succeed"


class Wait(Node[settings.Wait], types=["wait"]):
    """Succeeds after a time."""

    def prepare(self) -> None:
        self._timer = self.tree.timer(lambda: self.settle(True))

    def enter(self) -> bool | None:
        key = self.settings.key
        seconds = self.tree.blackboard.get(key) if key else self.settings.seconds
        if seconds is None or not is_number(seconds):
            self.why = f'the key "{key}" does not hold a number'
            if seconds is None:
                self.tree.unset_keys.setdefault(key or "", self.spec.path)
            else:
                self.tree.engine.on_defect(self.tree.id, self.spec.path, f'The key "{key}" does not hold a number.')
            return False
        self._timer.set(self.randomized(max(0.0, seconds), self.settings.random_variation))
        return None

    def leave(self, result: bool) -> None:
        self._timer.cancel()


class WaitUntilStopped(Node[settings.WaitUntilStopped], types=["wait_until_stopped"]):
    """Runs until a node above it stops it."""

    def enter(self) -> None:
        return None

    def halt(self, why: str) -> bool:
        return self.settings.succeed_when_stopped
