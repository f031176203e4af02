"""Finding the trees' files that do not load."""

from pie_behavior_tree.worlds import Worlds
from pie_contracts.bus.hooks import CheckAnswer
from pie_contracts.world.frames import PLAY
from pie_sdk import tool


class Check:
    def __init__(self, worlds: Worlds) -> None:
        self._worlds = worlds

    @tool(kind="rpc", hook="check", read_only=True, summed=True)
    async def behavior_tree_check(self) -> CheckAnswer:
        """Say which files in pie/trees do not load, and which trees have met a defect in the running game."""
        await self._worlds.authored.refresh()
        folder = self._worlds.authored.folder
        messages = {folder.shown(tree_id): error.message for tree_id, error in folder.problems.items()}
        problems = [text if file in text else f"{file}: {text}" for file, text in messages.items()]
        game = self._worlds.running(PLAY)
        return CheckAnswer(problems=[*problems, *(game.faults.values() if game else ())])
