"""The running form of each type of node."""

from typing import TYPE_CHECKING

from pie_host_trees.engine.nodes import composites, conditions, decorators, leaves, timed
from pie_host_trees.engine.nodes.node import AnyNode
from pie_host_trees.spec import NodeSpec

if TYPE_CHECKING:
    from pie_host_trees.engine.tree import Tree

_CLASSES: dict[str, type[AnyNode]] = {
    "selector": composites.Selector,
    "sequence": composites.Sequence,
    "random_selector": composites.RandomSelector,
    "random_sequence": composites.RandomSequence,
    "parallel": composites.Parallel,
    "action": leaves.Action,
    "succeed": leaves.Succeed,
    "fail": leaves.Fail,
    "wait": leaves.Wait,
    "wait_until_stopped": leaves.WaitUntilStopped,
    "condition": conditions.Condition,
    "wait_for_condition": conditions.WaitForCondition,
    "service": decorators.Service,
    "inverter": decorators.Inverter,
    "succeeder": decorators.Succeeder,
    "failer": decorators.Failer,
    "observer": decorators.Observer,
    "random": decorators.Chance,
    "repeat": timed.Repeat,
    "cooldown": timed.Cooldown,
    "time_max": timed.TimeMax,
    "time_min": timed.TimeMin,
}


def build(spec: NodeSpec, tree: "Tree", parent: AnyNode | None = None) -> AnyNode:
    node = _CLASSES[spec.type](spec, tree, parent)
    node.children = [build(child, tree, node) for child in spec.children]
    node.prepare()
    return node
