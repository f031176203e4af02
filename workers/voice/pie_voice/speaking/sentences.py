"""From Markdown that is still arriving to sentences that can be read aloud. No I/O."""

import re
from collections.abc import Iterator

from markdown_it import MarkdownIt

_MAX_LENGTH = 300
"""Text without a sentence's end is cut here, so that speech need not wait for it."""

_CONTAINERS = re.compile(r"(?:\s*(?:>|[-*+]\s|\d{1,9}[.)]\s|\[[ xX]\]\s))*\s*")
_FENCE = re.compile(r"`{3,}(?=[^`]*$)|~{3,}")
_LIST_ITEM = re.compile(r"\s*([-*+]|\d{1,9}[.)])\s")
_INDENTED = re.compile(r" {4}|\t")
_END = re.compile(r"""[.!?…]+["'”’)\]*_~]*\s+(?=\S)|[。！？]+[」』”）*_]*(?=[^。！？」』”）*_])""")  # noqa: RUF001
_NOT_AN_END = re.compile(r"(?:\b(?:Mr|Mrs|Ms|Dr|Prof|St|Mt|Jr|Sr|vs|[A-HJ-Z])|\be\.g|\bi\.e|^\W*\d+)\.\s+$")
_THINKING = re.compile(r"<(/?)think(?:ing)?>")
_STRAY_MARKS = re.compile(r"(?<!\w)(?:[*_]+|~~)(?=\S)|(?<=\S)(?:[*_]+|~~)(?!\w)|`+|^#+\s|\s#+$")
_ADDRESS = re.compile(r"https?://([^/\s]*[^/\s.,;:!?)])(?:\S*[^\s.,;:!?)])?")
_EMOJI = re.compile("[\u2600-\u27bf\ufe0f\U0001f000-\U0001faff]")

_MARKDOWN = MarkdownIt("commonmark").enable("strikethrough")


class SentenceSplitter:
    """Splits one streamed message into sentences. However its text is cut into pieces, the same ones come out."""

    def __init__(self) -> None:
        self._line = ""
        self._mid_line = False
        self._fence = ""
        self._thinking = False
        self._in_list = False

    def feed(self, text: str) -> list[str]:
        *whole, self._line = (self._line + text).split("\n")
        rest, found = self._line, list[str]()
        for self._line in whole:
            found += self._take(ended=True)
            self._mid_line = False
        self._line = rest
        return [*found, *self._take(ended=False)]

    def finish(self) -> list[str]:
        return self.feed("\n")

    def _take(self, *, ended: bool) -> Iterator[str]:
        if not self._mid_line and self._is_code(ended=ended):
            return
        while self._line and (end := _first_end(self._line, self._margin) or (ended and len(self._line))):
            sentence, self._line = self._line[:end], self._line[end:]
            if not self._mid_line:
                self._in_list = bool(_LIST_ITEM.match(sentence)) or (self._in_list and not sentence[:1].strip())
                sentence = _without_containers(sentence)
            self._mid_line = True
            if spoken := _plain(self._without_thinking(sentence)):
                yield spoken

    @property
    def _margin(self) -> int:
        """The length of the marks that open the line. The full stop of a list's number ends no sentence."""
        return 0 if self._mid_line else len(self._line) - len(_without_containers(self._line))

    def _is_code(self, *, ended: bool) -> bool:
        """Only a whole line opens or closes a fence, but one that might is held back."""
        content = _without_containers(self._line)
        if self._fence:
            if ended and content.startswith(self._fence) and not content.strip().strip(self._fence[0]):
                self._fence = ""
            return True
        if fence := _FENCE.match(content):
            self._fence = fence[0] if ended else ""
            return True
        return bool(_INDENTED.match(self._line)) and not (self._in_list or _LIST_ITEM.match(self._line))

    def _without_thinking(self, text: str) -> str:
        """Some servers leave a model's thinking in its text, between tags."""
        first, *rest = _THINKING.split(text)
        kept = "" if self._thinking else first
        for slash, after in zip(rest[::2], rest[1::2], strict=True):
            self._thinking = not slash
            kept += "" if self._thinking else after
        return kept


def _without_containers(line: str) -> str:
    return _CONTAINERS.sub("", line, count=1)


def _first_end(line: str, start: int) -> int:
    for match in _END.finditer(line, start, _MAX_LENGTH):
        head = line[: match.end()]
        is_open = head.count("`") % 2 or head.count("[") > head.count("]")
        if not (is_open or line[match.end()].islower() or _NOT_AN_END.search(head)):
            return match.end()
    if len(line) > _MAX_LENGTH:
        return line.rfind(", ", _MAX_LENGTH // 2, _MAX_LENGTH) + 1 or line.rfind(" ", 0, _MAX_LENGTH) + 1 or _MAX_LENGTH
    return 0


def _plain(markdown: str) -> str:
    if markdown.startswith("|") or markdown.rstrip().endswith("|"):
        markdown = ", ".join(filter(None, map(str.strip, markdown.split("|"))))
    tokens = _MARKDOWN.parseInline(markdown)[0].children or []
    text = "".join(token.content for token in tokens if token.type in ("text", "text_special", "code_inline"))
    text = " ".join(_STRAY_MARKS.sub("", _ADDRESS.sub(r"\1", _EMOJI.sub("", text))).split())
    return text if any(character.isalnum() for character in text) else ""
