"""One entry of the manifest."""

from enum import StrEnum
from typing import Literal

from pydantic import Field

from pie_contracts.bus.limits import DEFAULT_TIMEOUT_SECONDS
from pie_contracts.model import JsonObject, Model

Hook = Literal["before", "after", "error", "prompt", "situation", "search", "check"]
EmptyValue = Literal["absent", "meant", "either"]
Normalizer = Literal["scene_edit", "screenshot"]
BriefResult = Literal["scene_values", "scene_objects", "tree_status"]


class Risk(StrEnum):
    """How hard a call's change is to take back."""

    LOW = "low"
    """Changes nothing that matters."""
    MEDIUM = "medium"
    """A change that can be taken back."""
    HIGH = "high"
    """A change that is hard to take back. A model needs a person's yes."""
    CRITICAL = "critical"
    """A change that cannot be taken back. A model needs a person's yes."""

    @property
    def needs_yes(self) -> bool:
        return self in (Risk.HIGH, Risk.CRITICAL)


class Preview(Model):
    """What one call is about to do, for the person who is asked."""

    summary: str = Field(description="One sentence.")
    risk: Risk | None = Field(default=None, description="This call's, if it is above its tool's.")
    command: str | None = None
    diff: str | None = None
    site: str | None = Field(
        default=None,
        description="For `call.confirm`: the host name that it would reach, without `www.`. Nobody is asked if the "
        "user has named that in the session, or has said yes to it there.",
    )
    only_this: bool | None = Field(
        default=None, description="The question is about one file or address, so no answer covers the whole tool."
    )


class Category(StrEnum):
    """What a capability is about, for lists and searches."""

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
    """A tool or an rpc, as its owner declares it. `@tool` makes one from a function."""

    name: str = Field(pattern=r"^[a-z0-9_]{1,64}$")
    display_name: str = Field(default="", description="What people are shown. The default is made from the name.")
    ns: str = Field(default="", description="Its namespace. The default is its owner's name.")
    kind: Literal["tool", "rpc"] = Field(
        default="tool", description="A model is offered tools, and cannot call an rpc."
    )
    description: str = ""
    input_schema: JsonObject = Field(default_factory=lambda: {"type": "object", "properties": {}})
    primary: bool = Field(default=True, description="False leaves a tool out of the list that a model is offered.")
    rare_arguments: list[str] | None = Field(
        default=None,
        description="With this, even if empty, a model is offered a short schema, without limits, or arguments and "
        "fields of these names. `tool_search` gives the whole one.",
    )
    risk: Risk = Risk.LOW
    category: Category = Category.GENERAL
    read_only: bool = Field(default=False, description="It changes nothing, so it may be sent again.")
    journaled: bool = Field(default=False, description="Its owner remembers call ids on disk, so it may be sent again.")
    stateless: bool = Field(
        default=False, description="It needs nothing that only one process may hold, so a restart need not wait for it."
    )
    parallel: bool | None = Field(
        default=None, description="It may run beside such calls of the same reply. By default, if it is read-only."
    )
    empty_values: dict[str, EmptyValue] | None = Field(
        default=None,
        description='What a model\'s empty value is, by the end of its path, such as "style.*". '
        'If this is given, null and "" are absent from every other optional argument.',
    )
    instructions: str | None = Field(
        default=None, description="For the system prompt of a model that is offered it. Tools may share one text."
    )
    timeout_seconds: float = Field(default=DEFAULT_TIMEOUT_SECONDS, ge=0, description="0 is no limit.")
    enabled_by_default: bool = True
    requires_confirmation: bool | None = Field(
        default=None, description="A model needs a person's yes. By default, it does at High risk and above."
    )
    prepares: bool = Field(default=False, description="Its owner can give a call's risk and a preview beforehand.")
    undoable: bool = Field(default=False, description="What it changes, itself or through nested calls, can be undone.")
    depends_on: list[str] = Field(default_factory=list, description="Tools to call first. It is advice to the model.")
    recommended_next: list[str] = Field(default_factory=list, description="Tools that usually follow.")
    alias: bool = Field(default=False, description="It is another program's name for something. No model is shown it.")
    summed: bool = Field(default=False, description="It is called all the time, so the audit log only counts it.")
    for_players: bool = Field(default=False, description="It is a game's own tool, which every role may be given.")
    for_roles: bool = Field(
        default=False, description="Every role may call this rpc. It must keep its caller to what is their own."
    )
    runs_scripts: bool = Field(
        default=False,
        description="It runs its caller's code: for a model, its nested calls are that model's own.",
    )
    takes_world: bool = Field(
        default=False, description="Its `world` and `level` arguments say where it and its nested calls work."
    )
    claimable: bool = Field(default=False, description="An engine that has claimed the call's world serves it instead.")
    normalizer: Normalizer | None = Field(
        default=None, description="How its arguments are checked and put in one form before an engine is sent them."
    )
    needs: list[str] | None = Field(
        default=None,
        description="While an engine has the level, it is unavailable unless an engine provides one of these "
        "capabilities or worlds.",
    )
    redact_result: bool = Field(default=False, description="Known secrets are taken out of a model's result.")
    brief_result: BriefResult | None = Field(default=None, description="How its result is shortened for a model.")
    playtest_safe: bool = Field(
        default=False, description="A playtest may call it: it changes only its call's world, or only by nested calls."
    )
    prefers_play: bool = Field(default=False, description='It is about the world "play" while that exists.')
    opens_level: bool = Field(default=False, description="Its caller's work goes on in the `level` of its result.")
    hook: Hook | None = Field(default=None, description="The kernel calls it around tools' calls, or for the model.")
    owner: str = Field(default="", description="The peer that provides it. The kernel fills this in.")
    enabled: bool = Field(default=True, description="The kernel fills this in.")
    always_allowed: bool = Field(default=False, description="From the kernel: the user has allowed all its calls.")
    unavailable: str | None = Field(default=None, description="From the kernel: why the level's engine rules it out.")

    @property
    def for_models(self) -> bool:
        """Whether a model may be shown it."""
        return self.kind == "tool" and self.enabled and not (self.alias or self.unavailable)

    @property
    def guidance(self) -> str:
        """The description, with the advice on what to call before and after."""
        advice = (("Call first", self.depends_on), ("Usually followed by", self.recommended_next))
        return "\n".join([self.description, *(f"{lead}: {', '.join(names)}." for lead, names in advice if names)])

    @property
    def standing(self) -> bool:
        """Whether a call of it only waits, as for a frame, and may never end. A restart sends it again."""
        return self.read_only and self.summed and not self.timeout_seconds

    @property
    def repeatable(self) -> bool:
        return self.read_only or self.journaled
