"""Slash commands. They reach the host through its capabilities, as any client would.

The table of commands is imported at its first use, to keep it out of a host's start.
"""

from pie_contracts import PieError
from pie_contracts.agent.chat import ChatState
from pie_contracts.agent.commands import CommandList, CommandResult, RunCommand
from pie_sdk import Call, tool


@tool(kind="rpc", ns="chat", read_only=True, summed=True)
async def command_list() -> CommandList:
    """List the slash commands."""
    from pie_host_chat.commands.table import COMMANDS

    return CommandList(commands=[command.info for command in COMMANDS.values()])


@tool(kind="rpc", ns="chat", timeout=0, stateless=True)
async def command_run(args: RunCommand, call: Call) -> CommandResult:
    """Run a slash command. One that fails says why in `text`, with `ok` false."""
    from pie_host_chat.commands.context import CommandContext, escaped
    from pie_host_chat.commands.table import find

    name, *rest = args.text.strip().split(maxsplit=1)
    session_id = args.session_id or ChatState.model_validate(await call.call("chat_get_state")).session_id
    context = CommandContext(call, session_id, "".join(rest))
    try:
        return await find(name.removeprefix("/"), context.argument).run(context)
    except PieError as error:
        return context.reply(escaped(error.message), ok=False)
