import psutil
import trio

from pie_contracts import Stamp
from pie_kernel.calls.call import kernel_call
from pie_sdk.client import attending
from rig import as_model, lines_of, next_event, refused, tidy_host


async def test_a_tools_failure_reaches_the_caller_and_the_worker_goes_on():
    async with tidy_host() as host:
        pid = await host.pid("probe")
        assert await refused(host.call("fail"), "NOT_FOUND") == "No such thing. Try another."
        assert "ZeroDivisionError" in await refused(host.call("fail", {"value": "bug"}), "INTERNAL")
        assert "64 bits" in await refused(host.call("fail", {"value": "unsendable"}), "BAD_MESSAGE")
        await refused(host.call("write", {"lable": "x"}), "INVALID_ARGUMENTS")
        assert lines_of(host.project / "started") == []
        assert await host.pid("probe") == pid


async def test_a_deadline_or_a_cancel_stops_a_call_and_those_nested_in_it_without_killing_the_worker():
    async with tidy_host() as host:
        nesting = {"label": "outer", "nested": "write", "nestedArguments": {"label": "inner", "gate": "open"}}
        await refused(host.call("look", nesting, timeout=0.5), "DEADLINE_EXCEEDED")
        with trio.CancelScope() as scope:
            await host.call("write", {"label": "dropped", "gate": "open"}, on_progress=lambda _: scope.cancel())
        assert "before it started" in await refused(
            host.call("write", {"label": "late"}, timeout=0), "DEADLINE_EXCEEDED"
        )
        await host.call("echo")
        (host.project / "open").touch()
        await host.restart("probe")  # Which would wait for any call that is still running.
        assert lines_of(host.project / "written") == []
        assert "late" not in lines_of(host.project / "started")
        assert (await host.call("worker_list"))["workers"][0].get("lastError") is None


async def test_a_write_that_lands_while_it_is_being_cancelled_is_reported_as_done():
    async with tidy_host() as host:
        assert await host.call("finish_despite_cancel", timeout=0.5) == "landed"


async def test_a_key_makes_a_call_run_once_even_at_the_same_time_or_across_a_kernel():
    async with tidy_host() as host:
        async with trio.open_nursery() as nursery:
            for _ in range(5):
                nursery.start_soon(lambda: host.call("write", {"label": "once"}, key="a"))
        await refused(host.call("write", {"label": "other"}, key="a"), "IDEMPOTENCY_CONFLICT")
        first = await host.call("record", {"label": "kept"}, key="b")
        await host.kill("kernel")
        assert await host.call("record", {"label": "kept"}, key="b") == first
        await refused(host.call("record", {"label": "other"}, key="b"), "IDEMPOTENCY_CONFLICT")
        await refused(host.call("write", {"label": "once"}, key="a"), "OUTCOME_UNKNOWN")
        assert lines_of(host.project / "started") == ["once", "kept"]


async def test_a_clients_calls_outlast_the_kernel_where_that_is_safe():
    async with tidy_host() as host:
        kernel, working = await host.pid("kernel"), trio.Semaphore(0)

        def call(name, **arguments):
            return host.call(name, {"gate": "open", **arguments}, on_progress=lambda _: working.release())

        async with trio.open_nursery() as nursery:
            nursery.start_soon(lambda: call("record", label="safe"))
            nursery.start_soon(lambda: refused(call("write", label="unsafe"), "OUTCOME_UNKNOWN"))
            for _ in range(2):
                await working.acquire()
            psutil.Process(kernel).kill()
            await host.replaced(kernel)
            (host.project / "open").touch()
        assert (await host.call("recorded"), lines_of(host.project / "written")) == (["safe"], [])


async def test_a_models_risky_call_needs_a_yes_however_it_is_nested_and_a_persons_does_not():
    async with tidy_host() as host:
        assert "nobody is there" in await refused(as_model(host, "demolish"), "NOT_CONFIRMED")
        await refused(as_model(host, "look", {"nested": "demolish"}), "NOT_CONFIRMED")
        await refused(as_model(host, "look", {"nested": "confirmation_list"}), "FORBIDDEN")
        assert (await as_model(host, "look", {"nested": "look"}))["nested"]["stamp"]["origin"] == "model"
        await host.call("demolish", {"label": "person"})
        assert lines_of(host.project / "written") == ["person"]


async def test_a_risky_call_runs_on_a_yes_and_not_on_a_no_or_when_the_person_leaves():
    async with tidy_host() as host:
        events = await host.client.events()

        async def answer(allow):
            asked = (await next_event(events, "confirmation_requested")).data
            assert (await host.call("confirmation_list"))["confirmations"] == [asked]
            await host.call("confirmation_answer", {"confirmationId": asked["confirmationId"], "allow": allow})

        async with attending(host.client, None), trio.open_nursery() as nursery:
            nursery.start_soon(answer, False)
            assert "said no" in await refused(as_model(host, "demolish", {"label": "no"}), "NOT_CONFIRMED")
            nursery.start_soon(answer, True)
            await as_model(host, "demolish", {"label": "yes"})

        async with trio.open_nursery() as nursery, attending(host.client, None):
            nursery.start_soon(lambda: refused(as_model(host, "demolish", {"label": "left"}), "NOT_CONFIRMED"))
            await next_event(events, "confirmation_requested")
        assert lines_of(host.project / "written") == ["yes"]


async def test_confirm_allow_asks_nobody():
    async with tidy_host(confirm="allow") as host:
        assert (await as_model(host, "demolish"))["label"] == "x"


async def test_confirm_deny_asks_nobody():
    async with tidy_host(confirm="deny") as host, attending(host.client, None):
        assert "--confirm deny" in await refused(as_model(host, "demolish"), "NOT_CONFIRMED")


async def test_no_time_passes_for_a_call_or_its_ancestors_while_a_person_is_asked(autojump_clock):
    parent = kernel_call("outer", {}, Stamp())
    child, sibling = (kernel_call("inner", {}, Stamp(), parent=parent) for _ in range(2))
    parent.limit(10)
    child.limit(30)
    with parent.scope, child.scope:
        await trio.sleep(4)
        with child.clocks_stopped():
            with sibling.clocks_stopped():
                await trio.sleep(1000)
            await trio.sleep(1000)
        assert child.time_left() == 6
        await trio.sleep(1000)
    assert (parent.scope.cancelled_caught, trio.current_time()) == (True, 2010)
