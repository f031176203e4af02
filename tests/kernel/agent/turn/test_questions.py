"""Questions, confirmations and attention, on the kernel's real call path under a mock clock."""

import pytest
import trio
from trio.testing import active_thread_count, wait_all_tasks_blocked, wait_all_threads_completed

from pie_contracts import PieError, Risk, Stamp
from pie_host_project.settings import AgentOptions
from pie_kernel.agent.turn.questions import QuestionTools
from pie_kernel.calls.access.confirmation import Confirmer
from pie_kernel.calls.access.policy import Policy
from pie_kernel.calls.access.presence import Presence
from pie_kernel.calls.audit.recorder import Audit
from pie_kernel.calls.call import kernel_call
from pie_kernel.calls.hooks import RequiredHooks
from pie_kernel.calls.path import CallPath
from pie_kernel.calls.undo.history import History
from pie_kernel.core.events import EventLog
from pie_kernel.core.registry import Registry
from pie_sdk import Call, tool, tools_of
from rig import refused

MODEL = Stamp(origin="model", session="s", turn="t")
COLOUR = {"question": "Colour?", "options": ["red", "blue"]}


@tool(risk=Risk.HIGH)
async def demolish():
    return "demolished"


@tool(timeout=5)
async def interview(call: Call):
    answers = await call.call("ask_user_multi", COLOUR)
    await trio.lowlevel.checkpoint()
    return answers


async def at_rest():
    """A write's answer waits for a sync, in a thread."""
    await wait_all_tasks_blocked()
    while active_thread_count():
        await wait_all_threads_completed()
        await wait_all_tasks_blocked()


class Kernel:
    def __init__(self, nursery, state):
        self.nursery = nursery
        self.events = EventLog()
        self.start = self.events.cursor
        policy = Policy(state / "tools.json", AgentOptions())
        registry, presence = Registry(self.events, policy.adjust), Presence(self.events)
        confirmer = Confirmer("ask", presence, policy, registry)
        self.history, self.audit = History(state / "changes.jsonl"), Audit(state, "the host's token")
        required_hooks = RequiredHooks(state / "guards.json", registry)
        self.path = CallPath(registry, policy, confirmer, self.history, self.audit, required_hooks)
        questions = QuestionTools(presence)
        registry.provide([*tools_of(presence, confirmer, questions), demolish, interview])
        self.outcomes = {}

    async def call(self, name, arguments=None, stamp=None):
        return await self.path.run(kernel_call(name, arguments, stamp or Stamp()))

    async def begin(self, name, arguments=None, stamp=MODEL):
        call = kernel_call(name, arguments, stamp)

        async def run():
            try:
                self.outcomes[call] = await self.path.run(call)
            except PieError as error:
                self.outcomes[call] = error

        self.nursery.start_soon(run)
        await at_rest()
        return call

    async def attend(self, session=None, grace=0):
        return await self.begin("person_attend", {"sessionId": session, "graceSeconds": grace}, Stamp())

    async def outcome(self, call):
        await at_rest()
        return self.outcomes.get(call)

    def told(self, event_type):
        return [event.data for event in self.events.read(self.start).events if event.type == event_type]

    def attention(self):
        """How each call for attention ended. Every one has, once."""
        resolved = self.told("attention_resolved")
        assert [each["attentionId"] for each in resolved] == [
            each["attentionId"] for each in self.told("attention_requested")
        ]
        return [(each["outcome"], each.get("reason")) for each in resolved]


@pytest.fixture
async def kernel(nursery, mock_clock, tmp_path):
    kernel = Kernel(nursery, tmp_path)
    yield kernel
    kernel.history.close()
    kernel.audit.close()


async def test_with_nobody_attending_its_session_a_question_fails_at_once(kernel):
    await kernel.attend("another")
    assert "Nobody" in await refused(kernel.call("ask_user_multi", COLOUR, MODEL), "NOT_RUN")
    assert kernel.told("question_requested") == kernel.attention() == []


@pytest.mark.parametrize(
    "arguments",
    [
        COLOUR,
        {"prompt": "Colour?", "options": '["red", "blue"]'},
        {"questions": ["Colour? | red | blue |"], "prompt": "A heading"},
        {"questions": [{"question": "Colour?", "options": ["red", "blue", "red"], "placeholder": None}]},
    ],
)
async def test_every_form_asks_the_same_question(kernel, arguments):
    await kernel.attend()
    await kernel.begin("ask_user_multi", arguments)
    assert kernel.told("question_requested")[0]["questions"] == [{"id": "q1", **COLOUR, "allowOther": True}]


@pytest.mark.parametrize(
    "arguments",
    [{}, {"question": " "}, {"questions": ["| a | b"]}, {"questions": ["A?", {"id": "q1", "question": "B?"}]}],
)
async def test_a_call_with_no_question_or_a_repeated_id_is_refused(kernel, arguments):
    await kernel.attend()
    await refused(kernel.call("ask_user_multi", arguments, MODEL), "INVALID_ARGUMENTS")


async def test_the_first_fitting_answer_from_a_person_counts_and_a_missing_id_is_a_skip(kernel):
    await kernel.attend("s")
    asked = await kernel.begin("ask_user_multi", {"questions": [COLOUR | {"allowOther": False}, "Name?"]})

    def answer(stamp=None, **answers):
        return kernel.call("question_answer", {"questionId": asked.id, "answers": answers}, stamp)

    await refused(answer(MODEL, q1="red"), "FORBIDDEN")
    assert "red, blue" in await refused(answer(q1="green"), "INVALID_ARGUMENTS")
    assert "q1, q2" in await refused(answer(q3="red"), "INVALID_ARGUMENTS")
    assert [each.question_id for each in (await kernel.call("question_list")).requests] == [asked.id]
    await answer(q1="blue")
    await refused(answer(q1="red"), "NOT_FOUND")
    result = await kernel.outcome(asked)
    assert (result.answers, result.skipped) == ({"q1": "blue"}, ["q2"])
    assert kernel.told("question_resolved") == [
        {"questionId": asked.id, "ending": "answered", "answers": {"q1": "blue"}}
    ]
    assert kernel.attention() == [("answered", None)]
    assert (await kernel.call("question_list")).requests == []


async def test_after_a_minute_a_question_is_skipped_and_its_caller_has_lost_no_time(kernel, mock_clock):
    await kernel.attend()
    caller = await kernel.begin("interview")
    mock_clock.jump(59)
    assert await kernel.outcome(caller) is None
    mock_clock.jump(1)
    assert (await kernel.outcome(caller))["skipped"] == ["q1"]
    assert kernel.attention() == [("cancelled", "timeout")]


async def test_a_skip_an_abort_and_the_last_person_leaving_each_cancel_attention(kernel):
    first, second = await kernel.attend(), await kernel.attend("s")
    skipped = await kernel.begin("ask_user_multi", COLOUR)
    await kernel.call("question_answer", {"questionId": skipped.id, "answers": {"q1": " "}})
    aborted = await kernel.begin("ask_user_multi", COLOUR)
    aborted.cancel()
    assert (await kernel.outcome(aborted)).code == "CANCELLED"
    deserted = await kernel.begin("ask_user_multi", COLOUR)
    first.cancel()
    assert await kernel.outcome(deserted) is None
    second.cancel()
    assert "the user left" in (await kernel.outcome(deserted)).summary
    assert kernel.attention() == [("cancelled", "skipped"), ("cancelled", "aborted"), ("cancelled", "unattended")]


async def test_a_person_with_a_grace_is_waited_for_that_long_and_no_longer(kernel, mock_clock):
    page = await kernel.attend(grace=10)
    before = await kernel.begin("demolish")
    page.cancel()
    assert await kernel.outcome(before) is None
    meanwhile = await kernel.begin("ask_user_multi", COLOUR)
    mock_clock.jump(9)
    page = await kernel.attend(grace=10)
    mock_clock.jump(9)
    page.cancel()
    await at_rest()
    mock_clock.jump(9)
    assert (await kernel.outcome(before), await kernel.outcome(meanwhile)) == (None, None)
    mock_clock.jump(1)
    assert "nobody is there" in (await kernel.outcome(before)).message
    assert "the user left" in (await kernel.outcome(meanwhile)).summary
    assert "nobody is there" in (await kernel.outcome(await kernel.begin("demolish"))).message


async def test_an_explicit_no_is_an_answer_and_leaving_is_not(kernel):
    person = await kernel.attend()
    refusal = await kernel.begin("demolish")
    (asked,) = (await kernel.call("confirmation_list")).confirmations
    await kernel.call("confirmation_answer", {"confirmationId": asked.confirmation_id, "allow": False})
    assert "the user said no" in (await kernel.outcome(refusal)).message
    deserted = await kernel.begin("demolish")
    await refused(kernel.call("question_answer", {"questionId": deserted.id}), "NOT_FOUND")
    person.cancel()
    assert "nobody is there" in (await kernel.outcome(deserted)).message
    assert kernel.attention() == [("answered", None), ("cancelled", "unattended")]
