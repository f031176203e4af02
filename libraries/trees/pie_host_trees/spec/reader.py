"""From a JSON tree to a checked one."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from pie_contracts import JsonObject
from pie_host_trees.spec import settings as node_settings
from pie_host_trees.spec.faults import Faults, unknown
from pie_host_trees.spec.invocation import ActionInvocation
from pie_host_trees.spec.limits import MAX_DEPTH, MAX_NODES, MAX_SPEC_SIZE
from pie_host_trees.spec.settings import NODE_TYPES, Settings, StopRule
from pie_host_trees.spec.values import checked_size


@dataclass(frozen=True, eq=False)
class NodeSpec:
    """A checked node, with its children."""

    type: str
    path: str
    """Where it is in the document: `root.children[1].child`."""
    settings: Settings
    children: tuple["NodeSpec", ...]

    @cached_property
    def subject(self) -> str:
        """Its action or its test, if it has either."""
        if isinstance(self.settings, ActionInvocation) and self.settings.action:
            return self.settings.action
        return self.settings.text if isinstance(self.settings, node_settings.Predicate) else ""

    @cached_property
    def label(self) -> str:
        return self.settings.name or self.settings.id or f"{self.type} {self.subject}".strip()

    def walk(self) -> Iterator["NodeSpec"]:
        yield self
        for child in self.children:
            yield from child.walk()


@dataclass(frozen=True)
class ActionUse:
    """A place in a tree that names an action."""

    path: str
    action: str
    arguments: JsonObject | None
    """None if they refer to the blackboard, and so are not known yet."""


@dataclass(frozen=True, eq=False)
class TreeSpec:
    """A checked tree. It is immutable, so any number of trees may share it."""

    root: NodeSpec

    @cached_property
    def actions(self) -> list[ActionUse]:
        """Every place that names an action."""
        named: list[tuple[str, object]] = []
        for node in self.root.walk():
            named.append((node.path, node.settings))
            if isinstance(node.settings, node_settings.Observer):
                named.append((f"{node.path}.onStart", node.settings.on_start))
                named.append((f"{node.path}.onEnd", node.settings.on_end))
        return [
            ActionUse(path, use.action, None if use.referred_keys else use.arguments(lambda key: None))
            for path, use in named
            if isinstance(use, ActionInvocation) and use.action
        ]

    @cached_property
    def tested_keys(self) -> tuple[str, ...]:
        tests = [node.settings for node in self.root.walk() if isinstance(node.settings, node_settings.Predicate)]
        return tuple(dict.fromkeys(key for test in tests for key in test.keys))


def read_spec(root: object, path: str = "root") -> TreeSpec:
    reader = _Reader()
    node = reader.node(root, path, depth=1, composite=None)
    reader.faults.raise_if_any("The tree")
    assert node
    return TreeSpec(node)


class _Reader:
    """Reads nodes recursively. It goes on after a fault, so that one attempt shows them all."""

    def __init__(self) -> None:
        self.faults = Faults()
        self._nodes = 0
        self._size = 0

    @property
    def _full(self) -> bool:
        return self._nodes > MAX_NODES or self._size > MAX_SPEC_SIZE

    def node(self, raw: object, path: str, depth: int, composite: str | None) -> NodeSpec | None:
        """`composite` is the type of the nearest one above."""
        self._nodes += 1
        if self._nodes > MAX_NODES:
            self.faults.add(path, f"A tree has at most {MAX_NODES} nodes. Split it into trees that share a blackboard.")
            return None
        if depth > MAX_DEPTH:
            self.faults.add(path, f"A tree is at most {MAX_DEPTH} nodes deep.")
            return None
        if not isinstance(raw, dict):
            self.faults.add(path, 'A node is an object with a "type".')
            return None

        kind = self._type(raw.get("type"), path)
        model = NODE_TYPES.get(kind)
        settings = self._settings(model, raw, path) if model else None
        if isinstance(settings, node_settings.Condition):
            self._check_rule(settings.stops_on_change, f"{path}.stopsOnChange", composite, bool(raw.get("child")))

        if model is None or issubclass(model, node_settings.Composite):
            composite = kind
        children = []
        for where, child in self._children(kind, model, raw, path):
            if self._full:
                break
            children.append(self.node(child, where, depth + 1, composite))
        return NodeSpec(kind, path, settings, tuple(filter(None, children))) if settings else None

    def _type(self, word: object, path: str) -> str:
        kind = word.strip().lower() if isinstance(word, str) else ""
        if word is None:
            self.faults.add(path, f'It needs a "type": one of {", ".join(NODE_TYPES)}.')
        elif kind not in NODE_TYPES:
            # Other libraries' names are spelled like nodes that do something else, so the nearest is not enough.
            self.faults.add(f"{path}.type", unknown("node type", word, NODE_TYPES, always_list=True))
        return kind

    def _settings(self, model: type[Settings], raw: JsonObject, path: str) -> Settings | None:
        own = {name: item for name, item in raw.items() if name not in ("child", "children")}
        # A node that was given the wrong one of the two is told so, without reading what is in it.
        own |= {name: True for name in ("child", "children") if raw.get(name)}
        try:
            self._size += checked_size(own)
        except ValueError as error:
            self.faults.add(path, str(error))
            return None
        if self._size > MAX_SPEC_SIZE:
            self.faults.add(path, f"A tree has at most {MAX_SPEC_SIZE:,} items and characters.")
            return None
        return self.faults.read(model, own, path)

    def _children(
        self, kind: str, model: type[Settings] | None, raw: JsonObject, path: str
    ) -> Iterator[tuple[str, object]]:
        children, child = raw.get("children"), raw.get("child")
        if model is None or issubclass(model, node_settings.Composite):
            if isinstance(children, list) and children:
                yield from ((f"{path}.children[{index}]", item) for index, item in enumerate(children))
            elif model:
                self.faults.add(f"{path}.children", f'"{kind}" needs a list of at least one node here.')
        if model is None or issubclass(model, node_settings.Decorator):
            if child:
                yield f"{path}.child", child
            elif model and not issubclass(model, node_settings.Predicate):
                self.faults.add(f"{path}.child", f'"{kind}" needs one node here.')

    def _check_rule(self, rule: StopRule, path: str, composite: str | None, has_child: bool) -> None:
        if rule is not StopRule.NONE and not has_child:
            self.faults.add(path, f'"{rule}" guards a branch. Put that branch in this condition\'s "child".')
        elif rule.stops_siblings and composite is None:
            self.faults.add(path, f'"{rule}" needs a selector, sequence or parallel above it. Did you mean "self"?')
        elif rule.stops_siblings and composite == "parallel" and rule is not StopRule.IMMEDIATE_RESTART:
            self.faults.add(path, f'"{rule}" is not allowed under parallel. Use none, self or immediate_restart.')
