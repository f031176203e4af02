"""The behavior_tree worker."""

from pie_behavior_tree.action_tools import ActionTools
from pie_behavior_tree.check import Check
from pie_behavior_tree.simulate_tool import behavior_tree_simulate
from pie_behavior_tree.tools import TreeTools
from pie_behavior_tree.watch import WatchTools
from pie_behavior_tree.worlds import Worlds
from pie_sdk import Worker, tools_of

_worlds = Worlds()
_tools = [
    *tools_of(TreeTools(_worlds), ActionTools(_worlds), WatchTools(_worlds), Check(_worlds), takes_world=True),
    behavior_tree_simulate,
]
worker = Worker("behavior_tree", _tools, lifespan=_worlds.lifespan)
