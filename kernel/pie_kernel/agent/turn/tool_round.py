"""Running the tool calls of one reply, and storing their results in call order.

The calls run in batches, one batch after another. A batch is a run of neighbouring calls that may run in parallel, or
else a single call. So a call sees every write that came before it in the reply, and none that came after.
"""

from itertools import takewhile
from typing import Any

import trio

from pie_contracts import ErrorCode, PieError
from pie_contracts.agent.characters import ChosenAction
from pie_contracts.agent.chat import Outcome, Turn
from pie_contracts.agent.messages import AssistantMessage, ToolResultMessage
from pie_contracts.bus.limits import MAX_PARALLEL_CALLS
from pie_host_process.tasks import Changes, background
from pie_kernel.agent.sessions.entries import SessionEntry
from pie_kernel.agent.turn import results
from pie_kernel.agent.turn.abortable import Abortable
from pie_kernel.agent.turn.recorder import TurnRecorder
from pie_kernel.calls.call import RoutedCall


class ToolRound:
    """The tool calls of one reply."""

    def __init__(self, reply: AssistantMessage, recorder: TurnRecorder, work: Abortable) -> None:
        self._reply = reply
        self._asked = reply.tool_calls
        self._recorder = recorder
        self._work = work
        self._pending = recorder.open_session.pending_results
        self._stored = 0
        """How many calls have their result in the session."""
        self._begun = 0
        """How many calls the session says have begun."""

    async def run(self) -> None:
        entry = self._record(self._reply)
        while batch := range(self._stored, self._begun):
            if len(batch) == 1:
                self._record((await self._result(self._start(entry, batch[0]), batch[0]))[0])
            else:
                await self._run_together(entry, batch)

    async def run_choice(self) -> Turn:
        """Run the one call of a forced choice, whose arguments are settled. Its result ends the turn."""
        [asked], call = self._asked, self._start(self._record(self._reply), 0)
        call.written_by_model = False
        told, result = await self._result(call, 0)
        code = told.details.get("errorCode")
        outcome: Outcome = "completed" if not code else "aborted" if self._work.aborted else "failed"
        chosen = ChosenAction(tool=asked.name, arguments=asked.arguments, result=result)
        return self._recorder.conclude(told, outcome, code, choice=chosen)

    def _record(self, message: AssistantMessage | ToolResultMessage) -> SessionEntry:
        """The line that ends a batch also begins the next, so after a crash the file tells which calls were running."""
        self._stored += isinstance(message, ToolResultMessage)
        begins = self._next_batch_size() if self._stored == self._begun else 0
        self._begun += begins
        return self._recorder.record_step(message, begins if self._stored < len(self._asked) else 1)

    def _next_batch_size(self) -> int:
        """It is decided as late as possible, since an earlier call may have changed the tools."""
        rest = self._asked[self._begun : self._begun + MAX_PARALLEL_CALLS]
        if len(rest) < 2:
            return len(rest)
        return len(list(takewhile(lambda asked: self._work.path.runs_in_parallel(asked.name), rest))) or 1

    async def _run_together(self, entry: SessionEntry, batch: range) -> None:
        ended: dict[int, ToolResultMessage] = {}
        changes, asking = Changes(), trio.Lock()

        async def run_one(call: RoutedCall, index: int) -> None:
            call.asking = asking
            told = ended[index] = (await self._result(call, index))[0]
            if index != self._stored:
                self._pending.add(told)
                self._recorder.publish("tool_result_held", {"message": told.wire()})
            while self._stored in ended:
                self._record(ended.pop(self._stored))
            changes.announce()

        async with background() as nursery:
            for index in batch:
                nursery.start_soon(run_one, self._start(entry, index), index)
            await changes.until(lambda: self._stored == batch.stop)
        self._pending.clear()

    def _start(self, entry: SessionEntry, index: int) -> RoutedCall:
        call, asked = self._recorder.tool_call(entry, index), self._asked[index]
        names = {"toolCallId": asked.id, "callId": call.id, "name": asked.name}
        call.on_progress = lambda progress: self._recorder.publish("tool_progress", names | progress.wire())
        self._recorder.publish("tool_start", names | {"arguments": asked.arguments})
        return call

    async def _result(self, call: RoutedCall, index: int) -> tuple[ToolResultMessage, Any]:
        """What the model is told, and the tool's own result."""
        asked = self._asked[index]
        try:
            if self._reply.stop_reason == "length":
                cause = "the reply was cut off by the token limit, so its calls may be incomplete. Send less at a time"
                raise PieError(ErrorCode.NOT_RUN, f"Not run: {cause}.")
            if asked.arguments_error:
                raise PieError(ErrorCode.INVALID_ARGUMENTS, f"Not run: {asked.arguments_error}")
            result = await self._work.call(call)
            return results.succeeded(asked, call, result), result
        except PieError as error:
            return results.failed(asked, call.id, error), None
