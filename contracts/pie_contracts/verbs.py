"""One-verb forms of a tool, for models too small to fill in its full schema.

Such a model writes nothing freely. It chooses among the verbs that fit the prompt, and among the values found there.
Words and phrases match whole, in any case.
"""

from typing import Annotated, Literal

from pydantic import Field

from pie_contracts.model import JsonObject, Model


class _Blank(Model):
    optional: bool = Field(default=False, description="It is left out when the prompt has no value for it.")


class VerbChoice(_Blank):
    """One of a fixed set."""

    type: Literal["choice"] = "choice"
    phrases: dict[str, str] = Field(description="The value that each phrase stands for.")


class Triple(_Blank):
    """Three numbers."""

    type: Literal["triple"] = "triple"


class NewName(_Blank):
    """A name that the prompt gives."""

    type: Literal["newName"] = "newName"
    after: list[str] = Field(description="The words that introduce it, such as `called`.")


class KnownName(_Blank):
    """The name of something that exists: a phrase for which a read-only tool returns some `results`."""

    type: Literal["knownName"] = "knownName"
    tool: str
    argument: str = Field(description="The argument of that tool that takes the phrase.")


Blank = Annotated[VerbChoice | Triple | NewName | KnownName, Field(discriminator="type")]


class Verb(Model):
    """The tool is called with `fixed`, plus a value for each of `blanks`."""

    name: str
    fixed: JsonObject = Field(default_factory=dict)
    blanks: dict[str, Blank] = Field(description="By argument. Words that one blank takes are hidden from the next.")
    examples: dict[str, JsonObject] = Field(
        min_length=1, description="Prompts, each with its values. People are shown the first."
    )
    cues: list[str] = Field(description="It fits only a prompt with one of these.")
    vetoes: list[str] = Field(default_factory=list, description="It fits no prompt with one of these.")
    fillers: list[str] | None = Field(
        default=None,
        description="For a verb that destroys. It fits only a prompt made of cues, one value a blank, and these.",
    )
