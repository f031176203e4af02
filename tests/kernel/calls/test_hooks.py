"""The kernel's side of hooks, with no processes."""

import pytest
import trio

from pie_contracts import Capability, ErrorCode, PieError, Risk, Stamp
from pie_contracts.bus.hooks import HookedCall
from pie_host_project.settings import AgentOptions
from pie_kernel.calls.access.confirmation import Confirmer
from pie_kernel.calls.access.policy import Policy
from pie_kernel.calls.access.presence import Presence
from pie_kernel.calls.audit.recorder import Audit
from pie_kernel.calls.call import kernel_call
from pie_kernel.calls.hooks import RequiredHooks
from pie_kernel.calls.path import CallPath
from pie_kernel.calls.undo.history import History
from pie_kernel.core.events import EventLog
from pie_kernel.core.registry import Provider, Registry
from pie_sdk import Call, tool, tools_of
from rig import refused


class Kernel:
    def __init__(self, state):
        events, policy = EventLog(), Policy(state / "tools.json", AgentOptions())
        self.registry = Registry(events, policy.adjust)
        self.confirmer = Confirmer("ask", Presence(events), policy, self.registry)
        self.history, self.audit = History(state / "changes.jsonl"), Audit(state, "the host's token")
        self.required_hooks = RequiredHooks(state / "guards.json", self.registry)
        self.path = CallPath(self.registry, policy, self.confirmer, self.history, self.audit, self.required_hooks)
        self.ran = []
        self.hook()

    def hook(self, timeout=30, **functions):
        hooks = [self._as_hook(name, function, timeout) for name, function in functions.items()]
        self.registry.provide([*tools_of(self, self.confirmer), *hooks])

    @staticmethod
    def _as_hook(name, function, timeout):
        async def ask(args: HookedCall, call: Call):
            answer = function(args, call)
            return await answer if hasattr(answer, "__await__") else answer

        return tool(name=name, kind="rpc", hook=name.partition("_")[0], timeout=timeout)(ask)

    async def call(self, name, arguments=None, origin="person", **fields):
        self.last = kernel_call(name, arguments or {}, Stamp(origin=origin))
        for field, value in {"caller": "test", **fields}.items():
            setattr(self.last, field, value)
        return await self.path.run(self.last)

    @tool(timeout=1, journaled=True)
    async def count(self, to: int):
        if to < 0:
            raise PieError(ErrorCode.NOT_FOUND, "Too low.")
        self.ran.append(to)
        return to

    @tool(risk=Risk.HIGH)
    async def demolish(self, what: str):
        return what

    @tool(alias=True)
    async def other_name(self, call: Call):
        return await call.call("count", {"to": 1})

    @tool(kind="rpc")
    async def status(self):
        return "well"


@pytest.fixture
def kernel(tmp_path):
    made = Kernel(tmp_path)
    yield made
    made.history.close()
    made.audit.close()


async def test_a_block_stops_tools_by_any_name_but_no_rpc_or_frame(kernel):
    kernel.hook(before=lambda hooked, _: {"block": f"no {hooked.name}"})
    assert await refused(kernel.call("count", {"to": 1}), "BLOCKED") == "count was not run: no count"
    assert kernel.last.decision == "blocked"
    await refused(kernel.call("other_name"), "BLOCKED")
    await refused(kernel.call("count", {"to": 1}, replay="again"), "OUTCOME_UNKNOWN")
    assert kernel.ran == []
    assert await kernel.call("status") == "well"
    assert await kernel.call("count", {"to": 2}, frame=True) == 2


async def test_rewritten_arguments_are_validated_and_passed_to_the_next_hook(kernel):
    kernel.hook(
        before_a=lambda *_: {"arguments": {"to": "20"}},
        before_b=lambda hooked, _: {"arguments": {"to": hooked.arguments["to"] + 1}},
    )
    assert await kernel.call("count", {"to": 1}) == 21
    kernel.hook(before_a=lambda *_: {"arguments": {"to": "many"}})
    assert "Before A rewrote" in await refused(kernel.call("count", {"to": 1}), "INVALID_ARGUMENTS")


async def test_a_person_confirms_the_rewritten_arguments(kernel, nursery):
    kernel.hook(before=lambda *_: {"arguments": {"what": "the shed"}})
    asked = trio.Event()
    nursery.start_soon(
        lambda: kernel.call("demolish", {"what": "a box"}, "model", attended=True, on_progress=lambda _: asked.set())
    )
    await asked.wait()
    [waiting] = (await kernel.call("confirmation_list")).confirmations
    assert waiting.arguments == {"what": "the shed"}


async def hang(*_):
    await trio.sleep_forever()


@pytest.mark.parametrize("hook", [lambda *_: 1 / 0, lambda *_: "yes", hang])
async def test_a_hook_that_cannot_answer_blocks_before_a_call_and_changes_nothing_after(kernel, autojump_clock, hook):
    kernel.hook(before_gate=hook)
    assert "Before Gate must check it" in await refused(kernel.call("count", {"to": 1}), "BLOCKED")
    kernel.hook(after=hook, error=hook)
    assert await kernel.call("count", {"to": 2}) == 2
    await refused(kernel.call("count", {"to": -1}), "NOT_FOUND")
    assert kernel.ran == [2]


async def test_a_hooks_own_calls_skip_hooks_and_its_time_is_not_the_calls(kernel, autojump_clock):
    heard = []

    async def before(hooked, call):
        await trio.sleep(5)
        await call.call("count", {"to": 100})

    kernel.hook(
        before=before,
        after=lambda hooked, _: {"replace": True, "result": [hooked.result]},
        error=lambda hooked, _: heard.append(hooked.error.code),
    )
    assert await kernel.call("count", {"to": 1}, "model") == [1]
    await refused(kernel.call("count", {"to": -1}), "NOT_FOUND")
    assert (kernel.ran, heard) == ([100, 1, 100], ["NOT_FOUND"])


async def test_a_hook_that_is_replaced_during_a_call_gives_way_to_its_successor(kernel):
    def leave(*_):
        kernel.hook(before_a=lambda *_: {"block": "the successor"})
        raise PieError(ErrorCode.NOT_RUN, "It is gone.")

    kernel.hook(before_b=leave)
    assert "the successor" in await refused(kernel.call("count", {"to": 1}), "BLOCKED")


async def test_a_new_kernel_holds_calls_for_a_worker_with_hooks_and_blocks_them_if_it_fails(
    kernel, tmp_path, nursery, autojump_clock
):
    nursery.start_soon(kernel.required_hooks.remember)
    kernel.registry.declare(Provider("gate", supervised=True), [Capability(name="the_gate", kind="rpc", hook="before")])
    await trio.testing.wait_all_tasks_blocked()

    successor = Kernel(tmp_path)
    owner = successor.registry.owners["gate"] = Provider("gate", supervised=True)
    with trio.move_on_after(100):
        await successor.call("count", {"to": 1})
    owner.failure = "It could not start."
    message = await refused(successor.call("count", {"to": 1}), "BLOCKED")
    assert "The Gate must check it, and gave no answer. It could not start." in message
    successor.registry.declare(owner, [])
    await successor.call("count", {"to": 2})
    assert successor.ran == [2]
    successor.history.close()
    successor.audit.close()
