"""An engine's claim on a world, by which it takes the place of the built-in scene there."""

from typing import Literal

from pydantic import Field

from pie_contracts.bus.capability import Capability, Risk
from pie_contracts.model import Arguments, JsonObject, Model

BUILT_IN = "built_in"
"""As a call's `world`: the built-in scene's level, even while an engine has `authored`."""

READ_LOG = "engine_log_read"
"""What an engine provides to give its log. Secrets are taken out of its result, whatever it declares."""

ENGINES_CHANGED = "engines_changed"
"""The type of an event, whose data is an `EngineList`."""


def for_engine(capability: Capability, arguments: JsonObject, claim: "Claim") -> JsonObject | None:
    """A call's arguments as an engine is sent them. None if the call leaves it nothing to do."""
    if not capability.normalizer:
        return arguments
    from pie_contracts.world.edits import normalized_arguments  # A kernel with no engine never needs these modules.
    from pie_contracts.world.engine_features import check_markup, check_supported

    if capability.normalizer == "screenshot":
        check_markup(arguments, claim.title, claim.supports)
        return arguments
    if normalized := normalized_arguments(arguments):
        check_supported(normalized, claim.title, claim.supports)
    return normalized


class Claim(Model):
    """An engine's claim on a world, sent in `hello`. A `hello` without it gives the world back."""

    world: Literal["authored", "play"] = "authored"
    title: str = Field(min_length=1, max_length=200, description='For people, such as "Blender 4.5 (castle.blend)".')
    provides: list[str] = Field(description="The scene worker's capabilities that it serves. It lacks the others.")
    risks: dict[str, Risk] = Field(default={}, description="Those that are riskier here than in the built-in scene.")
    lacks: list[str] = Field(default=[], description="Features that it lacks within those that it serves.")
    supports: list[str] = Field(default=[], description="The optional parts of an edit that it is to be sent.")
    epoch: str = Field(max_length=128, description="It changes whenever unsaved work is lost, as on opening a file.")
    scene: str = Field(default="", max_length=128, description="Which is current, if what is open has several.")
    saved_at: float = Field(default=0, description="When what this epoch began with was saved, in Unix seconds.")
    patience_seconds: float = Field(default=20, ge=0, le=600, description="How long calls wait while it is away.")


class EngineInfo(Model):
    """An engine that has a claim."""

    name: str
    title: str
    world: str
    attached: bool = Field(description="False while it is away. Its claim holds meanwhile.")
    lacks: list[str] = Field(description="Capabilities and features.")


def prompt_section(engine: EngineInfo) -> str:
    """What the owner's system prompt says of an engine."""
    if engine.world == "authored":
        where = f"The scene tools work on the scene that is open in {engine.title}, and not on pie/scenes/."
    else:
        where = f'The scene tools reach the game that is running in {engine.title} with `world: "{engine.world}"`.'
    lacks = f" It lacks: {', '.join(engine.lacks)}." if engine.lacks else ""
    return f"{where} Their units and axes are the ones that they describe, whatever the engine's own are.{lacks}"


class EngineList(Model):
    """The result of `engine_list`."""

    engines: list[EngineInfo]


class ReleaseEngine(Arguments):
    """The arguments of `engine_release`."""

    name: str = Field(description="The engine's name, as engine_list gives it.")
