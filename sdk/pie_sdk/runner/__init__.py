"""The agent inside a game loop.

The game's thread has `runner`, `conversation` and `following`. A background thread has `line`, `hosting`, `setup`,
`toolbox`, `seat` and `voice`. Orders cross to it through `backstage`, and news comes back through `inbox`.
"""

from pie_sdk.runner.conversation import Conversation
from pie_sdk.runner.following import Binding
from pie_sdk.runner.game_tools import GameCall
from pie_sdk.runner.runner import Runner

__all__ = ["Binding", "Conversation", "GameCall", "Runner"]
