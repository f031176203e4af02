"""The `key: value` lines at the top of a skill.

People write prose there, which is seldom strict YAML. So each field is read on its own, and YAML's rules apply only to
a value that is wholly quoted or is a block.
"""

import contextlib
import itertools
import re
import textwrap
from dataclasses import dataclass
from pathlib import Path

from pie_files.context.markdown import file_error

_OPENING = re.compile(r"\s*-{3,}[ \t]*$", re.MULTILINE)
_CLOSING = re.compile(r"^(?:-{3,}|\.{3})[ \t]*$", re.MULTILINE)
_KEY = re.compile(r"""(["']?)(?P<key>\w[\w.-]*)\1[ \t]*:(?!//)(?P<value>.*)""")
_BLOCK = re.compile(r"[|>][-+\d]{0,2}[ \t]*(?:#.*)?$", re.MULTILINE)
_COMMENT = re.compile(r"(?:^|[ \t])#(?:[ \t].*)?$", re.MULTILINE)  # `#12` and `C#` are prose.
_EVENTS = 6  # The starts of the stream, the document and the mapping; the key; the value; and what follows it.


@dataclass(frozen=True)
class Field:
    """One `key: value` of the front matter, with the value's text as it was written."""

    key: str
    line: int
    source: str

    @property
    def value(self) -> str:
        source = self.source.strip()
        block = _BLOCK.match(source)
        if block or source.startswith(("'", '"')):
            import yaml

            with contextlib.suppress(yaml.YAMLError, ValueError, OverflowError):  # The last two are for bad escapes.
                # Only as far as the event after the value, so no alias or nest that follows is ever built.
                *_, value, _ = itertools.islice(yaml.parse(f"key: {source}", yaml.BaseLoader), _EVENTS)
                if isinstance(value, yaml.ScalarEvent):
                    return str(value.value)
        return source[block.end() :] if block else _COMMENT.sub("", source)


@dataclass(frozen=True)
class MarkdownFile:
    """A file's front matter and its body."""

    path: Path
    fields: list[Field]
    body: str
    body_line: int

    def get(self, key: str) -> Field | None:
        found = [field for field in self.fields if field.key == key]
        if len(found) > 1:
            raise file_error(self.path, found[1].line, f"`{key}` is already given on line {found[0].line}. Remove one.")
        return found[0] if found else None


def split(text: str, path: Path) -> MarkdownFile:
    if not (opening := _OPENING.match(text)):
        return MarkdownFile(path, [], text, 1)
    first = text.count("\n", 0, opening.end()) + 1
    if not (closing := _CLOSING.search(text, opening.end())):
        raise file_error(path, first, "the front matter that opens here is never closed. End it with a line of `---`.")
    lines = textwrap.dedent(text[opening.end() : closing.start()]).split("\n")
    fields: list[tuple[str, int, list[str]]] = []
    for number, line in enumerate(lines, first):
        if match := _KEY.match(line):
            fields.append((match["key"].lower().replace("_", "-"), number, [match["value"]]))
        elif line.startswith("#"):
            continue
        elif fields:
            fields[-1][2].append(line)
        elif line.strip():
            raise file_error(path, number, "this is not a field. Write the front matter as lines of `key: value`.")
    joined = [Field(key, number, "\n".join(source)) for key, number, source in fields]
    return MarkdownFile(path, joined, text[closing.end() :], first + len(lines) - 1)
