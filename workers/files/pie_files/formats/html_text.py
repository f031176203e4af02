"""A web page as text, with its headings, lists, links and code marked as in Markdown."""

import contextlib
import re
from html.parser import HTMLParser
from urllib.parse import urljoin

_SKIPPED = {"script", "style", "noscript", "template", "svg", "nav", "iframe", "select"}
_PARAGRAPHS = {"title", "p", "pre", "table", "blockquote", "ul", "ol", "dl", "hr", *(f"h{n}" for n in range(1, 7))}
_LINES = {"br", "div", "li", "tr", "dt", "dd", "section", "article", "header", "footer", "main", "aside", "figure"}
_MARKERS = {"li": "- ", "td": "| ", "th": "| ", **{f"h{n}": "#" * n + " " for n in range(1, 7)}}


def html_to_text(html: str, url: str) -> str:
    reader = _TextExtractor(url)
    with contextlib.suppress(AssertionError):  # How the parser gives up on a malformed `<![`. What came before is good.
        reader.feed(html)
        reader.close()
    return "".join(reader.pieces).strip()


class _TextExtractor(HTMLParser):
    def __init__(self, url: str) -> None:
        super().__init__()
        self.pieces: list[str] = []
        self._url = url
        self._unread: list[str] = []
        self._in_code = False
        self._link: str | None = None
        # What is owed before the next text. An element with no text leaves no trace.
        self._breaks = 0
        self._space = False
        self._marker = ""
        self._link_opened = False

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        if tag in _SKIPPED and tag not in self._unread:
            self._unread.append(tag)
        if self._unread:
            return
        if self._in_code:
            self.pieces.append("\n" if tag == "br" else "")
            return
        self._separate(tag)
        self._marker = _MARKERS.get(tag, self._marker)
        if tag == "pre":
            self._write("```\n")
            self._in_code = True
        elif tag == "a":
            self._end_link()
            with contextlib.suppress(ValueError):
                href = dict(attrs).get("href") or "#"
                if not href.startswith("#") and (target := urljoin(self._url, href)).startswith("http"):
                    self._link = target

    def handle_endtag(self, tag: str) -> None:
        if tag in self._unread:
            del self._unread[self._unread.index(tag) :]
        elif not self._unread and (tag == "pre" or not self._in_code):
            if self._in_code:
                self.pieces.append("```" if self.pieces[-1].endswith("\n") else "\n```")
                self._in_code = False
            elif tag == "a":
                self._end_link()
            elif tag in _MARKERS:
                self._marker = ""
            self._separate(tag)

    def handle_data(self, data: str) -> None:
        if self._unread:
            return
        if self._in_code:
            self.pieces.append(data)
            return
        self._space |= data[:1].isspace()
        if text := re.sub(r"\s+", " ", data).strip():
            if self._link and not self._link_opened:
                text, self._link_opened = f"[{text}", True
            self._write(text)
            self._space = data[-1].isspace()

    def _separate(self, tag: str) -> None:
        self._breaks = max(self._breaks, 2 if tag in _PARAGRAPHS else tag in _LINES)
        self._space |= tag in ("td", "th")

    def _write(self, text: str) -> None:
        self.pieces += ["\n" * self._breaks or " " * self._space, self._marker, text]
        self._breaks, self._space, self._marker = 0, False, ""

    def _end_link(self) -> None:
        if self._link_opened:
            self.pieces.append(f"]({self._link})")
        self._link, self._link_opened = None, False
