"""Thinking that a server leaves in a reply's text, between tags. No I/O."""

import re
from collections.abc import Iterator
from typing import Literal

Kind = Literal["text", "thinking", "closed"]
"""`closed` is a closing tag with no opening one: a chat template wrote that, so all text so far was thinking."""

_NAMES = ("think", "thinking", "thought")
_TAG = re.compile(rf"<(/?)(?:{'|'.join(_NAMES)})>")
_BEGINNINGS = {tag[:end] for name in _NAMES for tag in (f"<{name}>", f"</{name}>") for end in range(1, len(tag))}


class TagSplitter:
    """Splits streamed text at think tags. What may start a tag is held back, and a tag after a backtick is text."""

    def __init__(self) -> None:
        self.seen = False
        self._inside = False
        self._at_start = True
        """Of the reply, or of what follows a tag. Space there is not worth a block."""
        self._kept = ""
        self._last = ""

    def split(self, piece: str) -> Iterator[tuple[Kind, str]]:
        text, self._kept = self._kept + piece, ""
        position = 0
        for tag in _TAG.finditer(text) if "<" in text else ():
            if not self._inside and (text[tag.start() - 1] if tag.start() else self._last) == "`":
                continue
            if (before := text[position : tag.start()]).strip() or not self._at_start:
                yield from self._out(before)
            if tag[1] and not (self._inside or self.seen):
                yield "closed", ""
            self.seen, self._inside, self._at_start, self._last, position = True, not tag[1], True, "", tag.end()
        rest = text[position:]
        if (start := rest.rfind("<")) >= 0 and rest[start:] in _BEGINNINGS:
            rest, self._kept = rest[:start], rest[start:]
        if self._at_start and not rest.strip() and len(rest) < 100:
            self._kept = rest + self._kept
        else:
            yield from self._out(rest)

    def flush(self) -> Iterator[tuple[Kind, str]]:
        kept, self._kept = self._kept, ""
        return self._out(kept)

    def _out(self, text: str) -> Iterator[tuple[Kind, str]]:
        if text := text.lstrip() if self._at_start and self.seen else text:
            self._at_start, self._last = False, text[-1]
            yield "thinking" if self._inside else "text", text
