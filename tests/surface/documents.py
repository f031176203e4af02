"""What the user docs show, and which breaks the changelog has an upgrade step for."""

import re

from surface.pin import REQUIRED, parent
from surface.sources import ROOT

_USER_DOCS = (
    *("README.md", "docs/start/*.md", "docs/guides/*.md", "docs/reference/*.md", "clients/unity/**/*.md"),
    *("skills/**/*.md", "skills/**/*.ts", "examples/**/*.md", "examples/**/*.py", "examples/**/*.ts"),
    "sdk/pie_sdk/testing/scripted_model.py",  # The SDK's page sends readers to its docstring.
)
_SELF_DESCRIBING = ("command ", "http", "javascript ", "csharp ", "pi ")
"""Their docs are `--help`, the OpenAPI document, the `.d.ts` files, the C# doc comments and Pi's own protocol."""
_EXPORTS = re.compile(r"(python|bus) \S+")
"""The names in a public package's `__all__`, and the parts of a bus message."""
_CODE = re.compile(r"```.*?```|`[^`\n]+`|^### \w+$", re.DOTALL | re.MULTILINE)


def user_docs():
    """The code in the docs: a word of their prose shows no name."""
    paths = [path for pattern in _USER_DOCS for path in ROOT.glob(pattern)]
    texts = ((path.suffix, path.read_text("utf-8")) for path in paths)
    return "\n".join("\n".join(_CODE.findall(text)) if suffix == ".md" else text for suffix, text in texts)


def shown(surface, docs):
    """The part of a surface that the docs show, with whatever a caller must give to use that part."""
    words, kept = set(map(_spelling, re.findall(r"\w+", docs))), {}
    for name in sorted(surface):
        if parent(name) in kept or parent(name) not in surface:
            word = _word(name.split()[-1])
            is_documented = word in words or name.startswith(_SELF_DESCRIBING) or _EXPORTS.fullmatch(name)
            if is_documented or not word or REQUIRED in surface[name]:
                kept[name] = surface[name]
    return kept


def changelog():
    return (ROOT / "CHANGELOG.md").read_text("utf-8")


def without_a_step(breaks, changelog):
    """A step is one line of the latest section that has, as code, both the broken name and what it belongs to."""
    latest = changelog.split("\n## ")[1]
    steps = [set(map(_spelling, re.findall(r"\w+", " ".join(_CODE.findall(line))))) for line in latest.splitlines()]
    return [each for each in breaks if not any(_subject(each.name) <= step for step in steps)]


def _subject(name):
    area, *rest = name.split()
    words = [word for word in map(_word, rest or [area]) if word]
    return {words[0], words[-1]}


def _word(part):
    """`Runner` of `pie_sdk.Runner`. A part that only gives structure, such as `takes` or `[]`, has none."""
    found = re.findall(r"\w+", re.sub(r"\(.*|\.on_\*", "", part))
    return "" if not found or part in ("takes", "gives") or part.startswith("__") else _spelling(found[-1])


def _spelling(word):
    """Python has `client_turn_id` where the wire has `clientTurnId`."""
    return word.replace("_", "").lower()
