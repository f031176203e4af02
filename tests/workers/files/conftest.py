import pytest

from workers.files.files_driver import Driver


@pytest.fixture
def files(tmp_path, monkeypatch):
    monkeypatch.setenv("PIE_HOME", str(tmp_path / "home"))
    (tmp_path / "project").mkdir()
    driver = Driver(tmp_path / "project")
    yield driver
    driver.journal.close()
