"""What the tools say about a tree. The fields up to `logs` are Pie's, with its empty values."""

import json

from pydantic import Field

from pie_contracts import JsonObject, Model
from pie_host_game.trees.world import TreeInstance, TreeWorld
from pie_host_trees.engine import State
from pie_host_trees.spec import typed_entries

_MAX_TRACE_SHOWN = 40


class TreeStatus(Model):
    """One tree, as it is now."""

    tree_id: str
    name: str = ""
    found: bool = False
    is_active: bool = Field(default=False, description="It is running or paused.")
    state: str = ""
    root_state: str = "INACTIVE"
    action_count: int = 0
    tick_count: int = 0
    action_rate_per_second: float = 0
    last_action: str = ""
    last_action_success: bool = False
    last_action_result_json: str = ""
    last_action_at_unix_ms: int = 0
    last_blackboard_write_at_unix_ms: int = 0
    last_skipped_action: str = ""
    skipped_action_count: int = 0
    last_event_type: str = ""
    last_event_json: str = ""
    event_count: int = 0
    last_error: str = ""
    is_executing_action: bool = False
    last_tick_source: str = ""
    blackboard: list[JsonObject] = Field(default_factory=list)
    logs: list[str] = Field(default_factory=list)

    world: str
    summary: str
    active_path: list[str] | None = None
    running_actions: list[str] | None = None
    trace: list[str] | None = None
    warnings: list[str] | None = None


class TreeList(Model):
    """Every tree and shared blackboard of a world."""

    world: str
    summary: str
    trees: list[TreeStatus]
    shared_blackboards: list[str]
    problems: list[str] | None = Field(default=None, description="What is wrong with files in pie/trees.")


class BoardContents(Model):
    """A blackboard's values."""

    world: str
    tree_id: str | None = None
    shared_blackboard: str | None = None
    entries: list[JsonObject]
    values: JsonObject = Field(description="The same, as plain values by key.")


def status_of(instance: TreeInstance, world: TreeWorld, *, traced: bool = True) -> TreeStatus:
    tree = instance.tree
    counters, active = tree.counters, tree.state is not State.STOPPED

    def unix_ms(time: float | None) -> int:
        return 0 if time is None else round((world.unix_zero + time) * 1000)

    return TreeStatus(
        tree_id=tree.id,
        name=instance.definition.name or tree.id,
        found=True,
        is_active=active,
        state=tree.state,
        root_state="ACTIVE" if active else "INACTIVE",
        action_count=counters.action_count,
        tick_count=tree.tick_count,
        action_rate_per_second=round(tree.actions_per_second, 3),
        last_action=counters.last_action or "",
        last_action_success=bool(counters.last_action_success),
        last_action_result_json=as_text(counters.last_action_result),
        last_action_at_unix_ms=unix_ms(counters.last_action_at),
        last_blackboard_write_at_unix_ms=unix_ms(counters.last_blackboard_write_at),
        last_skipped_action=counters.last_skipped_action or "",
        skipped_action_count=counters.skipped_action_count,
        last_event_type=counters.last_event_type or "",
        last_event_json=as_text(counters.last_event),
        event_count=counters.event_count,
        last_error=counters.last_error or "",
        is_executing_action=bool(tree.running_actions()) and tree.state is State.RUNNING,
        last_tick_source=world.tick_source if tree.trace else "",
        blackboard=typed_entries(tree.blackboard.visible()),
        logs=list(instance.logs),
        world=world.name,
        summary=f'The tree "{tree.id}" is {tree.state}.',
        active_path=[node.label for node in tree.active_nodes()],
        running_actions=tree.running_actions(),
        trace=[str(step) for step in tree.steps()[-_MAX_TRACE_SHOWN:]] if traced else None,
    )


def as_text(value: object) -> str:
    """A peer may have sent what JSON cannot hold, and that must not cost the tree its status."""
    return "" if value is None else json.dumps(value, ensure_ascii=False, separators=(",", ":"), default=repr)
