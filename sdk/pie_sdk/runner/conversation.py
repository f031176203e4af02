"""What the game can do in a conversation: the Runner's own, or a character's. Nothing here waits."""

import uuid
from collections.abc import Mapping, Sequence
from functools import partial
from typing import TypeVar

from pydantic.alias_generators import to_camel

from pie_contracts import ErrorCode, PieError
from pie_contracts.agent.characters import LegalAction
from pie_contracts.agent.chat import Turn
from pie_contracts.agent.timeline import TimelineStatus
from pie_contracts.model import JsonObject
from pie_contracts.workers.voice import Pcm, Transcript
from pie_sdk.runner.backstage import Work
from pie_sdk.runner.crew import Crew
from pie_sdk.runner.following import Binding, Following
from pie_sdk.runner.game_tools import Job, game_tool, name_of
from pie_sdk.runner.seat import Seat
from pie_sdk.runner.toolbox import Answer
from pie_sdk.runner.voice import Voice
from pie_sdk.signature import Function
from pie_sdk.tools import Tool

F = TypeVar("F", bound=Function | Tool)

SUPERSEDED = "SUPERSEDED"


class Conversation(Following):
    """Get one from `Runner.character`. Use it on the thread that polls."""

    def __init__(self, crew: Crew, name: str, host_tools: Sequence[str] | None, main: "Conversation | None") -> None:
        super().__init__(name, main)
        self._crew = crew
        self._seat = seat = Seat(crew, self, host_tools)
        self._voice = Voice(seat, self.on_speech._emit)
        self._tools: dict[str, Tool] = {}
        self._speaks_replies = self._closed = False
        self._silenced = self._cancellations = 0
        crew.backstage.order(lambda: crew.toolbox.holders.append(seat))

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
        self._crew.backstage.order(partial(self._seat.expect, turn_id))
        self._do(partial(self._seat.send, turn_id, message, legal, before))
        return turn_id

    async def _prepare(self, attended: bool, output: str | None) -> None:
        if attended:
            await self._seat.hold_call("person_attend", {})
        else:
            self._seat.stand("person_attend", None)
        await self._voice.speak_replies(output)

    def abort(self) -> None:
        """Stop the running turn, and any that has not yet reached the host. No more of their tools are run."""
        self._abort(disconnect=False)

    def _abort(self, *, disconnect: bool) -> None:
        self._aborted.update(self._unfinished, filter(None, [self.status.client_turn_id]))
        self._crew.backstage.order(self._seat.withdraw_unsent)
        self._do(partial(self._seat.abort, disconnect=disconnect))

    def add_context(self, text: str) -> None:
        """Tell the agent something, without starting a turn. The player is not shown it."""
        self._do(partial(self._seat.add_context, text))

    def set_persona(self, persona: str) -> None:
        """Say who the agent is. It follows the role's system prompt."""
        self._crew.backstage.order(partial(setattr, self._seat, "persona", persona))
        self._do(self._seat.describe)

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
        self._crew.backstage.order(partial(self._seat.set_tools, dict(self._tools)))
        self._do(self._seat.describe)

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
        self._do(partial(self._seat.bind, self._binding, session_id, position))
        return self._request_id

    def _leave_session(self) -> None:
        """What is still on its way from that session will be dropped, so its turns and requests are ended here."""
        self._crew.backstage.order(self._seat.give_notice)
        self._silence(leaving=True)
        for turn_id in self._unfinished:
            turn = Turn(session_id=self.session_id or "", client_turn_id=turn_id, outcome="aborted")
            self._crew.inbox.put(partial(self.on_turn_finished._emit, turn))
        if self._request_id is not None:
            error = PieError(SUPERSEDED, "A later request took the place of this one.")
            self._crew.inbox.put(partial(self.on_binding._emit, Binding(self._request_id, error=error)))
        self._binding += 1
        self.session_id, self._request_id, self.title, self.status = None, None, "", TimelineStatus()
        self._items, self._unfinished, self._aborted = {}, {}, set()

    def answer(self, attention_id: str, answers: Mapping[str, str]) -> None:
        """Answer the questions that `on_attention` gave, by their ids. Those left out are skipped."""
        self._reply("question_answer", {"questionId": attention_id, "answers": dict(answers)})

    def confirm(self, attention_id: str, allow: bool) -> None:
        """Allow or refuse the call that `on_attention` gave."""
        self._reply("confirmation_answer", {"confirmationId": attention_id, "allow": allow})

    def _reply(self, name: str, arguments: JsonObject) -> None:
        line = self._crew.line
        reply = partial(line.attempt, partial(line.ask, name, arguments, stamp=self._crew.stamp))
        self._crew.backstage.order(partial(self._crew.backstage.spawn, reply, self._seat.report))

    def begin_recording(self, pcm: Pcm | None = None, *, max_seconds: float = 20) -> None:
        """Listen to the microphone or, given their format, to the samples that `append_audio` is given."""
        source = {"source": "stream", "pcm": pcm} if pcm else {}
        if not self._closed:
            self._voice.listening.add(partial(self._voice.begin, {"maxSeconds": max_seconds, **source}))

    def append_audio(self, samples: bytes) -> None:
        self._voice.listening.add(partial(self._voice.append, bytes(samples)))

    def end_recording(self, *, send: bool = True, **wording: object) -> None:
        """The words go to `on_transcript`, and with `send` they start a turn. `wording` has the fields of `Wording`."""
        deliver = partial(self._heard, self._cancellations, self._binding if send else None)
        self._voice.listening.add(partial(self._voice.end, _camel(wording), deliver))

    def cancel_recording(self) -> None:
        """Throw it away, even if it has been ended and its words are on their way."""
        self._cancellations += 1
        self._voice.listening.add(self._voice.cancel)

    def speak_replies(self, on: bool = True) -> None:
        """Have the replies of later turns spoken, sentence by sentence."""
        self._speaks_replies = on
        if not on:
            self._do(partial(self._voice.speak_replies, None))

    def speak(self, text: str) -> None:
        if not self._closed:
            self._voice.speaking.add(partial(self._voice.speak, text, self._output(), self._silenced))

    def stop_speaking(self) -> None:
        """Silence this conversation: what it is saying, and what it was yet to say."""
        self._silence(leaving=False)

    def _silence(self, *, leaving: bool) -> None:
        self._silenced += 1
        self._crew.backstage.order(partial(self._voice.stop, self._silenced, leaving=leaving))

    def _output(self) -> str:
        return "caller" if self.on_speech else "speakers"

    def close(self) -> None:
        """Abort its turn and withdraw its tools, for good. Its session can be resumed by another conversation."""
        if not self._closed:
            self._leave_session()
            self.cancel_recording()
            self._tools = {}
            self._do(partial(self._seat.leave, self._voice.settle))  # An open recording would block the next game's.
            self._closed = True

    def _check_open(self) -> None:
        if self._closed:
            raise RuntimeError(f'The conversation "{self.name}" has been closed. Make a new one.')

    def _do(self, work: Work) -> None:
        if not self._closed:
            self._seat.lane.add(work)

    def _called(self, binding: int, job: Job, answer: Answer) -> None:
        if self._disowns(binding, job) or not job.claim():  # The kernel's cancel gets the answer.
            return
        name = job.tool.capability.name
        if self._tools.get(name) is not job.tool:
            answer(PieError(ErrorCode.NOT_RUN, f"Not run: the game no longer offers {name}."))
            return
        outcome = job.run(self if job.own else None)

        async def answer_in_order() -> None:
            answer(outcome)

        if job.own and not self._disowns(binding, job):
            self._do(answer_in_order)  # After what the tool changed, so that the model's next request has it.
        else:  # An abort that is ahead in the lane waits for this very answer.
            answer(outcome)

    def _disowns(self, binding: int, job: Job) -> bool:
        return job.own and (binding != self._binding or job.stamp.turn in self._aborted)

    def _heard(self, cancellations: int, binding: int | None, transcript: Transcript) -> None:
        if cancellations == self._cancellations:
            self.on_transcript._emit(transcript)
        if (cancellations, binding) == (self._cancellations, self._binding):  # The callback may have thought better.
            self.send(transcript.polished_text)


def _action(choice: Function | Tool | str | LegalAction) -> JsonObject:
    return choice.wire() if isinstance(choice, LegalAction) else {"tool": name_of(choice)}


def _camel(options: Mapping[str, object]) -> JsonObject:
    return {to_camel(name): value for name, value in options.items()}
