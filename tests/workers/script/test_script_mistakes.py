"""A plausible mistake in a script either works, or is an error that names the right way."""

import pytest

from rig import tidy_host

pytestmark = pytest.mark.heavy
FAIL = "async function fail() { await ctx.query(); throw new Error('lost') }"
MAKE = "async function make() { await ctx.nextFrame(); await ctx.edit({ action: 'create', name: 'Made' }) }"


def script(body, head="async function"):
    return f"export {head} run(ctx, args) {{\n{body}\n}}"


async def outcomes(cases):
    async with tidy_host(workers=["scene", "script"]) as host:
        return [await host.call("script_run", {"script": case, "perStepTimeoutMs": 2000}) for case in cases]


async def test_no_rejection_is_lost():
    bodies = [
        "[1, 2].map(async () => { await fail() })",
        "const kept = fail(); await ctx.waitFrames(2)",
        "true && fail()",
        "void fail()",
        "const list = [fail()]",
        "new Promise((_, reject) => reject(new Error('lost')))",
        "[1].forEach(async () => { await ctx.waitFrames(2); throw new Error('lost') })",
    ]
    found = await outcomes(script(f"{FAIL}\n{body}") for body in bodies)
    for body, status in zip(bodies, found, strict=True):
        assert (status["status"], "lost (script, line" in status.get("errorMessage", "")) == ("failed", True), body


async def test_a_kept_promise_may_be_awaited_after_it_has_failed():
    body = (
        "const kept = fail(); await ctx.query(); await ctx.waitFrames(2); try { await kept } catch { return 'caught' }"
    )
    (status,) = await outcomes([script(f"{FAIL}\n{body}")])
    assert (status["status"], status["result"]) == ("completed", "caught")


async def test_a_generator_runs_as_it_does_in_pie():
    cases = {
        script("return ctx.query({ name: 'Nobody' }).total", "function*"): 0,
        script("for (let i = 0; i < 3; i++) yield ctx.nextFrame(); yield; return ctx.frame", "function*"): 4,
        script(
            "const made = ctx.edit({ action: 'create', name: 'A' }); return ctx.inspect(made).name", "function*"
        ): "A",
        script("try { ctx.inspect('Nobody') } catch (error) { return error.code }", "function*"): "NOT_FOUND",
        script("return (yield ctx.query({ name: 'A' })).total", "function*"): 1,
        script("yield ctx.waitFrames(2); return (await ctx.query({ name: 'A' })).total", "async function*"): 1,
        "function* count(ctx) { return ctx.query().total }\n" + script("return yield* count(ctx)", "function*"): 1,
    }
    assert [status.get("result", status["summary"]) for status in await outcomes(cases)] == list(cases.values())


async def test_a_forgotten_await_is_an_error_that_says_so():
    bodies = [
        "return ctx.query().total",
        "for (const each of ctx.query());",
        "if (ctx.runtime.has('scene.Nobody')) return 1",
        "return ctx.runtime.get('scene') > 3",
        "ctx.waitSeconds(1); return 1",
        "const count = async () => 1; return count() + 1",
    ]
    for body, status in zip(bodies, await outcomes(map(script, bodies)), strict=True):
        message = status.get("errorMessage", "")
        assert "Put `await` before" in message and message.endswith("(script, line 2)"), body


async def test_work_that_was_not_awaited_is_finished_unless_it_may_be_endless_or_was_let_go():
    cases = {
        "make()": 1,
        "[1, 2].forEach(make)": 2,
        "void make()": 0,
        "(async () => { while (true) await make() })()": 0,
        "await Promise.race([make(), 1])": 0,
    }
    found = await outcomes(script(f"{MAKE}\n{body}") for body in cases)
    assert [(each["status"], each["appliedCount"]) for each in found] == [("completed", n) for n in cases.values()]
    assert "line 3. It has a loop with no set end" in found[3]["logs"][0]
