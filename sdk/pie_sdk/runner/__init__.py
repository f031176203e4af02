"""The agent inside a game loop.

The modules here run on the game's thread, and never wait. Those in `background` talk to the host on a thread of their
own. Work crosses to them through `BackgroundThread.submit`, and results come back through the `Inbox`.
"""

from pie_sdk.runner.conversation import Conversation, GameCall
from pie_sdk.runner.conversation_state import Binding
from pie_sdk.runner.runner import Runner

__all__ = ["Binding", "Conversation", "GameCall", "Runner"]
