"""One tree: its nodes, its own time, and its record."""

from collections import deque
from collections.abc import Callable
from functools import cached_property
from random import Random

from pie_host_trees.engine.action_call import ActionCall
from pie_host_trees.engine.actions import ActionRequest
from pie_host_trees.engine.blackboard import Blackboard
from pie_host_trees.engine.engine import TreeEngine
from pie_host_trees.engine.nodes import build
from pie_host_trees.engine.nodes.node import AnyNode
from pie_host_trees.engine.probes import KeyWatch
from pie_host_trees.engine.schedule import Callback, Timer
from pie_host_trees.engine.status import Counters, Event, State, TraceEntry
from pie_host_trees.spec import NodeSpec, TreeSpec

MAX_TRACE_LENGTH = 100


class Tree:
    """A running copy of a spec. It begins stopped. Asking for the state that it is already in does nothing."""

    def __init__(
        self,
        engine: TreeEngine,
        id: str,
        spec: TreeSpec,
        blackboard: Blackboard,
        trace_length: int | None = MAX_TRACE_LENGTH,
    ) -> None:
        self.engine = engine
        self.id = id
        self.spec = spec
        self.blackboard = blackboard
        self.state = State.STOPPED
        self.counters = Counters()
        self.trace: deque[tuple[float, NodeSpec, Event, str]] = deque(maxlen=trace_length)
        self.calls: dict[ActionCall, None] = {}
        self.postponed: dict[Callback, None] = {}
        """What came while it was paused."""
        self.unset_keys: dict[str, str] = {}
        """Those that a node needed and did not find, each with the path of the first such node."""
        self.pure = True
        """Only pure nodes have been started in this run."""
        self._root: AnyNode | None = None
        self._timers: list[Timer] = []
        self._again = Timer(engine.schedule, self._run)
        self._change = KeyWatch(self, spec.tested_keys, self._run)
        self._seconds, self._ticks = 0.0, 0
        self._since = engine.clock(), engine.updates

    def start(self) -> None:
        """Run it from the root, with cooldowns and throttles forgotten. A paused tree is resumed."""
        if self.state is State.STOPPED:
            self._set_state(State.RUNNING)
            self._timers = [self._again]
            self._root = build(self.spec.root, self)
            self._run("the tree was started")
        self.resume()

    def stop(self) -> None:
        self._set_state(State.STOPPED)
        self.postponed.clear()
        self._again.cancel()
        self._change.cancel()
        if self._root and self._root.active:
            self._root.stop("the tree was stopped")
        for call in list(self.calls):
            call.cancel()

    def pause(self, is_long: Callable[[ActionRequest], bool] = lambda start: True) -> None:
        """Its time stands still. Long actions are cancelled, and started anew on resuming.

        Any other action on its way is left to end, so that it is not done twice. Its outcome is kept until then.
        """
        if self.state is State.RUNNING:
            self._set_state(State.PAUSED)
            for timer in self._timers:
                timer.pause()
            for call in self.calls:
                if call.run and is_long(call.run):
                    call.suspend()

    def resume(self) -> None:
        if self.paused:
            self._set_state(State.RUNNING)
            for timer in self._timers:
                timer.resume()
            postponed, self.postponed = self.postponed, {}
            for callback in postponed:
                callback()

    @property
    def has_started(self) -> bool:
        return self._root is not None

    def active_nodes(self) -> list[NodeSpec]:
        """From the root down, and under a parallel one branch after another."""
        return list(self._root.active_nodes()) if self._root else []

    def running_actions(self) -> list[str]:
        return [call.run.action for call in self.calls if call.run]

    def steps(self) -> list[TraceEntry]:
        """The latest, oldest first. `trace` has plain tuples, which are quicker to make."""
        return [TraceEntry(*step) for step in self.trace]

    @property
    def actions_per_second(self) -> float:
        return self.counters.action_count / max(self.time, 1.0)

    @property
    def tick_count(self) -> int:
        """The engine's updates while this tree ran."""
        return self._ticks + (self.engine.updates - self._since[1] if self.state is State.RUNNING else 0)

    # The rest is for its nodes.

    @property
    def paused(self) -> bool:
        return self.state is State.PAUSED

    @property
    def time(self) -> float:
        """The seconds for which it has run."""
        return self._seconds + (self.engine.clock() - self._since[0] if self.state is State.RUNNING else 0)

    @cached_property
    def random(self) -> Random:
        return Random(f"{self.engine.seed}/{self.id}")

    def timer(self, callback: Callback) -> Timer:
        self._timers.append(Timer(self.engine.schedule, callback))
        return self._timers[-1]

    def note(self, node: NodeSpec, event: Event, why: str) -> None:
        self.trace.append((self.engine.clock(), node, event, why))

    def run_again(self) -> None:
        self._again.set(0)

    def _run(self, why: str = "") -> None:
        assert self._root
        self._change.cancel()
        self.pure = True
        if self._root.start(why) is None:
            return
        if self.pure:  # Another run would be the same in every step, so there is no need for one each frame.
            self._change.watch()
        else:
            self.run_again()

    def _set_state(self, state: State) -> None:
        self._seconds, self._ticks = self.time, self.tick_count
        self._since = self.engine.clock(), self.engine.updates
        self.state = state
