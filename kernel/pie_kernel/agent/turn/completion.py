"""Getting one usable reply from the model: through passing faults, a full context and illegal choices."""

import contextlib
from collections.abc import Callable

from pie_contracts import ErrorCode, PieError, Progress
from pie_contracts.agent.chat import Turn
from pie_contracts.agent.messages import AssistantMessage, Text, UserMessage
from pie_contracts.workers.llm import Complete, Delta, ModelFault, ModelInfo
from pie_kernel.agent.models.choice import ModelChoice, thinking_level
from pie_kernel.agent.models.requests import Requests
from pie_kernel.agent.models.retries import MAX_RETRIES, retry_delay
from pie_kernel.agent.prompt.system_prompt import Brief, offered
from pie_kernel.agent.sessions.open_session import Abortable, Conversation
from pie_kernel.agent.turn.compaction import Compactor, Reason
from pie_kernel.agent.turn.forced_choice import MAX_ATTEMPTS, ForcedChoice
from pie_kernel.agent.turn.reply import PartialReply
from pie_kernel.agent.turn.transcript import Transcript
from pie_kernel.calls.access.error_redaction import redact_for


class Asker:
    """A method that may return a `Turn` has then ended the turn, because no reply could be had."""

    def __init__(
        self,
        conversation: Conversation,
        transcript: Transcript,
        model: Callable[[], ModelInfo],
        models: ModelChoice,
        work: Abortable,
    ) -> None:
        self._conversation = conversation
        self._transcript = transcript
        self._model = model
        self._models = models
        self._work = work
        self._requests = Requests(conversation.session, transcript.stamp, work, models.budget)
        self._partial: PartialReply | None = None
        self._compaction_failed = False

    def streaming(self) -> AssistantMessage | None:
        return self._partial.so_far() if self._partial else None

    async def make_room(self, reason: Reason) -> bool:
        """A failure has been published, and the turn goes on without trying again."""
        if self._compaction_failed or self._work.aborted or not self._compactor().is_due(reason):
            return False
        self._compaction_failed = True
        with contextlib.suppress(PieError):
            await self._compactor().compact(reason)
            self._compaction_failed = False
        return not self._compaction_failed

    def _compactor(self) -> Compactor:
        return Compactor(self._conversation, self._model(), self._models, self._work)

    async def legal_reply(self, brief: Brief, choice: ForcedChoice) -> AssistantMessage | Turn:
        """A reply with exactly one call, which is legal. The others are stored as broken, so their calls never run."""
        transcript, problem = self._transcript, None
        for attempt in range(1, MAX_ATTEMPTS + 1):
            if isinstance(reply := await self.whole_reply(brief, choice, problem), Turn):
                return reply
            if not isinstance(verdict := choice.narrowed(reply), str):
                return verdict
            problem = verdict
            error = f"The model made no legal choice (attempt {attempt} of {MAX_ATTEMPTS}). {problem}"
            broken = reply.model_copy(update={"stop_reason": "error", "error_message": error})
            if attempt < MAX_ATTEMPTS:
                self._announce_retry(broken, attempt, MAX_ATTEMPTS - 1, 0)
        return transcript.conclude(broken, "failed", ErrorCode.NO_LEGAL_CHOICE)

    async def whole_reply(
        self, brief: Brief, choice: ForcedChoice | None = None, problem: str | None = None
    ) -> AssistantMessage | Turn:
        transcript, work, attempt, compacted = self._transcript, self._work, 0, False
        while True:
            await brief.situation.catch_up()
            partial = PartialReply(self._model())
            try:
                return await self._ask(partial, brief, choice, problem)
            except PieError as failure:
                error = failure
            if work.aborted:
                return transcript.conclude(partial.so_far("aborted"), "aborted")
            lost = error.code == ErrorCode.OUTCOME_UNKNOWN
            shown = redact_for(transcript.stamp, error, self._conversation.events)
            broken = partial.so_far("error", "Interrupted: the llm worker stopped." if lost else shown.message)
            overflow = ModelFault.model_validate(error.details).overflow
            if overflow and not compacted and self._compactor().is_due("overflow"):
                transcript.record(broken.model_copy(update={"retried": True}))
                going_on = compacted = await self.make_room("overflow")
            else:
                attempt += 1
                delay = retry_delay(error, attempt) if lost or self._conversation.preferences.auto_retry else None
                if delay is None:
                    return transcript.conclude(broken, "failed", error.code)
                self._announce_retry(broken, attempt, MAX_RETRIES, delay)
                going_on = await work.wait(delay)
            if not going_on:  # Clients have seen this reply end already.
                return transcript.conclude(broken, "aborted" if work.aborted else "failed", error.code, quietly=True)

    def _announce_retry(self, broken: AssistantMessage, attempt: int, most: int, delay: float) -> None:
        self._transcript.record(broken.model_copy(update={"retried": True}))
        retry = {"attempt": attempt, "maxAttempts": most, "delaySeconds": delay, "error": broken.error_message}
        self._transcript.publish("retry", retry)

    async def _ask(
        self, partial: PartialReply, brief: Brief, choice: ForcedChoice | None, problem: str | None
    ) -> AssistantMessage:
        transcript, session, model = self._transcript, self._conversation.session, self._model()

        def on_progress(progress: Progress) -> None:
            for delta in map(Delta.model_validate, progress.data or ()):
                partial.add(delta)
                transcript.publish("message_delta", delta.wire(), merge_key=f"{session.id}:{delta.index}")

        request = Complete(
            model=model.reference,
            config=self._models.config,
            thinking_level=thinking_level(self._conversation, model),
            session_id=session.id,
            system=brief.system(),
            messages=[],
        )
        transcript.publish("message_start", {"message": partial.so_far().wire()})
        if choice:
            legal = choice.legal()
            tools = [offered(entry) for entry in {action.tool: entry for action, entry in legal}.values()]
            request.choose = [action for action, _ in legal]
            request.thinking_level = model.thinking_levels[0]  # Several providers refuse to force a model that thinks.
            if problem:
                correction = f"Your answer was not accepted. {problem} Make exactly one of the legal calls."
                request.messages = [UserMessage(content=[Text(text=correction)])]
        else:
            tools = brief.tools()
        self._partial = partial
        try:
            return await self._requests.send(request, model, tools, on_progress)
        finally:
            self._partial = None
