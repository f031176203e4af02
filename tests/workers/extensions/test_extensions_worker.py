"""The extensions worker in a host."""

import contextlib
import json
import re
from pathlib import Path

import psutil
import pytest
import trio

from module_host import connected, in_thread
from pie_contracts import PieError
from pie_host_project.home import log_file, state_folder
from pie_sdk.client import peer_of
from pie_sdk.testing import ScriptedModel
from rig import as_model, is_gone, next_event, refused, tidy_host, until

REPOSITORY = Path(__file__).parents[3]


def save(project, name, text):
    path = project / "pie/extensions" / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)


async def trusted(host):
    await host.call("project_trust", {"trusted": True})
    return await host.call("extensions_reload")


async def echo(host, text):
    return await host.call("echo", {"value": text})


async def listed(host, condition):
    events = await host.client.events()
    with trio.fail_after(60):
        while not condition(found := await host.call("extensions_list")):
            await anext(events)
    return found


async def sandboxes(host):
    return psutil.Process(await host.pid("extensions")).children()


def logged(host):
    return log_file(state_folder(host.project, host.home), "extensions").read_text()


GREETING = """
module.exports = (api) => {
  api.appendSystemPrompt("Greet people with hello_world.");
  api.registerTool({
    name: "hello_world",
    label: "hello_world",
    description: "Greet.",
    parameters: { type: "object", properties: {} },
    async execute() {
      return { content: [{ type: "text", text: "Good day." }], details: {} };
    },
  });
};
"""


async def test_an_extension_that_is_saved_is_used_in_the_next_turn():
    with ScriptedModel([{"tool_calls": [{"name": "hello_world"}]}, {"text": "Done."}]) as model:
        async with tidy_host(workers=["extensions", "llm"], model=model) as host:
            assert await sandboxes(host) == []
            save(host.project, "greeting.js", GREETING)
            await listed(host, lambda found: found["extensions"])
            await host.call("chat_send", {"text": "Say hello", "wait": True})
            shown = await host.call("command_run", {"text": "/extensions"})
            assert shown["text"] == "- **greeting** (pie/extensions/greeting.js). Tools: hello_world. Hooks: prompt."
            assert not [each for each in (await host.call("manifest"))["capabilities"] if each.get("hook") == "before"]
    assert model.requests[0]["messages"][0]["content"].endswith("Greet people with hello_world.")
    assert model.requests[1]["messages"][-1]["content"] == "Good day."


EVERYTHING = """
export default async function (api: any) {
  const add = (name: string, execute: any, more = {}) => api.registerTool({ name, execute, ...more });
  const attempt = (name: string, args?: object) => api.callHost(name, args).then(() => "ran", (error) => error.code);
  const sleep = (ms: number) => new Promise((resolve) => setTimeout(resolve, ms));
  const heard: unknown[] = [];
  const namesIn = (namespace: string) => api.host.listCapabilities(namespace).map((each) => each.name);
  const atStart = { names: namesIn("probe"), high: await attempt("demolish") };
  api.log("started", { well: true });

  add("facts", () => ({ ...api, atStart, own: namesIn("extensions") }));
  add("heard", () => heard.splice(0));
  add("relay", (_id, { name, args }) => api.host.call("probe", name, args));
  add("later", async () => (await sleep(1), attempt("demolish")));
  add("risky", (id, args) => ({ id, args }), { risk: "high", parameters: { properties: { n: { type: "integer" } } } });
  add("late_tool", () => api.registerTool({ name: "x", execute() {} }));
  add("not_finite", () => ({ n: NaN }));
  add("ticks", () => new Promise((resolve) => {
    clearTimeout(setTimeout(() => resolve("cleared"), 0));
    let count = 0;
    const timer = setInterval(() => ++count === 3 && (clearInterval(timer), resolve(count)), 1);
  }));
  add("patient", async (_id, _args, signal, onUpdate) => {
    onUpdate({ content: [{ type: "text", text: "half way" }], fraction: 0.5 });
    await new Promise((resolve) => signal.addEventListener("abort", resolve));
    await sleep(1);
    api.log("after the cancel:", signal.aborted, await attempt("echo", { value: "x" }));
  });
  let open;
  const gate = new Promise((resolve) => (open = resolve));
  add("wait_at_gate", async (_id, _args, _signal, onUpdate) => (onUpdate("waiting"), await gate, attempt("demolish")));
  add("open_gate", () => open());

  api.registerBeforeToolCall(async (name, args, context) => {
    if (name !== "echo") return;
    if (args.value === "no") return { block: true, reason: `Not for a ${context.origin}.` };
    if (args.value === "old") return { replace: { value: "new" } };
    if (args.value === "own") {
      await sleep(1);
      const relayed = await api.callHost("relay", { name: "echo", args: { value: "no" } });
      return { replace: { value: JSON.stringify(relayed) } };
    }
  });
  api.registerAfterToolCall((name, args, result, isError) => {
    if (args.value === "secret") return { replace: "hidden" };
    if (args.value === "note") void api.callHost("echo", { value: "note" }).then(() => heard.push(result));
    return isError && heard.push(`${name} failed`);
  });
  api.registerOnError((error, { toolName }) => void heard.push([toolName, error.code, error instanceof Error]));
}
"""


@contextlib.asynccontextmanager
async def host_with_everything(project):
    save(project, "All.ts", EVERYTHING)
    (project / "pie.toml").write_text("[extensions.config.all]\nlevel = 3\n")
    async with tidy_host(project, workers=["extensions", "probe"]) as host:
        yield host


@pytest.fixture(scope="module")
def shared_host(tmp_path_factory):
    with in_thread(host_with_everything(tmp_path_factory.mktemp("everything"))) as running:
        yield running


@pytest.fixture
async def host(shared_host):
    """It runs EVERYTHING, whose hooks have heard nothing yet."""
    async with connected(shared_host) as host:
        if not (await host.call("extensions_list"))["extensions"]:
            assert (await trusted(host))["problems"] == []
        await host.call("heard")
        yield host


@pytest.mark.heavy
async def test_the_api_says_where_the_extension_is_and_what_the_host_has(host):
    facts = await host.call("facts")
    assert facts["manifest"] == {"name": "all", "version": "0.0.0", "main": "All.ts"}
    assert (facts["config"], facts["isEditor"]) == ({"level": 3}, True)
    assert (Path(facts["projectRoot"]), Path(facts["dir"])) == (host.project, host.project / "pie/extensions")
    assert "echo" in facts["atStart"]["names"]
    assert "facts" in facts["own"]
    assert 'all: started {"well":true}' in logged(host)


@pytest.mark.heavy
async def test_a_tools_arguments_are_coerced_to_its_schema(host):
    assert (await host.call("risky", {"n": "4"}))["args"] == {"n": 4}


@pytest.mark.heavy
async def test_timers_repeat_and_can_be_cleared(host):
    assert await host.call("ticks") == 3


@pytest.mark.heavy
async def test_a_before_hook_blocks_a_call(host):
    assert "All.ts blocked it. Not for a person." in await refused(echo(host, "no"), "BLOCKED")
    assert (await host.call("audit_read", {"decision": "blocked"}))["entries"][0]["name"] == "echo"


@pytest.mark.heavy
async def test_hooks_replace_arguments_and_results(host):
    assert await echo(host, "old") == await echo(host, "new")
    assert await echo(host, "secret") == "hidden"


@pytest.mark.heavy
async def test_a_hooks_own_calls_skip_hooks(host):
    assert '\\"no\\"' in json.dumps(await echo(host, "own"))
    noted = await echo(host, "note")
    [told] = await host.call("heard")
    assert told["details"] == noted


@pytest.mark.heavy
async def test_error_and_after_hooks_hear_of_a_failure(host):
    await refused(host.call("late_tool"), "SCRIPT_ERROR")
    assert await host.call("heard") == [["late_tool", "SCRIPT_ERROR", True], "late_tool failed"]


@pytest.mark.heavy
async def test_a_result_that_is_not_finite_is_refused(host):
    assert "finite" in await refused(host.call("not_finite"), "SCRIPT_ERROR")


@pytest.mark.heavy
async def test_a_tools_calls_have_its_callers_rights(host):
    await refused(host.call("relay", {"name": "echo", "args": {"value": "no"}}), "BLOCKED")
    await host.call("relay", {"name": "demolish"})
    await refused(as_model(host, "relay", {"name": "demolish"}), "NOT_CONFIRMED")
    await refused(as_model(host, "relay", {"name": "project_trust"}), "FORBIDDEN")
    await refused(as_model(host, "risky"), "NOT_CONFIRMED")


@pytest.mark.heavy
async def test_calls_at_activation_or_from_a_timer_count_as_a_models(host):
    assert (await host.call("facts"))["atStart"]["high"] == await host.call("later") == "NOT_CONFIRMED"


@pytest.mark.heavy
async def test_a_models_work_that_a_person_resumes_is_still_a_models(host, nursery):
    def open_gate(_):
        nursery.start_soon(host.call, "open_gate")

    waited = await peer_of(host.client).exchange("wait_at_gate", origin="model", on_progress=open_gate)
    assert waited.result == "NOT_CONFIRMED"


@pytest.mark.heavy
async def test_a_tool_reports_progress_and_makes_no_call_after_a_cancel(host):
    updates = []
    with trio.CancelScope() as scope:
        await host.call("patient", on_progress=lambda update: (updates.append(update), scope.cancel()))
    assert [(update.fraction, update.message) for update in updates] == [(0.5, "half way")]
    await until(lambda: "after the cancel: true CANCELLED" in logged(host))


@pytest.mark.heavy
async def test_extensions_run_only_while_the_project_is_trusted_across_a_restart(tmp_path):
    async with host_with_everything(tmp_path) as host:
        assert "not trusted" in (await host.call("extensions_list"))["problems"][0]
        assert await sandboxes(host) == []
        assert (await trusted(host))["problems"] == []
        facts = await host.call("facts")
        await host.kill("kernel")
        assert (await host.call("facts"))["atStart"] == facts["atStart"]
        await host.call("project_trust", {"trusted": False})
        await listed(host, lambda found: not found["extensions"])
        await echo(host, "no")


GUARD = """module.exports = async (api) => {
  await api.callHost("echo", { value: "starting" });
  api.registerTool({ name: "slow_relay", async execute(_id, _args, _signal, onUpdate) {
    onUpdate("in hand");
    while (!(await api.callHost("read_file", { path: "go" }).catch((error) => error.code !== "NOT_FOUND")));
    return api.callHost("echo", { value: "yes" });
  } });
  api.registerBeforeToolCall((name, { value }) => {
    if (value === "throw") throw new Error("Oops");
    if (value === "loop") for (;;);
    if (value === "hang") return new Promise(() => {});
    return { block: value === "no" };
  });
};
"""


async def refused_throughout(host, upheaval):
    async with trio.open_nursery() as nursery:

        async def keep_trying():
            while True:
                with pytest.raises(PieError):
                    await echo(host, "no")

        nursery.start_soon(keep_trying)
        await upheaval
        nursery.cancel_scope.cancel()
    assert "guard.js blocked it" in await refused(echo(host, "no"), "BLOCKED")
    await echo(host, "yes")


@pytest.fixture(scope="module")
def guarded_host():
    with in_thread(tidy_host(workers=["extensions", "probe", "files"])) as running:
        yield running


@pytest.fixture
async def guarded(guarded_host):
    """A host that has just loaded GUARD."""
    async with connected(guarded_host) as host:
        save(host.project, "guard.js", GUARD)
        await trusted(host)
        yield host


async def break_the_guard(host):
    save(host.project, "guard.js", "module.exports = (api) => {\n  oops(;\n};")
    return await listed(host, lambda found: found["problems"])


@pytest.mark.heavy
async def test_a_guard_that_throws_blocks_the_call(guarded):
    assert "Oops (pie/extensions/guard.js, line 9)" in await refused(echo(guarded, "throw"), "BLOCKED")


@pytest.mark.heavy
async def test_a_guard_that_loops_blocks_the_call_and_is_started_again(guarded):
    assert re.search("guard.js.*endless loop.*Fix or remove", await refused(echo(guarded, "loop"), "BLOCKED"))
    assert "endless loop" in (await guarded.call("extensions_list"))["extensions"][0]["lastFailure"]
    await echo(guarded, "yes")


@pytest.mark.heavy
async def test_a_guard_whose_sandbox_is_killed_is_started_again(guarded):
    [sandbox] = await sandboxes(guarded)
    sandbox.kill()
    await until(lambda: is_gone(sandbox.pid) and "or was killed" in logged(guarded))
    await echo(guarded, "yes")


@pytest.mark.heavy
async def test_a_guard_that_hangs_blocks_the_call(guarded):
    events = await guarded.client.events()
    (guarded.project / "pie.toml").write_text("[extensions]\nhook_seconds = 0.2\n")
    await next_event(events, "manifest_changed")
    assert "guard.js must check it" in await refused(echo(guarded, "hang"), "BLOCKED")
    (guarded.project / "pie.toml").unlink()
    await next_event(events, "manifest_changed")


@pytest.mark.heavy
async def test_no_call_slips_past_a_guard_while_its_worker_drains(guarded, nursery):
    async def restart_and_let_go():
        nursery.start_soon(guarded.restart, "extensions")
        while (await guarded.call("worker_list"))["workers"][0]["state"] == "serving":
            await trio.lowlevel.checkpoint()
        (guarded.project / "go").touch()

    draining = await guarded.pid("extensions")
    await guarded.call("slow_relay", on_progress=lambda _: nursery.start_soon(restart_and_let_go))
    await refused_throughout(guarded, guarded.replaced(draining))


@pytest.mark.heavy
async def test_the_last_good_guard_holds_through_a_broken_save_and_crashes(guarded):
    found = await break_the_guard(guarded)
    assert "(pie/extensions/guard.js, line 2) The last version" in found["problems"][0]
    assert found["extensions"][0]["outdated"]
    await refused_throughout(guarded, guarded.kill("extensions"))
    await refused_throughout(guarded, guarded.kill("kernel"))


@pytest.mark.heavy
async def test_a_guard_whose_worker_cannot_start_blocks_every_call(guarded):
    await break_the_guard(guarded)
    record = state_folder(guarded.project, guarded.home) / "extensions.json"
    record.write_text('{"version": 99}')
    for victim in "extensions", "kernel":
        pid = await guarded.pid(victim)
        psutil.Process(pid).kill()
        await until(lambda pid=pid: is_gone(pid))
        with pytest.raises(PieError, match=r"(?s)guard\.js must check it.*could not start"):
            await echo(guarded, "yes")
    record.unlink()
    await guarded.restart("extensions")
    await echo(guarded, "yes")


BROKEN = {
    "syntax.ts": ("export default function (api: any) {\n  let = = 1;\n}", "line 2"),
    "throws.js": ("module.exports = (api) => {\n  api.nothing();\n};", "line 2"),
    "imports.mjs": ('import fs from "fs";\nexport default () => {};', 'imports "fs"'),
    "empty.js": ("", "exports no function"),
    "spins.js": ("for (;;);", "endless loop"),
    "name.js": ('module.exports = (api) =>\n  api.registerTool({ name: "A.b", execute() {} });', "line 2"),
    "schema.js": (
        'module.exports = (api) => api.registerTool({ name: "b", parameters: { required: 1 }, execute() {} });',
        "not a JSON Schema",
    ),
    "twin.js": (GREETING, "greeting.js already has a tool named hello_world"),
}


@pytest.mark.heavy
async def test_each_broken_extension_is_a_problem_and_the_rest_work(tmp_path):
    async with tidy_host(tmp_path, workers=["extensions"]) as host:
        save(tmp_path, "greeting.js", GREETING)
        save(
            tmp_path,
            "dice.js",
            re.search(r"```js\n(.+?)```", (REPOSITORY / "docs/guides/extensions.md").read_text(), re.S)[1],
        )
        for name, (text, _) in BROKEN.items():
            save(tmp_path, name, text)
        problems = (await listed(host, lambda found: len(found["problems"]) == len(BROKEN)))["problems"]
        for name, (_, words) in BROKEN.items():
            assert words in next(problem for problem in problems if f"pie/extensions/{name}" in problem)
            (tmp_path / "pie/extensions" / name).unlink()
        (tmp_path / "pie.toml").write_text("[extensions]\npath = []\n")
        shown = await host.call("command_run", {"text": "/extensions reload"})
        assert not shown["ok"]
        assert 'Did you mean "paths"' in shown["text"]
        assert (await host.call("hello_world"))["content"][0]["text"] == "Good day."
        assert (await host.call("roll_die", {"sides": 2}))["content"][0]["text"] in ("1", "2")


@pytest.mark.heavy
async def test_the_example_guards_the_scene_from_a_model_whose_scripts_loop_and_crash(tmp_path):
    for file in (REPOSITORY / "examples/extensions").iterdir():
        save(tmp_path, file.name, file.read_text())
    async with tidy_host(tmp_path, workers=["extensions", "scene", "script"]) as host:
        assert (await trusted(host))["problems"] == []
        await host.call("scene_object_edit", {"action": "create", "name": "Hall"})
        await host.call("scene_object_edit", {"action": "create", "name": "Bust", "parent": "Hall", "tags": ["keep"]})
        destroy = {"action": "destroy", "target": "Hall"}
        before = await sandboxes(host)

        async def outcome_of(body):
            try:
                script = f"export async function run(ctx) {{ {body} }}"
                return json.dumps(await as_model(host, "script_run", {"script": script}))
            except PieError as error:
                return f"{error.code} {error.message}"

        assert "STEP_TIMEOUT" in await outcome_of("await null; for (;;);")
        assert re.search(
            "SCRIPT_CRASHED|SCRIPT_MEMORY|STEP_TIMEOUT", await outcome_of('"x".repeat(2 ** 28).split("");')
        )
        assert "keepsakes.ts blocked it" in await outcome_of(f"await ctx.edit({json.dumps(destroy)});")
        assert 'Hall/Bust is tagged "keep"' in await refused(as_model(host, "scene_object_edit", destroy), "BLOCKED")
        await host.call("play_start", {"paused": True})
        await as_model(host, "scene_object_edit", destroy | {"world": "play"})
        assert (await as_model(host, "list_keepsakes"))["details"] == {"paths": ["Hall/Bust"]}
        assert set(await sandboxes(host)) <= set(before)
        await host.call("scene_object_edit", destroy)
