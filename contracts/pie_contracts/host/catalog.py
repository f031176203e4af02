"""Listing, searching and configuring a host's tools."""

from pydantic import Field

from pie_contracts.bus.capability import Capability, Risk
from pie_contracts.bus.engines import EngineInfo
from pie_contracts.bus.wire import Stamp
from pie_contracts.model import Arguments, JsonObject, Model


class GetManifest(Arguments):
    """Which capabilities to list."""

    namespace: str | None = Field(default=None, description="Only the capabilities in this namespace.")
    name: str | None = Field(default=None, description="Only this capability. It wins over `namespace`.")
    starting: str | None = Field(default=None, description="A worker not to wait for: the caller, as it starts.")
    usable_by: Stamp | None = Field(default=None, description="Only those that a call with this stamp may use.")


class Manifest(Model):
    """The capabilities that a host offers."""

    instance_id: str
    namespaces: list[str]
    capabilities: list[Capability]
    engines: list[EngineInfo] | None = Field(default=None, description="Those that have claimed a world.")


class ConfigureTool(Arguments):
    """A change to one tool's settings."""

    name: str = Field(description="The tool's name.")
    enabled: bool | None = None
    requires_confirmation: bool | None = Field(default=None, description="Whether a model needs a person's yes.")
    reset: bool = Field(default=False, description="First go back to the tool's own defaults.")


class SearchTools(Arguments):
    """The arguments of `tool_search`."""

    query: str = Field(default="", max_length=500, description="Words for what you need, or a name. Empty lists all.")
    limit: int = Field(default=8, ge=1, le=50, description="How many to describe in full.")


class FoundTool(Model):
    """A tool that matches a search."""

    name: str
    description: str
    input_schema: JsonObject
    risk: Risk


class FoundTools(Model):
    """The result of `tool_search`."""

    summary: str
    total: int
    tools: list[FoundTool]
    others: list[str] = Field(description="The names of the matches that are not in `tools`.")
    notes: list[str] | None = Field(default=None, description="From workers, such as what cannot be done at all.")


class CallTool(Arguments):
    """The arguments of `tool_call`."""

    tool: str = Field(min_length=1, description="The tool's name.")
    data: JsonObject = Field(default_factory=dict, description="Its arguments.")
