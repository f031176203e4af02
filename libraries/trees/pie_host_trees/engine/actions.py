"""What passes between the engine and whoever runs its actions."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from pie_contracts import JsonObject
from pie_contracts.workers.trees import ActionInfo

RECORD_ACTION = ActionInfo(
    name="pie.debug.record_action",
    description="For trying a tree out. Its result repeats its arguments, it is logged, and it sets lastDebugAction.",
)
"""The action that every tree has without anyone registering it."""


class ActionRequest(NamedTuple):
    """One run of an action that a node asks for."""

    id: int
    """Unique in its engine."""
    tree_id: str
    action: str
    arguments: JsonObject
    path: str
    """Of the node that asks."""


@dataclass(slots=True)
class ActionOutcome:
    """How a run ended."""

    success: bool
    result: Any = None
    error: str | None = None
    updates: Mapping[str, Any] = field(default_factory=dict)
    """For the tree's blackboard. None removes a key."""
    event_type: str | None = None
    event: Any = None
    broken: bool = False
    """It failed by a defect, and not as the game went."""
    result_is_data: bool = False
    """The result is not to be checked for a status that was returned by mistake, such as "running"."""
