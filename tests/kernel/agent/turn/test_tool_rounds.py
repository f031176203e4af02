"""The calls of one reply. A probe's call waits at its `gate` until the test opens it, so nothing here is timed."""

import contextlib

import pytest
import trio

from pie_contracts import Preview
from pie_contracts.bus.limits import MAX_PARALLEL_CALLS
from pie_host_process.tasks import background
from pie_sdk import Call, Worker, tool
from pie_sdk.client import attending
from pie_sdk.testing import ScriptedModel
from rig import lines_of, next_event, tidy_host, until


def asks(name, label=None, /, **arguments):
    return {"name": name, "arguments": arguments | ({"label": label} if label else {})}


class Round:
    def __init__(self, host, model, events):
        self.host, self.model, self.events = host, model, events

    async def begin(self, *calls):
        self.model.play([{"tool_calls": list(calls)}, {"text": "Done."}])
        await self.host.call("chat_send", {"text": "go", "clientTurnId": "t"})

    def started(self):
        return sorted(lines_of(self.host.project / "started"))

    async def until_started(self, *labels):
        await until(lambda: set(labels) <= set(self.started()))

    def open(self, gate):
        (self.host.project / gate).touch()

    async def results(self):
        await self.host.call("chat_send", {"text": "go", "clientTurnId": "t", "wait": True})
        messages = (await self.host.call("chat_get_messages"))["messages"]
        results = [each for each in messages if each["role"] == "toolResult"]
        asked = [block["id"] for each in messages for block in each["content"] if block["type"] == "toolCall"]
        assert [each["toolCallId"] for each in results] == asked
        return results

    async def codes(self):
        return [each["details"].get("errorCode") for each in await self.results()]

    async def steps(self):
        """Each start and each stored result, as `+` and `-`."""
        steps = ""
        while (event := await anext(self.events)).type != "turn_end":
            steps += "+" * (event.type == "tool_start")
            steps += "-" * (event.type == "message_end" and event.data["message"]["role"] == "toolResult")
        return steps


@contextlib.asynccontextmanager
async def a_round(*tools, **options):
    with ScriptedModel([]) as model:
        async with tidy_host(workers=("probe", "llm"), model=model, **options) as host, background() as nursery:
            events = await host.client.events()
            if tools:
                nursery.start_soon(lambda: Worker("mine", tools).serve(host.project, home=host.home))
                await next_event(events, "manifest_changed", lambda data: data["owner"] == "mine")
            yield Round(host, model, events)


async def test_reads_run_together_and_their_results_are_stored_in_call_order():
    async with a_round() as round_:
        await round_.begin(asks("look", "a", gate="a"), asks("look", "b", gate="b"), asks("write", "c"))
        await round_.until_started("a", "b")
        round_.open("b")
        await next_event(round_.events, "tool_result_held")
        assert round_.started() == ["a", "b"]
        round_.open("a")
        assert await round_.codes() == [None] * 3
        told = [each["content"][:12] for each in round_.model.requests[1]["messages"][-3:]]
        assert told == ['{"label":"a"', '{"label":"b"', '{"label":"c"']
        assert not list(round_.host.home.rglob("*.results.jsonl"))


LOOK, WRAPPED = asks("look"), asks("tool_call", tool="look")


@pytest.mark.heavy
@pytest.mark.parametrize(
    ("calls", "steps"),
    [
        ([LOOK, LOOK, asks("write"), asks("record"), LOOK, LOOK], "++--+-+-++--"),
        ([LOOK, WRAPPED, asks("no_such_tool"), asks("ask_user_multi", question="Why?"), LOOK], "+-" * 5),
        ([LOOK] * (MAX_PARALLEL_CALLS + 1), "+" * MAX_PARALLEL_CALLS + "-" * MAX_PARALLEL_CALLS + "+-"),
    ],
    ids=["writes", "in doubt", "too many"],
)
async def test_any_other_call_waits_for_those_before_it_and_holds_up_those_after_it(calls, steps):
    async with a_round() as round_:
        await round_.begin(*calls)
        assert await round_.steps() == steps


@pytest.mark.heavy
async def test_a_read_that_needs_a_yes_runs_alone():
    async with a_round() as round_:
        await round_.host.call("tool_configure", {"name": "look", "requiresConfirmation": True})
        await round_.begin(LOOK, LOOK)
        assert await round_.steps() == "+-+-"


@pytest.mark.heavy
async def test_an_abort_stops_every_running_call_and_keeps_what_had_finished():
    async with a_round() as round_:
        calls = asks("look", "a", gate="no"), asks("look", "b"), asks("look", "c", gate="no"), asks("write", "d")
        await round_.begin(*calls)
        await next_event(round_.events, "tool_result_held")
        await round_.until_started("a", "c")
        assert (await round_.host.call("chat_abort"))["outcome"] == "aborted"
        assert await round_.codes() == ["CANCELLED", None, "CANCELLED", "CANCELLED"]
        assert round_.started() == ["a", "b", "c"]


@pytest.mark.heavy
async def test_steering_joins_after_the_last_result():
    async with a_round() as round_:
        await round_.begin(asks("look", "a", gate="a"), asks("look", "b"))
        await next_event(round_.events, "tool_result_held")
        await round_.host.call("chat_steer", {"text": "and then"})
        round_.open("a")
        await round_.results()
        assert [each["role"] for each in round_.model.requests[1]["messages"][-3:]] == ["tool", "tool", "user"]


@pytest.mark.heavy
async def test_a_crash_loses_no_finished_call_and_runs_none_again():
    begun = []

    @tool(parallel=True)
    async def bake(label: str, hang: bool = False):
        begun.append(label)
        return await trio.sleep_forever() if hang else label

    async with a_round(bake) as round_:
        calls = asks("bake", "a", hang=True), asks("bake", "b"), asks("bake", "c", hang=True), asks("write", "d")
        await round_.begin(*calls)
        await next_event(round_.events, "tool_result_held")
        await until(lambda: len(begun) == 3)
        await round_.host.kill("kernel")
        assert await round_.codes() == ["OUTCOME_UNKNOWN", None, "OUTCOME_UNKNOWN", "NOT_RUN"]
        assert (await round_.results())[1]["content"] == [{"type": "text", "text": "b"}]
        assert (sorted(begun), round_.started()) == (["a", "b", "c"], [])


@pytest.mark.parametrize(("always", "times_asked"), [(False, 2), (True, 1)])
@pytest.mark.heavy
async def test_calls_that_run_together_ask_the_person_one_at_a_time(always, times_asked):
    @tool(read_only=True)
    async def peek(call: Call):
        await call.confirm(Preview(summary="It is private."))

    async with a_round(peek) as round_, attending(round_.host.client, None):
        await round_.begin(asks("peek"), asks("peek"))
        seen = []
        while (event := await anext(round_.events)).type != "turn_end":
            seen += [event.type] if event.type.startswith("confirmation") else []
            if event.type == "confirmation_requested":
                answer = {"confirmationId": event.data["confirmationId"], "allow": True, "always": always}
                await round_.host.call("confirmation_answer", answer)
        assert seen == ["confirmation_requested", "confirmation_resolved"] * times_asked
        assert await round_.codes() == [None, None]


@pytest.mark.heavy
async def test_the_timeline_shows_every_call_that_is_running_in_call_order():
    async def shown():
        snapshot = (await round_.host.call("timeline_read"))["changes"][0]["snapshot"]
        return snapshot["status"]["phase"], [item["status"] for item in snapshot["items"] if item["kind"] == "tool"]

    async with a_round() as round_:
        await round_.begin(asks("look", "a", gate="a"), asks("look", "b", gate="b"), asks("write", "c"))
        await round_.until_started("a", "b")
        assert await shown() == ("tool", ["running", "running"])
        round_.open("a")
        await next_event(round_.events, "message_end", lambda data: data["message"]["role"] == "toolResult")
        assert await shown() == ("tool", ["succeeded", "running"])
        round_.open("b")
        await round_.results()
        assert await shown() == ("idle", ["succeeded"] * 3)
