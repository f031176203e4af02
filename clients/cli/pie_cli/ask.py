"""`piehost ask`."""

import uuid
from pathlib import Path

import click
import trio

from pie_cli.command import host_options, json_option, on_trio, yes_option
from pie_cli.hosts import model_reference, project_host
from pie_cli.models import ensure_model
from pie_cli.terminal import agree, show, show_json, tell
from pie_contracts import ErrorCode, Event, PieError
from pie_contracts.chat import ChatSend, ChatState, Turn
from pie_contracts.codec import to_json
from pie_contracts.events import RESYNC
from pie_contracts.host import Confirmation
from pie_contracts.messages import ToolResultMessage, text_of
from pie_sdk import Client
from pie_sdk.client import attending

_ABORT_SECONDS = 5


@click.command("ask")
@click.argument("text", nargs=-1, required=True)
@click.option("--model", help="PROFILE/ID, or the path of a GGUF file.")
@click.option("--new", is_flag=True, help="Start a new session instead of going on with the current one.")
@host_options
@yes_option
@json_option
@on_trio
async def ask_command(
    text: tuple[str, ...],
    model: str | None,
    new: bool,
    project: Path | None,
    port: int | None,
    instance: str | None,
    yes: bool,
    as_json: bool,
) -> None:
    """Give the agent one prompt and print its reply. Starts a host if the project has none."""
    if not (prompt := " ".join(text)).strip():
        raise PieError(ErrorCode.INVALID_ARGUMENTS, "The prompt is empty. Say what you want done.")
    async with project_host(project, port, instance) as client:
        state = ChatState.model_validate(await client.call("chat_get_state"))
        model = await ensure_model(client, model_reference(model) or state.model, yes=yes)
        session_id = (await client.call("session_new"))["sessionId"] if new else state.session_id
        request = ChatSend(text=prompt, model=model, session_id=session_id, client_turn_id=str(uuid.uuid4()))
        turn = await _follow_turn(client, request, _Printer(streaming=not as_json))
    if turn.outcome != "completed":
        raise PieError(turn.error_code or ErrorCode.CANCELLED, turn.error or "The turn was aborted.", turn.wire())
    if as_json:
        show_json(turn)


async def _follow_turn(client: Client, request: ChatSend, printer: "_Printer") -> Turn:
    events = await client.events(session_id=request.session_id)
    async with attending(client, request.session_id):
        turn = Turn.model_validate(await client.call("chat_send", request))
        try:
            while not turn.outcome:
                event = await anext(events)
                if event.type == RESYNC:  # The same clientTurnId asks after the turn, and starts no other.
                    turn = Turn.model_validate(await client.call("chat_send", request))
                    printer.missed(turn)
                elif event.type == "notice":
                    tell(str(event.data.get("message")))
                elif event.client_turn_id == request.client_turn_id:
                    printer.print(event)
                    if event.type == "confirmation_requested":
                        await _confirm(client, Confirmation.model_validate(event.data))
                    elif event.type == "turn_end":
                        turn = Turn.model_validate(event.data)
        except trio.Cancelled:
            with trio.move_on_after(_ABORT_SECONDS, shield=True):
                await client.call("chat_abort", {"sessionId": request.session_id})
            raise
    return turn


async def _confirm(client: Client, confirmation: Confirmation) -> None:
    question = f"Allow {confirmation.name} ({confirmation.risk} risk) with {to_json(confirmation.arguments)}?"
    answer = {"confirmationId": confirmation.confirmation_id, "allow": bool(await agree(question))}
    try:
        await client.call("confirmation_answer", answer)
    except PieError as error:
        tell(error.message)


class _Printer:
    """The reply on stdout as it arrives, and what the agent does on stderr."""

    def __init__(self, *, streaming: bool) -> None:
        self._streaming = streaming
        self._mid_line = False

    def print(self, event: Event) -> None:
        data = event.data
        if event.type == "message_delta":
            if self._streaming and data["type"] == "text" and data["text"]:
                show(data["text"], newline=False)
                self._mid_line = not data["text"].endswith("\n")
            return
        self._end_line()
        if event.type == "tool_start":
            tell(f"> {data['name']} {to_json(data['arguments']):.300}", dim=True)
        elif event.type == "message_end" and data["message"].get("isError"):
            tell(f"! {text_of(ToolResultMessage.model_validate(data['message'])):.500}", dim=True)
        elif event.type == "retry":
            tell(f"{data['error']} Trying again ({data['attempt']} of {data['maxAttempts']}).")

    def missed(self, turn: Turn) -> None:
        self._end_line()
        if self._streaming and turn.text:
            show(turn.text)

    def _end_line(self) -> None:
        if self._mid_line:
            show("")
            self._mid_line = False
