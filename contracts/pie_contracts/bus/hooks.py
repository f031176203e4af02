"""What the kernel gives to a capability that is a hook, and what it takes back."""

from typing import Any

from pydantic import Field

from pie_contracts.errors import Failure
from pie_contracts.model import Arguments, JsonObject, Model


class HookedCall(Model):
    """The call that a `before`, `after` or `error` hook is asked about."""

    call_id: str
    name: str
    arguments: JsonObject
    caller: str = Field(description="Who made the outermost call, as in the audit log.")
    result: Any = Field(default=None, description="For an `after` hook.")
    error: Failure | None = Field(default=None, description="For an `error` hook.")


class BeforeAnswer(Model):
    """The answer of a `before` hook. An empty one lets the call run as it is."""

    block: str | None = Field(default=None, description="Why the call may not run.")
    arguments: JsonObject | None = Field(default=None, description="To use instead. They are validated again.")


class AfterAnswer(Model):
    """The answer of an `after` hook. With `replace`, the caller gets its `result` instead."""

    replace: bool = False
    result: Any = None


class PromptAnswer(Model):
    """The answer of a `prompt` hook."""

    sections: list[str] = Field(default_factory=list, description="To add to the system prompt.")


class SituationRequest(Arguments):
    """The arguments of a `situation` hook."""

    cursor: str | None = Field(default=None, description="From the last answer that the model still has.")


class SituationAnswer(Model):
    """The answer of a `situation` hook."""

    text: str = Field(default="", description="Where the agent is. With a cursor, only what others have changed.")
    cursor: str = Field(default="", max_length=4000)


class SearchRequest(Arguments):
    """The arguments of a `search` hook: what a model asked `tool_search` for."""

    query: str


class SearchAnswer(Model):
    """The answer of a `search` hook."""

    notes: list[str] = Field(default_factory=list, description="What a model that searches for this should know.")
    exact: bool = Field(default=False, description="The query is the very name of what they tell of: list no tools.")


class CheckAnswer(Model):
    """The answer of a `check` hook, which `health` asks what is broken now."""

    problems: list[str] = Field(default_factory=list, description="Each names its file, and says what is wrong.")
