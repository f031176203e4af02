"""Offering actions to behavior trees, a batch at a time. `pie_sdk.actions` makes this into decorated functions."""

import contextlib
import logging
import math
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator, Sequence
from functools import partial
from typing import NamedTuple, NoReturn, Protocol

import trio

from pie_contracts import ErrorCode, JsonObject, PieError, Stamp
from pie_contracts.workers.trees import (
    ActionBatch,
    ActionInfo,
    ActionResult,
    Leased,
    NextActions,
    RegisterActions,
    ReportActions,
)
from pie_host_process.tasks import Changes, background
from pie_sdk.client import Client, call_passively

log = logging.getLogger(__name__)

_CALLER_ERRORS = (ErrorCode.INVALID_ARGUMENTS, ErrorCode.TOO_LARGE, ErrorCode.FORBIDDEN, ErrorCode.BAD_MESSAGE)
_RETRY_SECONDS = 1.0


class Start(NamedTuple):
    """A tree's request to start an action."""

    id: int
    tree_id: str
    action: str
    arguments: JsonObject
    stamp: Stamp


RunAction = Callable[[Start], Awaitable[ActionResult | None]]
"""None is a success with nothing more to say."""


class ActionExecutor(Protocol):
    """Runs the actions that a lease offers."""

    async def perform(self, batch: ActionBatch, starts: list[Start]) -> list[ActionResult]:
        """Give the results that say more than success, within `ANSWER_SECONDS`. A stepped world waits for them."""

    def abandon(self) -> None:
        """The lease has ended, so cancel every long action. Their ids may be used again."""


class ActionLease:
    """A registration of actions with the tree worker, renewed whenever that restarts. Get one from `offering`."""

    def __init__(self, client: Client, offer: RegisterActions, performer: ActionExecutor, *, passive: bool) -> None:
        self._client = client
        self._passive = passive
        self._offer = offer
        self._performer = performer
        self._id: str | None = None
        self._registering = trio.Lock()

    async def report(self, results: Sequence[ActionResult]) -> None:
        """End long actions, or with "running" only write to their blackboards.

        To be repeatable in a stepped world, await it within your own part of the frame.
        """
        if self._id and results:
            request = ReportActions(lease=self._id, results=list(results))
            with _ignoring_lost_lease():
                await self._client.call("behavior_tree_actions_report", request, frame=True)

    async def change(self, actions: Sequence[ActionInfo]) -> None:
        """Offer these instead. Long actions run on."""
        async with self._registering:
            offer = self._offer.model_copy(update={"actions": list(actions), "lease": self._id})
            if self._id:
                with _ignoring_lost_lease():
                    await self._client.call("behavior_tree_actions_register", offer)
            self._offer = offer.model_copy(update={"lease": None})

    async def _keep(self, task_status: trio.TaskStatus[None]) -> NoReturn:
        await self._register()
        task_status.started()
        while True:
            if self._id:
                await self._serve(self._id)
            try:
                await self._register_when_possible()
            except PieError as error:
                if error.code in _CALLER_ERRORS:
                    raise
                await trio.sleep(_RETRY_SECONDS)  # There is no kernel to give events.

    async def _register_when_possible(self) -> None:
        events = await self._client.events(types=["manifest_changed", "worker_changed"])
        while not await self._register():
            await anext(events)

    async def _register(self) -> bool:
        async with self._registering:
            with _ignoring_lost_lease():
                call = partial(call_passively, self._client) if self._passive else self._client.call
                self._id = Leased.model_validate(await call("behavior_tree_actions_register", self._offer)).lease
        return self._id is not None

    async def _serve(self, lease: str) -> None:
        results: list[ActionResult] = []
        try:
            while True:
                request = NextActions(lease=lease, results=results, compact=True)
                try:
                    answer = await self._client.call("behavior_tree_actions_next", request, frame=True)
                except PieError as error:
                    if error.code in _CALLER_ERRORS:
                        log.error("The results of actions could not be sent. %s", error.message)
                    return
                batch = ActionBatch.model_validate(answer)
                results = await self._performer.perform(batch, _starts_of(batch))
        finally:
            self._id = None
            self._performer.abandon()


def _starts_of(batch: ActionBatch) -> list[Start]:
    if not (columns := batch.columns):
        return []
    stamps = map(batch.stamps.__getitem__, columns.stamp)
    return [*map(Start._make, zip(columns.id, columns.tree_id, columns.action, columns.arguments, stamps, strict=True))]


@contextlib.contextmanager
def _ignoring_lost_lease() -> Iterator[None]:
    """`_keep` registers again after a missing worker or a lost lease."""
    try:
        yield
    except PieError as error:
        if error.code in _CALLER_ERRORS:
            raise


@contextlib.asynccontextmanager
async def offering(
    client: Client,
    actions: Sequence[ActionInfo],
    performer: ActionExecutor,
    *,
    world: str | None = None,
    tree_id: str | None = None,
    passive: bool = False,
) -> AsyncIterator[ActionLease]:
    """Registered on entry if the host has a tree worker, and again whenever one starts. Waiting costs nothing.

    Entry waits while the host's workers are starting, so a worker enters it from a task, not in its lifespan.
    If `passive`, it also waits for something else to start a tree worker that is idle.
    """
    lease = ActionLease(
        client, RegisterActions(actions=list(actions), world=world, tree_id=tree_id), performer, passive=passive
    )
    async with background() as nursery:
        await nursery.start(lease._keep)
        yield lease


class _TaskPerformer:
    """Runs each batch: short actions at once, and long ones in tasks."""

    def __init__(self, run: RunAction, long: set[str], batch_seconds: float, nursery: trio.Nursery) -> None:
        self._run = run
        self._long = long
        self._batch_seconds = batch_seconds
        self._nursery = nursery
        self._running: dict[int, trio.CancelScope] = {}
        self._ended: list[ActionResult] = []
        self._changes = Changes()

    async def perform(self, batch: ActionBatch, starts: list[Start]) -> list[ActionResult]:
        if cancelled := self._running.keys() & batch.cancels:
            for run_id in cancelled:
                self._running[run_id].cancel()
            # One action's `finally` must not undo what the next has begun.
            await self._changes.until(lambda: cancelled.isdisjoint(self._running))
        results, done = [], 0
        with trio.move_on_after(seconds := self._batch_seconds):
            for start in starts:
                if start.action in self._long:
                    scope = self._running[start.id] = trio.CancelScope()
                    self._nursery.start_soon(self._run_long, start, scope)
                    results.append(ActionResult(id=start.id, status="running"))
                elif result := await self._run(start):
                    results.append(result)
                done += 1
            return results
        too_slow = f"A frame's actions did not end within {seconds:g} s. Register a slow one with `long: true`."
        return results + [ActionResult.defect(start.id, too_slow) for start in starts[done:]]

    def abandon(self) -> None:
        for scope in self._running.values():
            scope.cancel()
        self._running, self._ended = {}, []

    async def take_ended(self) -> list[ActionResult]:
        await self._changes.until(lambda: self._ended)
        ended, self._ended = self._ended, []
        return ended

    async def _run_long(self, start: Start, scope: trio.CancelScope) -> None:
        with scope:
            result = await self._run(start) or ActionResult(id=start.id)
            if not scope.cancel_called:
                self._ended.append(result)
        if self._running.get(start.id) is scope:
            del self._running[start.id]
            self._changes.announce()


async def serve_in_tasks(
    client: Client,
    actions: Sequence[ActionInfo],
    run: RunAction,
    on_offered: Callable[[], None],
    *,
    world: str | None = None,
    tree_id: str | None = None,
    batch_seconds: float = math.inf,
) -> None:
    """Offer actions until cancelled. Short ones that a batch has not finished in `batch_seconds` fail."""
    async with background() as nursery:
        performer = _TaskPerformer(run, {each.name for each in actions if each.long}, batch_seconds, nursery)
        async with offering(client, actions, performer, world=world, tree_id=tree_id) as lease:
            on_offered()
            while True:
                await lease.report(await performer.take_ended())
