"""`piehost` as a Windows user runs it, from a virtual environment with its launcher. Wine stands in for Windows."""

import contextlib
import json
import shutil
import subprocess
import time

import httpx
import pytest
from PIL import Image, ImageChops, ImageStat

from end_to_end.windows.wine import Wine
from pie_host_project.settings import DEFAULT_WORKERS
from pie_sdk.testing import ScriptedModel
from rig import calls, environment, piehost_command
from workers.files.sample_pdf import pdf_saying

pytestmark = [pytest.mark.heavy, pytest.mark.timeout(900)]

NAME = "Äpfel 箱"
PATIENT = "[supervisor]\nhang_seconds = 120\n"
"""Under Wine, on a busy machine, loading a library can take longer than a worker is usually given."""
STROLL = """
export async function run(ctx) {
  const [before] = (await ctx.inspect("Pip")).position;
  await ctx.hold(["d"], 40);
  const [after] = (await ctx.inspect("Pip")).position;
  ctx.assert(after > before + 1, `Pip went from ${before} to ${after}.`);
}
"""
START_ORPHAN = """
import os, subprocess, sys, time
if sys.argv[1:]:
    subprocess.Popen([sys.executable, os.environ["ORPHAN"]])
else:
    subprocess.run([sys.executable, __file__, "middle"])
    open(os.environ["ORPHAN"] + ".started", "w").close()
    time.sleep(900)
"""
"""Leaves a process whose parent has gone, as `&` does. bash itself cannot fork under Wine."""


class User:
    """A project and a home on drive C, and the commands that are run there."""

    def __init__(self, wine, model, name):
        self.wine = wine
        self.project, self.home = wine.drive / f"Spiele & 島 {name}", wine.drive / f"home {name}"
        self.project.mkdir()
        self.home.mkdir()
        profile = {"api": "openai-completions", "baseUrl": model.base_url, "models": [{"id": "alpha"}]}
        models = {"profiles": {"scripted": profile | {"apiKeyEnv": "Model_Key"}}}
        (self.home / "models.json").write_text(json.dumps(models))
        variables = {"PIE_HOME": f"C:\\{self.home.name}", "MODEL_KEY": "made-up-0123456789", "GAME_NAME": "island"}
        self._env = wine.env | variables

    def python(self, *arguments, stdin=subprocess.PIPE):
        pipes = {"stdin": stdin, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
        return subprocess.Popen([*self.wine.python, *arguments], cwd=self.project, env=self._env, **pipes)

    def run(self, *arguments, **options):
        process = self.python(*arguments, **options)
        output = process.communicate()[0].decode()
        assert process.returncode == 0, output
        return output

    def piehost(self, *arguments, **options):
        return self.run("-P", "-m", "pie_cli", *arguments, **options)

    @contextlib.contextmanager
    def serving(self, *options):
        with self.python("-P", "-m", "pie_cli", "up", "--child", *options) as process:
            said = b""
            while b"Ctrl-C" not in said:
                line = process.stdout.readline()
                assert line, said.decode()
                said += line
            yield self
            process.stdin.close()
            process.wait()

    def entry(self):
        [path] = (self.home / "instances").glob("*.json")
        return json.loads(path.read_bytes())

    def ask(self, name, /, **arguments):
        """The host's whole reply."""
        entry = self.entry()
        url, headers = f"http://127.0.0.1:{entry['port']}/rpc/{name}", {"Authorization": f"Bearer {entry['token']}"}
        return httpx.post(url, json=arguments, headers=headers, timeout=None, trust_env=False).json()

    def call(self, name, /, **arguments):
        reply = self.ask(name, **arguments)
        assert reply["ok"], reply
        return reply["result"]

    def pid(self, name):
        health = self.call("health")
        return next((each.get("pid") for each in health["workers"] if each["name"] == name), health["pid"])

    def kill(self, name):
        """Kill a worker or the kernel, and wait until its successor serves."""
        self.wine.kill(pid := self.pid(name))

        def replaced():
            with contextlib.suppress(httpx.TransportError, ValueError, AssertionError):
                return self.pid(name) not in (pid, None) and self.call("health")["ready"]

        until(replaced)

    def found(self, name):
        return [each["name"] for each in self.call("scene_query", name=name)["results"]]


def until(condition):
    deadline = time.monotonic() + 600
    while not (value := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.25)
    return value


@pytest.fixture(scope="module")
def wine(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wine")
    with Wine(folder).running() as wine:
        # Once, or every worker compiles the same modules while its time to start runs.
        modules = ", ".join(
            f"pie_{name}" for name in [*DEFAULT_WORKERS, "gateway", "kernel.host", "scene.render.drawing.picture"]
        )
        subprocess.run([*wine.python, "-c", f"import {modules}"], env=wine.env, input=b"", check=True)
        yield wine
    for large in "venv", "prefix/drive_c/windows":
        shutil.rmtree(folder / large)


@pytest.fixture(scope="module")
def model():
    with ScriptedModel() as model:
        yield model


@pytest.fixture(scope="module")
def host(wine, model):
    user = User(wine, model, "shared")
    (user.project / "pie.toml").write_text(PATIENT)
    user.piehost("init", "--example")
    with user.serving("--workers", "scene,files,script,behavior_tree,llm", "--confirm", "allow"):
        yield user


@pytest.fixture(scope="module")
def asked(wine, model):
    """A project in which `piehost ask` has made a cube, and what it printed."""
    user = User(wine, model, "ask")
    (user.project / "pie.toml").write_text(f'workers = ["scene", "llm"]\n{PATIENT}')
    model.play([calls("scene_object_edit", action="create", name=NAME, primitive="cube"), {"text": f"Made {NAME}."}])
    return user, user.piehost("ask", "Make a cube")


def test_ask_saves_what_the_model_made(asked):
    user, printed = asked
    assert f"Made {NAME}." in printed
    assert NAME in (user.project / "pie/scenes/main.json").read_text("utf-8")


def test_a_turn_is_rewound_after_its_project_has_been_renamed(asked):
    user, _ = asked
    old, user.project = user.project, user.project.rename(user.project.with_name("Renamed"))
    with user.serving("--workers", "scene"):
        user.call("turn_rewind")
    assert NAME not in (user.project / "pie/scenes/main.json").read_text("utf-8")
    assert not old.exists()


def test_a_playtest_passes_and_its_screenshot_is_the_one_that_linux_takes(host, tmp_path):
    (host.project / "pie/playtests/stroll.ts").write_text(STROLL)
    command = ["playtest", "stroll", "--screenshot", "30", "--out", "pictures", "--json"]
    [result] = json.loads(host.piehost(*command))["results"]
    assert (result["verdict"], result["warnings"]) == ("passed", [])

    game = shutil.copytree(host.project, tmp_path / "game", ignore=shutil.ignore_patterns("pictures"))
    subprocess.run(piehost_command(*command), cwd=game, env=environment(tmp_path / "home"), check=True)
    ours, linux = (Image.open(each / "pictures/stroll-seed1-frame30.png") for each in (host.project, game))
    assert min(ImageStat.Stat(ours.convert("RGB")).stddev) > 10
    assert max(ImageStat.Stat(ImageChops.difference(ours, linux)).mean) < 0.1


def test_a_rewind_takes_back_a_turns_objects_and_files(host, model):
    notes, before = host.project / "Notizen.txt", "\ufeffeins\r\nzwei\r\n".encode()
    notes.write_bytes(before)
    model.play(
        [
            calls("scene_object_edit", action="create", name="Tower"),
            calls("read_file", path="Notizen.txt"),
            calls("edit_file", path="Notizen.txt", edits=[{"oldText": "zwei", "newText": "drei"}]),
            calls("write_file", path="Assets\\New\\Tower.cs", content="class Tower {}"),
            {"text": "Built."},
        ]
    )
    host.call("chat_send", text="Build a tower", wait=True)
    assert (host.found("Tower"), notes.read_bytes()) == (["Tower"], before.replace(b"zwei", b"drei"))
    assert (host.project / "Assets/New/Tower.cs").exists()
    host.call("turn_rewind")
    assert (host.found("Tower"), notes.read_bytes()) == ([], before)
    assert not (host.project / "Assets").exists()


@pytest.mark.parametrize("name", ["scene", "files"])
def test_a_worker_restarts_with_its_undo(host, name):
    edits = {
        "scene": ("scene_object_edit", {"action": "create", "name": "Kept"}, lambda: host.found("Kept")),
        "files": ("write_file", {"path": "kept.txt", "content": "Kept"}, (host.project / "kept.txt").exists),
    }
    capability, arguments, is_there = edits[name]
    pid, edit = host.pid(name), host.ask(capability, **arguments)
    host.call("worker_restart", name=name)
    assert host.pid(name) != pid
    assert is_there()
    host.call("call_undo", callId=edit["callId"])
    assert not is_there()


def test_a_workers_pid_is_its_pythons_and_not_a_launchers(host):
    code = f"import psutil; print(psutil.Process({host.pid('scene')}).exe())"
    assert "Scripts" not in host.run("-c", code)


def test_a_write_keeps_a_hard_link(host):
    (first := host.project / "first.txt").write_text("old")
    (second := host.project / "second.txt").hardlink_to(first)
    host.call("write_file", path="first.txt", content="new")
    assert second.read_text() == "new"


def test_a_write_leaves_a_hidden_file_hidden(host):
    (host.project / "hidden.txt").write_text("old")
    host.run("-c", "import win32api; win32api.SetFileAttributes('hidden.txt', 2)")
    host.call("write_file", path="hidden.txt", content="new")
    assert host.run("-c", "import os; print(os.stat('hidden.txt').st_file_attributes & 2)").strip() == "2"


def test_a_read_only_file_is_refused(host):
    (locked := host.project / "locked.txt").write_text("old")
    locked.chmod(0o444)
    assert host.ask("write_file", path="locked.txt", content="new")["errorCode"] == "FORBIDDEN"
    assert locked.read_text() == "old"


def test_a_search_finds_text_in_a_folder(host):
    (host.project / "Lore").mkdir()
    (host.project / "Lore/箱.txt").write_bytes(f"one\r\n{NAME} in a chest\r\n".encode())
    assert f"Lore/箱.txt:2: {NAME} in a chest" in host.call("grep_text", pattern="in a chest")["content"][0]["text"]


def test_a_command_gets_neither_the_models_key_nor_our_way_round_the_launcher(host):
    output = host.call("bash", command='echo "[$GAME_NAME|$MODEL_KEY|$__PYVENV_LAUNCHER__]"')["output"]
    assert "[island||]" in output


def test_a_pdf_is_read(host):
    (host.project / "rules.pdf").write_bytes(pdf_saying("Goblins fear light"))
    assert host.call("read_file", path="rules.pdf")["content"][0]["text"] == "--- Page 1 ---\nGoblins fear light\n"


def test_the_memory_limit_of_a_pdf_holds_for_the_python_that_reads_it(host):
    (host.project / "small.pdf").write_bytes(pdf_saying("Goblins fear light"))
    limit = "pdf.MAX_MEMORY_BYTES = 15 << 20"  # More than a launcher takes, and less than Python with pypdf.
    read = "trio.run(pdf.pdf_text, open('small.pdf', 'rb').read(), '')"
    code = f"import trio; from pie_files.formats import pdf; {limit}; {read}"
    assert "past the limit of 15 MiB of memory" in host.python("-c", code).communicate()[0].decode()


@pytest.mark.parametrize("ending", ["abort", "kill"])
def test_what_a_command_started_ends_with_an_aborted_turn_or_a_killed_worker(host, model, ending):
    orphan, python = f"sleeper_{ending}.py", host.wine.python[1].replace("\\", "/")
    (host.project / "start.py").write_text(START_ORPHAN)
    (host.project / orphan).write_text("import time; time.sleep(900)")
    model.play([calls("bash", command=f"ORPHAN={orphan} exec '{python}' start.py"), {"text": "Over."}])
    host.call("chat_send", text="Start it")
    until((host.project / f"{orphan}.started").exists)
    assert host.wine.processes(orphan)
    if ending == "kill":
        host.kill("files")
    host.call("chat_abort")
    until(lambda: not host.wine.processes(orphan))


def test_stdin_from_nul_is_not_taken_for_a_terminal(host, model):
    code = "import subprocess as s, sys; s.run([sys.executable, *sys.argv[1:]], stdin=s.DEVNULL, timeout=180)"
    add = ["-m", "pie_cli", "model", "add", "ollama", "alpha", "--base-url", model.base_url, "--key-stdin"]
    assert "No key was given" in host.run("-c", code, *add)


@pytest.mark.parametrize("name", ["scene", "kernel"])
def test_an_edit_outlives_a_killed_process(host, name):
    host.call("scene_object_edit", action="create", name=f"Before {name}")
    host.kill(name)
    assert host.found(f"Before {name}") == [f"Before {name}"]
