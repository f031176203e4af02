"""What the game can do in a conversation: the Runner's own, or a character's. Nothing here waits."""

import uuid
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import TypeVar

from pydantic.alias_generators import to_camel

from pie_contracts import ErrorCode, JsonObject, PieError, Stamp
from pie_contracts.agent.characters import LegalAction
from pie_contracts.agent.chat import Turn
from pie_contracts.agent.timeline import TimelineStatus
from pie_contracts.workers.voice import Pcm, Transcript
from pie_sdk.runner.background.runner_state import RunnerState
from pie_sdk.runner.background.session_driver import SessionDriver
from pie_sdk.runner.background.thread import Work
from pie_sdk.runner.background.tool_registry import SendOutcome
from pie_sdk.runner.background.voice_driver import VoiceDriver
from pie_sdk.runner.conversation_state import Binding, ConversationState
from pie_sdk.runner.game_tools import QueuedToolCall, game_tool, name_of
from pie_sdk.signature import Function
from pie_sdk.tools import Tool

F = TypeVar("F", bound=Function | Tool)

SUPERSEDED = "SUPERSEDED"


@dataclass(frozen=True)
class GameCall:
    """The call that a game's tool is serving. A parameter of this type is given it."""

    id: str
    stamp: Stamp
    conversation: "Conversation | None"
    """The Runner or one of its characters. None if the call came from elsewhere, such as `piehost tool`."""


class Conversation(ConversationState):
    """One conversation with the agent. Get one from `Runner.character`, and use it on the thread that polls."""

    def __init__(
        self, shared: RunnerState, name: str, host_tools: Sequence[str] | None, main: "Conversation | None"
    ) -> None:
        super().__init__(name, main)
        self._shared = shared
        self._driver = driver = SessionDriver(shared, self, self._handle_tool_call, host_tools)
        self._voice = VoiceDriver(driver, self.on_speech._emit)
        self._tools: dict[str, Tool] = {}
        self._speaks_replies = self._closed = False
        self._silenced = self._cancellations = 0
        shared.thread.submit(lambda: shared.tools.conversations.append(driver))

    def send(
        self,
        content: str,
        *,
        display_content: str | None = None,
        client_turn_id: str | None = None,
        choose: Sequence[Function | Tool | str | LegalAction] | None = None,
    ) -> str:
        """Start a turn, and return its id. With `choose`, the turn makes exactly one call, of one of those tools."""
        turn_id = uuid.uuid4().hex if client_turn_id is None else client_turn_id
        message = {"text": content} | ({} if display_content is None else {"displayContent": display_content})
        legal = None if choose is None else [_action(each) for each in choose]
        before = partial(self._prepare, bool(self.on_attention), self._output() if self._speaks_replies else None)
        self._check_open()
        self._unfinished[turn_id] = None
        self._shared.thread.submit(partial(self._driver.expect, turn_id))
        self._enqueue(partial(self._driver.send, turn_id, message, legal, before))
        return turn_id

    async def _prepare(self, attended: bool, output: str | None) -> None:
        if attended:
            await self._driver.keep_call_open("person_attend", {})
        else:
            self._driver.stop_task("person_attend")
        await self._voice.speak_replies(output)

    def abort(self) -> None:
        """Stop the running turn, and any that has not yet reached the host. No more of their tools are run."""
        self._abort(disconnect=False)

    def _abort(self, *, disconnect: bool) -> None:
        self._aborted.update(self._unfinished, filter(None, [self.status.client_turn_id]))
        self._shared.thread.submit(self._driver.withdraw_unsent)
        self._enqueue(partial(self._driver.abort, disconnect=disconnect))

    def add_context(self, text: str) -> None:
        """Tell the agent something, without starting a turn. The player is not shown it."""
        self._enqueue(partial(self._driver.add_context, text))

    def set_persona(self, persona: str) -> None:
        """Say who the agent is. It follows the role's system prompt."""
        self._shared.thread.submit(partial(setattr, self._driver, "persona", persona))
        self._enqueue(self._driver.sync_character)

    def add_tool(self, function: F) -> F:
        """Offer a plain function, or one under `@tool`, in the place of any of its name. It is also a decorator."""
        declared = game_tool(function)
        self._tools[declared.capability.name] = declared
        self._tools_changed()
        return function

    def remove_tool(self, function: Function | Tool | str) -> None:
        """From now on it is not run, even for a call that is on its way."""
        if self._tools.pop(name_of(function), None):
            self._tools_changed()

    def _tools_changed(self) -> None:
        self._shared.thread.submit(partial(self._driver.set_tools, dict(self._tools)))
        self._enqueue(self._driver.sync_character)

    def new_session(self, request_id: str | None = None) -> str:
        """Leave the session for an empty one. Returns the request's id, which `on_binding` is given with the result."""
        return self._bind(request_id, None, None)

    def resume(self, session_id: str, position: str | None = None, *, request_id: str | None = None) -> str:
        """As `new_session`, for an earlier session: at its end, or at a `position` that was saved."""
        return self._bind(request_id, session_id, position)

    def _bind(self, request_id: str | None, session_id: str | None, position: str | None) -> str:
        self._check_open()
        self._leave_session()
        self._request_id = uuid.uuid4().hex if request_id is None else request_id
        self._enqueue(partial(self._driver.bind, self._generation, session_id, position))
        return self._request_id

    def _leave_session(self) -> None:
        """What is still on its way from that session will be dropped, so its turns and requests are ended here."""
        self._shared.thread.submit(self._driver.announce_leaving)
        self._silence(leaving=True)
        for turn_id in self._unfinished:
            turn = Turn(session_id=self.session_id or "", client_turn_id=turn_id, outcome="aborted")
            self._shared.inbox.put(partial(self.on_turn_finished._emit, turn))
        if self._request_id is not None:
            error = PieError(SUPERSEDED, "A later request took the place of this one.")
            self._shared.inbox.put(partial(self.on_binding._emit, Binding(self._request_id, error=error)))
        self._generation += 1
        self.session_id, self._request_id, self.title, self.status = None, None, "", TimelineStatus()
        self._items, self._unfinished, self._aborted = {}, {}, set()

    def answer(self, attention_id: str, answers: Mapping[str, str]) -> None:
        """Answer the questions that `on_attention` gave, by their ids. Those left out are skipped."""
        self._reply("question_answer", {"questionId": attention_id, "answers": dict(answers)})

    def confirm(self, attention_id: str, allow: bool) -> None:
        """Allow or refuse the call that `on_attention` gave."""
        self._reply("confirmation_answer", {"confirmationId": attention_id, "allow": allow})

    def _reply(self, name: str, arguments: JsonObject) -> None:
        reply = partial(self._shared.connection.call, name, arguments, stamp=self._shared.stamp)
        self._shared.thread.submit(partial(self._shared.thread.spawn, reply, self._driver.report))

    def begin_recording(self, pcm: Pcm | None = None, *, max_seconds: float = 20) -> None:
        """Listen to the microphone or, given their format, to the samples that `append_audio` is given."""
        source = {"source": "stream", "pcm": pcm} if pcm else {}
        if not self._closed:
            self._voice.listening.add(partial(self._voice.begin, {"maxSeconds": max_seconds, **source}))

    def append_audio(self, samples: bytes) -> None:
        self._voice.listening.add(partial(self._voice.append, bytes(samples)))

    def end_recording(self, *, send: bool = True, **wording: object) -> None:
        """The words go to `on_transcript`, and with `send` they start a turn. `wording` has the fields of `Wording`."""
        deliver = partial(self._handle_transcript, self._cancellations, self._generation if send else None)
        fields = {to_camel(name): value for name, value in wording.items()}
        self._voice.listening.add(partial(self._voice.end, fields, deliver))

    def cancel_recording(self) -> None:
        """Throw it away, even if it has been ended and its words are on their way."""
        self._cancellations += 1
        self._voice.listening.add(self._voice.cancel)

    def speak_replies(self, on: bool = True) -> None:
        """Have the replies of later turns spoken, sentence by sentence."""
        self._speaks_replies = on
        if not on:
            self._enqueue(partial(self._voice.speak_replies, None))

    def speak(self, text: str) -> None:
        if not self._closed:
            self._voice.speaking.add(partial(self._voice.speak, text, self._output(), self._silenced))

    def stop_speaking(self) -> None:
        """Silence this conversation: what it is saying, and what it was yet to say."""
        self._silence(leaving=False)

    def _silence(self, *, leaving: bool) -> None:
        self._silenced += 1
        self._shared.thread.submit(partial(self._voice.stop, self._silenced, leaving=leaving))

    def _output(self) -> str:
        return "caller" if self.on_speech else "speakers"

    def close(self) -> None:
        """Abort its turn and withdraw its tools, for good. Its session can be resumed by another conversation."""
        if not self._closed:
            self._leave_session()
            self.cancel_recording()
            self._tools = {}
            self._enqueue(partial(self._driver.leave, self._voice.settle))  # Or a recording blocks the next game's.
            self._closed = True

    def _check_open(self) -> None:
        if self._closed:
            raise RuntimeError(f'The conversation "{self.name}" has been closed. Make a new one.')

    def _enqueue(self, work: Work) -> None:
        if not self._closed:
            self._driver.queue.add(work)

    def _handle_tool_call(self, generation: int, call: QueuedToolCall, answer: SendOutcome) -> None:
        if self._is_stale(generation, call) or not call.claim():  # The kernel's cancel gets the answer.
            return
        name = call.tool.capability.name
        if self._tools.get(name) is not call.tool:
            answer(PieError(ErrorCode.NOT_RUN, f"Not run: the game no longer offers {name}."))
            return
        outcome = call.run(GameCall(call.id, call.stamp, self if call.from_own_session else None))

        async def answer_in_order() -> None:
            answer(outcome)

        if call.from_own_session and not self._is_stale(generation, call):
            self._enqueue(answer_in_order)  # After what the tool changed, so that the model's next request has it.
        else:  # An abort that is ahead in the queue waits for this very answer.
            answer(outcome)

    def _is_stale(self, generation: int, call: QueuedToolCall) -> bool:
        return call.from_own_session and (generation != self._generation or call.stamp.turn in self._aborted)

    def _handle_transcript(self, cancellations: int, generation: int | None, transcript: Transcript) -> None:
        if cancellations == self._cancellations:
            self.on_transcript._emit(transcript)
        if cancellations == self._cancellations and generation == self._generation:  # The callback may change these.
            self.send(transcript.polished_text)


def _action(choice: Function | Tool | str | LegalAction) -> JsonObject:
    return choice.wire() if isinstance(choice, LegalAction) else {"tool": name_of(choice)}
