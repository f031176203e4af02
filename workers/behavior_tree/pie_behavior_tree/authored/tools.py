"""The tools' work on the authored trees, where each change is saved before it is made."""

from collections.abc import Mapping

from pie_behavior_tree.authored.trees import AuthoredTrees
from pie_contracts import JsonObject, PieError, Stamp
from pie_host_game.trees.tools import TreeTools
from pie_host_game.trees.world import TreeInstance
from pie_host_trees.engine import Blackboard, State


class AuthoredTools(TreeTools):
    """Creating and destroying, which write files, are `AuthoredTrees`' own."""

    def __init__(self, authored: AuthoredTrees) -> None:
        super().__init__(authored.world)
        self._authored = authored

    @property
    def problems(self) -> Mapping[str, PieError]:
        return self._authored.folder.problems

    def _set_state(self, state: State, instance: TreeInstance, stamp: Stamp) -> None:
        if instance.tree.state is State.STOPPED and state is State.RUNNING:
            self._authored.bind(instance, stamp)
        self._authored.set_state(state, instance)

    def _write_ahead(self, board: Blackboard, values: JsonObject) -> None:
        self._authored.write_ahead(board, values)
