import pytest


@pytest.fixture
def project(tmp_path, monkeypatch):
    monkeypatch.setenv("PIE_HOME", str(tmp_path / "home"))
    (tmp_path / "project").mkdir()
    return tmp_path / "project"


@pytest.fixture
def put(project):
    """Write a file under the project. With no text it is a sound skill, described by its own path."""

    def write(path, text=None, *, fields=""):
        file = (project / path).resolve()
        file.parent.mkdir(parents=True, exist_ok=True)
        name = file.parent.name if file.stem == "SKILL" else file.stem
        sound = f"---\nname: {name}\ndescription: {path}\n{fields}---\nDo it.\n"
        file.write_text(sound if text is None else text, encoding="utf-8")
        return file

    return write
