import codecs

import pytest
import trio

from pie_host_process import filesystem
from pie_host_project.files import journaled_writes
from pie_host_storage import atomic
from rig import refused
from workers.files.files_driver import MODEL

BOM = codecs.BOM_UTF8


@pytest.mark.parametrize(
    ("before", "old", "new", "after"),
    [
        (BOM + b"a\r\nb\r\nc\r\n", "a\nb", "x\ny\nz", BOM + b"x\r\ny\r\nz\r\nc\r\n"),
        (b"a\nb\n", "a\r\nb", "x\r\ny", b"x\ny\n"),
        (b"a\nb\r\nc\n", "b", "x\ny", b"a\nx\r\ny\r\nc\n"),
        (b"a\r\nb", "\nb", "\nc\nd", b"a\r\nc\r\nd"),
        (b"caf\xe9 a.*\n", "a.*", r"\1", b"caf\xe9 \\1\n"),
        ("é\r\nb".encode("utf-16"), "é\nb", "x\ny", "x\r\ny".encode("utf-16")),
        (b"keep drop", " drop", "", b"keep"),
    ],
)
async def test_an_edit_keeps_the_mark_the_line_ends_and_every_other_byte(files, before, old, new, after):
    path = files.put("a.cs", before)
    await files("edit_file", path="a.cs", oldText=old, newText=new)
    assert path.read_bytes() == after


@pytest.mark.parametrize(
    ("second", "code", "said"),
    [
        ("absent", "NOT_FOUND", "edits[1].oldText"),
        ("if  (x)", "NOT_FOUND", "other spaces"),
        ("aa", "AMBIGUOUS", "lines 3 and 3"),
        ("ne\nif", "INVALID_ARGUMENTS", "overlap"),
    ],
)
async def test_one_bad_edit_leaves_the_file_untouched(files, second, code, said):
    path = files.put("a.cs", "one\nif (x)\naaa\n")
    edits = [{"oldText": "one", "newText": "1"}, {"oldText": second, "newText": "2"}]
    assert said in await refused(files("edit_file", path="a.cs", edits=edits), code)
    assert path.read_text() == "one\nif (x)\naaa\n"


async def test_edits_are_matched_against_the_file_as_it_was_and_shown_at_their_lines(files):
    path = files.put("a.txt", "-\n" * 100 + "left\nright\n")
    edits = [{"oldText": "right", "newText": "left!"}, {"oldText": "left", "newText": "right!"}]
    result = await files("edit_file", path="a.txt", edits=edits)
    assert path.read_text().endswith("right!\nleft!\n")
    assert result["diff"] == "@@ -98,5 +98,5 @@\n -\n -\n -\n-left\n-right\n+right!\n+left!"
    await refused(files("edit_file", path="a.txt", oldText="left"), "INVALID_ARGUMENTS")


async def test_edits_of_one_file_at_the_same_time_all_land(files):
    path = files.put("a.txt", "a b c d")
    async with trio.open_nursery() as nursery:
        for old in "abcd":
            nursery.start_soon(lambda old=old: files("edit_file", path="a.txt", oldText=old, newText=old.upper()))
    assert path.read_text() == "A B C D"


async def test_a_write_makes_folders_keeps_the_mode_and_keeps_what_it_replaced(files):
    assert (await files("write_file", path="bin/run.sh", content="old"))["created"]
    path = files.project / "bin/run.sh"
    path.chmod(0o755)
    assert not (await files("write_file", path="bin/run.sh", content="new"))["created"]
    assert (path.read_text(), path.stat().st_mode & 0o777) == ("new", 0o755)
    assert list(path.parent.iterdir()) == [path]
    created, replaced = (record.files[str(path.resolve())] for record in files.journal.records())
    assert (created.before, created.folders) == (None, 1)
    assert (files.state / "versions" / replaced.before).read_text() == "old"


async def test_a_write_that_cannot_land_is_not_recorded(files):
    files.put("plain").chmod(0o444)
    assert "read-only" in await refused(files("write_file", path="plain", content="x"), "FORBIDDEN")
    await refused(files("write_file", path="plain/a.txt", content="x"), "STORAGE_FAILED")
    await refused(files("write_file", path="folder/", content="x"), "INVALID_ARGUMENTS")
    await refused(files("edit_file", path="absent", oldText="a", newText="b"), "NOT_FOUND")
    assert files.journal.last_number == 0


@pytest.mark.parametrize("landed", [False, True])
async def test_after_a_crash_an_edit_is_in_the_journal_exactly_if_it_landed(files, monkeypatch, landed):
    path, write = files.put("a.txt", "x"), filesystem.replace_file

    def crash(draft, target):
        if landed or target != path:
            write(draft, target)
        if target == path:
            raise RuntimeError("killed")

    edit = {"call_id": "one", "path": "a.txt", "oldText": "x", "newText": "xy"}
    with monkeypatch.context() as patch:
        patch.setattr(filesystem, "replace_file", crash)
        await refused(files("edit_file", **edit), "INTERNAL")
    files.journal.close()
    files.open_journal()
    assert [record.result["bytes"] for record in files.journal.records()] == [2] * landed
    assert path.read_text() == ("xy" if landed else "x")


async def test_the_oldest_replaced_versions_are_dropped_when_room_runs_out(files, monkeypatch):
    monkeypatch.setattr(journaled_writes, "_PRUNE_EVERY", 4)
    monkeypatch.setattr(journaled_writes, "KEPT_VERSION_BYTES", 2)
    for content in "abcd":
        await files("write_file", path="a.txt", content=content)
    assert sorted(path.read_text() for path in (files.state / "versions").iterdir()) == ["c", "d"]


@pytest.mark.parametrize(
    "path",
    ["pie.toml", "PIE.toml", "a/../pie/tools/t.py", "Assets/Pie/Extensions/e.js", "sub/.git/hooks/x", "alias/t.py"],
)
async def test_a_model_needs_a_yes_to_write_what_the_host_or_git_obeys(files, path):
    (files.project / "alias").symlink_to("pie/tools")
    await refused(files("write_file", MODEL, path=path, content="# x"), "NOT_CONFIRMED")
    assert "obeys" in files.asked[0].summary
    assert not (files.project / path).resolve().exists()
    await files("write_file", path=path, content="# by a person")
    await files("write_file", MODEL, path="pie/toolshed.txt", content="plain")
    assert len(files.asked) == 1


@pytest.mark.parametrize("path", ["scripts/check", "tools/hooks/pre-push", ".pre-commit-config.yaml"])
async def test_a_model_needs_a_yes_to_write_a_git_hook_that_is_kept_in_the_project(files, path):
    (files.project / ".git/hooks").mkdir(parents=True)
    (files.project / ".git/hooks/pre-commit").symlink_to("../../scripts/check")
    (files.project / ".git/config").write_text("[core]\n\thooksPath = tools/hooks\n")
    await refused(files("write_file", MODEL, path=path, content="# x"), "NOT_CONFIRMED")


@pytest.mark.parametrize("obeyed", ["pie/tools/dice.py", "pie.toml"])
async def test_a_model_needs_a_yes_to_write_a_hard_link_to_what_the_host_obeys(files, obeyed):
    (files.project / "pie/tools").mkdir(parents=True, exist_ok=True)
    (files.project / obeyed).touch()
    (files.project / "twin.txt").hardlink_to(files.project / obeyed)
    await refused(files("write_file", MODEL, path="twin.txt", content="# x"), "NOT_CONFIRMED")


@pytest.mark.parametrize(
    "path", ["scripts/linked.py", "servers/main", "servers/lib.py", "json.py", "package.json", "run/unbuilt"]
)
async def test_a_model_needs_a_yes_to_write_what_a_tool_links_to_or_an_mcp_server_loads(files, path):
    files.put(
        "pie.toml", '[mcp.servers.mine]\ncommand = "python"\nargs = ["servers/main", ".", "sh run/unbuilt --x"]\n'
    )
    files.put("servers/main")
    files.put("pie/tools/other.py").with_name("link.py").symlink_to("../../scripts/linked.py")
    await refused(files("write_file", MODEL, path=path, content="# x"), "NOT_CONFIRMED")
    await files("write_file", MODEL, path="Assets/Player.cs", content="plain")
    assert len(files.asked) == 1


async def test_a_model_needs_a_yes_to_write_python_that_is_on_the_import_path(files, monkeypatch):
    monkeypatch.syspath_prepend(files.project)
    await refused(files("write_file", MODEL, path="sitecustomize.py", content="# x"), "NOT_CONFIRMED")
    await files("write_file", MODEL, path="notes.txt", content="plain")


async def test_a_model_needs_a_yes_to_write_python_once_a_tool_imports_from_the_project(files):
    await files("write_file", MODEL, path="game/loot.py", content="# plain")
    files.put("pie/tools/a.py", "import sys\nsys.path.insert(0, '.')")
    await refused(files("write_file", MODEL, path="game/loot.py", content="# x"), "NOT_CONFIRMED")


async def test_a_file_that_changes_while_the_person_decides_is_asked_about_again(files):
    path = files.put("pie.toml", "# one\n")
    files.answer = lambda: path.write_text("# one\n# theirs\n")
    await files("edit_file", MODEL, path="pie.toml", oldText="one", newText="two")
    assert path.read_text() == "# two\n# theirs\n"
    assert ["theirs" in request.diff for request in files.asked] == [False, True]


async def test_a_linked_file_that_a_crash_left_half_written_is_finished(files, monkeypatch):
    path = files.put("a.txt", "old old")
    (files.project / "twin.txt").hardlink_to(path)

    def crash(target, data):
        target.write_bytes(b"new old")
        raise RuntimeError("killed")

    with monkeypatch.context() as patch:
        patch.setattr(atomic, "_overwrite", crash)
        await refused(files("write_file", path="a.txt", content="new new"), "INTERNAL")
    files.journal.close()
    files.open_journal()
    assert ((files.project / "twin.txt").read_text(), len(list(files.journal.records()))) == ("new new", 1)
