"""Writing a turn down, and closing one that was interrupted."""

from pie_contracts import ErrorCode, JsonObject, PieError
from pie_contracts.agent.characters import ChosenAction
from pie_contracts.agent.chat import Outcome, Turn, UnsentMessage
from pie_contracts.agent.messages import AssistantMessage, Message, ToolCall, ToolResultMessage, text_of
from pie_contracts.bus.wire import AUTHORED
from pie_kernel.agent.sessions.entries import SessionEntry, TurnFacts, ancestry
from pie_kernel.agent.sessions.file import Session
from pie_kernel.agent.sessions.open_session import OpenSession
from pie_kernel.agent.turn import results
from pie_kernel.calls.call import RoutedCall
from pie_kernel.calls.path import CallPath

_RECALL_SECONDS = 10


class TurnRecorder:
    """Writes each message of one turn to the session's file, and then publishes it as an event."""

    def __init__(self, open_session: OpenSession, turn_id: str, world: str = AUTHORED) -> None:
        self.open_session = open_session
        self.session = open_session.session
        self.turn_id = turn_id
        self.stamp = self.session.stamp.model_copy(update={"turn": turn_id, "world": world})

    def publish(self, event_type: str, data: JsonObject, merge_key: str | None = None) -> None:
        self.open_session.publish(event_type, data, self.turn_id, merge_key)

    def record(self, message: Message, facts: TurnFacts | None = None, *, quietly: bool = False) -> SessionEntry:
        entry = self.session.append("message", message=message, pie=facts or TurnFacts(turn=self.turn_id))
        if not quietly:
            self.publish("message_end", {"message": entry.data["message"]})
        return entry

    def record_step(self, message: AssistantMessage | ToolResultMessage, begins: int) -> SessionEntry:
        """Record a reply or a result, and that `begins` more of the reply's calls start now."""
        return self.record(message, TurnFacts(turn=self.turn_id, begins=None if begins == 1 else begins))

    def conclude(
        self,
        last: AssistantMessage | ToolResultMessage,
        outcome: Outcome,
        error_code: str | None = None,
        *,
        choice: ChosenAction | None = None,
        quietly: bool = False,
    ) -> Turn:
        """The last message and the turn's outcome are one line, so that a crash cannot come between them."""
        facts = TurnFacts(turn=self.turn_id, outcome=outcome, error_code=error_code, choice=choice)
        return turn_of(self.session, self.record(last, facts, quietly=quietly), facts)

    def tool_call(self, entry: SessionEntry, index: int) -> RoutedCall:
        """The call to make. Its id follows from its place in the file, so a later kernel can ask what became of it."""
        assert isinstance(entry.message, AssistantMessage)
        asked = entry.message.tool_calls[index]
        stamp = self.stamp.model_copy(update={"origin": "model"})
        call_id = f"{self.session.id}.{entry.id}.{index}"
        return RoutedCall(call_id, asked.name, asked.arguments, stamp, caller="agent", written_by_model=True)

    async def close_as_interrupted(
        self, last: SessionEntry, path: CallPath | None, unsent: list[UnsentMessage] | None
    ) -> None:
        """End a turn that its kernel did not live to end. Each of its tool calls gets exactly one result."""
        later = self.session.branch[self.session.branch.index(last) + 1 :]
        if any(isinstance(entry.message, AssistantMessage) for entry in later):
            return  # Another program has carried the session on.
        answered = begun = 0
        for entry in reversed(self.session.branch):
            if isinstance(entry.message, ToolResultMessage):
                answered, begun = answered + 1, begun + entry.begins
            elif entry.type == "message":
                if isinstance(entry.message, AssistantMessage) and entry.message.whole:
                    await self._answer_the_rest(entry, answered, begun + entry.begins, path)
                break
        reply = AssistantMessage(stop_reason="aborted", error_message="Interrupted: the host stopped during this turn.")
        facts = TurnFacts(turn=self.turn_id, outcome="aborted", interrupted=True)
        turn = turn_of(self.session, self.record(reply, facts), facts)
        self.publish("turn_end", turn.model_copy(update={"unsent": unsent}).wire())

    async def _answer_the_rest(self, entry: SessionEntry, answered: int, begun: int, path: CallPath | None) -> None:
        assert isinstance(entry.message, AssistantMessage)
        finished = self.open_session.pending_results.by_call_id()
        for index, asked in enumerate(entry.message.tool_calls[answered:], start=answered):
            call = self.tool_call(entry, index)
            if index >= begun:
                self.record(results.failed(asked, call.id, _not_run()))
            else:
                result = finished.get(call.id) or await _recalled(call, asked, path)
                self.record_step(result, 0 if index + 1 < begun else 1)
        self.open_session.pending_results.clear()


def _not_run() -> PieError:
    return PieError(ErrorCode.NOT_RUN, "Not run: the host was interrupted first.")


async def _recalled(call: RoutedCall, asked: ToolCall, path: CallPath | None) -> ToolResultMessage:
    """What became of a call that was running, as far as its worker's journal knows."""
    call.replay, call.timeout = "recall", _RECALL_SECONDS
    if path:
        try:
            return results.succeeded(asked, call, await path.run(call))
        except PieError as answer:
            if answer.code == ErrorCode.NOT_RUN:
                return results.failed(asked, call.id, _not_run())
    unknown = PieError(ErrorCode.OUTCOME_UNKNOWN, "Interrupted, and may have applied. Check before you repeat it.")
    return results.failed(asked, call.id, unknown)


def turn_of(session: Session, entry: SessionEntry, facts: TurnFacts) -> Turn:
    """The turn that this entry ended: its last reply, or the result of the action that it chose."""
    latest_first = reversed(ancestry(entry)) if facts.choice else [entry]
    reply = next((e.message for e in latest_first if isinstance(e.message, AssistantMessage)), AssistantMessage())
    failed = entry.message if facts.error_code and isinstance(entry.message, ToolResultMessage) else None
    return Turn(
        session_id=session.id,
        client_turn_id=facts.turn,
        outcome=facts.outcome,
        text=text_of(reply),
        error=text_of(failed) if failed else reply.error_message,
        error_code=facts.error_code,
        interrupted=facts.interrupted,
        choice=facts.choice,
        position=entry.id,
    )
