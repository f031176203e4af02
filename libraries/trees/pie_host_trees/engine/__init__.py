"""Event-driven behavior trees. Synchronous, with no I/O: the caller brings the clock and runs the actions.

    engine = Engine(clock, seed, answer)  # One for each world. `answer` ends an action at once, or returns None.
    tree = Tree(engine, "guard", read_spec(root), Blackboard(values, parent=shared))
    tree.start()  # Also stop, pause, resume and status. The engine keeps no list: to destroy a tree, stop it.

    engine.update()  # Once a frame, and needed only when `engine.due` has come.
    starts, cancels = engine.take_requests()  # Send the cancels first.
    engine.finish(starts[0].id, Outcome(success=True))  # Whenever the answer comes.

Anything that is done to a tree or a blackboard may change `engine.due`, and may add requests.
"""

from pie_host_trees.engine.actions import Outcome, Requests, Start
from pie_host_trees.engine.blackboard import Blackboard
from pie_host_trees.engine.engine import Engine
from pie_host_trees.engine.status import Counters, State, Status, Step
from pie_host_trees.engine.tree import Tree

__all__ = ["Blackboard", "Counters", "Engine", "Outcome", "Requests", "Start", "State", "Status", "Step", "Tree"]
