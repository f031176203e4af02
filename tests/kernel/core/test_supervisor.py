"""The rows of the restart table that concern one worker."""

import shutil
import sys

import psutil
import trio

from pie_kernel.core.worker_lifecycle import backoff
from rig import PROBE, impatient, is_gone, lines_of, next_event, refused, started, tidy_host, until


async def probe_info(host):
    return next(worker for worker in (await host.call("worker_list"))["workers"] if worker["name"] == "probe")


async def in_hand(nursery, host, name, arguments, results):
    """Start a call, and return once the worker is at work on it."""
    working = trio.Event()

    async def call():
        try:
            results[arguments["label"]] = await host.call(name, arguments, on_progress=lambda _: working.set())
        except Exception as error:
            results[arguments["label"]] = error.code

    nursery.start_soon(call)
    await working.wait()


async def test_a_call_in_a_dead_workers_hands_is_sent_again_only_if_that_is_safe():
    async with tidy_host() as host:
        assert (await host.call("look", {"label": "read", "die": "before"}))["label"] == "read"
        await host.call("record", {"label": "early", "die": "before"})
        first_pid = await host.pid("probe")
        assert (await host.call("record", {"label": "late", "die": "after"}))["pid"] == first_pid
        assert await host.call("recorded") == ["early", "late"]

        await refused(host.call("write", {"label": "plain", "die": "after"}), "OUTCOME_UNKNOWN")
        assert lines_of(host.project / "written") == ["plain"]
        assert lines_of(host.project / "started") == ["read", "read", "early", "early", "late", "plain"]


async def test_a_call_is_sent_again_once_and_never_after_a_nested_write():
    async with tidy_host() as host:
        await refused(host.call("record", {"label": "poison", "die": "always"}), "OUTCOME_UNKNOWN")
        nesting = {"die": "before", "nestedArguments": {"label": "inner"}}
        await refused(host.call("record", {"label": "outer", "nested": "write", **nesting}), "OUTCOME_UNKNOWN")
        assert lines_of(host.project / "started") == ["poison", "poison", "outer", "inner"]
        await host.call("record", {"label": "reader", "nested": "look", **nesting})
        assert (await host.call("recorded"), lines_of(host.project / "written")) == (["reader"], ["inner"])


async def test_a_spinning_worker_is_killed_with_its_children_when_it_ignores_a_cancel():
    async with tidy_host() as host:
        pid, progress = await host.pid("probe"), []
        await refused(host.call("spin", timeout=2, on_progress=progress.append), "OUTCOME_UNKNOWN")
        assert (await host.call("look"))["pid"] != pid
        await until(lambda: is_gone(pid) and is_gone(progress[0].data))
        assert "did not answer a cancel of spin" in (await probe_info(host))["lastError"]


async def test_a_worker_that_freezes_is_found_and_replaced(tmp_path):
    async with tidy_host(impatient(tmp_path)) as host:
        pid = await host.pid("probe")
        psutil.Process(pid).suspend()
        await host.replaced(pid)
        assert "answered no ping" in (await probe_info(host))["lastError"]


async def test_a_worker_that_uses_too_much_memory_is_found_and_replaced(tmp_path):
    async with tidy_host(impatient(tmp_path, memory_mb=150)) as host:
        await refused(host.call("swell"), "OUTCOME_UNKNOWN")
        await host.call("echo")
        assert "grew past 150 MB" in (await probe_info(host))["lastError"]


async def test_a_crash_loop_is_reported_with_its_stderr_and_ends_when_the_cause_is_mended():
    async with tidy_host() as host:
        (host.project / "refuse-to-start").touch()
        psutil.Process(await host.pid("probe")).kill()
        assert "flux capacitor is missing" in await refused(host.call("echo"), "WORKER_UNAVAILABLE")
        assert ((await probe_info(host))["state"], (await host.call("health"))["ready"]) == ("failed", False)
        (host.project / "refuse-to-start").unlink()
        await host.restart("probe")
        assert await host.call("echo", {"value": 1}) == 1


def test_a_crash_loop_backs_off_up_to_a_bound():
    assert [backoff(failures) for failures in (0, 2, 3, 4, 5, 10, 10_000)] == [0, 0, 0.25, 0.5, 1, 30, 30]


async def test_a_restart_now_cancels_what_is_in_hand_and_sends_again_what_is_safe_to():
    async with tidy_host() as host, trio.open_nursery() as nursery:
        old, results = await host.pid("probe"), {}
        await in_hand(nursery, host, "record", {"label": "resent", "gate": "late"}, results)
        await in_hand(nursery, host, "write", {"label": "cut", "gate": "late"}, results)
        events = await host.client.events()
        nursery.start_soon(host.restart, "probe")
        await next_event(events, "worker_changed", lambda data: "restartWaitsFor" in data)
        assert (await probe_info(host))["restartWaitsFor"] == ["record", "write"]
        await host.call("worker_restart", {"name": "probe", "now": True})
        (host.project / "late").touch()
        await until(lambda: len(results) == 2)

        assert results["resent"]["pid"] != old
        assert results["cut"] == "OUTCOME_UNKNOWN"
        assert await host.call("recorded") == ["resent"]
        await until(lambda: is_gone(old))


async def test_a_restart_takes_the_process_that_was_already_waiting():
    async with tidy_host(spare=True) as host:
        while not (await host.call("health"))["spareReady"]:  # noqa: ASYNC110
            await trio.sleep(0.02)
        waiting = {child.pid for child in psutil.Process(await host.pid("kernel")).children()}
        old = await host.pid("probe")
        assert (await host.restart("probe"))["pid"] in waiting - {old}
        assert 'Did you mean "probe"' in await refused(host.restart("prob"), "NOT_FOUND")


async def test_a_syntax_error_saved_under_watch_leaves_the_old_worker_serving_and_a_good_save_replaces_it(tmp_path):
    source = tmp_path / "source" / "pie_probe.py"
    shutil.copytree(PROBE, source.parent)
    good = source.read_text()
    async with tidy_host(watch=True, env={"PYTHONPATH": str(source.parent)}) as host:
        old, events = await host.pid("probe"), await host.client.events()
        source.write_text(good + "\ndef broken(:\n")
        event = await next_event(events, "worker_changed", lambda data: "lastError" in data)
        assert "SyntaxError" in event.data["lastError"]
        assert (await host.call("look"))["pid"] == old

        source.write_text(good.replace("return args.value", 'return "new code"', 1))
        await host.replaced(old)
        assert await host.call("echo") == "new code"


async def test_a_worker_started_by_hand_joins_the_manifest_outlasts_the_kernel_and_leaves_again():
    async def has_probe():
        return "probe" in (await host.call("manifest"))["namespaces"]

    async def settle(wanted):
        with trio.fail_after(60):
            while await has_probe() != wanted:  # noqa: ASYNC110
                await trio.sleep(0.02)

    async with tidy_host(workers=[]) as host:
        command = [sys.executable, PROBE / "pie_probe.py"]
        async with started(command, host.home, cwd=host.project) as process:
            await settle(True)
            assert (await host.call("record"))["pid"] == process.pid
            assert "by hand" in await refused(host.restart("probe"), "RESTART_FAILED")
            await host.kill("kernel")
            await settle(True)
            assert (await probe_info(host))["supervised"] is False
        assert process.returncode == 0
        await settle(False)

        async with started(command, host.home, cwd=host.project) as process:
            await settle(True)
            assert await host.call("recorded") == ["x"]
            process.kill()
            await settle(False)
        await refused(host.call("echo"), "UNKNOWN_CAPABILITY")
