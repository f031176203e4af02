"""One simulation. It goes from one frame with work to the next, so waiting costs nothing."""

import heapq
import time
from collections import Counter, deque
from collections.abc import Iterator

from pie_contracts.errors import ErrorCode, PieError, did_you_mean
from pie_contracts.workers.tree_simulation import Branch, ScriptedRun, Simulated, SimulateTree
from pie_contracts.world.frames import FRAMES_A_SECOND
from pie_host_trees.engine import RECORD_ACTION, ActionOutcome, ActionRequest, Blackboard, TraceEntry, Tree, TreeEngine
from pie_host_trees.engine.schedule import frame_at
from pie_host_trees.simulation import trace_summary
from pie_host_trees.spec import NodeSpec, read_entries, read_spec

MAX_STEPS = 200_000
MAX_CPU_SECONDS = 5.0
"""The limit on steps is deterministic. This one catches steps that are slow because their values are large."""


class _WorkLimitError(Exception):
    pass


class Simulation:
    """A tree on a simulated clock, with scripted blackboard changes and action results."""

    def __init__(self, args: SimulateTree) -> None:
        spec, board = read_spec(args.root), Blackboard(read_entries(args.blackboard, "blackboard"))
        used = {use.action for use in spec.actions}
        if name := next((name for name in args.actions if name not in used), None):
            message = f'actions: The tree has no action "{name[:128]}".{did_you_mean(name, used)}'
            raise PieError(ErrorCode.INVALID_ARGUMENTS, message)
        self._scripts = {name: runs if isinstance(runs, list) else [runs] for name, runs in args.actions.items()}
        changes = [
            (frame_at(change.at), read_entries(change.set, f"changes[{index}].set"))
            for index, change in enumerate(args.changes)
        ]
        self._changes = deque(sorted(changes, key=lambda change: change[0]))
        self._last_frame = frame_at(args.seconds)

        self._frame = self._steps = 0
        self._deadline = time.thread_time() + MAX_CPU_SECONDS
        self._endings: list[tuple[int, int, ActionOutcome]] = []
        self._starts = Counter[str]()
        self._reached: set[NodeSpec] = set()
        self._phrases: list[str] = []
        self._summary = trace_summary.TraceSummary()
        self._engine = TreeEngine(lambda: self._frame / FRAMES_A_SECOND, args.seed, self._answer)
        self._tree = Tree(self._engine, "simulated", spec, board, trace_length=None)
        board.on_change = self._changed

    def run(self) -> Simulated:
        notes = []
        try:
            self._play()
        except _WorkLimitError:
            notes.append("It was ended early, at the limit of work. Set intervalSeconds on nodes that run every frame.")
        if (cut_at := self._summary.cut_at) is not None:
            notes.append(f"The trace was cut at {cut_at:.2f} s. To see more, start from a later situation.")
        if unscripted := sorted(self._starts.keys() - self._scripts.keys()):
            notes.append(f"With no script, these succeeded at once: {', '.join(unscripted)}.")
        return Simulated(
            seconds=round(self._engine.clock(), 3),
            trace=self._summary.lines(),
            blackboard=self._tree.blackboard.own(),
            active=[node.label for node in self._tree.active_nodes()],
            never_reached=list(self._unreached(self._tree.spec.root)),
            action_starts=self._starts,
            notes=notes,
        )

    def _play(self) -> None:
        while self._frame <= self._last_frame:
            while self._changes and self._changes[0][0] <= self._frame:
                self._tree.blackboard.write(self._changes.popleft()[1])
            while self._endings and self._endings[0][0] <= self._frame:
                self._engine.finish(*heapq.heappop(self._endings)[1:])
            if self._frame:
                self._engine.update()
            else:
                self._tree.start()
            self._engine.take_requests()
            self._read_trace()
            self._summary.add(self._engine.clock(), self._phrases)
            self._phrases.clear()
            self._count_work()
            self._frame = self._next_frame()
        self._frame = self._last_frame

    def _next_frame(self) -> int:
        frames = [queue[0][0] for queue in (self._changes, self._endings) if queue]
        if (due := self._engine.due) is not None:
            frames.append(frame_at(due))
        return max(self._frame + 1, min(frames, default=self._last_frame + 1))

    def _answer(self, start: ActionRequest) -> ActionOutcome | None:
        self._count_work()
        runs = self._scripts.get(start.action) or [ScriptedRun()]
        run = runs[min(self._starts[start.action], len(runs) - 1)]
        self._starts[start.action] += 1
        is_data = start.action == RECORD_ACTION.name
        outcome = ActionOutcome(run.success, run.result, run.error, run.blackboard_updates, result_is_data=is_data)
        if not run.seconds:
            return outcome
        heapq.heappush(self._endings, (self._frame + max(1, frame_at(run.seconds)), start.id, outcome))
        return None

    def _count_work(self) -> None:
        self._steps += 1
        if self._steps > MAX_STEPS or time.thread_time() > self._deadline:
            self._read_trace()
            raise _WorkLimitError

    def _changed(self, key: str, value: object) -> None:
        self._read_trace()
        self._phrases.append(trace_summary.change(key, value))

    def _read_trace(self) -> None:
        trace = self._tree.trace
        self._steps += len(trace)
        while trace:
            step = TraceEntry(*trace.popleft())
            self._reached.add(step.node)
            if phrase := trace_summary.phrase(step):
                self._phrases.append(phrase)

    def _unreached(self, node: NodeSpec) -> Iterator[Branch]:
        if node not in self._reached:
            yield Branch(path=node.path, label=node.label)
            return
        for child in node.children:
            yield from self._unreached(child)
