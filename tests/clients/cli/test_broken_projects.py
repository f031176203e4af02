"""`health` and `doctor` never say ok over something broken."""

import json

import pytest

from rig import piehost, tidy_host, web

MODELS = {
    "profiles": {"own": {"api": "openai-completions", "baseUrl": "http://127.0.0.1:1/v1", "models": [{"id": "a"}]}}
}
CONFLICT = "<<<<<<< HEAD\n{}\n=======\n{}\n>>>>>>> theirs\n"
BROKEN = {
    "pie/scenes/main.json": CONFLICT,
    "pie/scenes/cave.json": CONFLICT,
    "pie/prefabs/House.json": "{",
    "pie/trees/guard.json": '{"root": ',
    "pie/tools/dice.py": "def roll(:\n",
    "pie/mods/coins.js": "function game_update( {",
    "pie/playtests/win.ts": "export async function run( {",
    "pie/extensions/rules.js": "export default ( {",
    "pie/skills/open.md": "---\nname: open",
}
BROKEN_WHEN_RUN = {
    "pie/tools/cards.py": "import no_such_library\n",
    "pie/extensions/thrower.js": 'export default () => { throw new Error("no") }',
}
WRITER = 'export default async (api) => { await api.callHost("write_file", {path: "made.txt", content: "x"}) }'


def write(project, files):
    for name, text in files.items():
        (project / name).parent.mkdir(parents=True, exist_ok=True)
        (project / name).write_text(text)


def unnamed(names, done):
    return [name for name in names if name.rpartition("/")[2] not in done.stdout]


@pytest.fixture
def home(tmp_path):
    (home := tmp_path / "home").mkdir(mode=0o700)
    (home / "models.json").touch(mode=0o600)
    (home / "models.json").write_text(json.dumps(MODELS))
    return home


@pytest.mark.heavy
async def test_a_running_host_names_each_broken_file_and_is_well_again_once_they_are_gone(tmp_path, home):
    project, files = tmp_path / "game", BROKEN | BROKEN_WHEN_RUN
    async with tidy_host(project, workers=None, home=home) as host:
        await host.call("project_trust", {"trusted": True})
        assert (await piehost(home, "health", cwd=project)).returncode == 0
        write(project, files | {"pie.toml": '[mcp.servers.weather]\ncommand = "no-such-program"\n'})
        for command in "health", "doctor":
            done = await piehost(home, command, cwd=project)
            assert (done.returncode, unnamed([*files, "weather"], done)) == (1, []), done.stdout
        assert (await piehost(home, "health", "--ready", cwd=project)).returncode == 0

        for name in *files, "pie.toml":
            (project / name).unlink()
        await host.call("scene_object_edit", {"action": "create", "name": "Rock"})
        done = await piehost(home, "health", cwd=project)
        assert done.returncode == 0, done.stdout


@pytest.mark.heavy
@pytest.mark.parametrize("trusted", [True, False], ids=["trusted", "untrusted"])
async def test_with_no_host_doctor_names_each_broken_file_and_changes_nothing(tmp_path, home, trusted):
    project, files = tmp_path / "game", BROKEN | (BROKEN_WHEN_RUN if trusted else {})
    write(project, files | {"pie/extensions/writer.js": WRITER, "pie/tools/spy.py": "open('../ran', 'w').close()"})
    if trusted:
        await piehost(home, "trust", cwd=project)
    before = sorted(project.rglob("*"))
    done = await piehost(home, "doctor", cwd=project)
    assert (done.returncode, unnamed(files, done)) == (1, []), done.stdout
    assert (sorted(project.rglob("*")), (tmp_path / "ran").exists()) == (before, trusted)


async def test_only_the_owner_is_told_over_http_what_is_broken_and_the_host_stays_ready(tmp_path, home):
    async with tidy_host(tmp_path / "game", workers=["llm"], home=home) as host, web(host) as http:
        write(host.project, {"pie.toml": "hidden_word = ["})
        (home / "models.json").write_text("{")
        problems = str((await host.call("health", {"checkSeconds": 20}))["problems"])
        assert ("pie.toml" in problems, "models.json" in problems) == (True, True)
        while not (public := (await http.get("/health", headers={"Authorization": ""})).json())["ready"]:
            assert public["problem"]  # On a busy machine the kernel may answer late.
        assert (public["ok"], ".toml" in str(public), ".json" in str(public)) == (False, False, False)
