"""The capability that tries a tree on simulated time."""

from pie_contracts.bus.capability import Category
from pie_contracts.workers.tree_simulation import Simulated, SimulateTree
from pie_host_trees.simulation.run import Simulation
from pie_sdk import tool


@tool(read_only=True, primary=False, ns="behavior_tree", category=Category.DEBUGGING)
def behavior_tree_simulate(args: SimulateTree) -> Simulated:
    """Try a behavior tree before it runs, on simulated time, with scripted blackboard changes and action results.

    No real action runs. It returns why each branch started and stopped, and the branches that were never reached.
    """
    return Simulation(args).run()
