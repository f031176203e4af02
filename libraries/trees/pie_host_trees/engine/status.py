"""What a tree tells about itself. Times are the engine's clock."""

from dataclasses import dataclass
from enum import StrEnum
from typing import Any, Literal, NamedTuple

from pie_host_trees.spec import NodeSpec

Event = Literal["started", "succeeded", "failed", "stopped", "error"]


class State(StrEnum):
    """Whether a tree runs."""

    STOPPED = "stopped"
    RUNNING = "running"
    PAUSED = "paused"


class TraceEntry(NamedTuple):
    """One thing that happened to a node."""

    time: float
    node: NodeSpec
    event: Event
    why: str
    """Empty when it only follows from the step before."""

    def __str__(self) -> str:
        return f"{self.time:.2f} {self.node.label} {self.event}" + (f": {self.why}" if self.why else "")


@dataclass(slots=True)
class Counters:
    """Totals since the tree was made. The `last_action` fields are about the last one that was answered."""

    action_count: int = 0
    last_action: str | None = None
    last_action_success: bool | None = None
    last_action_result: Any = None
    last_action_at: float | None = None
    last_blackboard_write_at: float | None = None
    """By one of its actions."""
    skipped_action_count: int = 0
    last_skipped_action: str | None = None
    event_count: int = 0
    last_event_type: str | None = None
    last_event: Any = None
    last_error: str | None = None
