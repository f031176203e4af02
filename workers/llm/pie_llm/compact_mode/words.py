"""Comparing what a person typed with what a model wrote, and with names."""

import difflib
import re
import unicodedata
from functools import lru_cache

_WORD = re.compile(r"[^\W\d_]+|\d+")
_CAMEL_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])")
_ORDINALS = ("first", "second", "third", "fourth", "fifth", "sixth", "seventh", "eighth", "ninth", "tenth")
_CARDINALS = ("one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten")
CARDINALS = {word: number for number, word in enumerate(_CARDINALS, 1)}
NUMBER_WORDS = {word: str(number) for words in (_ORDINALS, _CARDINALS) for number, word in enumerate(words, 1)}
_IRREGULAR = {"people": "person", "children": "child", "men": "man", "women": "woman", "mice": "mouse"}
_NUMBER = re.compile(r"[-+]?(?:\d{1,12}(?:\.\d+)?|\.\d+)")
_MIN_TYPO_LIKENESS = 0.81
_ENGLISH = re.compile(
    r"(?i)\b(the|it|its|and|this|that|these|those|them|you|your|with|from|whats?|wheres?|there|which|how|please|should|make|add"
    r"|create|put|move|delete|remove|turn|rotate|undo|redo|hide|show|rename|paint|everything|yes"
    r"|spawn|set|new|give|take|copy|duplicate|raise|lower|pls|plz|thanks|bigger|smaller|blue|green|yellow|white|black)\b"
)
_AXIS = rf"(?:\b[xyz]\s*[=:]?\s*)?{_NUMBER.pattern}"
_RUN = re.compile(rf"{_AXIS}(?:(?:\s*[,;/]\s*(?:and )?|\s*x\s*(?=\d)| by | and (?=[xyz]\b)|\s+){_AXIS})+")


def plain(text: str) -> str:
    """With full-width forms and typographic signs as their ordinary ones."""
    signs = {0x2018: "'", 0x2019: "'", 0x201C: '"', 0x201D: '"', 0x2212: "-", 0x2013: "-", 0x3001: ","}
    return " ".join(unicodedata.normalize("NFKC", text).translate(signs).split())


def looks_english(text: str) -> bool:
    """It has a common word that few other languages have, and no other script."""
    return bool(_ENGLISH.search(text)) and all(word.isascii() for word in words_of(text))


def words_of(text: str) -> list[str]:
    """In lower case, with no accents and no leading zeros. "RedCrate_02" is red, crate and 2."""
    letters = unicodedata.normalize("NFKD", _CAMEL_HUMP.sub(" ", re.sub(r"'s\b", "", text)))
    words = _WORD.findall("".join(each for each in letters if not unicodedata.combining(each)).casefold())
    return [word.lstrip("0") or "0" for word in words]


@lru_cache(maxsize=4096)
def stem(word: str) -> str:
    """The same for an English noun and its plural. It need not be a word."""
    word = re.sub(r"(?<=..)(?<![su])s$", "", _IRREGULAR.get(word, word))
    return re.sub(r"(?<=..)(ie|y|e)$", "", re.sub(r"(?:(?<=l)|(?<=ea))ve$", "f", word))


def stems_of(text: str) -> list[str]:
    return [stem(word) for word in words_of(text)]


def is_plural(word: str) -> bool:
    return word in _IRREGULAR or bool(re.search(r"..[^su]s$", word))


def is_typo_of(typed: str, word: str) -> bool:
    """A letter too many or too few, or two swapped. One changed letter of a short word makes another word."""
    if typed[:1] != word[:1] or len(word) < 4 or word.isdigit():
        return False
    swapped = any(typed == f"{word[:at]}{word[at + 1]}{word[at]}{word[at + 2 :]}" for at in range(len(word) - 1))
    return swapped or difflib.SequenceMatcher(None, typed, word).ratio() >= _MIN_TYPO_LIKENESS


def numbers_in(text: str) -> list[float]:
    return [_number(each) for each in _NUMBER.findall(text)]


def triples_in(text: str) -> list[list[float]]:
    """Each run of three numbers, such as "(1, 2, 3)" or "z=3 x=1 y=2"."""
    triples = []
    for run in _RUN.findall(text):
        numbers, axes = numbers_in(run), re.findall(r"\b([xyz])\s*[=:]?\s*[-+.\d]", run)
        if sorted(axes) == [*"xyz"] and len(numbers) == 3:
            numbers = [numbers[axes.index(axis)] for axis in "xyz"]
        if len(numbers) == 3:
            triples.append(numbers)
    return triples


def without_triples(text: str) -> str:
    return _RUN.sub(lambda run: " " if triples_in(run[0]) else run[0], text)


def _number(text: str) -> float:
    return float(text) if "." in text else int(text)
