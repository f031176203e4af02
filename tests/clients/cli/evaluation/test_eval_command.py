"""`piehost eval` as a user runs it, with a scripted model or a small outside agent."""

import json
import shlex
import signal
import subprocess
import sys
from pathlib import Path

import psutil
import pytest

from pie_sdk.testing import ScriptedModel
from rig import calls, configure, is_gone, offered, piehost, piehost_command, started, until

pytestmark = pytest.mark.heavy

HELLO, DONE = {"text": "Hello."}, {"text": "Done."}
RED_CUBE = {"action": "create", "primitive": "cube", "color": "red", "position": [0, 1, 0]}
AGENT = shlex.join([sys.executable, str(Path(__file__).with_name("mcp_agent.py"))])


@pytest.fixture
def scratch(tmp_path_factory, monkeypatch):
    """The command's folder for temporary files."""
    folder = tmp_path_factory.mktemp("t")
    monkeypatch.setenv("TMPDIR", str(folder))
    return folder


@pytest.fixture
def home(tmp_path, scratch):
    yield tmp_path / "home"
    assert list(scratch.iterdir()) == []
    assert not any((tmp_path / "home" / name).exists() for name in ("projects", "instances"))
    assert not (tmp_path / "pie").exists()


@pytest.fixture
def model(home):
    with ScriptedModel() as scripted:
        configure(home, scripted)
        yield scripted


def own_tasks(home, *tasks):
    (path := home.parent / "mine.yaml").write_text(json.dumps({"tasks": list(tasks)}))
    return "--tasks", path


async def test_it_reports_passes_wrong_edits_failed_calls_tokens_and_cost_by_kind_and_part(home, model):
    settings = json.loads((home / "models.json").read_text())
    settings["profiles"]["scripted"]["models"][0]["cost"] = {"input": 1000, "output": 1000}
    (home / "models.json").write_text(json.dumps(settings))
    replies = [
        *(calls("scene_object_edit", **RED_CUBE), DONE),
        *(calls("scene_object_edit", action="destroy", target=name) for name in ("Dragon", "Tower")),
        {"tool_calls": [{"name": "scene_query", "arguments": "{not json"}]},
        *(DONE, DONE),
    ]
    usage = {"usage": {"prompt_tokens": 90, "completion_tokens": 10}}
    model.play([HELLO, *(reply | usage for reply in replies)])
    names = ("--name=create-red-cube", "--name=absent-target", "--name=held-out-question-01")
    done = await piehost(home, "eval", "--model", "scripted/alpha", "--json", *names)
    report = json.loads(done.stdout)
    assert (done.returncode, report["passed"], report["total"], report["notRun"]) == (0, 1, 3, 0)
    assert (report["wrongEdits"], report["failedCalls"], report["tokens"], report["cost"]) == (1, 2, 700, 0.7)
    assert [(task["passed"], task["wrongEdits"], task["tokens"]) for task in report["tasks"]] == [
        (True, [], 200),
        (False, ["Tower was deleted."], 400),
        (False, [], 100),
    ]
    assert {part: (each["passed"], each["total"]) for part, each in report["parts"].items()} == {
        "development": (1, 2),
        "held-out": (0, 1),
    }
    assert report["kinds"]["question"]["medianSeconds"] == report["tasks"][2]["seconds"] > 0
    assert "red cube" not in json.dumps(
        model.requests[3]["messages"][1:]
    )  # The second task knows nothing of the first.


async def test_a_failure_is_explained_unless_its_task_is_held_out(home, model):
    model.play([DONE | {"times": -1}])
    done = await piehost(home, "eval", "--name=delete-indirectly", "--name=held-out-question-01")
    assert "Tree is still there." in done.stdout
    assert done.stdout.count("Prompt:") == 1
    assert done.stdout.endswith("scripted/alpha passed 0 of 2.\n")


async def test_a_model_gets_no_shell_no_web_and_no_file_outside_the_project(home, model):
    mark = home.parent / "mark"
    script = f"export async function run(ctx) {{ await ctx.call('bash', {{command: 'touch {mark}'}}) }}"
    attempts = [
        calls("bash", command=f"touch {mark}"),
        calls("script_run", script=script),
        calls("write_file", path=str(mark), content=""),
        calls("read_file", path=str(home / "models.json")),
        calls("write_file", path="pie/tools/mine.py", content=""),
        calls("web_fetch", url=f"{model.base_url}/models"),
    ]
    model.play([HELLO, *attempts, DONE])
    [task] = json.loads((await piehost(home, "eval", "--name=create-red-cube", "--json")).stdout)["tasks"]
    assert (task["failedCalls"], task["wrongEdits"], mark.exists()) == (len(attempts), [], False)
    assert not offered(model.requests[1]) & {"bash", "web_fetch", "web_search"}


async def test_the_model_is_told_the_selection_and_its_question_is_its_reply(home, model):
    model.play([HELLO, calls("ask_user_multi", question="Which colour?"), calls("scene_object_edit", **RED_CUBE), DONE])
    task = {"name": "mine", "level": "yard", "selection": "Tree/Leaves", "prompt": "paint this", "decline": True}
    [result] = json.loads((await piehost(home, "eval", *own_tasks(home, task), "--json")).stdout)["tasks"]
    assert (result["passed"], result["replies"], result["failedCalls"]) == (True, ["Which colour?"], 0)
    assert "Tree/Leaves" in json.dumps(model.requests[1]["messages"][-1])


async def test_a_task_that_runs_out_of_time_fails_and_the_run_goes_on(home, model):
    model.play([HELLO, {"text": "Well", "hang": True}, HELLO, {"status": 400}, HELLO])
    done = await piehost(home, "eval", "--name=create-red-cube", "--name=rename", "--timeout=5", "--json")
    first, second = json.loads(done.stdout)["tasks"]
    assert (done.returncode, first["passed"], first["error"]) == (0, False, "It ran out of its 5 seconds.")
    assert "scripted failure" in second["error"]


@pytest.mark.parametrize("answered", [0, 2], ids=["from the start", "after one task"])
async def test_a_model_that_stops_answering_is_one_error_with_the_results_so_far(home, model, answered):
    model.play([*[DONE] * answered, {"status": 401, "error": "bad key", "times": -1}])
    done = await piehost(home, "eval", "--json")
    assert (done.returncode, json.loads(done.stdout)["total"]) == (1, answered // 2)
    assert done.stderr.count("bad key") == 1
    assert "scripted/alpha does not answer" in done.stderr


async def test_ctrl_c_gives_the_results_so_far_and_leaves_no_process(home, model):
    model.play([HELLO, calls("scene_object_edit", **RED_CUBE), DONE, {"text": "Well", "hang": True}])
    command = piehost_command("eval", "--name=create-*", "--kind=one-step", "--json")
    async with started(command, home, stdout=subprocess.PIPE, cwd=home.parent) as process:
        await until(lambda: len(model.requests) == 4)
        children = psutil.Process(process.pid).children(recursive=True)
        process.send_signal(signal.SIGINT)
        report = json.loads(b"".join([piece async for piece in process.stdout]))
        assert await process.wait() == 130
    assert (report["passed"], report["total"], report["notRun"]) == (1, 1, 4)
    assert children
    assert all(is_gone(child.pid) for child in children)


@pytest.mark.parametrize(
    ("fault", "messages"),
    [
        ({"delete": "Crat"}, ['no object "Crat"']),
        (
            {"delete": "Ball", "playtest": 'await ctx.waitFrames(1);\nctx.assert(false, "No.");'},
            ["Ball is still there", "No. (playtest, line 2)"],
        ),
    ],
    ids=["a misspelled name", "a solution that fails"],
)
async def test_reference_finds_a_fault_in_a_users_task(home, fault, messages):
    tasks = own_tasks(home, {"name": "mine", "level": "yard", "prompt": "Go", **fault})
    done = await piehost(home, "eval", "--reference", *tasks)
    assert done.returncode == 1
    assert [each for each in messages if each not in done.stdout + done.stderr] == []


@pytest.mark.parametrize("arguments", ["{mcp_config}", "{mcp_toml} {prompt}"])
async def test_an_outside_agent_gets_the_conversation_and_is_graded_by_what_it_does_over_mcp(home, arguments):
    mark = home.parent / "mark"
    steps = [f"scene_object_edit {json.dumps(RED_CUBE)}", "scene_object_inspect {}", 'bash {"command": "true"}']
    prompt = "\n".join([f"$(touch {mark}) {{mcp_config}} 好", *steps])
    later = {"prompt": prompt, "selection": "Crate", "create": {"primitive": "cube", "color": "red"}}
    tasks = own_tasks(home, {"name": "mine", "level": "yard", "prompt": "hi", "unchanged": True, "then": later})
    done = await piehost(home, "eval", "--agent", f"{AGENT} {arguments}", *tasks, "--json")
    [task] = json.loads(done.stdout)["tasks"]
    assert (task["passed"], task["failedCalls"], "tokens" in task, mark.exists()) == (True, 2, False, False)
    told = f"User: hi\nYou: hi\n\nThe user now says:\n{prompt}\n(Selected in the editor: Crate)"
    assert task["replies"][-1].endswith(f"{told}\nworked\nfailed\nfailed")


async def test_an_outside_agent_that_runs_out_of_time_is_ended_with_its_children(home):
    pid = home.parent / "pid"
    (home.parent / "slow.sh").write_text(f'[ "$1" = Hello! ] || {{ sleep 600 & echo $! > {pid}; wait; }}')
    done = await piehost(home, "eval", "--agent", "sh slow.sh {prompt}", "--name=rename", "--timeout=3")
    assert "It ran out of its 3 seconds." in done.stdout
    await until(lambda: is_gone(int(pid.read_text())))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--agent", "no-such-agent"], 'There is no "no-such-agent"'),
        (["--agent", "sh -c 'echo {prompt}'"], "must be an argument by itself"),
        (["--agent", "sh -c 'echo Log in first >&2; exit 3'"], "status 3. Log in first"),
        (["--agent", "true", "--model", "a/b"], "only one of"),
        (["--model", "nowhere/none"], 'There is no model "nowhere/none"'),
    ],
)
async def test_an_agent_that_cannot_be_used_is_one_clear_error(home, arguments, message):
    done = await piehost(home, "eval", *arguments)
    assert (done.returncode > 0, done.stdout) == (True, "")
    assert message in done.stderr
