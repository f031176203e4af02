"""Carrying one engine's requests to whoever offers their actions, and the results back."""

from collections.abc import Callable, Iterable
from operator import itemgetter
from typing import NamedTuple

from pie_contracts import ErrorCode, JsonObject, PieError, Stamp
from pie_contracts.workers.trees import ActionResult
from pie_host_game.tasks import Task, Tasks
from pie_host_game.trees.offers import Batch, Offer, Offers, StillRunning, defect, outcomes_of
from pie_host_trees.engine import ActionOutcome, ActionRequest, TreeEngine
from pie_host_trees.spec.invocation import derived

_PLAIN_SUCCESS = ActionOutcome(success=True)


class _LongRun(NamedTuple):
    start: ActionRequest
    stamp: Stamp
    offer: Offer


class ActionRouter:
    """Each offer has at most one batch of a world's at a time. What is asked meanwhile makes up the next."""

    def __init__(
        self,
        world: str,
        tasks: Tasks,
        engine: TreeEngine,
        offers: Offers,
        on_mail: Callable[[], None],
        on_updates: Callable[[ActionRequest, JsonObject], None],
    ) -> None:
        """`on_updates` is given what a long action writes to the blackboard while it runs."""
        self.frame = 0
        self.stamps: dict[int, Stamp] = {}
        """Of the starts in the engine. Each is taken at once: its tree may be gone or replaced before it is sent."""
        self.queued: dict[Offer, Batch] = {}
        """In the order of each offer's first request."""
        self.busy: dict[Offer, tuple[Batch, Task]] = {}
        self._world, self._tasks, self._engine, self._offers = world, tasks, engine, offers
        self._on_mail, self._on_updates = on_mail, on_updates
        self._long: dict[int, _LongRun] = {}
        self._again: dict[int, ActionRequest] = {}
        """Their offer was lost with its worker, and is expected back."""
        self._answers: list[tuple[int, ActionOutcome]] = []

    @property
    def has_work(self) -> bool:
        return bool(self._answers or self._again) or self._engine.has_requests

    def is_long(self, start: ActionRequest) -> bool:
        """One that has not been sent can be taken back as freely."""
        return start.id in self._long or start.id in self.stamps

    def collect(self) -> None:
        """Queue the engine's requests. What cannot be sent is answered with a failure."""
        starts, cancels = self._engine.take_requests()
        for start in cancels:
            self._cancel(start.id)
        if self._again:
            starts, self._again = [*self._again.values(), *starts], {}
        stamps, self.stamps, world, find = self.stamps, {}, self._world, self._offers.find
        for start in starts:
            run, tree_id, name, given, path = start
            if not (offer := find(name, world, tree_id)):
                self._answers.append((run, defect(self._offers.unknown(name, world))))
                continue
            arguments, problem = derived(given, "coerced", (action := offer.actions[name]).coerce)
            if problem:
                self._answers.append((run, defect(problem)))
                continue
            if action.long:
                self._long[run] = _LongRun(start, stamps[run], offer)
            batch = self.queued.get(offer) or self._queue_for(offer)
            batch.starts.append(start if arguments is given else ActionRequest(run, tree_id, name, arguments, path))
            batch.stamps.append(stamps[run])

    def send(self, offer: Offer) -> None:
        """Its queued batch, unless it has one in hand. That one's end sends it."""
        if offer not in self.busy and (batch := self.queued.pop(offer, None)) and (batch.starts or batch.cancels):
            batch.frame = self.frame
            self.busy[offer] = batch, self._tasks.start(self._perform(offer, batch))

    def receive(self, results: Iterable[ActionResult]) -> None:
        """For long actions. A result for what has been cancelled is dropped."""
        self._answers += outcomes_of(result for result in results if result.id in self._long).items()
        self._on_mail()

    def deliver(self) -> None:
        """In the order in which the actions were started, whoever answered first."""
        answers, self._answers, finish, long = self._answers, [], self._engine.finish, self._long
        answers.sort(key=itemgetter(0))
        for run, outcome in answers:
            if type(outcome) is not StillRunning:
                long.pop(run, None)
                finish(run, outcome)
            elif outcome.updates and run in long:
                self._on_updates(long[run].start, dict(outcome.updates))

    def offer_ended(self, offer: Offer) -> None:
        """Its actions fail. If it was only lost, they start again, but for instant ones that it may have in hand."""
        batches = [self.queued.pop(offer, None)]
        if offer in self.busy and not offer.lost:
            batch, task = self.busy.pop(offer)
            task.cancel()
            batches.append(batch)
        for batch in filter(None, batches):
            self._take_back(offer, batch)
        in_hand = {start.id for start in self.busy[offer][0].starts} if offer in self.busy else set()
        settled = in_hand | {run for run, outcome in self._answers if type(outcome) is not StillRunning}
        runs = [each for run, each in self._long.items() if each.offer is offer and run not in settled]
        self._take_back(offer, Batch(self._world, [run.start for run in runs], [run.stamp for run in runs]))

    def cancel_all(self) -> None:
        for batch in self.queued.values():
            batch.starts, batch.stamps = [], []
        for run in list(self._long):
            self._cancel(run)
        for offer in list(self.queued):
            self.send(offer)

    def _queue_for(self, offer: Offer) -> Batch:
        return self.queued.setdefault(offer, Batch(self._world))

    def _cancel(self, run: int) -> None:
        self._again.pop(run, None)
        long = self._long.pop(run, None)
        for batch in self.queued.values():
            for place, start in enumerate(batch.starts):
                if start.id == run:
                    del batch.starts[place], batch.stamps[place]
                    return
        if long and not long.offer.ended:
            self._queue_for(long.offer).cancels.append(run)

    async def _perform(self, offer: Offer, batch: Batch) -> None:
        try:
            outcomes = await offer.performer.perform(batch)
        except PieError as error:
            del self.busy[offer]
            if error.code == ErrorCode.NOT_RUN:
                self._offers.remove(offer, None)
                self._take_back(offer, batch)
            else:
                self._fail(batch, error.message)
        else:
            del self.busy[offer]
            self._answers += [(start.id, outcomes.get(start.id, _PLAIN_SUCCESS)) for start in batch.starts]
        if offer.ended:
            self.offer_ended(offer)
        self.send(offer)
        self._on_mail()

    def _take_back(self, offer: Offer, batch: Batch) -> None:
        if offer.lost:
            for start, stamp in zip(batch.starts, batch.stamps, strict=True):
                if self._engine.awaits(start.id):
                    self._long.pop(start.id, None)
                    self._again[start.id], self.stamps[start.id] = start, stamp
            self._on_mail()
        else:
            self._fail(batch, f"The peer that registered it {offer.ended}.")

    def _fail(self, batch: Batch, error: str) -> None:
        self._answers += [(start.id, defect(error)) for start in batch.starts]
        self._on_mail()
