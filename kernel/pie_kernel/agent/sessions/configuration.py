"""The capabilities that show and change how a session is run."""

import contextlib
from typing import Any

import trio

from pie_contracts import Event, PieError, Risk, Stamp
from pie_contracts.agent.chat import AskModel, ChatConfigure, ChatState, CompleteOnce, InSession, ModelAnswer
from pie_contracts.bus.wire import OWNER
from pie_contracts.workers.llm import COMPLETE, Complete, ModelConfig, ModelInfo
from pie_kernel.agent.models.choice import ModelChoice, note_model, thinking_level
from pie_kernel.agent.prompt.context import context_of
from pie_kernel.agent.sessions.entries import Terms
from pie_kernel.agent.sessions.manager import Sessions
from pie_kernel.agent.sessions.open_session import Conversation
from pie_kernel.agent.sessions.positions import position_of
from pie_kernel.core.events import EventLog
from pie_sdk import Call, tool

_MODEL_SECONDS = 2


class Configuration:
    def __init__(self, sessions: Sessions, models: ModelChoice, events: EventLog) -> None:
        self._sessions = sessions
        self._models = models
        self._events = events

    async def model_of(self, conversation: Conversation) -> ModelInfo | None:
        """None if there is none to be had, or the llm worker is stuck. The rest of the state does not depend on it."""
        if conversation.turn:
            return conversation.turn.model
        with contextlib.suppress(PieError), trio.move_on_after(_MODEL_SECONDS):
            return await self._models.of(conversation)
        return None

    @tool(kind="rpc", ns="chat", read_only=True, summed=True, for_roles=True)
    async def chat_get_state(self, args: InSession, call: Call) -> ChatState:
        """Say whether a session is busy, whether its last turn was interrupted, and how it is configured."""
        async with self._sessions.entered(args.session_id, call.stamp) as conversation:
            return _state(conversation, await self.model_of(conversation), call.stamp)

    @tool(kind="rpc", ns="chat")
    async def chat_configure(self, args: ChatConfigure, call: Call) -> ChatState:
        """Change a session's model, thinking level, queue modes, or whether it compacts and retries by itself."""
        async with self._sessions.entered(args.session_id, call.stamp) as conversation:
            model = await (self._models.describe(args.model) if args.model else self.model_of(conversation))
            before = thinking_level(conversation, await self.model_of(conversation) if args.model else model)
            for name, value in args.model_dump(exclude_none=True, exclude={"session_id"}, by_alias=False).items():
                setattr(conversation.preferences, name, value)
            if args.model and model:
                conversation.preferences.model = model.reference
                note_model(conversation, model, automatic=False)
                if conversation.turn:
                    conversation.turn.model = model
                conversation.publish("model_changed", {"model": model.reference})
            if (level := thinking_level(conversation, model)) != before:
                conversation.preferences.thinking_level = conversation.preferences.thinking_level or "medium"
                conversation.session.append("thinking_level_change", thinkingLevel=level)
                conversation.publish("thinking_level_changed", {"level": level})
            return _state(conversation, model, call.stamp)

    @tool(kind="rpc", ns="chat", read_only=True, summed=True)
    async def model_choices(self) -> Any:
        """As model_list, with what set_config has added."""
        return await self._models.listing()

    @tool(kind="rpc", ns="chat", timeout=0, summed=True)
    async def model_ask(self, args: AskModel, call: Call) -> ModelAnswer:
        """Ask the host's model one question, outside any session. The cost counts towards the caller's budget."""
        return await self._models.ask_once(args, Terms.of(call.stamp).stamp)

    @tool(kind="rpc", ns="chat", timeout=0, summed=True)
    async def model_complete(self, args: CompleteOnce, call: Call) -> Any:
        """Send messages to a session's model once, and give its reply. The session is left as it was."""
        async with self._sessions.entered(args.session_id, call.stamp) as conversation:
            model = await self.model_of(conversation)
        request = Complete(
            model=model.reference if model else self._models.host_model,  # The llm worker says what is missing.
            config=self._models.config,
            thinking_level=thinking_level(conversation, model),
            messages=args.messages,
            tools=args.tools,
        )
        return await call.call(COMPLETE, request)

    @tool(kind="rpc", ns="chat", risk=Risk.HIGH)
    async def set_config(self, args: ModelConfig, call: Call) -> ModelInfo | None:
        """Set the key, provider, model or baseUrl until the host stops. Nothing is written to disk. `{}` clears it."""
        chooses = bool(args.provider or args.model)
        if args.wire() and not args.provider:  # A key is meant for the model in use, which may not be the default.
            async with self._sessions.entered(None, call.stamp) as conversation:
                now = await self.model_of(conversation)
            if now and not (args.model and await self._models.has_its_own_profile(args.model, now)):
                args = args.model_copy(update={"provider": now.provider, "model": args.model or now.id})
        model = await self._models.describe(None, args) if args.wire() else None
        self._models.configure(args if model else None, model if chooses else None)
        if chooses:
            for preferences in self._sessions.preferences.values():
                preferences.model = None
        if model and args.model and (doubt := await self._models.doubt(model)):
            self._events.publish(Event(type="notice", data={"message": doubt}))
        return model


def _state(conversation: Conversation, model: ModelInfo | None, reader: Stamp) -> ChatState:
    session, preferences = conversation.session, conversation.preferences
    last, for_owner = session.last_facts(), reader.role == OWNER
    return ChatState(
        session_id=session.id,
        session_file=str(session.path) if for_owner else None,
        position=position_of(conversation),
        session_name=session.name,
        is_busy=bool(conversation.turn),
        is_compacting=bool(conversation.compaction),
        interrupted=bool(last and last[1].interrupted),
        client_turn_id=last[1].turn if last else None,
        message_count=sum("retried" not in entry.data.get("message", ()) for entry in context_of(session)),
        model=model if for_owner else None,  # A local model's id may be a path.
        thinking_level=thinking_level(conversation, model),
        queues=conversation.queues.texts(),
        unsent=conversation.queues.unsent(),
        steering_mode=preferences.steering_mode,
        follow_up_mode=preferences.follow_up_mode,
        auto_compaction=preferences.auto_compaction,
        auto_retry=preferences.auto_retry,
        event_cursor=conversation.events.cursor,
    )
