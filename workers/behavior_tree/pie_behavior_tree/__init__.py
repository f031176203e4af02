"""The behavior_tree worker: runs the trees of the level and of an engine's game, and keeps the leases on actions.

`tools` has the capabilities, `leases` the peers that run the trees' actions, and `authored` the trees that are saved.
"""

from pie_behavior_tree.tools.actions import ActionTools
from pie_behavior_tree.tools.simulate import behavior_tree_simulate
from pie_behavior_tree.tools.trees import TreeCapabilities
from pie_behavior_tree.worlds import TreeWorlds
from pie_contracts.workers.trees import TREES_FOLDER
from pie_host_project.on_demand import OnDemand
from pie_sdk import Worker, tools_of

_worlds = TreeWorlds()
_tools = tools_of(TreeCapabilities(_worlds), ActionTools(_worlds), takes_world=True)
_on_demand = OnDemand(folders=[TREES_FOLDER], state_files=["trees.jsonl", "journals/behavior_tree.jsonl"])
worker = Worker("behavior_tree", [*_tools, behavior_tree_simulate], lifespan=_worlds.lifespan, on_demand=_on_demand)
