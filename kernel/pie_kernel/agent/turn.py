"""The turn loop: ask the model, run the tools that it asks for, and ask again until it is done."""

import logging
from collections.abc import Callable
from pathlib import Path
from typing import Any

import trio

from pie_contracts import ErrorCode, PieError, Progress
from pie_contracts.chat import Turn
from pie_contracts.llm import Complete, Delta, ModelFault, ModelInfo
from pie_contracts.messages import AssistantMessage, ToolCall, ToolResultMessage
from pie_kernel.agent import results
from pie_kernel.agent.prompt import system_prompt
from pie_kernel.agent.reply import PartialReply
from pie_kernel.agent.transcript import Transcript
from pie_kernel.calls.call import RoutedCall, own_call
from pie_kernel.calls.path import CallPath
from pie_kernel.core.registry import Registry

log = logging.getLogger(__name__)

MOST_ROUNDS = 200
MOST_RETRIES = 3
_LONGEST_RETRY_WAIT_SECONDS = 120


def retry_delay(error: PieError, attempt: int) -> float | None:
    """How long to wait before retry number `attempt`, or None if there is to be none."""
    if attempt > MOST_RETRIES:
        return None
    if error.code == ErrorCode.OUTCOME_UNKNOWN:  # The llm worker went away. The next call waits for its successor.
        return 0
    fault = ModelFault.model_validate(error.details)
    delay = 2.0 ** (attempt - 1) if fault.retry_after_seconds is None else max(0, fault.retry_after_seconds)
    return delay if fault.retryable and delay <= _LONGEST_RETRY_WAIT_SECONDS else None


class RunningTurn:
    def __init__(
        self, transcript: Transcript, model: ModelInfo, project: Path, path: CallPath, registry: Registry
    ) -> None:
        self.id = transcript.turn_id
        self.streaming: PartialReply | None = None
        self._transcript = transcript
        self._model = model
        self._project = project
        self._path = path
        self._registry = registry
        self._aborted = False
        self._interrupt: Callable[[], None] = lambda: None
        self._ended = trio.Event()
        self._result: Turn | None = None

    def abort(self) -> None:
        self._aborted = True
        self._interrupt()

    async def result(self) -> Turn:
        await self._ended.wait()
        assert self._result
        return self._result

    async def run(self, on_end: Callable[[], None]) -> None:
        session = self._transcript.session
        try:
            await session.sync()
            self._result = await self._loop()
            await session.sync()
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
            reply, error_code = await self._ask_with_retries()
            if reply.stop_reason == "aborted":
                return transcript.conclude(reply, "aborted")
            if reply.stop_reason == "error":
                return transcript.conclude(reply, "failed", error_code)
            if not reply.tool_calls:
                return transcript.conclude(reply, "completed")
            entry = transcript.record(reply)
            for index, asked in enumerate(reply.tool_calls):  # In order, since a later edit may need an earlier one.
                transcript.record(await self._run_tool(transcript.tool_call(entry, index), asked, reply))
        message = f"Stopped after {MOST_ROUNDS} rounds of tool calls. Send another message to go on."
        return transcript.conclude(PartialReply(self._model).so_far("error", message), "failed", ErrorCode.TOO_LARGE)

    async def _call(self, call: RoutedCall) -> Any:
        self._interrupt = call.cancel
        if self._aborted:
            call.cancel()
        return await self._path.run(call)

    async def _ask_with_retries(self) -> tuple[AssistantMessage, str | None]:
        attempt = 0
        while True:
            partial = PartialReply(self._model)
            try:
                return await self._ask(partial), None
            except PieError as error:
                if self._aborted:
                    return partial.so_far("aborted"), None
                lost = error.code == ErrorCode.OUTCOME_UNKNOWN
                broken = partial.so_far("error", "Interrupted: the llm worker stopped." if lost else error.message)
                attempt += 1
                if (delay := retry_delay(error, attempt)) is None:
                    return broken, error.code
            self._transcript.record(broken)
            self._transcript.publish(
                "retry",
                {"attempt": attempt, "maxAttempts": MOST_RETRIES, "delaySeconds": delay, "error": broken.error_message},
            )
            with trio.move_on_after(delay) as wait:
                self._interrupt = wait.cancel
                await trio.sleep_forever()

    async def _ask(self, partial: PartialReply) -> AssistantMessage:
        transcript = self._transcript

        def on_progress(progress: Progress) -> None:
            for delta in map(Delta.model_validate, progress.data or ()):
                partial.add(delta)
                transcript.publish("message_delta", delta.wire(), merge_key=f"{call.id}:{delta.index}")

        request = Complete(
            model=self._model.reference,
            system=system_prompt(self._project),
            messages=transcript.session.messages(),
            tools=[capability for capability in self._registry.capabilities() if capability.kind == "tool"],
        )
        call = own_call("llm_complete", request, transcript.stamp, on_progress)
        self.streaming = partial
        transcript.publish("message_start", {"message": partial.so_far().wire()})
        try:
            return AssistantMessage.model_validate(await self._call(call))
        finally:
            self.streaming = None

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
            return results.succeeded(asked, call.id, await self._call(call))
        except PieError as error:
            return results.failed(asked, call.id, error)
