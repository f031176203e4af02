"""The running form of each type of node."""

from typing import TYPE_CHECKING

from pie_host_trees.engine.nodes import composites, conditions, decorators, leaves, timed_decorators  # noqa: F401 - They register.
from pie_host_trees.engine.nodes.node import NODE_CLASSES, AnyNode
from pie_host_trees.spec import NodeSpec

if TYPE_CHECKING:
    from pie_host_trees.engine.tree import Tree


def build(spec: NodeSpec, tree: "Tree", parent: AnyNode | None = None) -> AnyNode:
    node = NODE_CLASSES[spec.type](spec, tree, parent)
    node.children = [build(child, tree, node) for child in spec.children]
    node.prepare()
    return node
