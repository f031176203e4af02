"""`piehost ask`."""

from pathlib import Path

import click

from pie_cli.chat_printer import Printer
from pie_cli.chat_turn import open_session, prepare_model, take_turn
from pie_cli.command import host_options, json_option, on_trio, yes_option
from pie_cli.hosts import project_host
from pie_cli.terminal import read_line, show_json
from pie_contracts import ErrorCode, PieError
from pie_contracts.agent.chat import ChatSend, Turn
from pie_sdk import Client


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
    async with project_host(project, port, instance, yes=yes) as client:
        state = await open_session(client, new=new)
        model = await prepare_model(client, state, model, yes=yes)
        request = ChatSend(text=prompt, model=model, session_id=state.session_id)
        turn = await take_turn(client, request, Printer(streaming=not as_json), read_line)
        await _save_levels(client, turn)
    if as_json:
        show_json(turn)


async def _save_levels(client: Client, turn: Turn) -> None:
    """Whatever runs next, such as a commit, expects the turn's work in the project's files."""
    try:
        await client.call("scene_save")
    except PieError as error:
        if error.code != ErrorCode.UNKNOWN_CAPABILITY:  # A host may run no scene worker.
            raise PieError(error.code, error.message, turn.wire()) from None
