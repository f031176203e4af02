"""One turn as the terminal takes part in it: sending it, showing it, and answering what it asks."""

import contextlib
import uuid

import trio

from pie_cli.chat.printer import Printer
from pie_cli.downloads import ensure_model
from pie_cli.hosts import model_reference
from pie_cli.terminal import tell
from pie_cli.terminal_input import ReadLine
from pie_contracts import ErrorCode, Event, PieError
from pie_contracts.agent.chat import ChatSend, ChatState, InSession, Turn, UnsentMessage
from pie_contracts.agent.questions import SECONDS_PER_QUESTION, AnswerQuestions, Question, QuestionRequest
from pie_contracts.bus.events import RESYNC
from pie_contracts.host.confirmations import MAX_REASON_CHARACTERS, AnswerConfirmation, Confirmation
from pie_contracts.workers.llm import ModelList
from pie_host_process.tasks import background
from pie_sdk import Client
from pie_sdk.client import attending

_ABORT_SECONDS = 5
_SENDING_SECONDS = 1
"""Kept back from a question's time, so that the answers already given reach the host before it gives up."""


async def open_session(client: Client, *, new: bool) -> ChatState:
    session_id = (await client.call("session_new"))["sessionId"] if new else None
    return ChatState.model_validate(await client.call("chat_get_state", InSession(session_id=session_id)))


async def prepare_model(client: Client, state: ChatState, wanted: str | None, *, yes: bool) -> str | None:
    """The model to name, downloaded if need be. None if the session's own will do."""
    if wanted:
        return await ensure_model(client, model_reference(wanted), yes=yes)
    if state.model:
        return await ensure_model(client, state.model.reference, yes=yes) if state.model.download else None
    if ModelList.model_validate(await client.call("model_choices")).default:
        return None  # The session's model is another. The turn will say what is wrong with it.
    return await ensure_model(client, None, yes=yes)


async def take_turn(client: Client, request: ChatSend, printer: Printer, read: ReadLine) -> Turn:
    """Raises unless the turn completes. To abort it, cancel."""
    request = request.model_copy(update={"client_turn_id": str(uuid.uuid4())})
    turn: Turn | None = None
    async with attending(client, request.session_id):
        try:
            turn = await _follow(client, request, printer, read)
        finally:
            if not turn:
                with trio.move_on_after(_ABORT_SECONDS, shield=True), contextlib.suppress(PieError):
                    turn = await _abort(client, request)
            printer.settle()
            tell_unsent(turn.unsent if turn else None)
    assert turn
    if turn.outcome != "completed":
        raise PieError(turn.error_code or ErrorCode.CANCELLED, turn.error or "The turn was aborted.", turn.wire())
    return turn


def tell_unsent(unsent: list[UnsentMessage] | None) -> None:
    for message in unsent or ():
        tell(f"Not sent: {message.display_content or message.text}")


async def _follow(client: Client, request: ChatSend, printer: Printer, read: ReadLine) -> Turn:
    events = await client.events(session_id=request.session_id)
    printer.busy("Thinking")
    turn = Turn.model_validate(await client.call("chat_send", request))
    while not turn.outcome:
        event = await anext(events)
        if event.type == RESYNC:  # The same clientTurnId asks after the turn, and starts no other.
            turn = Turn.model_validate(await client.call("chat_send", request))
            printer.settle()
            printer.write(turn.text or "")
        elif event.type == "notice":
            printer.note(str(event.data.get("message")))
        elif event.client_turn_id != request.client_turn_id:
            continue
        elif event.type == "turn_end":
            turn = Turn.model_validate(event.data)
        elif event.type in ("confirmation_requested", "question_requested"):
            printer.settle()
            await _answer(client, event, read)
        else:
            printer.print(event)
    return turn


async def _abort(client: Client, request: ChatSend) -> Turn | None:
    """Ours may never have begun, and the turn that is running may be another client's."""
    here = InSession(session_id=request.session_id)
    if ChatState.model_validate(await client.call("chat_get_state", here)).client_turn_id != request.client_turn_id:
        return None
    ended = await client.call("chat_abort", here)
    return Turn.model_validate(ended) if ended else None


async def _answer(client: Client, asked: Event, read: ReadLine) -> None:
    """Ask the person, unless and until it is settled without them: by another client, the clock or a restart."""
    key = asked.data.get("confirmationId") or asked.data["questionId"]
    reply: tuple[str, AnswerConfirmation | AnswerQuestions] | None = None

    async def stop_when_settled() -> None:
        async for event in await client.events(asked.cursor, session_id=asked.session_id):
            if event.type == RESYNC or (event.type == "attention_resolved" and event.data["attentionId"] == key):
                nursery.cancel_scope.cancel()

    async with background() as nursery:
        nursery.start_soon(stop_when_settled)
        if asked.type == "confirmation_requested":
            reply = "confirmation_answer", await _confirm(Confirmation.model_validate(asked.data), read)
        else:
            reply = "question_answer", await _ask_questions(QuestionRequest.model_validate(asked.data), read)
    try:
        if reply:
            await client.call(*reply)
        else:
            tell("That no longer needs an answer.", dim=True)
    except PieError as error:
        tell(error.message)


async def _confirm(confirmation: Confirmation, read: ReadLine) -> AnswerConfirmation:
    # Not in the prompt, where a line editor would show only what fits the window.
    tell(confirmation.shown())
    if confirmation.offers_always:
        tell(f'"Always" allows every later {confirmation.name} call in this project, whatever it does.', dim=True)
    choices = "[y]es, [a]lways, [N]o" if confirmation.offers_always else "[y]es, [N]o"
    typed = await read(f"Allow {confirmation.name} ({confirmation.risk} risk)? {choices} or say why not: ")
    word = (typed or "").lower()
    always = word in ("a", "always")
    allow = always or word in ("y", "yes")
    reason = None if allow or word in ("", "n", "no") else (typed or "")[:MAX_REASON_CHARACTERS]
    return AnswerConfirmation(confirmation_id=confirmation.confirmation_id, allow=allow, always=always, reason=reason)


async def _ask_questions(request: QuestionRequest, read: ReadLine) -> AnswerQuestions:
    answers = {}
    for question in request.questions:
        with trio.move_on_after(SECONDS_PER_QUESTION - _SENDING_SECONDS):
            answers[question.id] = await _ask_question(question, read)
    return AnswerQuestions(question_id=request.question_id, answers=answers)


async def _ask_question(question: Question, read: ReadLine) -> str:
    numbered = {str(number): option for number, option in enumerate(question.options, 1)}
    tell("\n".join([question.question, *(f"  {number}. {option}" for number, option in numbered.items())]))
    hint = f"{question.placeholder}; " if question.placeholder else ""
    # An option that is itself a number means itself, not the option in that place.
    meanings = numbered | {option.casefold(): option for option in question.options}
    while typed := await read(f"Answer ({hint}Enter skips): "):
        if question.takes(answer := meanings.get(typed.casefold(), typed)):
            return answer
        tell(f"Choose from 1 to {len(numbered)}.")
    return ""
