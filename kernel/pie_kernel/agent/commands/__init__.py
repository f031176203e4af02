"""Slash commands. They reach the host through its capabilities, as any client would."""

from pie_contracts import PieError
from pie_contracts.agent.chat import ChatState
from pie_contracts.agent.commands import CommandList, CommandResult, RunCommand
from pie_kernel.agent.models.choice import ModelChoice
from pie_sdk import Call, tool


class Commands:
    """The table is imported at its first use, to keep it out of the kernel's start."""

    def __init__(self, models: ModelChoice) -> None:
        self._models = models

    @tool(kind="rpc", ns="chat", read_only=True, summed=True)
    async def command_list(self) -> CommandList:
        """List the slash commands."""
        from pie_kernel.agent.commands.table import COMMANDS

        return CommandList(commands=[command.info for command in COMMANDS.values()])

    @tool(kind="rpc", ns="chat", timeout=0)
    async def command_run(self, args: RunCommand, call: Call) -> CommandResult:
        """Run a slash command. One that fails says why in `text`, with `ok` false."""
        from pie_kernel.agent.commands.invocation import Invocation, escaped
        from pie_kernel.agent.commands.table import find

        name, *rest = args.text.strip().split(maxsplit=1)
        session_id = args.session_id or ChatState.model_validate(await call.call("chat_get_state")).session_id
        invocation = Invocation(call, session_id, "".join(rest), self._models)
        try:
            return await find(name.removeprefix("/"), invocation.argument).run(invocation)
        except PieError as error:
            return invocation.reply(escaped(error.message), ok=False)
