"""The base class of nodes.

A result is True, False, or None for "still running". Results that are known at once are returned, not called back, so
the stack grows with a tree's depth and never with its width, and no node is entered again while it is on the stack.
"""

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Any, Generic, TypeVar, cast

from pie_host_trees.spec import NodeSpec
from pie_host_trees.spec.settings import Settings

if TYPE_CHECKING:
    from pie_host_trees.engine.tree import Tree

S = TypeVar("S", bound=Settings)

NODE_CLASSES: dict[str, type["AnyNode"]] = {}
"""By the `type` in a spec. A class enters itself: `class Wait(Node, types=["wait"])`."""


class Node(Generic[S]):
    """A node of a running tree. A subclass overrides `prepare`, `enter`, `after`, `halt` and `leave` as it needs."""

    pure = False
    """If it ends at once, it had no effect, and would end the same way until a tested key changes."""

    def __init_subclass__(cls, types: Iterable[str] = ()) -> None:
        super().__init_subclass__()
        NODE_CLASSES.update(dict.fromkeys(types, cls))

    def __init__(self, spec: NodeSpec, tree: "Tree", parent: "AnyNode | None") -> None:
        self.spec = spec
        self.settings = cast(S, spec.settings)
        self.tree = tree
        self.parent = parent
        self.children: list[AnyNode] = []
        self.active = False
        self.why = ""
        """For the trace: set by a node that ends for a reason of its own."""

    def start(self, why: str = "") -> bool | None:
        self.active, self.why = True, ""
        if not self.pure:
            self.tree.pure = False
        self.tree.note(self.spec, "started", why)
        result = self.enter()
        if result is not None:
            self._close(result)
        return result

    def stop(self, why: str) -> bool:
        """A stop is over at once, and still has a result."""
        result = self.halt(why)
        self.active = False
        self.leave(result)
        self.tree.note(self.spec, "stopped", why)
        return result

    def settle(self, result: bool | None) -> None:
        """After a timer, notice or answer: end with this result, if it is one, and let the nodes above go on."""
        node: AnyNode = self
        while result is not None:
            node._close(result)
            if (parent := node.parent) is None:
                self.tree.run_again()
                return
            node, result = parent, parent.after(node, result)

    def active_nodes(self) -> Iterator[NodeSpec]:
        if self.active:
            yield self.spec
            for child in self.children:
                yield from child.active_nodes()

    def _close(self, result: bool) -> None:
        self.active = False
        self.leave(result)
        self.tree.note(self.spec, "succeeded" if result else "failed", self.why)

    # As they stand, these make a decorator that changes nothing.

    def prepare(self) -> None:
        """Once, when it has its parent and children."""

    def enter(self) -> bool | None:
        return self.run_child()

    def after(self, child: "AnyNode", result: bool) -> bool | None:
        """Its own result, now that a child has ended."""
        return result

    def halt(self, why: str) -> bool:
        """Stop what runs below, and give its own result."""
        return any(child.stop(why) for child in self.children if child.active)

    def leave(self, result: bool) -> None:
        """However it ended: let go of timers, watches and actions."""

    def run_child(self, why: str = "") -> bool | None:
        if not self.children:
            return True
        child = self.children[0]
        result = child.start(why)
        return None if result is None else self.after(child, result)

    def randomized(self, seconds: float, variation: float | None, usual_share: float = 0.05) -> float:
        """The time, moved at random by up to half the variation each way."""
        width = seconds * usual_share if variation is None else variation
        return max(0.0, seconds + width * (self.tree.random.random() - 0.5)) if width else seconds


AnyNode = Node[Any]
