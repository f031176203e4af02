"""The project's extensions, as they are listed."""

from pydantic import Field

from pie_contracts.bus.capability import Hook
from pie_contracts.model import Model


class ExtensionInfo(Model):
    """One loaded extension, with its tools and hooks."""

    name: str
    path: str = Field(description="Relative to the project, if it is inside it.")
    tools: list[str]
    hooks: list[Hook]
    outdated: bool = Field(description="Its file does not load, so the last version that did is in use.")
    last_failure: str | None = Field(default=None, description="Of a hook, a timer or its sandbox, since it loaded.")


class ExtensionList(Model):
    """The loaded extensions, and why any others are not."""

    extensions: list[ExtensionInfo]
    problems: list[str]
