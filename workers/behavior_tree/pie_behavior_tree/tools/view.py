"""Trees as a person watches them: their nodes, and where in them things stand."""

from functools import lru_cache
from typing import Literal

from pydantic import Field

from pie_behavior_tree.tools.status import as_text
from pie_behavior_tree.world import TreeInstance, TreeWorld
from pie_behavior_tree.worlds import TreeWorlds
from pie_contracts import Model
from pie_contracts.bus.codec import fingerprint
from pie_contracts.bus.wire import PLAY
from pie_contracts.model import JsonObject
from pie_host_trees.engine import State
from pie_host_trees.spec import NodeSpec, TreeSpec
from pie_host_trees.spec.invocation import ActionInvocation
from pie_host_trees.spec.settings import Predicate, Timed, Wait

_MAX_STEPS_SHOWN = 30
_MAX_VALUE_CHARACTERS = 500
_NOT_SETTINGS = {"type", "id", "name", "child", "children"}


class NodeView(Model):
    path: str = Field(description="Where it is in the tree's document, such as `root.children[1].child`.")
    type: str
    name: str | None = None
    about: str = Field(description="Its action, its test or its time.")
    settings: JsonObject
    children: list["NodeView"]


class StepView(Model):
    time: float
    path: str
    event: str
    why: str


class TreeView(Model):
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
    version: str = ""
    trees: dict[str, State] = Field(description="By id.")
    playing: bool = Field(description='The world "play" exists.')
    problems: list[str] = Field(description="What is wrong with files in pie/trees.")


def index_of(world: TreeWorld, worlds: TreeWorlds) -> TreeIndex:
    index = TreeIndex(
        trees={id: each.tree.state for id, each in sorted(world.trees.items())},
        playing=worlds.running(PLAY) is not None,
        problems=[problem.message for problem in worlds.authored.folder.problems.values()],
    )
    index.version = fingerprint(index.wire())
    return index


def view_of(instance: TreeInstance, since: str) -> TreeView:
    tree = instance.tree
    status = tree.status()
    latest = {step.node.path: step.event for step in status.trace}
    view = TreeView(
        state=status.state,
        play_only=instance.definition.play_only,
        nodes={path: event for path, event in latest.items() if event == "succeeded" or event == "failed"},
        blackboard={key: _cut(as_text(value)) for key, value in sorted(tree.blackboard.visible().items())},
        steps=[
            StepView(time=round(step.time, 2), path=step.node.path, event=step.event, why=step.why)
            for step in status.trace[-_MAX_STEPS_SHOWN:]
        ],
        last_error=status.counters.last_error,
    )
    for node in status.active:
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
    match settings := node.settings:
        case ActionInvocation() if settings.action:
            return settings.action
        case Predicate():
            return settings.text
        case Wait() if settings.key:
            return settings.key
        case Wait() | Timed():
            return f"{settings.seconds:g} s"
    return ""


def _cut(text: str) -> str:
    return text if len(text) <= _MAX_VALUE_CHARACTERS else f"{text[:_MAX_VALUE_CHARACTERS]}…"
