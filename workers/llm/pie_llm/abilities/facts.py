"""What one source says of a model. Several sources are laid over each other, the most trusted last."""

from pydantic import Field, PositiveInt

from pie_contracts import JsonObject, Model
from pie_contracts.agent.messages import Cost
from pie_contracts.workers.llm import ThinkingLevel

LevelMap = dict[ThinkingLevel, str | None]
"""The provider's name for each thinking level. None means that the model does not take it."""


class ModelFacts(Model):
    """What one source knows of a model. None is for what it does not know."""

    name: str | None = None
    api: str | None = None
    pictures: bool | None = None
    reasoning: bool | None = None
    thinking_level_map: LevelMap = Field(default_factory=dict)
    context_window: PositiveInt | None = None
    trained_window: PositiveInt | None = Field(default=None, description="The most that its server can be asked for.")
    max_tokens: PositiveInt | None = None
    cost: Cost | None = None
    parameters: int | None = None
    calls_tools: bool | None = None
    compat: JsonObject = Field(default_factory=dict, description="Fields of `Compat`, by their names in Python.")


class Tier(Cost):
    """The prices for a prompt that is longer than some number of tokens."""

    input_tokens_above: int


def tiers_of(cost: Cost) -> list[Tier]:
    """The prices for long prompts, shortest first, which a cost may hold as `tiers` in Pi's form."""
    try:
        return sorted(map(Tier.model_validate, getattr(cost, "tiers", ())), key=lambda tier: tier.input_tokens_above)
    except (TypeError, ValueError):
        return []


def layered(*sources: ModelFacts) -> ModelFacts:
    known: JsonObject = {}
    for source in sources:
        for name, value in source:
            if isinstance(value, dict):
                known[name] = known.get(name, {}) | value
            elif value is not None:
                known[name] = value
    return ModelFacts(**known)


def level_map(*levels: str, off: str | None = None) -> LevelMap:
    """The map of a model that takes just these levels. `off` is the provider's word, if thinking can be stopped."""
    graded: tuple[ThinkingLevel, ...] = ("minimal", "low", "medium", "high", "xhigh", "max")
    return {"off": off, **{level: level if level in levels else None for level in graded}}
