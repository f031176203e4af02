"""Following trees live. It looks at intervals, so that the engine pays nothing for being watched."""

from functools import lru_cache
from typing import Literal

from pydantic import Field

from pie_contracts import JsonObject, Model
from pie_contracts.bus.codec import fingerprint
from pie_contracts.workers.trees import Name
from pie_contracts.world.scene import InWorld
from pie_host_game.trees.status import as_text
from pie_host_game.trees.world import TreeInstance, TreeWorld
from pie_host_trees.engine import State
from pie_host_trees.spec import NodeSpec, TreeSpec
from pie_host_trees.spec.settings import Timed, Wait

_RUNNING_SECONDS = 0.1
_IDLE_SECONDS = 0.5
_MAX_STEPS_SHOWN = 30
_MAX_VALUE_CHARACTERS = 500
_NOT_SETTINGS = {"type", "id", "name", "child", "children"}


class NodeView(Model):
    """A node, with those below it."""

    path: str = Field(description="Where it is in the tree's document, such as `root.children[1].child`.")
    type: str
    name: str | None = None
    about: str = Field(description="Its action, its test or its time.")
    settings: JsonObject
    children: list["NodeView"]


class StepView(Model):
    """One thing that happened to a node."""

    time: float
    path: str
    event: str
    why: str


class TreeView(Model):
    """One tree, as it is now."""

    version: str = ""
    state: State
    play_only: bool
    root: NodeView | None = Field(default=None, description="Left out if it is as it was in the version `since`.")
    nodes: dict[str, Literal["running", "succeeded", "failed"]] = Field(
        description="By path: the active nodes, and how others last ended, as far back as the trace goes."
    )
    blackboard: dict[str, str] = Field(description="Each value as JSON, cut if it is long.")
    steps: list[StepView] = Field(description="The latest, oldest first.")
    last_error: str | None = None


class TreeIndex(Model):
    """A world's trees, without their details."""

    version: str = ""
    trees: dict[str, State] = Field(description="By id.")
    playing: bool = Field(description='The world "play" exists.')
    problems: list[str] = Field(description="What is wrong with files in pie/trees.")


class WatchTrees(InWorld):
    """What to follow, and what has been seen of it."""

    tree_id: Name | None = Field(default=None, description="Without it, the list of trees.")
    since: str = Field(default="", description="The `version` of the last answer. The call waits for another.")


def look(world: TreeWorld, args: WatchTrees, problems: list[str], *, playing: bool) -> TreeView | TreeIndex:
    if args.tree_id:
        return view_of(world.named(args.tree_id), args.since)
    trees = {id: each.tree.state for id, each in sorted(world.trees.items())}
    index = TreeIndex(trees=trees, playing=playing, problems=problems)
    index.version = fingerprint(index.wire())
    return index


def seconds_to_next_look(seen: TreeView | TreeIndex) -> float:
    return _RUNNING_SECONDS if isinstance(seen, TreeView) and seen.state is State.RUNNING else _IDLE_SECONDS


def view_of(instance: TreeInstance, since: str) -> TreeView:
    tree, steps = instance.tree, instance.tree.steps()
    latest = {step.node.path: step.event for step in steps}
    view = TreeView(
        state=tree.state,
        play_only=instance.definition.play_only,
        nodes={path: event for path, event in latest.items() if event == "succeeded" or event == "failed"},
        blackboard={key: _cut(as_text(value)) for key, value in sorted(tree.blackboard.visible().items())},
        steps=[
            StepView(time=round(step.time, 2), path=step.node.path, event=step.event, why=step.why)
            for step in steps[-_MAX_STEPS_SHOWN:]
        ],
        last_error=tree.counters.last_error,
    )
    for node in tree.active_nodes():
        view.nodes[node.path] = "running"
    root, shape = _structure(tree.spec)
    view.version = f"{shape}.{fingerprint(view.wire())}"
    view.root = None if since.startswith(shape) else root
    return view


@lru_cache(maxsize=8)
def _structure(spec: TreeSpec) -> tuple[NodeView, str]:
    root = _node(spec.root)
    return root, fingerprint(root.wire())


def _node(node: NodeSpec) -> NodeView:
    settings = node.settings
    return NodeView(
        path=node.path,
        type=node.type,
        name=settings.name or settings.id,
        about=_about(node),
        settings=settings.model_dump(mode="json", exclude_unset=True, exclude=_NOT_SETTINGS),
        children=[_node(child) for child in node.children],
    )


def _about(node: NodeSpec) -> str:
    if isinstance(settings := node.settings, Wait | Timed):
        return getattr(settings, "key", None) or f"{settings.seconds:g} s"
    return node.subject


def _cut(text: str) -> str:
    return text if len(text) <= _MAX_VALUE_CHARACTERS else f"{text[:_MAX_VALUE_CHARACTERS]}…"
