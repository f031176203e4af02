"""The peers that have registered actions: what each offers, what it is to be sent, and what it has yet to answer."""

import itertools
import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import lru_cache

import trio

from pie_behavior_tree.actions.registered import RegisteredAction
from pie_contracts import ErrorCode, JsonObject, PieError, Stamp
from pie_contracts.errors import did_you_mean
from pie_contracts.workers.trees import (
    ANSWER_SECONDS,
    LEASE_ENDED,
    ActionBatch,
    ActionResult,
    ActionStart,
    NextActions,
    RegisterActions,
)
from pie_host_process.tasks import Changes
from pie_host_trees.engine import RECORD_ACTION, ActionRequest
from pie_sdk.bus.peer import new_call_id


@dataclass(eq=False)
class Mailbox:
    """A world's end of every lease."""

    world: str
    on_mail: Callable[[], None]
    frame: int = 0
    answers: list[tuple[ActionRequest, ActionResult]] = field(default_factory=list)


@dataclass(slots=True)
class LeasedRun:
    """One run of an action, by the id that its peer knows."""

    id: int
    lease: "Lease"
    mailbox: Mailbox
    start: ActionRequest
    arguments: JsonObject
    stamp: Stamp
    long: bool


@dataclass
class Dispatch:
    """The runs of one world that a peer is to start and to cancel."""

    starts: dict[int, LeasedRun] = field(default_factory=dict)
    cancels: list[int] = field(default_factory=list)


class Lease:
    """One peer's registration of actions. It ends if the peer stops polling."""

    def __init__(self, request: RegisterActions) -> None:
        self.id = new_call_id()
        self.world, self.tree_id = request.world or None, request.tree_id or None
        self.actions = _by_name(request)
        self.changes = Changes()
        self.run_ids = itertools.count(1)
        self._runs: dict[int, LeasedRun] = {}
        self._outbox: dict[Mailbox, Dispatch] = {}
        self._sent: tuple[Mailbox, Dispatch] | None = None
        self._polled = False
        self._life = trio.CancelScope(deadline=trio.current_time() + ANSWER_SECONDS)
        self._cause = f"did not answer within {ANSWER_SECONDS:g} s"

    @property
    def ended(self) -> bool:
        return self._life.cancel_called

    def post(self, mailbox: Mailbox, dispatch: Dispatch) -> None:
        """It joins any dispatch of that world that the peer has not fetched yet."""
        self._runs |= dispatch.starts
        queued = self._outbox.setdefault(mailbox, Dispatch())
        queued.starts |= dispatch.starts
        for run_id in dispatch.cancels:
            run = self._runs.pop(run_id, None)
            if run and not queued.starts.pop(run_id, None) and run.long:
                queued.cancels.append(run_id)
        if not (queued.starts or queued.cancels):
            del self._outbox[mailbox]
        if self.ended:
            self._fail_all()
        self.changes.announce()

    async def answered(self, mailbox: Mailbox) -> None:
        await self.changes.until(lambda: mailbox not in self._outbox and not (self._sent and self._sent[0] is mailbox))

    def receive(self, results: Iterable[ActionResult]) -> set[Mailbox]:
        """The worlds that got something. A result for what has been cancelled is dropped."""
        mailboxes = set()
        for result in results:
            if not (run := self._runs.get(result.id)):
                continue
            if result.status == "running" and not run.long:
                result = ActionResult.defect(run.id, 'It answered "running", but was not registered as `long`.')
            if result.status != "running":
                del self._runs[run.id]
            elif not result.blackboard_updates:
                continue
            run.mailbox.answers.append((run.start, result))
            mailboxes.add(run.mailbox)
        for mailbox in mailboxes:
            mailbox.on_mail()
        return mailboxes

    async def next(self, request: NextActions) -> ActionBatch:
        if self._polled:
            raise PieError(ErrorCode.INVALID_ARGUMENTS, "This lease is being polled already. Poll once at a time.")
        self.receive(request.results)
        if self._sent:
            left_out = self._sent[1].starts.keys() - {result.id for result in request.results}
            self.receive([ActionResult.defect(each, "Its peer gave no result.") for each in left_out])
            self._sent = None
            self.changes.announce()
        self._polled, self._life.deadline = True, math.inf
        try:
            with trio.move_on_after(math.inf if request.wait_seconds is None else request.wait_seconds):
                await self.changes.until(lambda: self._outbox)
        except trio.Cancelled:
            self._cause = "has left"
            self._life.cancel()
            raise
        self._polled, self._life.deadline = False, trio.current_time() + ANSWER_SECONDS
        if not self._outbox:
            return ActionBatch()
        mailbox = next(iter(self._outbox))
        self._sent = mailbox, self._outbox.pop(mailbox)
        return _batch(*self._sent)

    async def live(self) -> None:
        with self._life:
            await trio.sleep_forever()
        self._fail_all()

    def _fail_all(self) -> None:
        self.receive([ActionResult.defect(each, f"The peer that registered it {self._cause}.") for each in self._runs])
        self._outbox, self._sent = {}, None
        self.changes.announce()


def _by_name(request: RegisterActions) -> dict[str, RegisteredAction]:
    actions: dict[str, RegisteredAction] = {}
    for info in request.actions:
        if info.name in actions:
            raise PieError(ErrorCode.INVALID_ARGUMENTS, f'Two actions are named "{info.name}". Rename one.')
        actions[info.name] = RegisteredAction(info)
    return actions


def _batch(mailbox: Mailbox, dispatch: Dispatch) -> ActionBatch:
    runs = dispatch.starts.values()
    stamps = {id(run.stamp): run.stamp for run in runs}
    places = {identity: place for place, identity in enumerate(stamps)}
    starts = [
        ActionStart(
            id=run.id,
            tree_id=run.start.tree_id,
            action=run.start.action,
            arguments=run.arguments,
            stamp=places[id(run.stamp)],
        )
        for run in runs
    ]
    return ActionBatch(
        world=mailbox.world, frame=mailbox.frame, cancels=dispatch.cancels, starts=starts, stamps=list(stamps.values())
    )


class Leases:
    """Every lease, indexed by the actions that it offers."""

    def __init__(self, nursery: trio.Nursery) -> None:
        self.changes = Changes()
        self.unknown = lru_cache(maxsize=64)(self._unknown)
        """The error for a missing action. Finding the nearest word is slow, and a crowd may ask in every frame."""
        self._nursery = nursery
        self._leases: dict[str, Lease] = {}
        self._offers: dict[tuple[str, str | None], list[Lease]] = {}
        """By action and tree, the one that wins first."""

    def named(self, lease_id: str) -> Lease:
        if not (lease := self._leases.get(lease_id)) or lease.ended:
            cause = f"Its poll was cancelled, it went {ANSWER_SECONDS:g} s without one, or the worker restarted"
            raise PieError(LEASE_ENDED, f"This lease has ended. {cause}. Cancel its long actions, and register again.")
        return lease

    def register(self, request: RegisterActions) -> Lease:
        if request.lease:
            lease = self.named(request.lease)
            lease.actions = _by_name(request)
        else:
            lease = Lease(request)
            self._leases[lease.id] = lease
            self._nursery.start_soon(self._keep, lease)
        self._index()
        return lease

    def find(self, action: str, world: str, tree_id: str | None) -> Lease | None:
        for key in ((action, tree_id), (action, None)):
            for lease in self._offers.get(key, ()):
                if lease.world is None or lease.world == world:
                    return lease
        return None

    def offered_in(self, world: str) -> list[tuple[RegisteredAction, Lease]]:
        """Those that win, in order of name."""
        found = [
            (name, lease)
            for name, tree_id in sorted(self._offers, key=lambda key: (key[0], key[1] or ""))
            if (lease := self.find(name, world, tree_id)) and lease.tree_id == tree_id
        ]
        return [(lease.actions[name], lease) for name, lease in found]

    def _unknown(self, action: str, world: str) -> str:
        known = {name for name, tree_id in self._offers if self.find(name, world, tree_id)} - {action}
        hint = did_you_mean(action, [RECORD_ACTION.name, *known]) or " behavior_tree_actions lists those that are."
        return f'No action "{action}" is registered for it in "{world}".{hint}'

    async def _keep(self, lease: Lease) -> None:
        await lease.live()
        del self._leases[lease.id]
        self._index()

    def _index(self) -> None:
        self._offers = {}
        newest_first = reversed(self._leases.values())
        for lease in sorted(newest_first, key=lambda lease: lease.world is None):
            for name in lease.actions:
                self._offers.setdefault((name, lease.tree_id), []).append(lease)
        self.unknown.cache_clear()
        self.changes.announce()
