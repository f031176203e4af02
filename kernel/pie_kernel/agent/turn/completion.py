"""Getting one usable reply from the model: through passing faults, a full context and illegal choices."""

import contextlib
from collections.abc import Callable

from pie_contracts import ErrorCode, PieError, Progress
from pie_contracts.agent.chat import Turn
from pie_contracts.agent.messages import AssistantMessage, ReplyBlock, StopReason, Text, Thinking, UserMessage
from pie_contracts.workers.llm import Complete, Delta, ModelFault, ModelInfo
from pie_kernel.agent.models.requests import TurnRequests
from pie_kernel.agent.models.retries import MAX_RETRIES, retry_delay
from pie_kernel.agent.models.selector import ModelSelector, thinking_level
from pie_kernel.agent.prompt.compaction import Compactor, Reason
from pie_kernel.agent.prompt.system_prompt import TurnPrompt, offered
from pie_kernel.agent.turn.abortable import Abortable
from pie_kernel.agent.turn.forced_choice import MAX_ATTEMPTS, ForcedChoice
from pie_kernel.agent.turn.recorder import TurnRecorder
from pie_kernel.calls.access.error_redaction import redact_for


class PartialReply:
    """A reply that is still arriving, put together from its deltas."""

    def __init__(self, model: ModelInfo) -> None:
        self._empty = AssistantMessage(api=model.api, provider=model.provider, model=model.id)
        self._blocks: dict[int, list[Delta]] = {}

    def add(self, delta: Delta) -> None:
        self._blocks.setdefault(delta.index, []).append(delta)

    def so_far(self, stop_reason: StopReason = "stop", error: str | None = None) -> AssistantMessage:
        """Its text and thinking. Half a tool call is of no use to anyone."""
        content: list[ReplyBlock] = []
        for deltas in self._blocks.values():
            text = "".join(delta.text for delta in deltas)
            if deltas[0].type != "toolCall":
                content.append(Text(text=text) if deltas[0].type == "text" else Thinking(thinking=text))
        return self._empty.model_copy(update={"content": content, "stop_reason": stop_reason, "error_message": error})


class Completer:
    """Gets one turn's replies. A method that returns a `Turn` has ended the turn, because no reply could be had."""

    def __init__(
        self, recorder: TurnRecorder, model: Callable[[], ModelInfo], models: ModelSelector, work: Abortable
    ) -> None:
        self._open_session = recorder.open_session
        self._recorder = recorder
        self._model = model
        self._models = models
        self._work = work
        self._requests = TurnRequests(recorder.session, recorder.stamp, work, models.budget)
        self._partial: PartialReply | None = None
        self._compaction_failed = False

    def streaming(self) -> AssistantMessage | None:
        return self._partial.so_far() if self._partial else None

    async def compact_if_due(self, reason: Reason) -> bool:
        """Compact the session if that is due, and say whether it was done. After a failure the turn tries no more."""
        if self._compaction_failed or self._work.aborted or not self._compactor().is_due(reason):
            return False
        self._compaction_failed = True
        with contextlib.suppress(PieError):
            await self._compactor().compact(reason)
            self._compaction_failed = False
        return not self._compaction_failed

    def _compactor(self) -> Compactor:
        return Compactor(self._open_session, self._model(), self._models, self._work)

    async def legal_reply(self, prompt: TurnPrompt, choice: ForcedChoice) -> AssistantMessage | Turn:
        """A reply with exactly one call, which is legal. The others are stored as broken, so their calls never run."""
        recorder, problem = self._recorder, None
        for attempt in range(1, MAX_ATTEMPTS + 1):
            if isinstance(reply := await self.whole_reply(prompt, choice, problem), Turn):
                return reply
            if not isinstance(verdict := choice.narrowed(reply), str):
                return verdict
            problem = verdict
            error = f"The model made no legal choice (attempt {attempt} of {MAX_ATTEMPTS}). {problem}"
            broken = reply.model_copy(update={"stop_reason": "error", "error_message": error})
            if attempt < MAX_ATTEMPTS:
                self._announce_retry(broken, attempt, MAX_ATTEMPTS - 1, 0)
        return recorder.conclude(broken, "failed", ErrorCode.NO_LEGAL_CHOICE)

    async def whole_reply(
        self, prompt: TurnPrompt, choice: ForcedChoice | None = None, problem: str | None = None
    ) -> AssistantMessage | Turn:
        recorder, work, attempt, compacted = self._recorder, self._work, 0, False
        while True:
            await prompt.situation.catch_up()
            partial = PartialReply(self._model())
            try:
                return await self._ask(partial, prompt, choice, problem)
            except PieError as failure:
                error = failure
            if work.aborted:
                return recorder.conclude(partial.so_far("aborted"), "aborted")
            lost = error.code == ErrorCode.OUTCOME_UNKNOWN
            shown = redact_for(recorder.stamp, error, self._open_session.events)
            broken = partial.so_far("error", "Interrupted: the llm worker stopped." if lost else shown.message)
            overflow = ModelFault.model_validate(error.details).overflow
            if overflow and not compacted and self._compactor().is_due("overflow"):
                recorder.record(broken.model_copy(update={"retried": True}))
                going_on = compacted = await self.compact_if_due("overflow")
            else:
                attempt += 1
                delay = retry_delay(error, attempt) if lost or self._open_session.preferences.auto_retry else None
                if delay is None:
                    return recorder.conclude(broken, "failed", error.code)
                self._announce_retry(broken, attempt, MAX_RETRIES, delay)
                going_on = await work.wait(delay)
            if not going_on:  # Clients have seen this reply end already.
                return recorder.conclude(broken, "aborted" if work.aborted else "failed", error.code, quietly=True)

    def _announce_retry(self, broken: AssistantMessage, attempt: int, limit: int, delay: float) -> None:
        self._recorder.record(broken.model_copy(update={"retried": True}))
        retry = {"attempt": attempt, "maxAttempts": limit, "delaySeconds": delay, "error": broken.error_message}
        self._recorder.publish("retry", retry)

    async def _ask(
        self, partial: PartialReply, prompt: TurnPrompt, choice: ForcedChoice | None, problem: str | None
    ) -> AssistantMessage:
        recorder, session, model = self._recorder, self._open_session.session, self._model()

        def on_progress(progress: Progress) -> None:
            for delta in map(Delta.model_validate, progress.data or ()):
                partial.add(delta)
                recorder.publish("message_delta", delta.wire(), merge_key=f"{session.id}:{delta.index}")

        request = Complete(
            model=model.reference,
            config=self._models.config,
            thinking_level=thinking_level(self._open_session, model),
            session_id=session.id,
            system=prompt.system(),
            messages=[],
        )
        recorder.publish("message_start", {"message": partial.so_far().wire()})
        if choice:
            legal = choice.legal()
            tools = [offered(entry) for entry in {action.tool: entry for action, entry in legal}.values()]
            request.choose = [action for action, _ in legal]
            request.thinking_level = model.thinking_levels[0]  # Several providers refuse to force a model that thinks.
            if problem:
                correction = f"Your answer was not accepted. {problem} Make exactly one of the legal calls."
                request.messages = [UserMessage(content=[Text(text=correction)])]
        else:
            tools = prompt.tools()
        self._partial = partial
        try:
            return await self._requests.send(request, model, tools, on_progress)
        finally:
            self._partial = None
