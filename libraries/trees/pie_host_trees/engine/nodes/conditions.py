"""Nodes that run their child only if something is so."""

from pie_host_trees.engine.nodes.composites import Composite
from pie_host_trees.engine.nodes.node import AnyNode, Node
from pie_host_trees.engine.probes import KeyProbe, probe_for
from pie_host_trees.spec import settings


class Condition(Node[settings.Condition], types=["condition"]):
    """Runs its child if a test holds, and may interrupt branches when that changes."""

    def prepare(self) -> None:
        rule = self.settings.stops_on_change
        self.pure = not self.settings.action
        self._probe = probe_for(self, self._answered)
        self._asking = self._held = False
        self._stops_child = rule.stops_child
        self._composite: Composite[settings.Composite] | None = None
        self._branch: AnyNode = self
        while rule.stops_siblings and (above := self._branch.parent):
            if isinstance(above, Composite):
                self._composite = above
                break
            self._branch = above

    def enter(self) -> bool | None:
        if self._composite:
            self._composite.probes[self._probe] = None
            self._probe.watch()
        holds = self._probe.ask()
        self._asking = holds is None
        return None if holds is None else self._decide(holds)

    def leave(self, result: bool) -> None:
        self._asking = False
        if not self._composite:
            self._probe.cancel()
        elif self._held and isinstance(self._probe, KeyProbe):
            # If the branch used up its own cue, the next one is a change even when it comes within the same frame.
            self._held = self._probe.ask()

    def _decide(self, holds: bool) -> bool | None:
        self._held = holds
        if not holds:
            self.why = f"not so: {self.spec.subject}"
            return False
        if self._stops_child and not self._composite:
            self._probe.watch()
        return self.run_child(self.spec.subject)

    def _answered(self, holds: bool) -> None:
        if self._asking:
            self._asking = False
            self.settle(self._decide(holds))
        elif holds != self._held:
            self._held = holds
            if self.active and self._stops_child and not holds:
                self.settle(self.halt(f"no longer so: {self.spec.subject}"))
            elif not self.active and self._composite and holds:
                goes_back = self.settings.stops_on_change.goes_back
                self._composite.interrupt(self._branch, goes_back, f"now so: {self.spec.subject}")


class WaitForCondition(Node[settings.Predicate], types=["wait_for_condition"]):
    """Runs its child once a test holds."""

    def prepare(self) -> None:
        self._probe = probe_for(self, self._answered)

    def enter(self) -> bool | None:
        if self._probe.ask():
            return self.run_child(self.spec.subject)
        self._probe.watch()
        return None

    def leave(self, result: bool) -> None:
        self._probe.cancel()

    def _answered(self, holds: bool) -> None:
        if holds:
            self._probe.cancel()
            self.settle(self.run_child(self.spec.subject))
