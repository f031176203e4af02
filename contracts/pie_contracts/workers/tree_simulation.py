"""Trying a behavior tree on simulated time."""

from typing import Annotated, Any

from pydantic import Field

from pie_contracts.model import HIDE_DOCSTRING, Arguments, JsonObject, Model

MAX_SIMULATED_SECONDS = 3600

_Seconds = Annotated[float, Field(ge=0, le=MAX_SIMULATED_SECONDS)]


class ScriptedChange(Arguments):
    """A write to the blackboard at a given time."""

    model_config = HIDE_DOCSTRING
    at: _Seconds = Field(description="Seconds from the start.")
    set: JsonObject = Field(description="Values by key. Null removes a key.")


class ScriptedRun(Arguments):
    """How one start of an action goes."""

    model_config = HIDE_DOCSTRING
    seconds: _Seconds = Field(default=0, description="How long it takes.")
    success: bool = True
    result: Any = None
    error: str | None = None
    blackboard_updates: JsonObject = Field(default_factory=dict, description="Written when it ends.")


class SimulateTree(Arguments):
    """A tree to simulate, and what happens to it meanwhile."""

    root: JsonObject = Field(description="The root node, as for behavior_tree_create.")
    blackboard: JsonObject | list[JsonObject] | None = Field(default=None, description="Values by key, or entries.")
    seconds: _Seconds = Field(default=10, description="How long to run it.")
    changes: list[ScriptedChange] = Field(default_factory=list, max_length=1000)
    actions: dict[str, ScriptedRun | Annotated[list[ScriptedRun], Field(min_length=1, max_length=1000)]] = Field(
        default_factory=dict,
        description="By name, how an action goes; or a list, one for each start, whose last repeats. "
        "Any other action succeeds at once.",
    )
    seed: int = 0


class Branch(Model):
    """A node of the tree, with all that is under it."""

    path: str
    label: str


class Simulated(Model):
    """What a tree did in a simulation."""

    seconds: float = Field(description="How far it got.")
    trace: list[str] = Field(description="One line for each frame in which something happened.")
    blackboard: JsonObject
    active: list[str] = Field(description="The nodes that were running at the end, from the root down.")
    never_reached: list[Branch] = Field(description="The top of each branch that was never started.")
    action_starts: dict[str, int]
    notes: list[str] = Field(description="What was cut short, and which actions had no script.")
