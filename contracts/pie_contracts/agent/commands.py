"""Slash commands, which the host runs so that every client has the same ones."""

from pydantic import Field

from pie_contracts.agent.chat import InSession
from pie_contracts.model import Model


class CommandInfo(Model):
    """A slash command, as it is listed."""

    name: str = Field(description="Without the slash.")
    usage: str = Field(description="As it is typed, such as `/skills [reload]`.")
    description: str


class CommandList(Model):
    """The result of `command_list`."""

    commands: list[CommandInfo]


class RunCommand(InSession):
    """The arguments of `command_run`."""

    text: str = Field(pattern=r"^\s*/", description="The line as it was typed, such as `/skills reload`.")


class CommandResult(Model):
    """What a slash command answers."""

    text: str = Field(description="Markdown.")
    ok: bool
    session_id: str = Field(description="The session to continue in.")
    draft: str | None = Field(default=None, description="Text to put in the user's input field.")
