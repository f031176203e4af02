"""The capabilities for talking to the agent."""

import contextlib

import trio

from pie_contracts import ErrorCode, PieError, Stamp
from pie_contracts.agent.chat import (
    Abort,
    ChatMessages,
    ChatSend,
    Compact,
    Compacted,
    GetHistory,
    HistoryPage,
    InSession,
    NoteCommand,
    Prompt,
    Queues,
    Turn,
)
from pie_contracts.agent.messages import Text, UserMessage, text_of
from pie_contracts.bus.wire import AUTHORED, OWNER
from pie_contracts.host.status import Health
from pie_contracts.workers.llm import DISCONNECT, Disconnect, ModelInfo
from pie_contracts.world.frames import PLAY
from pie_host_storage.journal import key_conflict
from pie_kernel.agent.models.choice import ModelChoice, note_model
from pie_kernel.agent.prompt.context import messages_of
from pie_kernel.agent.prompt.system_prompt import Briefing
from pie_kernel.agent.sessions.entries import Facts
from pie_kernel.agent.sessions.history_pages import page_after
from pie_kernel.agent.sessions.manager import Sessions
from pie_kernel.agent.sessions.open_session import Abortable, Conversation
from pie_kernel.agent.sessions.quotas import Allowances, check_room, check_size
from pie_kernel.agent.turn.compaction import Compactor
from pie_kernel.agent.turn.forced_choice import ForcedChoice
from pie_kernel.agent.turn.loop import RunningTurn
from pie_kernel.agent.turn.queues import QueueName, Waiting
from pie_kernel.agent.turn.transcript import Transcript, turn_of
from pie_kernel.calls.call import own_call
from pie_kernel.calls.path import CallPath
from pie_sdk import Call, tool

_DISCONNECT_SECONDS = 2


class Chat:
    def __init__(
        self,
        sessions: Sessions,
        models: ModelChoice,
        briefing: Briefing,
        allowances: Allowances,
        path: CallPath,
        nursery: trio.Nursery,
    ) -> None:
        self._sessions = sessions
        self._models = models
        self._briefing = briefing
        self._allowances = allowances
        self._path = path
        self._nursery = nursery

    @tool(kind="rpc", ns="chat", journaled=True, timeout=0, for_roles=True)
    async def chat_send(self, args: ChatSend, call: Call) -> Turn:
        """Send the agent a message, which starts a turn. Follow it through the events, or set `wait`."""
        turn_id = args.client_turn_id or call.id
        check_size(args, call.stamp)
        if args.model is not None and call.stamp.role != OWNER:
            raise PieError(ErrorCode.FORBIDDEN, "Only the owner chooses the model. Leave `model` out.")
        if args.choose and call.stamp.role != OWNER:  # With one legal action, it is a call of any tool of the model's.
            raise PieError(ErrorCode.FORBIDDEN, "Only the game says which actions are legal. Leave `choose` out.")
        async with self._sessions.entered(args.session_id, call.stamp) as conversation:
            session = conversation.session
            if earlier := session.last_facts(turn_id):
                prompt = session.prompt_of(turn_id)
                if not args.client_turn_id and not (prompt and text_of(prompt) == args.text):
                    raise key_conflict()
                if not (conversation.turn and conversation.turn.id == turn_id):
                    return turn_of(session, *earlier)
            elif conversation.turn and args.when_busy != "refuse":
                self._enqueue(conversation, args.when_busy, args, turn_id)
            else:
                await self._begin(conversation, args, turn_id)
            turn = conversation.turn
            assert turn
        return await turn.result() if args.wait else Turn(session_id=session.id, client_turn_id=turn.id)

    async def _begin(self, conversation: Conversation, args: ChatSend, turn_id: str) -> None:
        conversation.require_rest()
        session, choice = conversation.session, None
        session.require_room()
        model = await self._models.usable(conversation, args.model)
        if args.choose:
            await self._briefing.ready()
            choice = ForcedChoice(args.choose, lambda: self._briefing.tools_of(session.stamp))
        world = PLAY if session.terms.prefer_play and await self._is_playing() else AUTHORED
        self._models.budget.check(session.stamp, model)
        check_room(session.stamp, self._sessions.busy())
        self._allowances.count_message(conversation)
        transcript = Transcript(session, conversation.events, turn_id, world)
        self._run(conversation, transcript, _message_of(args), model, choice)

    async def _is_playing(self) -> bool:
        return Health.model_validate(
            await self._path.run(own_call("health", {"checkSeconds": 0}, Stamp()))
        ).play_mode_active

    def _run(
        self,
        conversation: Conversation,
        transcript: Transcript,
        message: UserMessage,
        model: ModelInfo,
        choice: ForcedChoice | None,
    ) -> None:
        session = conversation.session
        conversation.queues.forget_unsent()
        self._sessions.note_running(session, True)
        conversation.before_turn = session.branch[-1] if session.branch else None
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

        rounds = self._allowances.tool_rounds(session.stamp)
        turn = RunningTurn(conversation, transcript, model, self._models, Abortable(self._path), rounds, choice)
        conversation.turn = turn
        self._nursery.start_soon(turn.run, self._briefing, on_end)

    def _enqueue(self, conversation: Conversation, queue: QueueName, prompt: Prompt, item_id: str) -> Queues:
        queues = conversation.queues
        if not queues.has_seen(item_id):
            self._allowances.count_message(conversation)
            turn_id = conversation.turn.id if conversation.turn else None
            queues.add(Waiting(id=item_id, queue=queue, message=_message_of(prompt), turn=turn_id))
            if queue == "followUp" and conversation.turn:
                conversation.turn.work.binding.follow_ups[item_id] = self._path.open_place()
        conversation.publish("queue_changed", queues.texts().wire())
        return queues.texts()

    @tool(kind="rpc", ns="chat", journaled=True)
    async def chat_steer(self, args: Prompt, call: Call) -> Queues:
        """Queue a message for the model's next request, after the present reply and its tool calls."""
        check_size(args, call.stamp)
        async with self._sessions.entered(args.session_id, call.stamp) as conversation:
            return self._enqueue(conversation, "steer", args, call.id)

    @tool(kind="rpc", ns="chat", journaled=True)
    async def chat_follow_up(self, args: Prompt, call: Call) -> Queues:
        """Queue a message for when the agent would otherwise stop."""
        check_size(args, call.stamp)
        async with self._sessions.entered(args.session_id, call.stamp) as conversation:
            return self._enqueue(conversation, "followUp", args, call.id)

    @tool(kind="rpc", ns="chat", for_roles=True)
    async def chat_abort(self, args: Abort, call: Call) -> Turn | None:
        """Stop the running turn or compaction, and say how the turn ended. Edits stay. Queued messages come back."""
        async with self._sessions.entered(args.session_id, call.stamp) as conversation:
            turn = conversation.turn
            if work := turn.work if turn else conversation.compaction:
                work.abort()
            ended = None if turn else _hand_back_at_rest(conversation)
        if turn:
            ended = await turn.result()
        if args.disconnect:
            closing = own_call(DISCONNECT, Disconnect(session_id=conversation.session.id), Stamp())
            closing.timeout = _DISCONNECT_SECONDS
            with contextlib.suppress(PieError):  # An llm worker that is not there holds no connection.
                await self._path.run(closing)
        return ended

    @tool(kind="rpc", ns="chat")
    async def chat_abort_retry(self, args: InSession, call: Call) -> None:
        """If the turn is waiting to ask the model again, let it fail now."""
        async with self._sessions.entered(args.session_id, call.stamp) as conversation:
            if conversation.turn:
                conversation.turn.work.stop_waiting()

    @tool(kind="rpc", ns="chat", timeout=0)
    async def chat_compact(self, args: Compact, call: Call) -> Compacted:
        """Put a summary in the place of the older messages. A running turn is aborted first."""
        async with self._sessions.entered(args.session_id, call.stamp) as conversation:
            if turn := conversation.turn:
                turn.work.abort()
                await turn.result()
            conversation.require_rest()
            model, work = await self._models.usable(conversation), Abortable(self._path)
            conversation.compaction = work
        return await Compactor(conversation, model, self._models, work).compact("manual", args.instructions)

    @tool(kind="rpc", ns="chat")
    async def chat_note_command(self, args: NoteCommand, call: Call) -> None:
        """Tell the agent of a command that the user ran. It starts no turn, and waits for a running one to end."""
        async with self._sessions.entered(args.session_id, call.stamp) as conversation:
            if conversation.turn:
                conversation.commands_to_note.append(args.message)
            else:
                conversation.session.append("message", message=args.message)

    @tool(kind="rpc", ns="chat", read_only=True)
    async def chat_get_messages(self, args: InSession, call: Call) -> ChatMessages:
        """Give a session's messages since its last compaction, and the event cursor from which to follow it."""
        async with self._sessions.entered(args.session_id, call.stamp) as conversation:
            return ChatMessages(
                session_id=conversation.session.id,
                messages=messages_of(conversation.session),
                streaming=conversation.turn.streaming() if conversation.turn else None,
                event_cursor=conversation.events.cursor,
            )

    @tool(kind="rpc", ns="chat", read_only=True, summed=True)
    async def chat_get_history(self, args: GetHistory, call: Call) -> HistoryPage:
        """Give a page of all that was said in a session, oldest first, with what has since been compacted."""
        async with self._sessions.entered(args.session_id, call.stamp) as conversation:
            return page_after(conversation, args.after)


def _hand_back_at_rest(conversation: Conversation) -> Turn | None:
    """The last turn with the messages that were queued, or None if none were."""
    if not (unsent := conversation.hand_back()):
        return None
    session = conversation.session
    last = session.last_facts()
    turn = turn_of(session, *last) if last else Turn(session_id=session.id, client_turn_id="")
    return turn.model_copy(update={"unsent": unsent})


def _message_of(prompt: Prompt) -> UserMessage:
    return UserMessage(
        content=[Text(text=prompt.text), *(prompt.images or ())],
        display_content=prompt.display_content,
        selection=prompt.selection or None,
    )
