"""One entry of the manifest."""

from enum import StrEnum
from typing import Literal

from pydantic import Field

from pie_contracts.limits import DEFAULT_TIMEOUT_SECONDS
from pie_contracts.model import JsonObject, Model
from pie_contracts.verbs import Verb


class Risk(StrEnum):
    LOW = "low"
    """Changes nothing that matters."""
    MEDIUM = "medium"
    """A change that can be taken back."""
    HIGH = "high"
    """A change that is hard to take back. A model needs a person's yes."""
    CRITICAL = "critical"
    """A change that cannot be taken back. A model needs a person's yes."""


class Category(StrEnum):
    GENERAL = "general"
    PROJECT_READ = "project_read"
    CODE_GENERATION = "code_generation"
    CODE_EDITING = "code_editing"
    COMPILATION = "compilation"
    SCENE_OPERATION = "scene_operation"
    ASSET_OPERATION = "asset_operation"
    DEBUGGING = "debugging"
    SYSTEM = "system"


class Capability(Model):
    name: str = Field(pattern=r"^[a-z0-9_]{1,64}$")
    ns: str = Field(default="", description="Its namespace. The default is its owner's name.")
    kind: Literal["tool", "rpc"] = Field(
        default="tool", description="A model is offered tools, and cannot call an rpc."
    )
    description: str = ""
    input_schema: JsonObject = Field(default_factory=lambda: {"type": "object", "properties": {}})
    primary: bool = Field(default=True, description="False leaves a tool out of the list that a model is offered.")
    risk: Risk = Risk.LOW
    category: Category = Category.GENERAL
    read_only: bool = Field(default=False, description="It changes nothing, so it may be sent again.")
    journaled: bool = Field(default=False, description="Its owner remembers call ids on disk, so it may be sent again.")
    timeout_seconds: float = Field(default=DEFAULT_TIMEOUT_SECONDS, ge=0, description="0 is no limit.")
    verbs: list[Verb] | None = None
    owner: str = Field(default="", description="The peer that provides it. The kernel fills this in.")

    @property
    def repeatable(self) -> bool:
        return self.read_only or self.journaled
