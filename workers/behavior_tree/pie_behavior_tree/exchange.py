"""Carrying one engine's requests to the peers that run its actions, and their results back."""

from collections import defaultdict
from collections.abc import Callable
from functools import lru_cache

from pie_behavior_tree.leases import Lease, Leases, Mailbox, Parcel, Run
from pie_contracts import Stamp
from pie_contracts.model import JsonObject
from pie_contracts.workers.trees import ActionResult
from pie_host_trees.engine import Engine, Outcome, Start

_PLAIN_SUCCESS = Outcome(success=True)


class Exchange:
    def __init__(
        self, engine: Engine, leases: Leases, mailbox: Mailbox, on_news: Callable[[Start, JsonObject], None]
    ) -> None:
        """`on_news` is given what a long action writes to the blackboard while it runs."""
        self.mailbox = mailbox
        self._engine = engine
        self._leases = leases
        self._on_news = on_news
        self._stamps: dict[int, Stamp] = {}
        self._runs: dict[int, Run] = {}
        # Finding the nearest word is slow, and a crowd may ask for a missing action in every frame.
        self._unknown = lru_cache(maxsize=64)(lambda action, _offers: leases.unknown(action, mailbox.world))

    @property
    def has_work(self) -> bool:
        return bool(self.mailbox.answers) or self._engine.has_requests

    def expect(self, start: Start, stamp: Stamp) -> None:
        """The stamp is taken now, because the tree may be gone or replaced by the time that its start is sent."""
        self._stamps[start.id] = stamp

    def is_long(self, start: Start) -> bool:
        """One that has not been sent can be taken back as freely."""
        return start.id not in self._runs or self._runs[start.id].long

    def parcels(self) -> dict[Lease, Parcel]:
        """In the order of each peer's first request. What cannot be sent is answered with a failure."""
        parcels: dict[Lease, Parcel] = defaultdict(Parcel)
        (starts, cancels), stamps, self._stamps = self._engine.take_requests(), self._stamps, {}
        mailbox = self.mailbox
        for start in cancels:
            if run := self._runs.pop(start.id, None):
                parcels[run.lease].cancels.append(run.id)
        for start in starts:
            if not (lease := self._leases.find(start.action, mailbox.world, start.tree_id)):
                self._refuse(start, self._unknown(start.action, self._leases.generation))
                continue
            arguments, misfit = (action := lease.actions[start.action]).fit(start.arguments)
            if misfit:
                self._refuse(start, misfit)
            else:
                run = self._runs[start.id] = lease.run_for(mailbox, start, arguments, stamps[start.id], action)
                parcels[lease].starts[run.id] = run
        return parcels

    def send(self) -> list[Lease]:
        parcels = self.parcels()
        for lease, parcel in parcels.items():
            lease.post(self.mailbox, parcel)
        return list(parcels)

    def deliver(self) -> None:
        """In the order in which the actions were started, whichever peer answered first."""
        answers, self.mailbox.answers = self.mailbox.answers, []
        answers.sort(key=lambda answer: answer[0].id)
        for start, result in answers:
            if result.status != "running":
                self._runs.pop(start.id, None)
                self._engine.finish(start.id, _outcome(result))
            elif start.id in self._runs and result.blackboard_updates:
                self._on_news(start, result.blackboard_updates)

    def cancel_all(self) -> None:
        parcels: dict[Lease, Parcel] = defaultdict(Parcel)
        for run in self._runs.values():
            parcels[run.lease].cancels.append(run.id)
        self._runs = {}
        for lease, parcel in parcels.items():
            lease.post(self.mailbox, parcel)

    def _refuse(self, start: Start, error: str) -> None:
        self.mailbox.answers.append((start, ActionResult.defect(0, error)))


def _outcome(result: ActionResult) -> Outcome:
    success = result.status == "success"
    if success and result.result is None and not (result.error or result.blackboard_updates or result.event_type):
        return _PLAIN_SUCCESS
    updates = result.blackboard_updates or {}
    return Outcome(success, result.result, result.error, updates, result.event_type, result.event, bool(result.broken))
