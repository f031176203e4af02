"""Characters: a session with a persona and tools of its own, and the choices that a game makes it take."""

from typing import Annotated, Any

from pydantic import Field

from pie_contracts.model import Arguments, JsonObject, Model

ToolPattern = Annotated[str, Field(pattern=r"^[a-z0-9_*]{1,64}$")]


class SetCharacter(Arguments):
    """`character_set`. What is left out stays as it is. A running turn has the change from its next request on."""

    session_id: str = Field(description="The session that plays the character.")
    persona: str | None = Field(default=None, description="Who it is. It follows the role's system prompt.")
    tools: list[ToolPattern] | None = Field(
        default=None, description="Which of its role's tools it has: names, in which * is any text."
    )


class Character(Model):
    """The result of `character_set`."""

    persona: str = ""
    tools: list[str] = ["*"]


class LegalAction(Arguments):
    """One of `chat_send`'s `choose`. A tool may be listed several times, with other values each time."""

    tool: str = Field(description="One of the session's tools.")
    values: dict[str, Annotated[list[Any], Field(min_length=1)]] = Field(
        default={}, description="By argument, the values that it may have. Each of these arguments must be given."
    )


class ChosenAction(Model):
    """The one call that a turn with `choose` made."""

    tool: str
    arguments: JsonObject
    result: Any = None
