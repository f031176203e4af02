import json

import pytest
from packaging.requirements import Requirement

from pie_cli.commands import doctor
from pie_contracts.host.status import Health, WorkerInfo
from rig import piehost

MODELS = {
    "profiles": {"own": {"api": "openai-completions", "baseUrl": "http://127.0.0.1:1/v1", "models": [{"id": "a"}]}}
}


def home_with(tmp_path, models):
    home = tmp_path / "home"
    home.mkdir(mode=0o700)
    (home / "models.json").touch(mode=0o600)
    (home / "models.json").write_text(models)
    return home


@pytest.mark.heavy
async def test_a_sound_installation_passes(tmp_path):
    done = await piehost(home_with(tmp_path, json.dumps(MODELS)), "doctor")
    assert done.returncode == 0, done.stdout + done.stderr
    assert {line.split()[0] for line in done.stdout.splitlines()} == {"ok"}
    assert "own/a" in done.stdout


@pytest.mark.heavy
async def test_every_fault_is_reported_at_once_with_its_mending(tmp_path):
    home = home_with(tmp_path, json.dumps(MODELS | {"defaults": {"provider": "own", "modelId": "b"}}))
    home.chmod(0o755)
    (tmp_path / "pie/skills").mkdir(parents=True)
    (tmp_path / "pie/skills/open.md").write_text("---\nname: open")
    (tmp_path / "pie/scenes").mkdir()
    (tmp_path / "pie/scenes/cave.json").write_text("<<<<<<< HEAD\n{}\n=======\n{}\n>>>>>>> theirs\n")
    before = sorted((tmp_path / "pie").rglob("*"))
    done = await piehost(home, "doctor", "--json")
    assert (done.returncode, sorted((tmp_path / "pie").rglob("*"))) == (1, before)
    faults = {check["name"]: check for check in json.loads(done.stdout)["checks"] if check["status"] != "ok"}
    assert set(faults) == {"home", "models.json", "model", "skills", "levels"}
    assert "cave.json, line 1" in faults["levels"]["detail"]
    assert f"chmod 700 {home}" in faults["home"]["mend"]
    assert "open.md, line 1" in faults["skills"]["detail"]


@pytest.mark.parametrize(("text", "cause"), [("\nworkers = [", "not valid TOML"), ('workers = ["sceen"]', '"scene"')])
def test_a_project_that_could_not_start_is_a_fault(tmp_path, text, cause):
    (tmp_path / "pie.toml").write_text(text)
    check = doctor.check_project(tmp_path)
    assert check.status == "fault"
    assert cause in check.detail


def test_a_home_may_be_missing_but_not_a_file(tmp_path):
    assert [check.status for check in doctor.check_home(tmp_path / "home", tmp_path)] == ["ok"]
    (tmp_path / "home").touch()
    assert [check.status for check in doctor.check_home(tmp_path / "home", tmp_path)] == ["fault"]


def test_missing_programs_are_faults(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    assert [(check.name, check.status) for check in doctor.check_programs()] == [("bash", "fault"), ("rg", "ok")]
    monkeypatch.setattr("sysconfig.get_path", lambda name, scheme: str(tmp_path))
    assert [check.status for check in doctor.check_programs()] == ["fault", "fault"]


def test_a_missing_package_is_a_fault_only_where_it_is_needed():
    requirements = [Requirement("trio>=0.31"), Requirement("absent-engine==1")]
    assert doctor.check_python(requirements[:1]).status == "ok"
    assert "lacks absent-engine." in doctor.check_python(requirements).detail
    assert doctor.check_local_extra(requirements, needed=False).status == "ok"
    assert doctor.check_local_extra(requirements, needed=True).status == "fault"


def test_a_worker_that_does_not_serve_is_named_with_its_trouble():
    workers = [
        WorkerInfo(name="llm", pid=1, state="serving", supervised=True),
        WorkerInfo(name="scene", pid=None, state="failed", supervised=True, last_error="It ran out of memory."),
    ]
    health = Health(ready=False, instance_id="a", project_path="/a", pid=1, spare_ready=False, workers=workers)
    [check] = doctor.check_health(health)
    assert check.status == "fault"
    assert "out of memory" in check.detail
    assert "piehost restart scene" in check.mend
