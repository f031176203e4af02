"""Getting one usable reply from the model: through passing faults, a full context and illegal choices."""

import contextlib
from dataclasses import dataclass

from pie_contracts import ErrorCode, JsonObject, PieError, Progress
from pie_contracts.agent.chat import Turn
from pie_contracts.agent.messages import AssistantMessage, Text, UserMessage
from pie_contracts.workers.llm import COMPLETE, Complete, Delta, ModelFault, ModelInfo
from pie_kernel.agent.models.retries import MAX_RETRIES, retry_delay
from pie_kernel.agent.models.selector import ModelSelector, thinking_level
from pie_kernel.agent.prompt.compaction import Compactor, Reason
from pie_kernel.agent.prompt.context import context_tokens, leave_out_old_pictures, message_for_model, request_entries
from pie_kernel.agent.prompt.system_prompt import TurnPrompt, offered
from pie_kernel.agent.sessions.entries import SessionEntry
from pie_kernel.agent.turn.forced_choice import MAX_ATTEMPTS, ForcedChoice
from pie_kernel.agent.turn.recorder import TurnRecorder
from pie_kernel.agent.turn.state import PartialReply, TurnState
from pie_kernel.calls.access.policy import redact_for
from pie_kernel.calls.call import kernel_call
from pie_sdk.bus.peer import OnProgress


@dataclass(frozen=True)
class _Sent:
    """The last request. The llm worker keeps it, so the next need carry only the messages that are new."""

    call_id: str
    entries: list[SessionEntry]
    system: str
    tools: list[JsonObject]


@dataclass
class Completer:
    """Gets one turn's replies. A method that returns a `Turn` has ended the turn, because no reply could be had."""

    _recorder: TurnRecorder
    _turn: TurnState
    _models: ModelSelector
    _prompt: TurnPrompt
    _choice: ForcedChoice | None
    _sent: _Sent | None = None
    _compaction_failed: bool = False

    async def next_reply(self) -> AssistantMessage | Turn:
        self._recorder.open_session.catch_up()
        await self.compact_if_due("threshold")
        return await (self._legal_reply(self._choice) if self._choice else self._whole_reply(None))

    async def compact_if_due(self, reason: Reason) -> bool:
        """Compact the session if that is due, and say whether it was done. After a failure the turn tries no more."""
        if self._compaction_failed or self._turn.work.aborted or not self._compactor().is_due(reason):
            return False
        self._compaction_failed = True
        with contextlib.suppress(PieError):
            await self._compactor().compact(reason)
            self._compaction_failed = False
        return not self._compaction_failed

    def _compactor(self) -> Compactor:
        return Compactor(self._recorder.open_session, self._turn.model, self._models, self._turn.work)

    async def _legal_reply(self, choice: ForcedChoice) -> AssistantMessage | Turn:
        """A reply with exactly one call, which is legal. The others are stored as broken, so their calls never run."""
        recorder, problem = self._recorder, None
        for attempt in range(1, MAX_ATTEMPTS + 1):
            if isinstance(reply := await self._whole_reply(problem), Turn):
                return reply
            if not isinstance(verdict := choice.narrowed(reply), str):
                return verdict
            problem = verdict
            error = f"The model made no legal choice (attempt {attempt} of {MAX_ATTEMPTS}). {problem}"
            broken = reply.model_copy(update={"stop_reason": "error", "error_message": error})
            if attempt < MAX_ATTEMPTS:
                self._announce_retry(broken, attempt, MAX_ATTEMPTS - 1, 0)
        return recorder.conclude(broken, "failed", ErrorCode.NO_LEGAL_CHOICE)

    async def _whole_reply(self, problem: str | None) -> AssistantMessage | Turn:
        recorder, work, attempt, compacted = self._recorder, self._turn.work, 0, False
        while True:
            await self._prompt.situation.catch_up()
            partial = PartialReply(self._turn.model)
            try:
                return await self._ask(partial, problem)
            except PieError as failure:
                error = failure
            if work.aborted:
                return recorder.conclude(partial.so_far("aborted"), "aborted")
            lost = error.code == ErrorCode.OUTCOME_UNKNOWN
            shown = redact_for(recorder.stamp, error, recorder.open_session.events)
            broken = partial.so_far("error", "Interrupted: the llm worker stopped." if lost else shown.message)
            overflow = ModelFault.model_validate(error.details).overflow
            if overflow and not compacted and self._compactor().is_due("overflow"):
                recorder.record(broken.model_copy(update={"retried": True}))
                going_on = compacted = await self.compact_if_due("overflow")
            else:
                attempt += 1
                delay = retry_delay(error, attempt) if lost or recorder.open_session.preferences.auto_retry else None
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

    async def _ask(self, partial: PartialReply, problem: str | None) -> AssistantMessage:
        recorder, session, model = self._recorder, self._recorder.session, self._turn.model

        def on_progress(progress: Progress) -> None:
            for delta in map(Delta.model_validate, progress.data or ()):
                partial.add(delta)
                recorder.publish("message_delta", delta.wire(), merge_key=f"{session.id}:{delta.index}")

        request = Complete(
            model=model.reference,
            config=self._models.config,
            thinking_level=thinking_level(recorder.open_session, model),
            session_id=session.id,
            system=self._prompt.system(),
            messages=[],
        )
        recorder.publish("message_start", {"message": partial.so_far().wire()})
        if self._choice:
            legal = self._choice.legal()
            tools = [offered(entry) for entry in {action.tool: entry for action, entry in legal}.values()]
            request.choose = [action for action, _ in legal]
            request.thinking_level = model.thinking_levels[0]  # Several providers refuse to force a model that thinks.
            if problem:
                correction = f"Your answer was not accepted. {problem} Make exactly one of the legal calls."
                request.messages = [UserMessage(content=[Text(text=correction)])]
        else:
            tools = self._prompt.tools()
        self._turn.partial = partial
        try:
            return await self._send(request, model, tools, on_progress)
        finally:
            self._turn.partial = None

    async def _send(
        self, request: Complete, model: ModelInfo, tools: list[JsonObject], on_progress: OnProgress
    ) -> AssistantMessage:
        """The session's messages go before those of `request`, which are for this once."""
        session, budget = self._recorder.session, self._models.budget
        entries, last = request_entries(session), self._sent

        async def complete(new: list[SessionEntry], **fields: object) -> AssistantMessage:
            body = request.wire()
            body["messages"][:0] = [message.wire() for entry in new if (message := message_for_model(entry))]
            leave_out_old_pictures(body["messages"])
            call = kernel_call(COMPLETE, body | fields, self._recorder.stamp, on_progress)
            reply = await budget.spend(call, self._turn.work.call, model, lambda: context_tokens(session))
            self._sent = None if request.messages else _Sent(call.id, entries, request.system, tools)
            return reply

        self._sent = None
        same = last and last.tools is tools and last.system == request.system
        if last and same and entries[: len(last.entries)] == last.entries:
            try:
                return await complete(entries[len(last.entries) :], continues=last.call_id, system="")
            except PieError as error:
                if error.code != ErrorCode.NOT_FOUND:  # Which means that the worker no longer has it.
                    raise
        return await complete(entries, tools=tools)
