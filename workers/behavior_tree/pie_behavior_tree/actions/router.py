"""Carrying one engine's requests to the peers that run its actions, and their results back."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field

from pie_behavior_tree.actions.leases import Dispatch, Lease, LeasedRun, Leases, Mailbox
from pie_contracts import JsonObject, Stamp
from pie_contracts.workers.trees import ActionResult
from pie_host_trees.engine import ActionOutcome, ActionRequest, TreeEngine

_PLAIN_SUCCESS = ActionOutcome(success=True)


@dataclass
class ActionRouter:
    """Matches one world's requests with leases, and gives the results to its engine."""

    _engine: TreeEngine
    _leases: Leases
    mailbox: Mailbox
    _on_updates: Callable[[ActionRequest, JsonObject], None]
    """Given what a long action writes to the blackboard while it runs."""
    _stamps: dict[int, Stamp] = field(default_factory=dict)
    _runs: dict[int, LeasedRun] = field(default_factory=dict)

    @property
    def has_work(self) -> bool:
        return bool(self.mailbox.answers) or self._engine.has_requests

    def expect(self, start: ActionRequest, stamp: Stamp) -> None:
        """The stamp is taken now, because the tree may be gone or replaced by the time that its start is sent."""
        self._stamps[start.id] = stamp

    def is_long(self, start: ActionRequest) -> bool:
        """One that has not been sent can be taken back as freely."""
        return start.id not in self._runs or self._runs[start.id].long

    def dispatches(self) -> dict[Lease, Dispatch]:
        """In the order of each peer's first request. What cannot be sent is answered with a failure."""
        dispatches: dict[Lease, Dispatch] = defaultdict(Dispatch)
        (starts, cancels), stamps, self._stamps = self._engine.take_requests(), self._stamps, {}
        mailbox = self.mailbox
        for start in cancels:
            if run := self._runs.pop(start.id, None):
                dispatches[run.lease].cancels.append(run.id)
        for start in starts:
            if not (lease := self._leases.find(start.action, mailbox.world, start.tree_id)):
                self._refuse(start, self._leases.unknown(start.action, mailbox.world))
                continue
            arguments, problem = (action := lease.actions[start.action]).coerce(start.arguments)
            if problem:
                self._refuse(start, problem)
                continue
            run = LeasedRun(next(lease.run_ids), lease, mailbox, start, arguments, stamps[start.id], action.info.long)
            self._runs[start.id] = dispatches[lease].starts[run.id] = run
        return dispatches

    def send(self) -> list[Lease]:
        dispatches = self.dispatches()
        for lease, dispatch in dispatches.items():
            lease.post(self.mailbox, dispatch)
        return list(dispatches)

    def deliver(self) -> None:
        """In the order in which the actions were started, whichever peer answered first."""
        answers, self.mailbox.answers = self.mailbox.answers, []
        answers.sort(key=lambda answer: answer[0].id)
        for start, result in answers:
            if result.status != "running":
                self._runs.pop(start.id, None)
                self._engine.finish(start.id, _outcome(result))
            elif start.id in self._runs and result.blackboard_updates:
                self._on_updates(start, result.blackboard_updates)

    def cancel_all(self) -> None:
        for run in self._runs.values():
            run.lease.post(self.mailbox, Dispatch(cancels=[run.id]))
        self._runs = {}

    def _refuse(self, start: ActionRequest, error: str) -> None:
        self.mailbox.answers.append((start, ActionResult.defect(0, error)))


def _outcome(result: ActionResult) -> ActionOutcome:
    success = result.status == "success"
    if success and result.result is None and not (result.error or result.blackboard_updates or result.event_type):
        return _PLAIN_SUCCESS
    updates = result.blackboard_updates or {}
    return ActionOutcome(
        success, result.result, result.error, updates, result.event_type, result.event, bool(result.broken)
    )
