"""Showing and changing how a session is run."""

from pie_contracts import Stamp
from pie_contracts.agent.characters import Character, SetCharacter
from pie_contracts.agent.chat import ChatConfigure, ChatState, InSession
from pie_contracts.bus.wire import OWNER
from pie_contracts.workers.llm import ModelInfo
from pie_kernel.agent.models.selector import note_model, thinking_level
from pie_kernel.agent.prompt.context import context_of
from pie_kernel.agent.sessions.open_session import OpenSession
from pie_kernel.agent.tools import AgentTools
from pie_sdk import Call, tool


class ConfigurationTools(AgentTools):
    """The capabilities for a session's state, settings and character."""

    @tool(kind="rpc", ns="chat", read_only=True, summed=True, for_roles=True)
    async def chat_get_state(self, args: InSession, call: Call) -> ChatState:
        """Say whether a session is busy, whether its last turn was interrupted, and how it is configured."""
        async with self._sessions.entered(args.session_id, call.stamp) as open_session:
            return _state(open_session, await self._models.current(open_session), call.stamp)

    @tool(kind="rpc", ns="chat")
    async def chat_configure(self, args: ChatConfigure, call: Call) -> ChatState:
        """Change a session's model, thinking level, queue modes, or whether it compacts and retries by itself."""
        async with self._sessions.entered(args.session_id, call.stamp) as open_session:
            model = await (self._models.describe(args.model) if args.model else self._models.current(open_session))
            before = thinking_level(open_session, await self._models.current(open_session) if args.model else model)
            for name, value in args.model_dump(exclude_none=True, exclude={"session_id"}, by_alias=False).items():
                setattr(open_session.preferences, name, value)
            if args.model and model:
                open_session.preferences.model = model.reference
                note_model(open_session, model, automatic=False)
                if open_session.turn:
                    open_session.turn.model = model
                open_session.publish("model_changed", {"model": model.reference})
            if (level := thinking_level(open_session, model)) != before:
                open_session.preferences.thinking_level = open_session.preferences.thinking_level or "medium"
                open_session.session.append("thinking_level_change", thinkingLevel=level)
                open_session.publish("thinking_level_changed", {"level": level})
            return _state(open_session, model, call.stamp)

    @tool(kind="rpc", ns="chat", journaled=True)
    async def character_set(self, args: SetCharacter, call: Call) -> Character:
        """Give a session a persona, or change which tools it has. It holds at once, and is stored in the session."""
        async with self._sessions.entered(args.session_id, call.stamp) as open_session:
            changes = args.model_dump(exclude_none=True, exclude={"session_id"}, by_alias=False)
            open_session.set_character(character := (open_session.character or Character()).model_copy(update=changes))
            return character


def _state(open_session: OpenSession, model: ModelInfo | None, reader: Stamp) -> ChatState:
    session, preferences = open_session.session, open_session.preferences
    last, for_owner = session.last_facts(), reader.role == OWNER
    return ChatState(
        session_id=session.id,
        session_file=str(session.path) if for_owner else None,
        position=open_session.position,
        session_name=session.name,
        is_busy=bool(open_session.turn),
        is_compacting=bool(open_session.compaction),
        interrupted=bool(last and last[1].interrupted),
        client_turn_id=last[1].turn if last else None,
        message_count=sum("retried" not in entry.data.get("message", ()) for entry in context_of(session)),
        model=model if for_owner else None,  # A local model's id may be a path.
        thinking_level=thinking_level(open_session, model),
        queues=open_session.queues.texts(),
        unsent=open_session.queues.unsent(),
        steering_mode=preferences.steering_mode,
        follow_up_mode=preferences.follow_up_mode,
        auto_compaction=preferences.auto_compaction,
        auto_retry=preferences.auto_retry,
        event_cursor=open_session.events.cursor,
    )
