"""Which verbs fit a prompt, and which of its words could fill their blanks. No I/O."""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass

from pie_contracts.verbs import Blank, KnownName, NewName, Triple, Verb, VerbChoice

Value = str | list[float]
Known = Mapping[tuple[str, str], Iterable[str]]
"""The phrases that name something, by the tool and the argument that were asked."""

_MAX_PROMPT_CHARACTERS = 200
_MAX_NAME_WORDS = 4
_TAKEN = "\0"

_NUMBER = r"([-+]?(?:[0-9]{1,9}(?:\.[0-9]+)?|\.[0-9]+))"
_TRIPLE = re.compile(
    r"(?<![\w.-])" + r"(?:\s*[,;]\s*|\s+)".join(rf"(?:{axis}\s*[=:]?\s*)?{_NUMBER}" for axis in "xyz") + r"(?!\w)",
    re.IGNORECASE,
)
# "A yellow cube" is not the thing that is named Cube.
_INDEFINITE = re.compile(r"\b(?:an?|another) (?:(?!(?:the|to|of|on) )\w+ ){0,2}$", re.IGNORECASE)
_NO_COMMAND = re.compile(
    r"n't\b|\b(?:not|dont|never|if|unless|undo)\b|^\W*(?:what|which|where|why|who|how|when|is|are|was|does|did)\b",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class _Found:
    start: int
    end: int
    value: Value


def command_in(prompt: str) -> str | None:
    """The prompt with its typography made plain. None for a question, a denial, a condition or a speech."""
    plain = {0x2018: "'", 0x2019: "'", 0x201C: '"', 0x201D: '"', 0x2212: "-", 0x2013: "-"}
    text = " ".join(prompt.translate(plain).split())
    return None if len(text) > _MAX_PROMPT_CHARACTERS or _NO_COMMAND.search(text) else text


def phrases_in(command: str) -> list[str]:
    """Every run of a few words, any of which may be a name."""
    text = _without(command, _triples(command))
    words = list(re.finditer(r"\w+", text))
    runs = (text[first.start() : last.end()] for n, first in enumerate(words) for last in words[n:][:_MAX_NAME_WORDS])
    return list(dict.fromkeys(run for run in runs if re.fullmatch(r"[\w .'()-]+", run)))


def mentioned(phrases: Iterable[str] | Mapping[str, str], command: str) -> list[Value]:
    return [found.value for found in _find(phrases, command)]


def is_cued(verb: Verb, command: str) -> bool:
    return bool(_find(verb.cues, command))


def fit(verb: Verb, command: str, known: Known) -> dict[str, list[Value]] | None:
    """The values that each blank could take, or None if the verb does not fit."""
    values: dict[str, list[Value]] = {}
    rest = command
    for argument, blank in verb.blanks.items():
        if found := _candidates(blank, rest, known):
            every = [each.value for each in found]
            values[argument] = [value for n, value in enumerate(every) if value not in every[:n]]
            rest = _without(rest, found)
            if isinstance(blank, Triple) and len(values[argument]) > 1:  # From here to there, or two commands.
                return None
        elif not blank.optional:
            return None
    # A number left over is a count, part of a name or a broken triple, and acting without it would be a guess.
    if not is_cued(verb, rest) or _find(verb.vetoes, command) or re.search(r"\d", rest):
        return None
    if verb.fillers is not None:
        unexplained = re.search(r"\w", _without(rest, _find([*verb.cues, *verb.fillers], rest)))
        if unexplained or any(len(choices) > 1 for choices in values.values()):
            return None
    return values


def _candidates(blank: Blank, text: str, known: Known) -> list[_Found]:
    if isinstance(blank, VerbChoice):
        return _find(blank.phrases, text)
    if isinstance(blank, KnownName):
        named = _find(known.get((blank.tool, blank.argument), ()), text)
        return [each for each in named if not _INDEFINITE.search(text[: each.start])]
    if isinstance(blank, NewName):
        return list(_new_names(blank, text))
    return _triples(text)


def _find(phrases: Iterable[str] | Mapping[str, str], text: str) -> list[_Found]:
    """In the text's order. Of two phrases that overlap, such as "Cube" and "Cube 2", the longer one counts."""
    found: list[_Found] = []
    for phrase in sorted(filter(None, phrases), key=len, reverse=True):
        if phrase.lower() in text.lower():
            value = phrases[phrase] if isinstance(phrases, Mapping) else phrase
            matches = re.finditer(rf"(?<!\w){re.escape(phrase)}(?!\w)", text, re.IGNORECASE)
            found += (new := [_Found(*match.span(), value) for match in matches])
            text = _without(text, new)
    return sorted(found, key=lambda each: each.start)


def _triples(text: str) -> list[_Found]:
    return [
        _Found(*match.span(), [float(number) if "." in number else int(number) for number in match.groups()])
        for match in _TRIPLE.finditer(text)
    ]


def _new_names(blank: NewName, text: str) -> Iterator[_Found]:
    """Words in quotes, or else one word and the capitalised words and numbers after it."""
    for lead in _find(blank.after, text):
        if match := re.compile(r""" (?:"([^"]+)"|'([^']+)'|([\w-]+(?: [A-Z0-9]\w*)*))""").match(text, lead.end):
            yield _Found(*match.span(), match[1] or match[2] or match[3])


def _without(text: str, found: Iterable[_Found]) -> str:
    for each in found:
        text = text[: each.start] + _TAKEN * (each.end - each.start) + text[each.end :]
    return text
