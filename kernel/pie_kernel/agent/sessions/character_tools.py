"""The capabilities with which a game sets up a character and tells it what it perceives."""

from pie_contracts.agent.characters import Character, SetCharacter
from pie_contracts.agent.chat import AddContext
from pie_contracts.agent.messages import Text, UserMessage
from pie_kernel.agent.sessions.manager import Sessions
from pie_kernel.agent.turn.queues import Waiting
from pie_sdk import Call, tool


class CharacterTools:
    def __init__(self, sessions: Sessions) -> None:
        self._sessions = sessions

    @tool(kind="rpc", ns="chat", journaled=True)
    async def character_set(self, args: SetCharacter, call: Call) -> Character:
        """Give a session a persona, or change which tools it has. It holds at once, and is stored in the session."""
        async with self._sessions.entered(args.session_id, call.stamp) as conversation:
            changes = args.model_dump(exclude_none=True, exclude={"session_id"}, by_alias=False)
            conversation.become(character := (conversation.character or Character()).model_copy(update=changes))
            return character

    @tool(kind="rpc", ns="chat", journaled=True)
    async def chat_add_context(self, args: AddContext, call: Call) -> None:
        """Tell the agent what it sees, hears or knows. No turn starts, and a running one has it at its next request."""
        async with self._sessions.entered(args.session_id, call.stamp) as conversation:
            if conversation.queues.has_seen(call.id):
                return
            item = Waiting(id=call.id, queue="context", message=UserMessage(content=[Text(text=args.text)]))
            if conversation.turn:
                conversation.queues.add(item)
            else:
                conversation.add_context(item)
