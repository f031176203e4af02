"""`piehost ask`."""

import click

from pie_cli.chat.printer import Printer
from pie_cli.chat.turn import open_session, prepare_model, take_turn
from pie_cli.host_choice import HostChoice
from pie_cli.hosts import project_host, save_levels
from pie_cli.subcommand import subcommand
from pie_cli.terminal import show_json
from pie_cli.terminal_input import read_line
from pie_contracts import ErrorCode, PieError
from pie_contracts.agent.chat import ChatSend


@subcommand("ask")
@click.argument("text", nargs=-1, required=True)
async def ask_command(
    text: tuple[str, ...], model: str | None, new: bool, host: HostChoice, yes: bool, as_json: bool
) -> None:
    """Give the agent one prompt and print its reply. Starts a host if the project has none."""
    if not (prompt := " ".join(text)).strip():
        raise PieError(ErrorCode.INVALID_ARGUMENTS, "The prompt is empty. Say what you want done.")
    async with project_host(host, yes=yes) as client:
        state = await open_session(client, new=new)
        model = await prepare_model(client, state, model, yes=yes)
        request = ChatSend(text=prompt, model=model, session_id=state.session_id)
        turn = await take_turn(client, request, Printer(streaming=not as_json), read_line)
        try:
            await save_levels(client)
        except PieError as error:
            raise PieError(error.code, error.message, turn.wire()) from None
    if as_json:
        show_json(turn)
