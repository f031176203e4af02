import contextlib
import struct

import psutil
import pytest
import trio

from pie_contracts.errors import Failure
from pie_host_javascript import steps
from pie_host_javascript.sandbox import SandboxPool
from pie_host_javascript.steps import SandboxReply
from pie_host_process.tasks import background
from rig import is_gone, refused, until

SOURCE = """
__pie.on("ask", (data) => __pie.request("sum", data).then(console.log, (error) => console.log(error.code)));
__pie.on("throw", () => null.x);
__pie.on("spin", () => { for (;;) {} });
__pie.on("odd", () => __pie.notify("odd", ["\\ud800", new Set([1]), new Map([["a", 1]]), new Uint8Array(1)]));
__pie.on("big", () => __pie.notify("big", 1n));
let written = 0;
__pie.on("double", (count) => { written = count; for (let i = 0; i < count; i++) __pie.poses()[i] *= 2; });
__pie.beforeDrain(() => written);
const beat = setInterval(() => console.log("beat"), 10);
setTimeout(() => clearInterval(beat), 25);
"""


@pytest.fixture
async def sandbox():
    async with contextlib.aclosing(SandboxPool()) as sandboxes, sandboxes.open() as opened:
        assert (await opened.load(SOURCE, "a file.js", 5)).next_timer == 10
        yield opened


async def test_timers_fire_by_the_time_that_a_step_is_given(sandbox):
    assert [(await sandbox.step(5, now=now)).logs for now in (9, 10, 25, 99)] == [[], ["beat"], ["beat"], []]


async def test_a_reply_settles_the_request_with_its_id(sandbox):
    first, second = [(await sandbox.step(5, handler="ask", data=[1])).messages[0] for _ in range(2)]
    replies = [
        SandboxReply(id=second.id, error=Failure(code="NO", message="")),
        SandboxReply(id=first.id, value=3),
    ]
    assert (first.kind, first.data, (await sandbox.step(5, replies=replies)).logs) == ("sum", [1], ["NO", "3"])


async def test_an_error_names_its_line(sandbox):
    [thrown] = (await sandbox.step(5, handler="throw")).messages
    assert thrown.kind == "uncaught" and thrown.data["message"].endswith("(a_file.js, line 3)")


async def test_what_json_lacks_is_converted_or_refused(sandbox):
    assert (await sandbox.step(5, handler="odd")).messages[0].data == ["\ufffd", [1], {"a": 1}, [0]]
    assert "BigInt" in (await sandbox.step(5, handler="big")).messages[0].data["message"]


async def test_poses_go_in_and_out_as_bytes(sandbox):
    doubled = await sandbox.step(5, handler="double", data=2, poses=struct.pack("<2d", 1, 2.5))
    assert struct.unpack("<2d", doubled.poses) == (2, 5)


async def test_a_forged_count_of_poses_fails_only_its_step(sandbox):
    assert "damaged" in await refused(sandbox.step(5, handler="double", data="many"), "SCRIPT_ERROR")
    assert sandbox.alive


async def test_a_sandbox_survives_a_failed_load_and_an_interrupted_loop(sandbox):
    assert "(b.js, line 2)" in await refused(sandbox.load("\nnope()", "b.js", 5), "SCRIPT_ERROR")
    await refused(sandbox.step(0.2, handler="spin", interruptible=True), "STEP_TIMEOUT")
    assert sandbox.alive


async def test_a_process_is_reused_with_a_clean_context():
    async with contextlib.aclosing(SandboxPool()) as sandboxes:
        async with sandboxes.open() as first:
            await first.load(SOURCE, "a.js", 5)
            await refused(first.step(0.05, handler="spin", interruptible=True), "STEP_TIMEOUT")
        async with sandboxes.open() as second:
            assert second is first
            assert (await second.load("console.log(typeof beat)", "c.js", 5)).logs == ["undefined"]


async def test_a_cancelled_step_ends_the_process(sandbox):
    process = psutil.Process(sandbox.pid)
    with trio.move_on_after(0.05):
        await sandbox.load("for (;;) {}", "d.js", 60)
    await refused(sandbox.step(5), "SCRIPT_CRASHED")
    await until(lambda: is_gone(process.pid))


@pytest.mark.parametrize("size", [1, 1 << 20], ids=["it has the order", "the order does not fit its pipe"])
async def test_a_frozen_sandbox_is_ended_whatever_its_budget(monkeypatch, size):
    async with contextlib.aclosing(SandboxPool()) as sandboxes, sandboxes.open() as sandbox:
        monkeypatch.setattr(steps, "FROZEN_SECONDS", 0.1)
        process = psutil.Process(sandbox.pid)
        process.suspend()
        assert "stood still" in await refused(sandbox.load(";" * size, "a.js", 3600), "SCRIPT_CRASHED")
        await until(lambda: is_gone(process.pid))


async def test_a_stop_in_mid_step_is_no_endless_loop():
    async with contextlib.aclosing(SandboxPool()) as sandboxes, sandboxes.open() as sandbox, background() as nursery:
        spin = "__pie.on('work', () => { for (let i = 0, x = 1; i < 1e8; i++) x += i; __pie.log('done') })"
        await sandbox.load(spin, "a.js", 5)
        process = psutil.Process(sandbox.pid)

        async def stop_for_longer_than_the_budget():
            await trio.sleep(0.03)
            process.suspend()
            await trio.sleep(2.2)
            process.resume()

        nursery.start_soon(stop_for_longer_than_the_budget)
        assert (await sandbox.step(2, handler="work", interruptible=True)).logs == ["done"]


async def test_the_memory_that_v8_needs_to_start_is_not_held_against_a_script(monkeypatch):
    monkeypatch.setattr(steps, "MAX_MEMORY_BYTES", 20 << 20)
    async with contextlib.aclosing(SandboxPool()) as sandboxes, sandboxes.open() as sandbox:
        assert (await sandbox.load('console.log("ran")', "small.js", 5)).logs == ["ran"]
