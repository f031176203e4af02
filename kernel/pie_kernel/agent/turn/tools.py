"""The capabilities for talking to the agent."""

import contextlib

from pie_contracts import ErrorCode, PieError, Stamp
from pie_contracts.agent.chat import (
    Abort,
    AddContext,
    ChatSend,
    Compact,
    Compacted,
    InSession,
    NoteCommand,
    Queues,
    Turn,
    UserInput,
)
from pie_contracts.agent.messages import Text, UserMessage, text_of
from pie_contracts.bus.wire import AUTHORED, OWNER, PLAY
from pie_contracts.host.project import SystemPrompt
from pie_contracts.host.status import Health
from pie_contracts.workers.llm import DISCONNECT, Disconnect, ModelInfo
from pie_host_storage.journal import key_conflict
from pie_kernel.agent.models.selector import note_model
from pie_kernel.agent.prompt.compaction import Compactor
from pie_kernel.agent.prompt.system_prompt import with_persona
from pie_kernel.agent.sessions.open_session import OpenSession
from pie_kernel.agent.sessions.queues import QueuedMessage, QueueName
from pie_kernel.agent.sessions.quotas import check_size, check_turns_at_once
from pie_kernel.agent.tools import AgentTools
from pie_kernel.agent.turn.abortable import Abortable
from pie_kernel.agent.turn.forced_choice import ForcedChoice
from pie_kernel.agent.turn.loop import TurnLoop
from pie_kernel.agent.turn.recorder import TurnRecorder, turn_of
from pie_kernel.agent.turn.state import TurnState
from pie_kernel.calls.call import kernel_call
from pie_sdk import Call, tool

_DISCONNECT_SECONDS = 2


class ChatTools(AgentTools):
    """The `chat_*` capabilities that start, steer and stop turns."""

    @tool(kind="rpc", ns="chat", journaled=True, timeout=0, for_roles=True)
    async def chat_send(self, args: ChatSend, call: Call) -> Turn:
        """Send the agent a message, which starts a turn. Follow it through the events, or set `wait`."""
        turn_id = args.client_turn_id or call.id
        check_size(args, call.stamp)
        if args.model is not None and call.stamp.role != OWNER:
            raise PieError(ErrorCode.FORBIDDEN, "Only the owner chooses the model. Leave `model` out.")
        if args.choose and call.stamp.role != OWNER:  # With one legal action, it is a call of any tool of the model's.
            raise PieError(ErrorCode.FORBIDDEN, "Only the game says which actions are legal. Leave `choose` out.")
        async with self._sessions.entered(args.session_id, call.stamp) as open_session:
            session = open_session.session
            if earlier := session.last_facts(turn_id):
                prompt = session.prompt_of(turn_id)
                if not args.client_turn_id and not (prompt and text_of(prompt) == args.text):
                    raise key_conflict()
                if not (open_session.turn and open_session.turn.id == turn_id):
                    return turn_of(session, *earlier)
            elif open_session.turn and args.when_busy != "refuse":
                self._enqueue(open_session, args.when_busy, args, turn_id)
            else:
                await self._begin(open_session, args, turn_id)
            turn = open_session.turn
            assert turn
        return await turn.result() if args.wait else Turn(session_id=session.id, client_turn_id=turn.id)

    async def _begin(self, open_session: OpenSession, args: ChatSend, turn_id: str) -> None:
        open_session.require_idle()
        session, choice = open_session.session, None
        session.require_room()
        model = await self._models.usable(open_session, args.model)
        if args.choose:
            await self._prompts.ready()
            choice = ForcedChoice(args.choose, lambda: self._prompts.tools_of(session.stamp))
        world = PLAY if session.options.prefer_play and await self._is_playing() else AUTHORED
        self._models.budget.check(session.stamp, model)
        check_turns_at_once(session.stamp, self._sessions.busy())
        self._quotas.count_message(open_session)
        self._run(TurnRecorder(open_session, turn_id, world), _message_of(args), model, choice)

    async def _is_playing(self) -> bool:
        health = await self._calls.path.run(kernel_call("health", {"checkSeconds": 0}, Stamp()))
        return Health.model_validate(health).play_mode_active

    def _run(self, recorder: TurnRecorder, message: UserMessage, model: ModelInfo, choice: ForcedChoice | None) -> None:
        open_session, session = recorder.open_session, recorder.session
        open_session.queues.forget_unsent()
        self._sessions.mark_running(session, True)
        open_session.before_turn = session.leaf
        note_model(open_session, model, automatic=True)
        recorder.record(message, quietly=True)
        recorder.publish("turn_start", {"model": model.reference})
        recorder.publish("message_end", {"message": message.wire()})

        def on_end() -> None:
            open_session.turn = None
            with contextlib.suppress(PieError):
                while open_session.commands_to_note:
                    session.append("message", message=open_session.commands_to_note.pop(0))
                self._sessions.mark_running(session, False)

        open_session.turn = TurnState(recorder.turn_id, Abortable(self._calls.path), model)
        loop = TurnLoop(recorder, open_session.turn, self._quotas.tool_rounds(session.stamp), choice)
        self._nursery.start_soon(loop.run, self._models, self._prompts, on_end)

    def _enqueue(self, open_session: OpenSession, queue: QueueName, prompt: UserInput, item_id: str) -> Queues:
        queues = open_session.queues
        if not queues.has_seen(item_id):
            self._quotas.count_message(open_session)
            turn_id = open_session.turn.id if open_session.turn else None
            queues.add(QueuedMessage(id=item_id, queue=queue, message=_message_of(prompt), turn=turn_id))
            if queue == "followUp" and open_session.turn:
                open_session.turn.work.binding.follow_ups[item_id] = self._calls.path.open_place()
        open_session.publish_queues()
        return queues.texts()

    @tool(kind="rpc", ns="chat", journaled=True)
    async def chat_steer(self, args: UserInput, call: Call) -> Queues:
        """Queue a message for the model's next request, after the present reply and its tool calls."""
        check_size(args, call.stamp)
        async with self._sessions.entered(args.session_id, call.stamp) as open_session:
            return self._enqueue(open_session, "steer", args, call.id)

    @tool(kind="rpc", ns="chat", journaled=True)
    async def chat_follow_up(self, args: UserInput, call: Call) -> Queues:
        """Queue a message for when the agent would otherwise stop."""
        check_size(args, call.stamp)
        async with self._sessions.entered(args.session_id, call.stamp) as open_session:
            return self._enqueue(open_session, "followUp", args, call.id)

    @tool(kind="rpc", ns="chat", for_roles=True)
    async def chat_abort(self, args: Abort, call: Call) -> Turn | None:
        """Stop the running turn or compaction, and say how the turn ended. Edits stay. Queued messages come back."""
        async with self._sessions.entered(args.session_id, call.stamp) as open_session:
            turn, ended = open_session.turn, None
            if work := turn.work if turn else open_session.compaction:
                work.abort()
            if not turn and (unsent := open_session.hand_back()):  # They come back with the last turn.
                session, last = open_session.session, open_session.session.last_facts()
                ended = turn_of(session, *last) if last else Turn(session_id=session.id, client_turn_id="")
                ended.unsent = unsent
        if turn:
            ended = await turn.result()
        if args.disconnect:
            closing = kernel_call(DISCONNECT, Disconnect(session_id=open_session.session.id), Stamp())
            closing.timeout = _DISCONNECT_SECONDS
            with contextlib.suppress(PieError):  # An llm worker that is not there holds no connection.
                await self._calls.path.run(closing)
        return ended

    @tool(kind="rpc", ns="chat")
    async def chat_abort_retry(self, args: InSession, call: Call) -> None:
        """If the turn is waiting to ask the model again, let it fail now."""
        async with self._sessions.entered(args.session_id, call.stamp) as open_session:
            if open_session.turn:
                open_session.turn.work.stop_waiting()

    @tool(kind="rpc", ns="chat", timeout=0)
    async def chat_compact(self, args: Compact, call: Call) -> Compacted:
        """Put a summary in the place of the older messages. A running turn is aborted first."""
        async with self._sessions.entered(args.session_id, call.stamp) as open_session:
            if turn := open_session.turn:
                turn.work.abort()
                await turn.result()
            open_session.require_idle()
            model, work = await self._models.usable(open_session), Abortable(self._calls.path)
            open_session.compaction = work
        return await Compactor(open_session, model, self._models, work).compact("manual", args.instructions)

    @tool(kind="rpc", ns="chat", journaled=True)
    async def chat_add_context(self, args: AddContext, call: Call) -> None:
        """Tell the agent what it sees, hears or knows. No turn starts, and a running one has it at its next request."""
        async with self._sessions.entered(args.session_id, call.stamp) as open_session:
            if open_session.queues.has_seen(call.id):
                return
            item = QueuedMessage(id=call.id, queue="context", message=UserMessage(content=[Text(text=args.text)]))
            if open_session.turn:
                open_session.queues.add(item)
            else:
                open_session.add_context(item)

    @tool(kind="rpc", ns="chat")
    async def chat_note_command(self, args: NoteCommand, call: Call) -> None:
        """Tell the agent of a command that the user ran. It starts no turn, and waits for a running one to end."""
        async with self._sessions.entered(args.session_id, call.stamp) as open_session:
            if open_session.turn:
                open_session.commands_to_note.append(args.message)
            else:
                open_session.session.append("message", message=args.message)

    @tool(kind="rpc", ns="chat", read_only=True, summed=True)
    async def chat_get_system_prompt(self, args: InSession, call: Call) -> SystemPrompt:
        """Give the system prompt as a session's next turn would get it."""
        async with self._sessions.entered(args.session_id, call.stamp) as open_session:
            stamp = open_session.session.stamp
        prompt = await self._prompts.compose(stamp, Abortable(self._calls.path))
        return SystemPrompt(text=with_persona(prompt.text, open_session), problems=prompt.problems)


def _message_of(prompt: UserInput) -> UserMessage:
    return UserMessage(
        content=[Text(text=prompt.text), *(prompt.images or ())],
        display_content=prompt.display_content,
        selection=prompt.selection or None,
    )
