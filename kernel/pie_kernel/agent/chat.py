"""The capabilities for talking to the agent."""

import contextlib
import logging
from collections.abc import AsyncIterator

import trio

from pie_contracts import ErrorCode, PieError
from pie_contracts.chat import ChatMessages, ChatSend, ChatState, InSession, Turn
from pie_contracts.llm import ChooseModel, ModelInfo
from pie_contracts.messages import Text, UserMessage, text_of
from pie_contracts.sessions import ResumeSession, SessionChosen
from pie_contracts.wire import OWNER
from pie_kernel.agent.session import Facts, Session
from pie_kernel.agent.sessions import OpenSession, Sessions
from pie_kernel.agent.transcript import Transcript, turn_of
from pie_kernel.agent.turn import RunningTurn
from pie_kernel.calls.path import CallPath
from pie_kernel.core.events import EventLog
from pie_kernel.core.registry import Registry
from pie_sdk import Call, tool
from pie_sdk.journal import key_conflict
from pie_sdk.settings import HostSettings

log = logging.getLogger(__name__)


class Chat:
    def __init__(
        self,
        settings: HostSettings,
        sessions: Sessions,
        path: CallPath,
        registry: Registry,
        events: EventLog,
        nursery: trio.Nursery,
    ) -> None:
        self._settings = settings
        self._sessions = sessions
        self._path = path
        self._registry = registry
        self._events = events
        self._nursery = nursery

    async def close_interrupted_turns(self) -> None:
        """Done at start-up, while the workers' journals still remember the calls in question."""
        for session_id in self._sessions.left_running():
            try:
                async with self._entered(session_id) as opened:
                    self._sessions.note_running(opened.session, bool(opened.turn))
            except PieError as error:
                log.warning("%s", error)

    @contextlib.asynccontextmanager
    async def _entered(self, session_id: str | None) -> AsyncIterator[OpenSession]:
        """A session whose last turn is either running or has ended."""
        opened = self._sessions.get(session_id)
        async with opened.door:
            if not opened.turn and (last := opened.session.last_facts()) and not last[1].outcome:
                await Transcript(opened.session, self._events, last[1].turn, OWNER).close_as_interrupted(self._path)
            yield opened

    @tool(kind="rpc", ns="chat", journaled=True, timeout=0)
    async def chat_send(self, args: ChatSend, call: Call) -> Turn:
        """Send the agent a message, which starts a turn. Follow it through the events, or set `wait`."""
        turn_id = args.client_turn_id or call.id
        async with self._entered(args.session_id) as opened:
            session = opened.session
            if earlier := session.last_facts(turn_id):
                if not args.client_turn_id and _prompt_of(session, turn_id) != args.text:
                    raise key_conflict()
                if not (opened.turn and opened.turn.id == turn_id):
                    return turn_of(session, *earlier)
            elif opened.turn:
                raise PieError(
                    ErrorCode.SESSION_TURN_ACTIVE,
                    "This session is in the middle of a turn. Wait for it, end it with chat_abort, or use session_new.",
                )
            else:
                model = await self._choose_model(args.model, call)
                self._begin(opened, Transcript(session, self._events, turn_id, call.stamp.role), args, model)
            turn = opened.turn
            assert turn
        return await turn.result() if args.wait else Turn(session_id=session.id, client_turn_id=turn_id)

    async def _choose_model(self, reference: str | None, call: Call) -> ModelInfo:
        await self._registry.changes.until(self._registry.complete)
        if "model_get" not in self._registry.entries:
            raise PieError(
                ErrorCode.MODEL_NOT_CONFIGURED, "Chat needs the llm worker. See --workers and `piehost workers`."
            )
        model = ModelInfo.model_validate(
            await call.call("model_get", ChooseModel(model=reference or self._settings.model))
        )
        if model.download:
            raise PieError(
                ErrorCode.MODEL_NOT_DOWNLOADED,
                f"{model.reference} has not been downloaded. Run `piehost model download {model.reference}`.",
            )
        return model

    def _begin(self, opened: OpenSession, transcript: Transcript, args: ChatSend, model: ModelInfo) -> None:
        session = opened.session
        self._sessions.note_running(session, True)
        if session.last_model() != (model.provider, model.id):
            session.append("model_change", provider=model.provider, modelId=model.id)
        message = UserMessage(
            content=[Text(text=args.text), *(args.images or ())], display_content=args.display_content
        )
        session.append("message", message=message, pie=Facts(turn=transcript.turn_id))
        transcript.publish("turn_start", {"model": model.reference})
        transcript.publish("message_end", {"message": message.wire()})

        def on_end() -> None:
            opened.turn = None
            with contextlib.suppress(PieError):
                self._sessions.note_running(session, False)

        opened.turn = RunningTurn(transcript, model, self._settings.project, self._path, self._registry)
        self._nursery.start_soon(opened.turn.run, on_end)

    @tool(kind="rpc", ns="chat")
    async def chat_abort(self, args: InSession) -> Turn | None:
        """Stop the running turn, and answer with how it ended. Edits already made stay. Harmless when idle."""
        async with self._entered(args.session_id) as opened:
            turn = opened.turn
        if not turn:
            return None
        turn.abort()
        return await turn.result()

    @tool(kind="rpc", ns="chat", read_only=True)
    async def chat_get_state(self, args: InSession) -> ChatState:
        """Say whether a session is busy, and whether its last turn was interrupted."""
        async with self._entered(args.session_id) as opened:
            session = opened.session
            last = session.last_facts()
            return ChatState(
                session_id=session.id,
                session_file=str(session.path),
                is_busy=bool(opened.turn),
                interrupted=bool(last and last[1].interrupted),
                client_turn_id=last[1].turn if last else None,
                message_count=len(session.messages()),
                model=self._settings.model,
                event_cursor=self._events.cursor,
            )

    @tool(kind="rpc", ns="chat", read_only=True)
    async def chat_get_messages(self, args: InSession) -> ChatMessages:
        """Give a session's messages, oldest first, and the event cursor from which to follow it."""
        async with self._entered(args.session_id) as opened:
            return ChatMessages(
                session_id=opened.session.id,
                messages=opened.session.messages(),
                streaming=opened.turn.streaming.so_far() if opened.turn and opened.turn.streaming else None,
                event_cursor=self._events.cursor,
            )

    @tool(kind="rpc", ns="session")
    async def session_new(self) -> SessionChosen:
        """Start an empty session and make it the current one. Turns in other sessions go on."""
        return SessionChosen(session_id=self._sessions.new().session.id)

    @tool(kind="rpc", ns="session")
    async def session_resume(self, args: ResumeSession) -> SessionChosen:
        """Make an earlier session the current one."""
        async with self._entered(args.session_id) as opened:
            self._sessions.make_current(opened)
            return SessionChosen(session_id=opened.session.id)


def _prompt_of(session: Session, turn_id: str) -> str | None:
    first = next(entry.message for entry in session.branch if entry.pie and entry.pie.turn == turn_id)
    return text_of(first) if isinstance(first, UserMessage) else None
