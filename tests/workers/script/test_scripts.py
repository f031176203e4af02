import contextlib
import itertools
import json
import shutil
from pathlib import Path

import psutil
import pytest
import trio

from module_host import connected, in_thread
from pie_host_javascript.sandbox import SandboxPool
from pie_sdk.client import attending, peer_of
from pie_sdk.testing import ScriptedModel
from rig import is_gone, next_event, refused, tidy_host, until, web

pytestmark = pytest.mark.heavy
CLONE = Path(__file__).parents[3]
SKILL = CLONE / "skills/pie-host-script"
PATIENT = {"perStepTimeoutMs": 2000, "totalTimeoutMs": 120_000}
LEVELS = (f"level{number}" for number in itertools.count())


@pytest.fixture(scope="module")
def shared_host():
    with in_thread(tidy_host(workers=["scene", "script", "files"])) as running:
        yield running


@pytest.fixture
async def host(shared_host):
    """With an empty level."""
    async with connected(shared_host) as host:
        await host.call("scene_open", {"name": next(LEVELS), "create": True})
        yield host


def script(body):
    return f"export async function run(ctx, args) {{\n{body}\n}}"


async def run(host, body, **options):
    return await host.call("script_run", {"script": script(body)} | PATIENT | options)


async def result(host, body, **options):
    status = await run(host, body, **options)
    assert status["ok"], status["summary"]
    return status.get("result")


async def failure(host, body, code, **options):
    status = await run(host, body, **options)
    assert (status.get("errorCode"), status["status"], status["isError"]) == (code, "failed", True), status["summary"]
    return status


async def start(host, body, **options):
    task = await host.call("script_start", {"script": script(body)} | PATIENT | options)
    return {"taskId": task["taskId"]}


async def status_when(host, task, condition):
    with trio.fail_after(60):
        while not condition(status := await host.call("script_status", task)):  # noqa: ASYNC110
            await trio.sleep(0.01)
    return status


async def count(host, name):
    return (await host.call("scene_query", {"name": name}))["total"]


async def test_ctx_reads_edits_and_rolls_back(host):
    await host.call("scene_object_edit", {"action": "create", "name": "Old"})
    body = """
        const { objects: [made] }: any = await ctx.edit({ action: "create", name: args.name, position: [1, 2, 3] });
        await ctx.edit([{ action: "create", name: "Kid", parent: made }, { action: "duplicate", target: "Old" }]);
        await ctx.edit([{ action: "create", name: "New" }, { action: "update", target: "Old", tags: ["kept"] }]);
        ctx.log("made", { n: 1 }); console.log(ctx.args.name);
        const seen = { at: (await ctx.inspect(made)).position, found: (await ctx.query({ name: "Kid" })).total };
        return { seen, back: ctx.rollback(), again: [ctx.rollback()], refreshed: !!(await ctx.refresh()).summary };"""
    status = await run(host, body, args={"name": "Box"}, name="demo")
    assert status.get("result") == {
        "seen": {"at": [1, 2, 3], "found": 1},
        "back": {"rolledBack": 4, "failures": []},
        "again": [{"rolledBack": 0, "failures": []}],
        "refreshed": True,
    }, status["summary"]
    assert (status["name"], status["logs"], status["refs"]) == ("demo", ['made {"n":1}', "Box"], [])
    assert status["appliedOperations"][0].items() >= {"action": "create", "target": "Box"}.items()
    assert [each["name"] for each in (await host.call("scene_query"))["results"]] == ["Old"]


async def test_ctx_reaches_the_host_and_the_runtime(host):
    await host.call("scene_object_edit", {"action": "create", "name": "Old"})
    body = """
        const code = (promise) => promise.then(() => "no error", (error) => error.code);
        const scene = ctx.host("scene");
        return [
          (await scene.list()).some((each) => each.name === "scene_query" && each.readOnly && each.inputSchema),
          (await scene.call("query", { name: "Old" })).total, (await ctx.call("scene_query")).total,
          ctx.runtime.has("scene.Old"), ctx.runtime.has("nothing"), ctx.runtime.get("scene.Old.position"),
          (await ctx.runtime.members("")).includes("scene"),
          code(ctx.runtime.get("nothing")), code(ctx.runtime.call("scene.Old.position")), code(scene.call("bash")),
          code(ctx.call("no_such_tool")), code(ctx.call(7)),
        ];"""
    assert await result(host, body) == [
        *(True, 1, 1, True, False, [0, 0, 0], True, "RUNTIME_PATH_NOT_FOUND", "RUNTIME_MEMBER_NOT_CALLABLE"),
        *("UNKNOWN_CAPABILITY", "UNKNOWN_CAPABILITY", "INVALID_ARGUMENTS"),
    ]


async def test_live_waits_take_frames_and_time(host):
    body = """
        const frames = [ctx.frame];
        for (const wait of [() => ctx.nextFrame(), () => ctx.waitFrames(3), () => ctx.waitSeconds(0.1)]) {
          await wait();
          frames.push(ctx.frame);
        }
        const timer = new Promise((resolve) => setTimeout(resolve, 60_000, "timer"));
        const first = await Promise.race([timer, ctx.query().then(() => ctx.waitFrames(2)).then(() => "frames")]);
        return [frames, ctx.elapsedMs > 100, first];"""
    assert await result(host, body) == [[0, 1, 4, 10], True, "frames"]


MANY_EDITS = "for (let i = 0; i < 200; i++) await ctx.edit({ action: 'create', name: 'Many' })"


async def test_calls_on_the_built_in_level_wait_for_no_frame(host):
    status = await run(host, MANY_EDITS)
    assert (status["ok"], status["appliedCount"], status["frames"]) == (True, 200, 0)


@pytest.mark.heavy
async def test_many_calls_in_a_live_game_are_spread_over_frames(host):
    await host.call("play_start")
    status = await run(host, MANY_EDITS, world="play")
    await host.call("play_stop")
    assert status["ok"] and status["appliedCount"] == 200 and 0 < status["frames"] <= 200


async def test_failures_say_where_and_what_was_applied(host):
    body = "await ctx.edit({ action: 'create', name: 'Half' });\nctx.log('so far');\nawait ctx.inspect('Halv');"
    status = await failure(host, body, "NOT_FOUND")
    assert status["partial"] and status["applied"] and [each["name"] for each in status["refs"]] == ["Half"]
    for words in "NOT_FOUND", "(script, line 4)", "so far", "appliedOperations:\n- Created":
        assert words in status["content"][0]["text"]


MISTAKES = {
    "\nnull.x": "(script, line 3)",
    "let a = ;": "(script, line 2)",
    "throw 'plain'": "plain",
    "await new Promise(() => {})": "nothing can resolve",
    "await ctx.waitFrames(NaN)": "waitFrames takes a number",
    "setTimeout(() => { throw new Error('late') }); await ctx.waitFrames(99)": "late",
    "await ctx.edit({ action: 'create', name: 'Bad', position: [0, 0 / 0, 0] })": "finite",
    "await ctx.edit({ action: 'create', name: 'Bad', scale: [1 / 0, 1, 1] })": "finite",
    "await ctx.edit({ action: 'create', name: 'Bad', position: ctx.runtime.get('x') })": "is a promise",
    "const a = {}; a.a = a; return a": "contains itself",
    "const f = () => f() + 1; f()": "Maximum call stack",
}


@pytest.mark.parametrize(("body", "words"), MISTAKES.items())
async def test_a_mistake_is_named_and_makes_nothing(host, body, words):
    assert words in (await failure(host, body, "SCRIPT_ERROR"))["errorMessage"]
    assert await count(host, "Bad") == 0


async def test_a_script_must_be_given_and_export_run(host):
    assert (await host.call("script_run", {"script": "const a = 1"}))["errorCode"] == "SCRIPT_CONTRACT"
    await refused(host.call("script_run", {}), "INVALID_ARGUMENTS")


async def test_a_script_is_held_to_its_frames_and_its_time(host):
    assert (await failure(host, "await ctx.waitSeconds(99)", "MAX_FRAMES", maxFrames=3))["frames"] == 3
    await result(host, "await ctx.waitFrames(3)", maxFrames=3)
    await failure(host, "await ctx.waitSeconds(9)", "TOTAL_TIMEOUT", totalTimeoutMs=50)


async def test_calls_that_are_not_awaited_run_in_order_and_are_not_silent(host):
    await result(
        host, "ctx.edit({ action: 'create', name: 'A' }); ctx.edit({ action: 'update', target: 'A', name: 'B' })"
    )
    assert await count(host, "B") == 1
    for body in "ctx.inspect('Nobody')", "ctx.inspect('Nobody').then(() => 1); await ctx.waitFrames(2)":
        assert "not awaited" in (await failure(host, body, "NOT_FOUND"))["errorMessage"]
    status = await run(host, "ctx.inspect('Nobody').catch(() => {})")
    assert status["ok"] and [each["code"] for each in status["failedCalls"]] == ["NOT_FOUND"]
    await failure(host, "[1].forEach(async () => await ctx.inspect('Nobody'))", "NOT_FOUND")


async def test_a_cancelled_script_edits_no_more(host):
    body = """
        await ctx.edit({ action: "create", name: "Before" });
        try { await ctx.waitSeconds(25) } catch {} finally { await ctx.edit({ action: "create", name: "After" }) }"""
    task = await start(host, body)
    assert (await status_when(host, task, lambda status: status["applied"]))["status"] == "running"
    status = await host.call("script_cancel", task | {"reason": "enough"})
    assert (status["status"], status["errorCode"], status["partial"]) == ("cancelled", "CANCELLED", True)
    assert "enough" in status["errorMessage"] and await count(host, "After") == 0
    assert task["taskId"] in [each["taskId"] for each in (await host.call("script_list"))["tasks"]]
    await refused(host.call("script_status", {"taskId": "none"}), "NOT_FOUND")
    late = await host.call("script_run", {"script": script("await ctx.waitSeconds(25)")}, timeout=0.3)
    assert late["status"] == "cancelled"


async def test_a_run_is_undone_as_one(host):
    body = "for (const name of 'XY') await ctx.edit({ action: 'create', name: 'Undo' + name })"
    reply = await peer_of(host.client).exchange("script_run", {"script": script(body)} | PATIENT)
    assert await count(host, "Undo*") == 2
    assert (await host.call("call_undo", {"callId": reply.call_id}))["notUndoable"] == []
    assert await count(host, "Undo*") == 0


async def test_a_file_is_compiled_whole_and_inside_the_project(host):
    source = "".join(f"export const a{n}: number = {n};\n\n" for n in range(1500))
    (host.project / "big.ts").write_text(source)
    assert (await host.call("script_compile", {"path": "big.ts"}))["outputPath"] == "big.mjs"
    assert (host.project / "big.mjs").read_text() == source.replace(": number", "")
    await host.call("call_undo")
    assert not (host.project / "big.mjs").exists()
    await refused(host.call("script_compile", {"path": "big.ts", "outputPath": "../out.mjs"}), "OUTSIDE_ROOT")
    await refused(host.call("script_compile", {"path": "big.ts", "outputPath": "big.ts"}), "INVALID_ARGUMENTS")
    (host.project / "long.ts").write_text("//" + "x" * 60_000)
    await refused(host.call("script_compile", {"path": "long.ts"}), "TOO_LARGE")


async def test_a_script_from_a_file_runs_as_a_model_and_may_wait_long_for_approval(host):
    (host.project / "shell.ts").write_text(script("return (await ctx.call('bash', { command: 'echo hi' })).output"))
    status = await host.call("script_run", {"path": "shell.ts"} | PATIENT)
    assert status["errorCode"] == "NOT_CONFIRMED" and "(shell.ts, line 2)" in status["errorMessage"]
    events = await host.client.events()
    async with attending(host.client, None):
        task = {"taskId": (await host.call("script_start", {"path": "shell.ts", "totalTimeoutMs": 2000}))["taskId"]}
        asked = await next_event(events, "confirmation_requested")
        await status_when(host, task, lambda status: status["durationMs"] > 2600 or status["done"])
        await host.call("confirmation_answer", {"confirmationId": asked.data["confirmationId"], "allow": True})
        assert (await status_when(host, task, lambda status: status["done"])).get("result") == "hi\n"


async def test_pies_scripts_run_with_pies_arguments(host):
    body = """
        const made = await ctx.edit({ action: "create_scene_object", name: "Pie", x: 1, y: 2, z: 3 });
        await ctx.edit({ action: "set_name", target: made.target, name: "Tart" });
        const [found] = (await ctx.query({ scope: "scene_object", name: "Tart" })).results;
        return [(await ctx.inspect({ target: found })).position, (await ctx.rollback()).rolledBack];"""
    async with web(host) as client:
        headers, data = {"X-Pie-Token": host.instance.token}, {"script": script(body)} | PATIENT
        status = json.loads((await client.post("/tool/unity_script_run", json=data, headers=headers)).json()["result"])
    assert (status["result"], status["errorCode"]) == ([{"x": 1, "y": 2, "z": 3}, 1], ""), status["summary"]
    assert [each["action"] for each in status["appliedOperations"]] == ["create_scene_object", "set_name", "destroy"]
    task = {
        "taskId": (await host.call("unity_script_start", {"script": script("await ctx.waitSeconds(25)")}))["taskId"]
    }
    assert not (await host.call("unity_script_status", task))["done"]
    assert (await host.call("unity_script_cancel", task))["status"] == "cancelled"


async def test_a_stepped_world_is_repeatable(host):
    body = """
        const seen = [Math.random(), Date.now()];
        setTimeout(() => seen.push(["timer", ctx.frame]), 50);
        await Promise.all([..."abc"].map((name) => ctx.edit({ action: "create", name }).then(() => seen.push(name))));
        await ctx.input({ down: ["w"] });
        await ctx.waitSeconds(1);
        const info = await ctx.call("world_info");
        seen.push(await ctx.runtime.call("input.isDown", ["w"]));
        seen.push(await ctx.runtime.call("input.isDown", []).catch((error) => error.code));
        return [...seen, ctx.frame, info.frame, info.held, Math.round(ctx.elapsedMs)];"""
    results = []
    for seed in 1, 1, 2:
        await host.call("play_start", {"paused": True, "seed": seed})
        task = await start(host, body, world="play")
        await status_when(host, task, lambda status: status["applied"] or status["done"])
        await host.call("play_step", {"frames": 100})
        status = await status_when(host, task, lambda status: status["done"])
        assert status["ok"], status["summary"]
        results.append(status["result"])
        task = await start(host, "ctx.log('waiting'); await ctx.nextFrame()", world="play")
        await status_when(host, task, lambda status: status["logs"])
        await host.call("play_stop")
        assert (await status_when(host, task, lambda status: status["done"]))["errorCode"] == "WORLD_ENDED"
    assert results[0] == results[1] and results[0][0] != results[2][0]
    assert results[0][2:] == ["a", "b", "c", ["timer", 3], True, "RUNTIME_CALL_FAILED", 60, 60, ["w"], 1000]
    assert await count(host, "c") == 0


async def test_a_screenshot_reaches_the_reader(host):
    status = await run(host, "return 'content' in await ctx.screenshot({ width: 64, height: 64 })")
    assert status.get("result") is False, status["summary"]
    assert [block["type"] for block in status["content"]] == ["text", "image"]


async def test_the_skills_example_runs(host):
    status = await host.call("script_run", {"script": (SKILL / "ring.ts").read_text(), "args": {"count": 3}} | PATIENT)
    assert status.get("result") == {"pillars": 3}, status["summary"]


RUNAWAYS = [
    "for (;;) {}",
    "await ctx.nextFrame(); for (;;) try { for (;;) {} } catch {}",
    "for (;;) await null",
    "setTimeout(() => { for (;;) {} }); await ctx.waitFrames(99)",
    "Array.prototype.indexOf.call({ length: 2 ** 53 - 1 }, 1)",
]
GLUTTONS = {
    "const all = []; for (;;) all.push(new Array(1e6).fill(1.5))": "SCRIPT_MEMORY",
    "const all = []; for (;;) all.push(new Uint8Array(5e7).fill(1))": "SCRIPT_MEMORY",
    "'x'.repeat(3e8).split('')": "SCRIPT_CRASHED",
}


async def test_a_script_that_runs_away_takes_nothing_with_it():
    spin = script("await ctx.edit({ action: 'create', name: 'Spun' }); for (;;) {}")
    replies = [{"tool_calls": [{"name": "script_run", "arguments": {"script": spin}}]}, {"text": "Sorry."}]
    async with contextlib.AsyncExitStack() as stack:
        model = stack.enter_context(ScriptedModel(replies))
        host = await stack.enter_async_context(tidy_host(workers=["scene", "script", "llm"], model=model))
        pids = [await host.pid("scene"), await host.pid("script")]
        waiting = "while (!(await ctx.query({ name: 'Go' })).total) await ctx.waitFrames(5)"
        bystander = await start(host, waiting, maxFrames=100_000)
        turn = await host.call("chat_send", {"text": "Spin.", "wait": True})
        told = str(model.requests[1]["messages"][-1]["content"])
        assert turn["text"] == "Sorry." and "STEP_TIMEOUT" in told and "Spun" in told
        await host.call("turn_rewind", {"clientTurnId": turn["clientTurnId"]})
        assert await count(host, "Spun") == 0
        for body in RUNAWAYS:
            await failure(host, body, "STEP_TIMEOUT", perStepTimeoutMs=100)
        for body, code in GLUTTONS.items():
            await failure(host, body, code, perStepTimeoutMs=30_000)
        await host.call("scene_object_edit", {"action": "create", "name": "Go"})
        assert (await status_when(host, bystander, lambda status: status["done"]))["ok"]
        assert pids == [await host.pid("scene"), await host.pid("script")]

        spinning = await start(host, "ctx.log('on'); await ctx.waitFrames(0); for (;;) {}", perStepTimeoutMs=30_000)
        await status_when(host, spinning, lambda status: status["logs"])
        sandboxes = psutil.Process(pids[1]).children()
        assert sandboxes
        psutil.Process(pids[1]).kill()
        await until(lambda: all(is_gone(each.pid) for each in sandboxes))
        await host.replaced(pids[1])
        assert await result(host, "return 1") == 1


async def test_the_types_fit_the_example_and_name_every_member_of_ctx(tmp_path):
    shutil.copytree(SKILL, tmp_path, dirs_exist_ok=True)
    async with contextlib.aclosing(SandboxPool()) as sandboxes, sandboxes.open() as sandbox:
        source = (CLONE / "libraries/game/pie_host_game/scripts/ctx.js").read_text()
        members = (await sandbox.load(f"{source};console.log(Object.keys(__script.ctx))", "pie:ctx", 5)).logs[0]
    every = json.dumps(dict.fromkeys(json.loads(members), 1))
    (tmp_path / "check.ts").write_text(
        f'import type {{ Ctx }} from "./ctx";\nexport const every: Record<keyof Ctx, 1> = {every};\n'
        '// @ts-expect-error\nexport const wrong = (ctx: Ctx) => ctx.edit({ action: "explode" });\n'
    )
    command = ["node", CLONE / "node_modules/typescript/bin/tsc", "--strict", "--noEmit", "ring.ts", "check.ts"]
    done = await trio.run_process(command, cwd=tmp_path, capture_stdout=True, check=False)
    assert done.returncode == 0, done.stdout.decode()
