"""The turn loop: ask the model, run the tools that it asks for, and ask again until it is done."""

import contextlib
import logging
from collections.abc import Callable

import trio

from pie_contracts import ErrorCode, PieError, Progress
from pie_contracts.chat import Turn
from pie_contracts.llm import Complete, Delta, ModelFault, ModelInfo
from pie_contracts.messages import AssistantMessage, ToolCall, ToolResultMessage
from pie_kernel.agent import results
from pie_kernel.agent.compaction import Compactor, Reason
from pie_kernel.agent.conversation import Abortable, Conversation
from pie_kernel.agent.entries import Facts
from pie_kernel.agent.model_choice import ModelChoice, thinking_level
from pie_kernel.agent.prompt import Briefing
from pie_kernel.agent.queues import QueueName
from pie_kernel.agent.reply import PartialReply
from pie_kernel.agent.requests import Requests
from pie_kernel.agent.retries import MOST_RETRIES, retry_delay
from pie_kernel.agent.transcript import Transcript
from pie_kernel.calls.call import RoutedCall

log = logging.getLogger(__name__)

MOST_ROUNDS = 1000


class RunningTurn:
    def __init__(
        self,
        conversation: Conversation,
        transcript: Transcript,
        model: ModelInfo,
        models: ModelChoice,
        briefing: Briefing,
        work: Abortable,
    ) -> None:
        self.id = transcript.turn_id
        self.work = work
        self.model = model
        self._conversation = conversation
        self._transcript = transcript
        self._models = models
        self._briefing = briefing
        self._requests = Requests(conversation.session, transcript.stamp, work)
        self._system = ""
        self._partial: PartialReply | None = None
        self._compaction_failed = False
        self._ended = trio.Event()
        self._result: Turn | None = None

    def streaming(self) -> AssistantMessage | None:
        return self._partial.so_far() if self._partial else None

    async def result(self) -> Turn:
        await self._ended.wait()
        assert self._result
        return self._result

    async def run(self, on_end: Callable[[], None]) -> None:
        session = self._conversation.session
        try:
            self._take("steer")  # What was queued while the session was idle.
            await session.sync()
            self._system = await self._briefing.system_prompt(self._transcript, self.work)
            while True:
                self._result = await self._loop()
                if self._result.outcome == "completed":
                    await self._make_room("threshold")
                await session.sync()
                if self._result.outcome != "completed" or self.work.aborted or not self._take_next():
                    break  # A message may have been queued while the turn was being wound up.
        except Exception as error:  # Most likely a full disk. The session is closed as interrupted on its next use.
            log.exception("A turn failed.")
            code = error.code if isinstance(error, PieError) else ErrorCode.INTERNAL
            self._result = Turn(
                session_id=session.id,
                client_turn_id=self.id,
                outcome="failed",
                text="",
                error=str(error),
                error_code=code,
            )
        on_end()
        self._transcript.publish("turn_end", self._result.wire())
        self._ended.set()

    async def _loop(self) -> Turn:
        transcript = self._transcript
        for _ in range(MOST_ROUNDS):
            self._conversation.tell_of_undos()
            await self._make_room("threshold")
            reply = await self._ask_until_whole()
            if isinstance(reply, Turn):
                return reply
            if not reply.tool_calls and (self.work.aborted or not self._conversation.queues.waiting):
                return transcript.conclude(reply, "completed")
            entry = transcript.record(reply)
            for index, asked in enumerate(reply.tool_calls):  # In order, since a later edit may need an earlier one.
                transcript.record(await self._run_tool(transcript.tool_call(entry, index), asked, reply))
            if not reply.tool_calls:
                self._take_next()
            elif not self.work.aborted:
                self._take("steer")
        message = f"Stopped after {MOST_ROUNDS} rounds of tool calls. Send another message to go on."
        return transcript.conclude(PartialReply(self.model).so_far("error", message), "failed", ErrorCode.TOO_LARGE)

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
            self._transcript.publish("queue_changed", queues.texts().wire())
            self._transcript.publish("message_end", {"message": item.message.wire()})
        return bool(taken)

    def _compactor(self) -> Compactor:
        return Compactor(self._conversation, self.model, self._models.config, self.work)

    async def _make_room(self, reason: Reason) -> bool:
        """A failure has been published, and the turn goes on without trying again."""
        if self._compaction_failed or self.work.aborted or not self._compactor().is_due(reason):
            return False
        self._compaction_failed = True
        with contextlib.suppress(PieError):
            await self._compactor().compact(reason)
            self._compaction_failed = False
        return not self._compaction_failed

    async def _ask_until_whole(self) -> AssistantMessage | Turn:
        """A whole reply, or else the end of the turn."""
        transcript, attempt, compacted = self._transcript, 0, False
        while True:
            partial = PartialReply(self.model)
            try:
                return await self._ask(partial)
            except PieError as failure:
                error = failure
            if self.work.aborted:
                return transcript.conclude(partial.so_far("aborted"), "aborted")
            lost = error.code == ErrorCode.OUTCOME_UNKNOWN
            broken = partial.so_far("error", "Interrupted: the llm worker stopped." if lost else error.message)
            if (
                ModelFault.model_validate(error.details).overflow
                and not compacted
                and self._compactor().is_due("overflow")
            ):
                transcript.record(broken.model_copy(update={"retried": True}))
                going_on = compacted = await self._make_room("overflow")
            else:
                attempt += 1
                delay = retry_delay(error, attempt) if lost or self._conversation.preferences.auto_retry else None
                if delay is None:
                    return transcript.conclude(broken, "failed", error.code)
                transcript.record(broken.model_copy(update={"retried": True}))
                retry = {"attempt": attempt, "maxAttempts": MOST_RETRIES, "delaySeconds": delay}
                transcript.publish("retry", retry | {"error": broken.error_message})
                going_on = await self.work.wait(delay)
            if not going_on:  # Clients have seen this reply end already.
                return transcript.conclude(
                    broken, "aborted" if self.work.aborted else "failed", error.code, quietly=True
                )

    async def _ask(self, partial: PartialReply) -> AssistantMessage:
        transcript, session = self._transcript, self._conversation.session

        def on_progress(progress: Progress) -> None:
            for delta in map(Delta.model_validate, progress.data or ()):
                partial.add(delta)
                transcript.publish("message_delta", delta.wire(), merge_key=f"{session.id}:{delta.index}")

        request = Complete(
            model=self.model.reference,
            config=self._models.config,
            thinking_level=thinking_level(self._conversation, self.model),
            session_id=session.id,
            system=self._system,
            messages=[],
        )
        self._partial = partial
        transcript.publish("message_start", {"message": partial.so_far().wire()})
        try:
            return await self._requests.send(request, self._briefing.tools(), on_progress)
        finally:
            self._partial = None

    async def _run_tool(self, call: RoutedCall, asked: ToolCall, reply: AssistantMessage) -> ToolResultMessage:
        names = {"toolCallId": asked.id, "callId": call.id, "name": asked.name}
        call.on_progress = lambda progress: self._transcript.publish("tool_progress", names | progress.wire())
        self._transcript.publish("tool_start", names | {"arguments": asked.arguments})
        try:
            if reply.stop_reason == "length":
                cause = "the reply was cut off by the token limit, so its calls may be incomplete. Send less at a time"
                raise PieError(ErrorCode.NOT_RUN, f"Not run: {cause}.")
            if asked.arguments_error:
                raise PieError(ErrorCode.INVALID_ARGUMENTS, f"Not run: {asked.arguments_error}")
            return results.succeeded(asked, call.id, await self.work.call(call))
        except PieError as error:
            return results.failed(asked, call.id, error)
