"""The turn loop: ask the model, run the tools that it asks for, and ask again until it is done."""

import logging
from collections.abc import Callable

import trio

from pie_contracts import ErrorCode, PieError
from pie_contracts.agent.characters import ChosenAction
from pie_contracts.agent.chat import Outcome, Turn
from pie_contracts.agent.messages import AssistantMessage
from pie_contracts.workers.llm import ModelInfo
from pie_kernel.agent.models.choice import ModelChoice
from pie_kernel.agent.prompt.system_prompt import Brief, Briefing
from pie_kernel.agent.sessions.entries import Facts
from pie_kernel.agent.sessions.open_session import Abortable, Conversation
from pie_kernel.agent.turn.completion import Asker
from pie_kernel.agent.turn.forced_choice import ForcedChoice
from pie_kernel.agent.turn.queues import QueueName
from pie_kernel.agent.turn.tool_round import ToolRound
from pie_kernel.agent.turn.transcript import Transcript
from pie_kernel.calls.access.error_redaction import redact_for

log = logging.getLogger(__name__)


class RunningTurn:
    def __init__(
        self,
        conversation: Conversation,
        transcript: Transcript,
        model: ModelInfo,
        models: ModelChoice,
        work: Abortable,
        most_rounds: int,
        choice: ForcedChoice | None,
    ) -> None:
        self.id = transcript.turn_id
        self.work = work
        self.model = model
        self._conversation = conversation
        self._transcript = transcript
        self._most_rounds = most_rounds
        self._choice = choice
        self._asker = Asker(conversation, transcript, lambda: self.model, models, work)
        self._ended = trio.Event()
        self._result: Turn | None = None

    def streaming(self) -> AssistantMessage | None:
        return self._asker.streaming()

    async def result(self) -> Turn:
        await self._ended.wait()
        assert self._result
        return self._result

    async def run(self, briefing: Briefing, on_end: Callable[[], None]) -> None:
        session = self._conversation.session
        try:
            self._take("steer")  # What was queued while the session was idle.
            await session.sync()
            brief = await briefing.brief(self._conversation, self._transcript, self.work)
            while True:
                self._result = await (self._choose(brief, self._choice) if self._choice else self._loop(brief))
                if self._result.outcome == "completed":
                    await self._asker.make_room("threshold")
                await session.sync()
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
                error=redact_for(self._transcript.stamp, error, self._conversation.events).message,
                error_code=error.code,
            )
        if self._result.outcome != "completed" or self.work.aborted:
            self._result.unsent = self._conversation.hand_back()
        on_end()
        self._transcript.publish("turn_end", self._result.wire())
        self._ended.set()

    async def _prepare(self) -> None:
        self._conversation.catch_up()
        await self._asker.make_room("threshold")

    async def _loop(self, brief: Brief) -> Turn:
        transcript, rounds = self._transcript, 0
        while True:
            await self._prepare()
            if isinstance(reply := await self._asker.whole_reply(brief), Turn):
                return reply
            if not reply.tool_calls:
                if self.work.aborted or not self._conversation.queues.has_messages:
                    return transcript.conclude(reply, "completed")
                transcript.record(reply)
                self._take_next()
                continue
            if (rounds := rounds + 1) > self._most_rounds:
                error = f"Stopped after {self._most_rounds:,} rounds of tool calls. Send another message to go on."
                stopped = reply.model_copy(update={"stop_reason": "error", "error_message": error})
                return transcript.conclude(stopped, "failed", ErrorCode.TOO_LARGE)
            await self._round(reply).run()
            if not self.work.aborted:
                self._take("steer")

    async def _choose(self, brief: Brief, choice: ForcedChoice) -> Turn:
        transcript = self._transcript
        await self._prepare()
        if isinstance(reply := await self._asker.legal_reply(brief, choice), Turn):
            return reply
        [asked] = reply.tool_calls
        told, result = await self._round(reply).run_choice()
        code = told.details.get("errorCode")
        outcome: Outcome = "completed" if not code else "aborted" if self.work.aborted else "failed"
        chosen = ChosenAction(tool=asked.name, arguments=asked.arguments, result=result)
        return transcript.conclude(told, outcome, code, choice=chosen)

    def _take_next(self) -> bool:
        """When the agent would otherwise stop."""
        return self._take("steer") or self._take("followUp")

    def _take(self, queue: QueueName) -> bool:
        queues, preferences = self._conversation.queues, self._conversation.preferences
        mode = preferences.steering_mode if queue == "steer" else preferences.follow_up_mode
        taken = queues.of(queue)[: None if mode == "all" else 1]
        for item in taken:
            self._conversation.session.append("message", message=item.message, pie=Facts(turn=self.id, queued=item.id))
            queues.remove(item)
            self.work.binding.take_follow_up(item.id)
            self._transcript.publish("queue_changed", queues.texts().wire())
            self._transcript.publish("message_end", {"message": item.message.wire()})
        return bool(taken)

    def _round(self, reply: AssistantMessage) -> ToolRound:
        return ToolRound(reply, self._transcript, self.work, self._conversation.held_results)
