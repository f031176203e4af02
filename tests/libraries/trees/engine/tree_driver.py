"""A tree on a clock that the test moves, whose actions are long unless `instant` answers them."""

from pie_host_trees.engine import ActionOutcome, Blackboard, Tree, TreeEngine
from pie_host_trees.spec import read_spec


def act(name, **fields):
    return {"type": "action", "action": name, **fields}


def group(kind, *children, **fields):
    return {"type": kind, "children": list(children), **fields}


def over(kind, child, **fields):
    return {"type": kind, "child": child, **fields}


def when(key, rule, child):
    return over("condition", child, key=key, value=True, stopsOnChange=rule)


class Driver:
    def __init__(self, root, values=None, instant=None, seed=0, board=None):
        self.now = 0.0
        self.instant = instant or {}
        self.board = board or Blackboard(values)
        self.engine = TreeEngine(lambda: self.now, seed, self._answer)
        self.tree = Tree(self.engine, "tree", read_spec(root), self.board, trace_length=None)
        self.started = []
        self.open = {}
        self._log = []
        self.tree.start()

    def _answer(self, start):
        self.started.append(start.action)
        if (answer := self.instant.get(start.action)) is not None:
            self._collect()
            self._log.append(start.action)
            return answer(start) if callable(answer) else ActionOutcome(answer)
        return None

    def _collect(self):
        starts, cancels = self.engine.take_requests()
        self._log += [f"-{start.action}" for start in cancels] + [f"+{start.action}" for start in starts]
        self.open |= {start.action: start for start in starts}

    def log(self):
        """Since it was last read: +A is a start, -A a cancel, and A an instant action."""
        self._collect()
        text, self._log = " ".join(self._log), []
        return text

    def update(self, seconds=0.0, **values):
        self._collect()
        self.board.write(values)
        self.now += seconds
        self.engine.update()

    def finish(self, action, success=True, **outcome):
        self._collect()
        return self.engine.finish(self.open[action].id, ActionOutcome(success, **outcome))

    @property
    def result(self):
        """Of the root's latest run. None while it runs."""
        event = next(step[2] for step in reversed(self.tree.trace) if step[1] is self.tree.spec.root)
        return {"succeeded": True, "failed": False}.get(event)


def result_of_stopping(root, **options):
    """A condition passes on the result of the child that it stops."""
    run = Driver(when("go", "self", root), {"go": True}, **options)
    run.update(go=False)
    return run.result
