import os
from types import SimpleNamespace

from pie_host_process import programs


def test_on_windows_bash_is_gits_and_never_wsls_or_the_projects(tmp_path, monkeypatch):
    for name in "bash.exe", "System32/bash.exe", "Git/cmd/git.exe", "Git/bin/bash.exe":
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch(0o755)
    monkeypatch.setattr(programs, "sys", SimpleNamespace(platform="win32"))
    monkeypatch.chdir(tmp_path)
    folders = [".", str(tmp_path / "System32"), str(tmp_path / "Git/cmd")]
    monkeypatch.setenv("PATH", os.pathsep.join(folders))
    assert programs.find_bash() == str(tmp_path / "Git/bin/bash.exe")
    monkeypatch.setenv("PATH", os.pathsep.join(folders[:2]))
    assert programs.find_bash() is None
