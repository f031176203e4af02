"""What a write keeps of a user's file."""

import os
import stat

import pytest

from pie_contracts import PieError
from pie_host_storage.atomic import is_half_written, write_atomically, write_if_unchanged
from pie_host_storage.reencoding import write_text


@pytest.fixture
def path(tmp_path):
    (tmp_path / "a.txt").write_bytes(b"old text")
    return tmp_path / "a.txt"


@pytest.mark.parametrize("data", [b"", b"new", b"new and longer text"])
@pytest.mark.parametrize("link", [os.link, os.symlink])
def test_a_link_still_leads_to_the_same_file(path, link, data):
    link(path, twin := path.with_name("twin"))
    write_atomically(twin, data)
    assert (path.read_bytes(), path.samefile(twin), len(list(path.parent.iterdir()))) == (data, True, 2)


def test_the_owner_mode_and_extended_attributes_are_kept(path):
    owner = (1234, 5678) if os.geteuid() == 0 else (os.geteuid(), max([os.getegid(), *os.getgroups()]))
    os.chown(path, *owner)
    path.chmod(0o750)
    os.setxattr(path, "user.tag", b"red")
    write_atomically(path, b"new")
    status = path.stat()
    assert ((status.st_uid, status.st_gid), stat.S_IMODE(status.st_mode)) == (owner, 0o750)
    assert os.getxattr(path, "user.tag") == b"red"


def test_a_read_only_file_is_refused_whoever_writes(path):
    path.chmod(0o444)
    with pytest.raises(PieError, match="read-only"):
        write_atomically(path, b"new")
    assert path.read_bytes() == b"old text"


def test_a_file_of_keys_keeps_its_form_and_is_closed_to_others(path):
    path.write_bytes("{\r\n}".encode("utf-16"))
    write_text(path, "[\n]", private=True)
    assert (path.read_bytes(), stat.S_IMODE(path.stat().st_mode)) == ("[\r\n]".encode("utf-16"), 0o600)


@pytest.mark.parametrize("existed", [True, False])
def test_a_save_that_lands_during_a_write_wins(path, monkeypatch, existed):
    if not existed:
        path.unlink()
    monkeypatch.setattr(os, "fsync", lambda _: path.write_bytes(b"the user's"))
    with pytest.raises(PieError, match="changed by someone else"):
        write_if_unchanged(path, b"old text" if existed else None, b"new")
    assert path.read_bytes() == b"the user's"


@pytest.mark.parametrize(
    ("now", "after", "half"),
    [
        (b"aaaab", b"bbbbbb", True),
        (b"bbaabb", b"bbbbbb", True),
        (b"bbaa", b"bb", True),
        (b"aaaa", b"bb", False),
        (b"bb", b"bb", False),
        (b"bbca", b"bbbbbb", False),
        (b"b", b"bb", False),
    ],
)
def test_half_a_write_is_told_from_someone_elses_save(now, after, half):
    assert is_half_written(now, b"aaaa", after) == half


def test_a_failed_atomic_write_names_the_file_and_leaves_nothing_behind(tmp_path):
    (tmp_path / "taken").mkdir()
    with pytest.raises(PieError, match=r"Cannot write .*taken"):
        write_atomically(tmp_path / "taken", b"new")
    assert [path.name for path in tmp_path.iterdir()] == ["taken"]
