"""Event-driven behavior trees.

    engine = TreeEngine(clock, seed, answer)  # One for each world. `answer` ends an action at once, or gives None.
    tree = Tree(engine, "guard", read_spec(root), Blackboard(values, parent=shared))
    tree.start()  # Also stop, pause and resume. The engine keeps no list: to destroy a tree, stop it.

    engine.update()  # Once a frame, and needed only when `engine.due` has come.
    starts, cancels = engine.take_requests()  # Send the cancels first.
    engine.finish(starts[0].id, ActionOutcome(success=True))  # Whenever the answer comes.

Anything that is done to a tree or a blackboard may change `engine.due`, and may add requests.
"""

from pie_host_trees.engine.actions import RECORD_ACTION, ActionOutcome, ActionRequest
from pie_host_trees.engine.blackboard import Blackboard
from pie_host_trees.engine.engine import TreeEngine
from pie_host_trees.engine.status import State, TraceEntry
from pie_host_trees.engine.tree import Tree

__all__ = ["RECORD_ACTION", "ActionOutcome", "ActionRequest", "Blackboard", "State", "TraceEntry", "Tree", "TreeEngine"]
