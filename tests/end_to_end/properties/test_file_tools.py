import codecs
import glob
import io
import re
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from end_to_end.properties.parser_strategies import spliced
from pie_contracts import PieError
from pie_contracts.workers.files import EditFile
from pie_files.files.contents import edited
from pie_files.formats.html_text import html_to_text
from pie_files.formats.text import page, tail
from pie_files.search.globs import Glob

LINES = spliced("a", "b", "é", ".*", " ", "\n", "\n", most=12)
FORMS = [
    (b"", "utf-8"),
    (codecs.BOM_UTF8, "utf-8"),
    (codecs.BOM_UTF16_LE, "utf-16-le"),
    (codecs.BOM_UTF16_BE, "utf-16-be"),
    (codecs.BOM_UTF32_LE, "utf-32-le"),
]
ENDINGS = st.sampled_from(["\n", "\r\n"])
FILES = [f"{folder}{name}" for folder in ("", "a/", "a/b/", "b/a/b/") for name in ("ab", "a.py", "b.py", "ba.ts")]


@given(LINES, LINES.filter(bool), LINES, LINES, st.sampled_from(FORMS), ENDINGS, ENDINGS)
def test_an_edit_is_pythons_replace_in_the_files_own_form(before, old, after, new, form, ending, asked_ending):
    def saved(text):
        return form[0] + text.replace("\n", ending).encode(form[1])

    text = f"{before}{old}{after}!\n"
    edit = EditFile(path="f", old_text=old.replace("\n", asked_ending), new_text=new.replace("\n", asked_ending))
    if text.find(old) == text.rfind(old):
        assert edited(saved(text), edit) == saved(text.replace(old, new))
    else:
        with pytest.raises(PieError, match="more than once"):
            edited(saved(text), edit)


@given(*[spliced(b"a", b"\r", b"\n", b"\r\n", b"\xff", b"\xc3", "é".encode())] * 2)
def test_an_edit_leaves_every_other_byte_as_it_was(before, after):
    edit = EditFile(path="f", old_text="OLD", new_text="NEW")
    assert edited(b"#" + before + b" OLD" + after, edit) == b"#" + before + b" NEW" + after


@given(LINES, st.integers(1, 4))
def test_pages_add_up_to_the_text(text, limit):
    read, offset = "", 1
    while offset:
        found = page(io.StringIO(text), offset, limit)
        assert found.total_lines == len(text.splitlines())
        read, offset = read + found.text.partition("\n[Lines")[0], found.next_offset
    assert read == text


@given(LINES, st.integers(1, 4), st.integers(1, 12))
def test_a_tail_is_an_end_of_the_text_within_its_bounds(text, lines, size):
    end = tail(text, lines, size)
    assert text.endswith(end)
    assert len(end.encode()) <= size
    assert len(end.splitlines()) <= lines
    assert end == text or len(text.encode()) > size or len(text.splitlines()) > lines


@pytest.fixture(scope="module")
def tree(tmp_path_factory):
    root = tmp_path_factory.mktemp("tree")
    for name in FILES:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).touch()
    return root


_STEP = st.sampled_from(["**", "*", "a", "b", "*.py", "a*", "?.*", "[ab]", "[!a]*", "*a*"])
_PATTERN = st.lists(_STEP, min_size=1, max_size=4).map("/".join)


@given(st.lists(_PATTERN, min_size=1, max_size=2), st.booleans())
def test_a_glob_finds_the_files_that_pythons_does(tree, choices, negated):
    found = {
        Path(name).as_posix()
        for choice in choices
        for name in glob.glob(choice if "/" in choice else f"**/{choice}", root_dir=tree, recursive=True)  # noqa: PTH207
        if not name.endswith("/")
    }
    ours = Glob("!" * negated + "{" + ",".join(choices) + "}")
    assert [name for name in FILES if ours.matches(name) != negated] == [n for n in FILES if n in found]


@given(
    spliced(
        "<p>",
        "</p>",
        "<li>",
        "<pre>",
        "</pre>",
        "<a href=/x>",
        "</a>",
        "<br>",
        "<td>",
        "<h1>",
        " ",
        "W",
        "<svg>H</svg>",
    )
)
def test_a_page_keeps_all_its_text_and_none_that_is_hidden(html):
    assert "".join(re.findall("[WH]", html_to_text(html, "http://example.com/"))) == "W" * html.count("W")
