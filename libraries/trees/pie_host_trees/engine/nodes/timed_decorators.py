"""Decorators that decide when, and for how long, their child runs."""

from pie_host_trees.engine.nodes.node import AnyNode, Node, S
from pie_host_trees.engine.schedule import ROUNDING
from pie_host_trees.spec import settings


class _Timed(Node[S]):
    def prepare(self) -> None:
        self.timer = self.tree.timer(lambda: self.settle(self.on_time()))

    def leave(self, result: bool) -> None:
        self.timer.cancel()

    def on_time(self) -> bool | None:
        return self.run_child()


class Repeat(_Timed[settings.Repeat], types=["repeat"]):
    """Runs its child again and again."""

    _runs = 0

    def enter(self) -> bool | None:
        self._runs = 0
        return True if self.settings.count == 0 else self.run_child()

    def after(self, child: AnyNode, result: bool) -> bool | None:
        if not result and not self.settings.interval_seconds:
            return False
        self._runs += 1
        if self._runs == self.settings.count:
            return True
        self.timer.set(self.settings.interval_seconds)
        return None


class Cooldown(_Timed[settings.Cooldown], types=["cooldown"]):
    """Leaves a time between two runs of its child."""

    _ready_at = 0.0

    def enter(self) -> bool | None:
        left = self._ready_at - self.tree.time
        if left <= ROUNDING:
            return self.on_time()
        if self.settings.fail_on_cooldown:
            self.why = "it is cooling down"
            return False
        self.timer.set(left)
        return None

    def on_time(self) -> bool | None:
        if not self.settings.start_after_child:
            self._cool()
        return self.run_child()

    def after(self, child: AnyNode, result: bool) -> bool:
        if not result and self.settings.reset_on_failure:
            self._ready_at = 0.0
        elif self.settings.start_after_child:
            self._cool()
        return result

    def halt(self, why: str) -> bool:
        if self.children[0].active and self.settings.start_after_child:
            self._cool()
        return super().halt(why)

    def _cool(self) -> None:
        self._ready_at = self.tree.time + self.randomized(self.settings.seconds, self.settings.random_variation, 0.1)


class TimeMax(_Timed[settings.TimeMax], types=["time_max"]):
    """Fails if its child takes too long."""

    _late = False

    def enter(self) -> bool | None:
        self._late = False
        self.timer.set(self.randomized(self.settings.seconds, self.settings.random_variation))
        return self.run_child()

    def on_time(self) -> bool | None:
        self.why = f"{self.settings.seconds:g} s passed"
        self._late = self.settings.wait_for_child
        return None if self._late else self.halt(self.why)

    def after(self, child: AnyNode, result: bool) -> bool:
        return result and not self._late

    def halt(self, why: str) -> bool:
        return super().halt(why) and not self._late


class TimeMin(_Timed[settings.TimeMin], types=["time_min"]):
    """Holds back its child's result until a time has passed."""

    _early = True
    _held: bool | None = None

    def enter(self) -> bool | None:
        self._early, self._held = True, None
        self.timer.set(self.randomized(self.settings.seconds, self.settings.random_variation))
        return self.run_child()

    def on_time(self) -> bool | None:
        self._early = False
        return self._held

    def after(self, child: AnyNode, result: bool) -> bool | None:
        if self._early and (result or self.settings.wait_on_failure):
            self._held = result
            return None
        return result
