"""Setting a project up, trusting it, and what its authors tell the agent."""

from typing import Literal

from pydantic import Field

from pie_contracts.model import Arguments, Model

Example = Literal["island", "platformer"]


class InitProject(Arguments):
    """A request to give a folder a project's files."""

    example: bool | Example = Field(
        default=False, description='Also add a game, with its levels, mods and playtests. True is "island".'
    )


class ProjectFiles(Model):
    """What setting a project up did."""

    project: str
    created: list[str]
    kept: list[str] = Field(description="Those that were there already, and are as they were.")


class GetInstructions(Arguments):
    """A request for the authors' instructions to the agent."""

    file: Literal["pie.toml", "AGENTS.md"] = Field(description="Of pie.toml, only its `system_prompt` is meant.")


class SetInstructions(GetInstructions):
    """A request to replace those instructions."""

    text: str = Field(pattern=r"^[^\x00]*$")
    replacing: str = Field(description="The text as it was read. If it has changed since, nothing is written.")


class Instructions(Model):
    """The text of one file's instructions."""

    text: str


class SystemPrompt(Model):
    """The system prompt as a model would get it."""

    text: str
    problems: list[str] = Field(description="Why a part is missing.")


class TrustProject(Arguments):
    """A request to read or set the project's trust."""

    trusted: bool | None = Field(default=None, description="Without it, nothing changes.")


class Trust(Model):
    """Whether the project is trusted."""

    trusted: bool
    code: list[str] = Field(description="What the project would have the host run.")
