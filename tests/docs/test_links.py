import re
from pathlib import Path

import pytest
from markdown_it import MarkdownIt

ROOT = Path(__file__).resolve().parents[2]
MANUAL = sorted(ROOT.glob("docs/*/*.md"))
OTHERS = ("*.md", "docs/*.md", "clients/unity/**/*.md", "examples/npc/*.md")
PAGES = [*MANUAL, *(page for pattern in OTHERS for page in sorted(ROOT.glob(pattern)))]


def tokens(page):
    return MarkdownIt("js-default").parse(page.read_text("utf-8"))


def inline(page):
    return [child for token in tokens(page) for child in token.children or ()]


def links(page):
    addresses = (token.attrs.get("href") or token.attrs.get("src") for token in inline(page))
    parts = (address.partition("#") for address in addresses if address and "://" not in address)
    return {((page.parent / path).resolve() if path else page, anchor) for path, _, anchor in parts}


def anchors(page):
    """As GitHub makes them."""
    found = tokens(page)
    titles = (found[index + 1].content for index, token in enumerate(found) if token.type == "heading_open")
    return {re.sub(r"[^\w\- ]", "", title.lower()).replace(" ", "-") for title in titles}


@pytest.fixture(scope="module")
def headings():
    return {page: anchors(page) for page in PAGES}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.relative_to(ROOT).as_posix())
def test_every_link_leads_to_a_file_and_a_heading(page, headings):
    assert [
        link for link in links(page) if not link[0].exists() or (link[1] and link[1] not in headings[link[0]])
    ] == []


def test_the_index_has_every_page():
    assert set(MANUAL) - {path for path, _ in links(ROOT / "docs/README.md")} == set()
