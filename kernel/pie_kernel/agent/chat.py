"""The capabilities for talking to the agent."""

import contextlib

import trio

from pie_contracts import ErrorCode, PieError
from pie_contracts.chat import ChatMessages, ChatSend, Compact, Compacted, InSession, NoteCommand, Prompt, Queues, Turn
from pie_contracts.llm import ModelInfo
from pie_contracts.messages import Text, UserMessage, text_of
from pie_kernel.agent.compaction import Compactor
from pie_kernel.agent.context import messages_of
from pie_kernel.agent.conversation import Abortable, Conversation
from pie_kernel.agent.entries import Facts
from pie_kernel.agent.model_choice import ModelChoice, note_model
from pie_kernel.agent.prompt import Briefing
from pie_kernel.agent.queues import QueueName, Waiting
from pie_kernel.agent.sessions import Sessions
from pie_kernel.agent.transcript import Transcript, turn_of
from pie_kernel.agent.turn import RunningTurn
from pie_kernel.calls.path import CallPath
from pie_sdk import Call, tool
from pie_sdk.journal import key_conflict


class Chat:
    def __init__(
        self, sessions: Sessions, models: ModelChoice, briefing: Briefing, path: CallPath, nursery: trio.Nursery
    ) -> None:
        self._sessions = sessions
        self._models = models
        self._briefing = briefing
        self._path = path
        self._nursery = nursery

    @tool(kind="rpc", ns="chat", journaled=True, timeout=0)
    async def chat_send(self, args: ChatSend, call: Call) -> Turn:
        """Send the agent a message, which starts a turn. Follow it through the events, or set `wait`."""
        turn_id = args.client_turn_id or call.id
        async with self._sessions.entered(args.session_id) as conversation:
            session = conversation.session
            if earlier := session.last_facts(turn_id):
                prompt = session.prompt_of(turn_id)
                if not args.client_turn_id and not (prompt and text_of(prompt) == args.text):
                    raise key_conflict()
                if not (conversation.turn and conversation.turn.id == turn_id):
                    return turn_of(session, *earlier)
            elif conversation.turn and args.when_busy != "refuse":
                _enqueue(conversation, args.when_busy, args, turn_id)
            elif conversation.turn or conversation.compaction:
                raise _busy(conversation)
            else:
                model = await self._usable_model(conversation, args.model)
                self._begin(
                    conversation, Transcript(session, conversation.events, turn_id, call.stamp.role), args, model
                )
            turn = conversation.turn
            assert turn
        return await turn.result() if args.wait else Turn(session_id=session.id, client_turn_id=turn.id)

    async def _usable_model(self, conversation: Conversation, reference: str | None = None) -> ModelInfo:
        model = await self._models.of(conversation, reference)
        if model.download:
            raise PieError(
                ErrorCode.MODEL_NOT_DOWNLOADED,
                f"{model.reference} has not been downloaded. Run `piehost model download {model.reference}`.",
            )
        return model

    def _begin(self, conversation: Conversation, transcript: Transcript, args: ChatSend, model: ModelInfo) -> None:
        session, message = conversation.session, _message_of(args)
        self._sessions.note_running(session, True)
        note_model(conversation, model, automatic=True)
        session.append("message", message=message, pie=Facts(turn=transcript.turn_id))
        transcript.publish("turn_start", {"model": model.reference})
        transcript.publish("message_end", {"message": message.wire()})

        def on_end() -> None:
            conversation.turn = None
            with contextlib.suppress(PieError):
                while conversation.commands_to_note:
                    session.append("message", message=conversation.commands_to_note.pop(0))
                self._sessions.note_running(session, False)

        turn = RunningTurn(conversation, transcript, model, self._models, self._briefing, Abortable(self._path))
        conversation.turn = turn
        self._nursery.start_soon(turn.run, on_end)

    @tool(kind="rpc", ns="chat", journaled=True)
    async def chat_steer(self, args: Prompt, call: Call) -> Queues:
        """Queue a message for the model's next request, after the present reply and its tool calls."""
        async with self._sessions.entered(args.session_id) as conversation:
            return _enqueue(conversation, "steer", args, call.id)

    @tool(kind="rpc", ns="chat", journaled=True)
    async def chat_follow_up(self, args: Prompt, call: Call) -> Queues:
        """Queue a message for when the agent would otherwise stop."""
        async with self._sessions.entered(args.session_id) as conversation:
            return _enqueue(conversation, "followUp", args, call.id)

    @tool(kind="rpc", ns="chat")
    async def chat_abort(self, args: InSession) -> Turn | None:
        """Stop the running turn or compaction, and say how the turn ended. Edits and queued messages stay."""
        async with self._sessions.entered(args.session_id) as conversation:
            turn = conversation.turn
            if work := turn.work if turn else conversation.compaction:
                work.abort()
        return await turn.result() if turn else None

    @tool(kind="rpc", ns="chat")
    async def chat_abort_retry(self, args: InSession) -> None:
        """If the turn is waiting to ask the model again, let it fail now."""
        async with self._sessions.entered(args.session_id) as conversation:
            if conversation.turn:
                conversation.turn.work.stop_waiting()

    @tool(kind="rpc", ns="chat", timeout=0)
    async def chat_compact(self, args: Compact) -> Compacted:
        """Put a summary in the place of the older messages. A running turn is aborted first."""
        async with self._sessions.entered(args.session_id) as conversation:
            if turn := conversation.turn:
                turn.work.abort()
                await turn.result()
            if conversation.compaction:
                raise _busy(conversation)
            model, work = await self._usable_model(conversation), Abortable(self._path)
            conversation.compaction = work
        return await Compactor(conversation, model, self._models.config, work).compact("manual", args.instructions)

    @tool(kind="rpc", ns="chat")
    async def chat_note_command(self, args: NoteCommand) -> None:
        """Tell the agent of a command that the user ran. It starts no turn, and waits for a running one to end."""
        async with self._sessions.entered(args.session_id) as conversation:
            if conversation.turn:
                conversation.commands_to_note.append(args.message)
            else:
                conversation.session.append("message", message=args.message)

    @tool(kind="rpc", ns="chat", read_only=True)
    async def chat_get_messages(self, args: InSession) -> ChatMessages:
        """Give a session's messages since its last compaction, and the event cursor from which to follow it."""
        async with self._sessions.entered(args.session_id) as conversation:
            return ChatMessages(
                session_id=conversation.session.id,
                messages=messages_of(conversation.session),
                streaming=conversation.turn.streaming() if conversation.turn else None,
                event_cursor=conversation.events.cursor,
            )


def _busy(conversation: Conversation) -> PieError:
    if not conversation.turn:
        return PieError(ErrorCode.SESSION_TURN_ACTIVE, "This session is being compacted. Wait for that, or abort it.")
    advice = "Wait for it, abort it, or queue the message as steering or a follow-up."
    return PieError(ErrorCode.SESSION_TURN_ACTIVE, f"This session is in the middle of a turn. {advice}")


def _message_of(prompt: Prompt) -> UserMessage:
    return UserMessage(content=[Text(text=prompt.text), *(prompt.images or ())], display_content=prompt.display_content)


def _enqueue(conversation: Conversation, queue: QueueName, prompt: Prompt, item_id: str) -> Queues:
    conversation.queues.add(Waiting(id=item_id, queue=queue, message=_message_of(prompt)))
    conversation.publish("queue_changed", conversation.queues.texts().wire())
    return conversation.queues.texts()
