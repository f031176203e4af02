"""The turn loop: ask the model, run the tools that it asks for, and ask again until it is done."""

import logging
from collections.abc import Callable

from pie_contracts import ErrorCode, PieError
from pie_contracts.agent.chat import Turn
from pie_kernel.agent.models.selector import ModelSelector
from pie_kernel.agent.prompt.system_prompt import PromptBuilder
from pie_kernel.agent.sessions.entries import TurnFacts
from pie_kernel.agent.sessions.queues import QueueName
from pie_kernel.agent.turn.completion import Completer
from pie_kernel.agent.turn.forced_choice import ForcedChoice
from pie_kernel.agent.turn.recorder import TurnRecorder
from pie_kernel.agent.turn.state import TurnState
from pie_kernel.agent.turn.tool_round import ToolRound
from pie_kernel.calls.access.policy import redact_for
from pie_kernel.calls.unsynced import UNSYNCED

log = logging.getLogger(__name__)


class TurnLoop:
    """Runs one turn, from its first request to its `turn_end` event."""

    def __init__(self, recorder: TurnRecorder, turn: TurnState, max_rounds: int, choice: ForcedChoice | None) -> None:
        self._open_session = recorder.open_session
        self._recorder = recorder
        self._turn = turn
        self._max_rounds = max_rounds
        self._choice = choice

    async def run(self, models: ModelSelector, prompts: PromptBuilder, on_end: Callable[[], None]) -> None:
        open_session, recorder, turn = self._open_session, self._recorder, self._turn
        try:
            self._take("steer")  # What was queued while the session was idle.
            await UNSYNCED.wait()  # The message is on the disk before a model sees it.
            prompt = await prompts.for_turn(open_session, recorder.stamp, turn.work)
            completer = Completer(recorder, turn, models, prompt, self._choice)
            while True:
                result = await self._loop(completer)
                if result.outcome == "completed":
                    await completer.compact_if_due("threshold")
                await UNSYNCED.wait()  # So is the turn, with all that its calls changed, before its end is told.
                if result.outcome != "completed" or turn.work.aborted or self._choice or not self._take_next():
                    break  # A message may have been queued while the turn was being wound up.
        except Exception as cause:  # Most likely a full disk. The session is closed as interrupted on its next use.
            log.exception("A turn failed.")
            error = cause if isinstance(cause, PieError) else PieError(ErrorCode.INTERNAL, str(cause))
            result = Turn(
                session_id=open_session.session.id,
                client_turn_id=turn.id,
                outcome="failed",
                text="",
                error=redact_for(recorder.stamp, error, open_session.events).message,
                error_code=error.code,
            )
        if result.outcome != "completed" or turn.work.aborted:
            result.unsent = open_session.hand_back()
        on_end()
        recorder.publish("turn_end", result.wire())
        turn.ending = result
        turn.ended.set()

    async def _loop(self, completer: Completer) -> Turn:
        recorder, work, rounds = self._recorder, self._turn.work, 0
        while True:
            if isinstance(reply := await completer.next_reply(), Turn):
                return reply
            if self._choice:
                return await ToolRound(reply, recorder, work).run_choice()
            if not reply.tool_calls:
                if work.aborted or not self._open_session.queues.has_messages:
                    return recorder.conclude(reply, "completed")
                recorder.record(reply)
                self._take_next()
                continue
            if (rounds := rounds + 1) > self._max_rounds:
                error = f"Stopped after {self._max_rounds:,} rounds of tool calls. Send another message to go on."
                stopped = reply.model_copy(update={"stop_reason": "error", "error_message": error})
                return recorder.conclude(stopped, "failed", ErrorCode.TOO_LARGE)
            await ToolRound(reply, recorder, work).run()
            if not work.aborted:
                self._take("steer")

    def _take_next(self) -> bool:
        """Move a queued message into the session, when the agent would otherwise stop. False if there is none."""
        return self._take("steer") or self._take("followUp")

    def _take(self, queue: QueueName) -> bool:
        queues, preferences = self._open_session.queues, self._open_session.preferences
        mode = preferences.steering_mode if queue == "steer" else preferences.follow_up_mode
        taken = queues.of(queue)[: None if mode == "all" else 1]
        for item in taken:
            self._recorder.record(item.message, TurnFacts(turn=self._turn.id, queued=item.id), quietly=True)
            queues.remove(item)
            self._turn.work.binding.take_follow_up(item.id)
            self._open_session.publish_queues()
            self._recorder.publish("message_end", {"message": item.message.wire()})
        return bool(taken)
