import os

import pytest

from rig import refused
from workers.files.files_driver import text


@pytest.mark.parametrize("repository", [False, True])
async def test_what_gitignore_names_is_left_out_even_when_the_glob_matches_it(files, repository):
    for name in ("src/a.cs", "src/b.cs", "src/gen/c.cs", "Library/d.cs", ".hidden/e.cs"):
        files.put(name, "needle\n")
    files.put(".gitignore", "Library/\nb.cs\n/src/gen\n")
    files.put("../.gitignore", "e.cs\n")
    if repository:
        files.put(".git/f.cs", "needle\n")
    assert text(await files("find_files", pattern="*.cs")) == ".hidden/e.cs\nsrc/a.cs"
    assert text(await files("find_files", pattern="*", path="src")) == "src/a.cs"
    assert text(await files("grep_text", pattern="needle", path="src", glob="*.cs")) == "src/a.cs:1: needle"
    assert (await files("grep_text", pattern="needle", path="Library"))["count"] == 1


@pytest.mark.parametrize(
    ("pattern", "found"),
    [
        ("src/*.cs", "src/b.cs"),
        ("./src/**/*.cs", "src/b.cs src/deep/c.cs"),
        ("**/*.{js,md}", "src/d.js"),
        ("*.{js}", "src/d.js"),
        ("{./a.cs,/src/b.cs}", "a.cs src/b.cs"),
        ("!*.cs", "src/d.js"),
        ("[ab].cs", "a.cs src/b.cs"),
        ("src/deep/**", "src/deep/c.cs"),
        ("*.png", "[No files.]"),
    ],
)
async def test_globs_mean_what_they_do_in_a_shell(files, pattern, found):
    for name in ("a.cs", "src/b.cs", "src/deep/c.cs", "src/d.js"):
        files.put(name)
    assert sorted(text(await files("find_files", pattern=pattern)).split()) == sorted(found.split())


@pytest.mark.parametrize("pattern", ["*a" * 20 + "*[b]", "**/a/" * 20 + "[b]"], ids=["stars", "folders"])
async def test_a_glob_that_could_backtrack_for_ever_is_answered(files, pattern):
    files.put("a/" * 60 + "a" * 100)
    assert text(await files("find_files", pattern=pattern)) == "[No files.]"


@pytest.mark.parametrize(
    ("pattern", "why"), [("{a,b}" * 9, "choices"), ("[" * 5000, "characters")], ids=["wide", "long"]
)
async def test_a_glob_that_is_too_large_is_refused(files, pattern, why):
    assert why in await refused(files("find_files", pattern=pattern), "INVALID_ARGUMENTS")


async def test_grep_takes_context_case_and_literal_text(files):
    files.put("a:1.txt", "one\r\n--Call(x\r\nthree\r\n")
    result = await files("grep_text", pattern="--call(", literal=True, ignoreCase=True, context=1)
    assert text(result) == "a:1.txt-1- one\na:1.txt:2: --Call(x\na:1.txt-3- three"
    assert text(await files("grep_text", pattern="one$", path="a:1.txt")) == "a:1.txt:1: one"
    assert "unclosed group" in await refused(files("grep_text", pattern="call("), "INVALID_ARGUMENTS")
    await refused(files("grep_text", pattern="x", path="absent"), "NOT_FOUND")


async def test_results_are_bounded_and_say_so(files):
    files.put("a.txt", ("hit " * 500 + "\n") * 3000)
    files.put("b.txt")
    few, many = [await files("grep_text", pattern="hit", limit=limit) for limit in (2, 5000)]
    assert (few["count"], few["truncated"], many["truncated"]) == (2, True, True)
    assert len(text(few)) < 1500
    assert len(text(many)) < 51 * 1024
    assert "There are 2" in text(await files("list_dir", limit=1))
    assert not (await files("find_files", pattern="*", limit=2))["truncated"]


async def test_a_name_that_is_not_unicode_or_a_looping_link_does_not_spoil_a_listing(files):
    files.put(os.fsdecode(b"caf\xe9.txt"))
    (files.project / "loop").symlink_to("loop")
    assert text(await files("list_dir")) == "caf?.txt\nloop"
    assert text(await files("find_files", pattern="*")) == "caf?.txt"
