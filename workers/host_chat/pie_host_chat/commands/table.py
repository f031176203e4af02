"""Every command, and /help."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass

from pie_contracts import ErrorCode, PieError
from pie_contracts.agent.commands import CommandInfo, CommandResult
from pie_contracts.errors import did_you_mean
from pie_host_chat.commands import changes, checks, project, sessions
from pie_host_chat.commands.context import CommandContext, bullets


@dataclass(frozen=True)
class Command:
    """One slash command."""

    name: str
    parameter: str
    """In capitals, any text. Otherwise the one word that the command takes, if any."""
    run: Callable[[CommandContext], Awaitable[CommandResult]]
    """Its docstring is the command's description."""

    @property
    def info(self) -> CommandInfo:
        usage = f"/{self.name} [{self.parameter}]" if self.parameter else f"/{self.name}"
        return CommandInfo(name=self.name, usage=usage, description=self.run.__doc__ or "")


async def show_help(context: CommandContext) -> CommandResult:
    """List the commands."""
    return context.reply(bullets([f"`{each.info.usage}` {each.info.description}" for each in COMMANDS.values()]))


COMMANDS = {
    command.name: command
    for command in (
        Command("new", "", sessions.new),
        Command("resume", "SESSION", sessions.resume),
        Command("tree", "", sessions.tree),
        Command("fork", "MESSAGE|SESSION", sessions.fork),
        Command("diff", "TURN", changes.diff),
        Command("undo", "TURN", changes.undo),
        Command("compact", "INSTRUCTIONS", sessions.compact),
        Command("model", "PROFILE/ID", sessions.model),
        Command("skills", "reload", project.skills),
        Command("extensions", "reload", project.extensions),
        Command("memory", "", project.memory),
        Command("init", "replace", project.init),
        Command("self-check", "", checks.self_check),
        Command("session-check", "", checks.session_check),
        Command("help", "", show_help),
    )
}


def find(name: str, argument: str) -> Command:
    if not (command := COMMANDS.get(name.lower())):
        hint = did_you_mean(f"/{name}", (f"/{known}" for known in COMMANDS)) or " See /help."
        raise PieError(ErrorCode.NOT_FOUND, f"There is no command /{name[:100]}.{hint}")
    if argument not in ("", command.parameter) and not command.parameter.isupper():
        raise PieError(
            ErrorCode.INVALID_ARGUMENTS, f'/{name} does not take "{argument[:100]}". Type `{command.info.usage}`.'
        )
    return command
