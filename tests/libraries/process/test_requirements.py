import shlex
import sys

from packaging.requirements import Requirement

from pie_host_process import requirements


def test_an_extra_is_what_it_adds_on_this_system(monkeypatch):
    declared = ["trio>=1", "here; python_version > '3'", "elsewhere; os_name == 'java'", "piper<2; extra == 'speech'"]
    monkeypatch.setattr(requirements.metadata, "requires", lambda _: declared)
    assert [each.name for each in requirements.requirements_of(None)] == ["trio", "here"]
    assert [each.name for each in requirements.requirements_of("speech")] == ["piper"]


def test_the_advice_installs_into_this_python_with_or_without_pip(monkeypatch):
    def command():
        return shlex.split(requirements.install_advice([Requirement("piper<2; extra == 'speech'")]).split("`")[1])

    monkeypatch.setattr(sys, "executable", "/my tools/python")
    monkeypatch.setattr(requirements, "find_spec", lambda _: True)
    assert command() == ["/my tools/python", "-m", "pip", "install", "piper<2"]
    monkeypatch.setattr(requirements, "find_spec", lambda _: None)
    assert command() == ["uv", "pip", "install", "--python", "/my tools/python", "piper<2"]
