import time

import trio

from pie_host_project.roles.usage import UsageWindow


async def test_a_count_outlasts_its_process_until_its_time_is_up(tmp_path, monkeypatch):
    UsageWindow(tmp_path, "a", 3600).add("ada", 2)
    assert [bool(UsageWindow(tmp_path, "a", 3600).wait(who, 2)) for who in ("ada", "bob")] == [True, False]
    later = time.time() + 3600
    monkeypatch.setattr(time, "time", lambda: later)
    assert UsageWindow(tmp_path, "a", 3600).wait("ada", 2) == 0


async def test_a_clock_that_is_set_back_does_not_lengthen_a_count(tmp_path, monkeypatch, autojump_clock):
    UsageWindow(tmp_path, "a", 60).add("ada")
    monkeypatch.setattr(time, "time", lambda: 1000.0)
    assert UsageWindow(tmp_path, "a", 60).wait("ada", 1) == 60


async def test_the_file_does_not_keep_what_no_longer_counts(tmp_path, monkeypatch, autojump_clock):
    monkeypatch.setattr(time, "time", trio.current_time)
    window = UsageWindow(tmp_path, "a", 60)
    for _ in range(1100):
        window.add("ada")
        await trio.sleep(1)
    assert len((tmp_path / "counts/a.jsonl").read_text().splitlines()) < 200
