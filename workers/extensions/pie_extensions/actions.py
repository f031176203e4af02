"""The actions that one extension offers to behavior trees."""

from collections.abc import Awaitable, Callable

import trio
from pydantic import ValidationError

from pie_contracts import PieError, Stamp
from pie_contracts.model import JsonObject
from pie_contracts.workers.trees import ANSWER_SECONDS, ActionBatch, ActionInfo, ActionResult, ActionStart
from pie_host_javascript.actions import sendable
from pie_host_javascript.sandbox import unreadable
from pie_host_process.tasks import background
from pie_sdk import Client
from pie_sdk.bus.action_lease import ActionLease, offering

Act = Callable[[JsonObject, Stamp], Awaitable[object]]

_BATCH_SECONDS = ANSWER_SECONDS - 1
_TOO_SLOW = f"A frame's actions did not end within {_BATCH_SECONDS:g} s. Register a slow one with `long: true`."


class ExtensionPerformer:
    """Runs the actions of one lease in an extension."""

    _lease: ActionLease
    _nursery: trio.Nursery

    def __init__(self, act: Act, scope: str | None, actions: list[ActionInfo]) -> None:
        self.offered = trio.Event()
        self._act = act
        self._scope = scope
        self._actions = actions
        self._long = {action.name for action in actions if action.long}
        self._running: dict[int, trio.CancelScope] = {}

    async def serve(self, client: Client) -> None:
        try:
            async with (
                background() as self._nursery,
                offering(client, self._actions, self, tree_id=self._scope) as self._lease,
            ):
                self.offered.set()
                await trio.sleep_forever()
        finally:
            self.offered.set()

    async def perform(self, batch: ActionBatch) -> list[ActionResult]:
        for cancelled in batch.cancels:
            if scope := self._running.pop(cancelled, None):
                scope.cancel()
        results: list[ActionResult] = []
        with trio.move_on_after(_BATCH_SECONDS):
            for start in batch.starts:
                if start.action in self._long:
                    scope = self._running[start.id] = trio.CancelScope()
                    self._nursery.start_soon(self._run_long, start, batch.stamps[start.stamp], scope)
                    results.append(ActionResult(id=start.id, status="running"))
                else:
                    results.append(await self._run(start, batch.stamps[start.stamp]))
        late = batch.starts[len(results) :]
        return results + [ActionResult.defect(start.id, _TOO_SLOW) for start in late]

    def abandon(self) -> None:
        for scope in self._running.values():
            scope.cancel()
        self._running = {}

    async def _run_long(self, start: ActionStart, stamp: Stamp, scope: trio.CancelScope) -> None:
        with scope:
            result = await self._run(start, stamp)
            if not scope.cancel_called:
                del self._running[start.id]
                await self._lease.report([result])

    async def _run(self, start: ActionStart, stamp: Stamp) -> ActionResult:
        try:
            answer = await self._act({"start": start.wire(), "scope": self._scope}, stamp)
            return sendable(ActionResult.model_validate(answer).model_copy(update={"id": start.id}))
        except ValidationError as error:
            return ActionResult.defect(start.id, unreadable(error).message)
        except PieError as error:
            return ActionResult.defect(start.id, error.message)
