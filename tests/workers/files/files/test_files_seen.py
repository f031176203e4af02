"""Which writes a model's view of a file allows."""

import os

import pytest

from pie_contracts import Stamp
from rig import refused

SESSION = Stamp(origin="model", session="one")
WRITE, EDIT = ("write_file", {"content": "mine\n"}), ("edit_file", {"oldText": "one", "newText": "mine"})


@pytest.fixture
def path(files):
    return files.put("a.txt", "one\ntwo\nthree\n")


@pytest.fixture
def model(files):
    return lambda name, arguments=None, by="model", stamp=SESSION: files(
        name, stamp, written_by=by, path="a.txt", **arguments or {}
    )


def save_keeping_size_and_time(path):
    status = path.stat()
    path.write_bytes(path.read_bytes().replace(b"two", b"TWO"))
    os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))


@pytest.mark.parametrize("change", [WRITE, EDIT])
@pytest.mark.parametrize(
    "steps",
    [
        [("read_file",)],
        [("read_file", {"limit": 1})],
        [("read_file",), ("write_file", {"content": "one two"})],
        [("edit_file", {"oldText": "three", "newText": "3"})],
    ],
)
async def test_a_save_after_any_sight_of_the_file_stops_a_change(model, path, steps, change):
    for step in steps:
        await model(*step)
    save_keeping_size_and_time(path)
    assert "has changed since" in await refused(model(*change), "FILE_CHANGED")


async def test_a_save_that_changes_nothing_stops_nothing(model, path):
    await model("read_file")
    path.write_bytes(path.read_bytes())
    await model(*WRITE)
    assert path.read_text() == "mine\n"


async def test_going_back_to_what_was_read_before_the_models_write_is_a_change(model, path):
    before = path.read_bytes()
    await model("read_file")
    await model(*EDIT)
    path.write_bytes(before)
    await refused(model(*WRITE), "FILE_CHANGED")


async def test_a_file_that_was_never_read_can_be_edited_and_not_replaced(model, path):
    assert "have not read it" in await refused(model(*WRITE), "FILE_CHANGED")
    await model(*EDIT)
    await refused(model(*WRITE), "FILE_CHANGED")


async def test_a_file_is_replaced_only_once_all_its_lines_are_read(model, path):
    await model("read_file", {"offset": 3})
    await model("read_file", {"limit": 1})
    assert "offset=2" in await refused(model(*WRITE), "FILE_CHANGED")
    await model("read_file", {"offset": 2, "limit": 1})
    await model(*WRITE)


async def test_a_line_that_was_cut_has_not_been_read(model, path):
    path.write_text("x" * 60_000)
    await model("read_file")
    assert "too long to read" in await refused(model(*WRITE), "FILE_CHANGED")


async def test_a_file_that_was_renamed_is_made_again_only_after_a_warning(model, path):
    await model("read_file")
    path.rename(path.with_name("b.txt"))
    assert "deleted or renamed" in await refused(model(*WRITE), "FILE_CHANGED")
    assert (await model(*WRITE))["created"]


@pytest.mark.parametrize("stamp", [Stamp(session="one"), SESSION.model_copy(update={"world": "play"})])
async def test_a_person_and_a_running_game_write_as_they_like(model, path, stamp):
    await model("read_file")
    save_keeping_size_and_time(path)
    await model(*WRITE, by=None, stamp=stamp)
    assert path.read_text() == "mine\n"


async def test_a_tool_that_makes_a_file_need_not_read_it(model, path):
    await model(*WRITE, by=None)
    path.write_text("other")
    await model(*WRITE, by=None)
    assert path.read_text() == "mine\n"


async def test_a_save_while_a_person_is_asked_stops_the_write(files):
    path = files.put("pie.toml", "version = 1\n")
    await files("read_file", SESSION, written_by="model", path="pie.toml")
    files.answer = lambda: path.write_text("version = 1 # the user's\n")
    await refused(files("write_file", SESSION, written_by="model", path="pie.toml", content=""), "FILE_CHANGED")
