import os

import pytest
import trio

from pie_host_storage.group_sync import GroupSync
from rig import refused


@pytest.fixture
def path(tmp_path):
    (tmp_path / "log").touch()
    return tmp_path / "log"


async def test_writers_that_wait_together_share_a_sync_that_began_after_their_write(path, monkeypatch):
    unsynced, sizes = GroupSync(), [0]
    monkeypatch.setattr("pie_host_process.filesystem.sync_folder", lambda folder: None)
    monkeypatch.setattr(os, "fsync", lambda descriptor: sizes.append(os.fstat(descriptor).st_size))

    async def write():
        os.truncate(path, size := path.stat().st_size + 1)
        unsynced.note(path)
        await unsynced.wait()
        assert sizes[-1] >= size

    async with trio.open_nursery() as nursery:
        for _ in range(50):
            nursery.start_soon(write)
    assert len(sizes) <= 3


async def test_a_sync_that_fails_is_an_error_and_does_not_spoil_the_next(path, monkeypatch):
    def fail(descriptor):
        raise OSError(5, "Input/output error")

    unsynced = GroupSync()
    unsynced.note(path)
    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", fail)
        assert "Input/output error" in await refused(unsynced.wait(), "STORAGE_FAILED")
    unsynced.note(path)
    await unsynced.wait()
