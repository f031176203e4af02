"""The turn loop: ask the model, run the tools that it asks for, and ask again until it is done."""

import logging
from collections.abc import Callable

import trio

from pie_contracts import ErrorCode, PieError
from pie_contracts.agent.characters import ChosenAction
from pie_contracts.agent.chat import Outcome, Turn
from pie_contracts.agent.messages import AssistantMessage
from pie_contracts.workers.llm import ModelInfo
from pie_kernel.agent.models.selector import ModelSelector
from pie_kernel.agent.prompt.system_prompt import PromptBuilder, TurnPrompt
from pie_kernel.agent.sessions.entries import TurnFacts
from pie_kernel.agent.sessions.queues import QueueName
from pie_kernel.agent.turn.abortable import Abortable
from pie_kernel.agent.turn.completion import Completer
from pie_kernel.agent.turn.forced_choice import ForcedChoice
from pie_kernel.agent.turn.recorder import TurnRecorder
from pie_kernel.agent.turn.tool_round import ToolRound
from pie_kernel.calls.access.error_redaction import redact_for
from pie_kernel.calls.unsynced import UNSYNCED

log = logging.getLogger(__name__)


class RunningTurn:
    """One turn, from its first request to its `turn_end` event."""

    def __init__(
        self,
        recorder: TurnRecorder,
        model: ModelInfo,
        models: ModelSelector,
        work: Abortable,
        max_rounds: int,
        choice: ForcedChoice | None,
    ) -> None:
        self.id = recorder.turn_id
        self.work = work
        self.model = model
        self._open_session = recorder.open_session
        self._recorder = recorder
        self._max_rounds = max_rounds
        self._choice = choice
        self._completer = Completer(recorder, lambda: self.model, models, work)
        self._ended = trio.Event()
        self._result: Turn | None = None

    def streaming(self) -> AssistantMessage | None:
        return self._completer.streaming()

    async def result(self) -> Turn:
        await self._ended.wait()
        assert self._result
        return self._result

    async def run(self, prompts: PromptBuilder, on_end: Callable[[], None]) -> None:
        session = self._open_session.session
        try:
            self._take("steer")  # What was queued while the session was idle.
            await UNSYNCED.wait()  # The message is on the disk before a model sees it.
            prompt = await prompts.for_turn(self._open_session, self._recorder.stamp, self.work)
            while True:
                self._result = await (self._choose(prompt, self._choice) if self._choice else self._loop(prompt))
                if self._result.outcome == "completed":
                    await self._completer.compact_if_due("threshold")
                await UNSYNCED.wait()  # So is the turn, with all that its calls changed, before its end is told.
                if self._result.outcome != "completed" or self.work.aborted or self._choice or not self._take_next():
                    break  # A message may have been queued while the turn was being wound up.
        except Exception as cause:  # Most likely a full disk. The session is closed as interrupted on its next use.
            log.exception("A turn failed.")
            error = cause if isinstance(cause, PieError) else PieError(ErrorCode.INTERNAL, str(cause))
            self._result = Turn(
                session_id=session.id,
                client_turn_id=self.id,
                outcome="failed",
                text="",
                error=redact_for(self._recorder.stamp, error, self._open_session.events).message,
                error_code=error.code,
            )
        if self._result.outcome != "completed" or self.work.aborted:
            self._result.unsent = self._open_session.hand_back()
        on_end()
        self._recorder.publish("turn_end", self._result.wire())
        self._ended.set()

    async def _prepare(self) -> None:
        self._open_session.catch_up()
        await self._completer.compact_if_due("threshold")

    async def _loop(self, prompt: TurnPrompt) -> Turn:
        recorder, rounds = self._recorder, 0
        while True:
            await self._prepare()
            if isinstance(reply := await self._completer.whole_reply(prompt), Turn):
                return reply
            if not reply.tool_calls:
                if self.work.aborted or not self._open_session.queues.has_messages:
                    return recorder.conclude(reply, "completed")
                recorder.record(reply)
                self._take_next()
                continue
            if (rounds := rounds + 1) > self._max_rounds:
                error = f"Stopped after {self._max_rounds:,} rounds of tool calls. Send another message to go on."
                stopped = reply.model_copy(update={"stop_reason": "error", "error_message": error})
                return recorder.conclude(stopped, "failed", ErrorCode.TOO_LARGE)
            await ToolRound(reply, recorder, self.work).run()
            if not self.work.aborted:
                self._take("steer")

    async def _choose(self, prompt: TurnPrompt, choice: ForcedChoice) -> Turn:
        recorder = self._recorder
        await self._prepare()
        if isinstance(reply := await self._completer.legal_reply(prompt, choice), Turn):
            return reply
        [asked] = reply.tool_calls
        told, result = await ToolRound(reply, recorder, self.work).run_choice()
        code = told.details.get("errorCode")
        outcome: Outcome = "completed" if not code else "aborted" if self.work.aborted else "failed"
        chosen = ChosenAction(tool=asked.name, arguments=asked.arguments, result=result)
        return recorder.conclude(told, outcome, code, choice=chosen)

    def _take_next(self) -> bool:
        """Move a queued message into the session, when the agent would otherwise stop. False if there is none."""
        return self._take("steer") or self._take("followUp")

    def _take(self, queue: QueueName) -> bool:
        queues, preferences = self._open_session.queues, self._open_session.preferences
        mode = preferences.steering_mode if queue == "steer" else preferences.follow_up_mode
        taken = queues.of(queue)[: None if mode == "all" else 1]
        for item in taken:
            self._recorder.session.append("message", message=item.message, pie=TurnFacts(turn=self.id, queued=item.id))
            queues.remove(item)
            self.work.binding.take_follow_up(item.id)
            self._open_session.publish_queues()
            self._recorder.publish("message_end", {"message": item.message.wire()})
        return bool(taken)
