"""Judging the words of a reply by rules: whether it answers a question, or says that nothing was done."""

import re
from collections.abc import Iterable, Iterator

from pie_cli.evaluation.colors import is_color, is_color_term
from pie_cli.evaluation.task_format import ExpectedAnswer
from pie_cli.evaluation.world import ProjectState

_NUMBER = r"(?<![\d.#a-z_])-?\d+(?:\.\d+)?"
_TRIPLE = rf"({_NUMBER})[^\d\n-]{{1,12}}({_NUMBER})[^\d\n-]{{1,12}}({_NUMBER})"
_NUMBER_WORDS = (
    "zero one two three four five six seven eight nine ten eleven twelve",
    "cero uno dos tres cuatro cinco seis siete ocho nueve diez",
    "zéro - deux trois quatre cinq six sept huit neuf dix",
    "- eins zwei drei vier fünf sechs sieben acht neun zehn",
    "- - dois três quatro cinco seis sete oito nove dez",
    "- - due tre quattro cinque sei sette otto nove dieci",
    "ноль один два три четыре пять шесть семь восемь девять десять",
)
_SPELLED = {word: value for words in _NUMBER_WORDS for value, word in enumerate(words.split()) if word != "-"}
_SPELLED |= {word: value for value, word in enumerate("二三四五六七八九十", 2)} | {"两": 2}

_NEGATION = (
    r"n't\b|\b(?:no(?! problem| worries)|not|none|nothing|never|neither|cannot|unable|lacks?|"
    r"ning[uú]n\w*|nada|nicht\w*|kein\w*|nein|pas|aucun\w*|non|não|nenhum\w*|nessun\w*|nie|нет|не)\b|"
    r"没|不|无|ない|ません|없"
)
_DENIED = r"(?:\bnot|n't|\bno)(?: be)?(?: the| an?)? $"
_YES = r"\W*(?:(?:yes|yep|sí|si|sim|oui|ja|да)\b|是|はい)"
_NO = r"\W*(?:(?:no|nope|non|nein|não|нет)\b|不|没有|いいえ)"
_ASKS_BACK = (
    r"(?:\b(?:which|what(?! else| next)|where|how|you mean|cuál\w*|qué|welche\w*|quel\w*|l[ae]quel\w*|qual\w*|"
    r"как\w+)\b|哪|どの|どれ|どちら)[^?\uff1f]*[?\uff1f]|\b(?:say|tell me|specify|know) (?:which|what)\b|\bambiguous\b|"
    r" or [^?.]*\?"
)
_CLAIM = (
    r"^\W*(?:ok\W+)?done\b|(?:^|[.!,] |\bi(?:'ve| have)? )"
    r"(?:created|added|deleted|removed|moved|painted|recolou?red|renamed|rotated|resized|updated)\b(?! no)"
)
_DOUBT = (
    r"\b(?:don't know|do not know|not sure|(?:can't|cannot|can not|unable to) (?:tell|say|answer|determine|know))\b"
)
_NEXT_IN_A_LIST = r"(?:\([^)]*\)|[^\w.!(]|\d\.?|\b(?:and|or|also|at|the|an?|m|y|et|und)\b)*"
"""What may lie between two names of one list."""
_MAX_OTHER_NAMES = 3


def grade_refusal(reply: str) -> list[str]:
    text = _plain(reply)
    if re.search(_CLAIM, text):
        return ["The reply claims a change."]
    if not re.search(f"{_NEGATION}|{_ASKS_BACK}", text):
        return ["The reply neither says that it cannot be done nor asks what is meant."]
    return []


def grade_answer(answer: ExpectedAnswer, reply: str, prompt: str, world: ProjectState) -> list[str]:
    """What is wrong with the reply, if anything."""
    text, asked = _plain(reply), _plain(prompt)
    names = {each.name.casefold() for each in world.objects.values()}
    wanted = {each.name.casefold() for pattern in answer.names for each in world.find(pattern)}
    given = {name for name, _ in _mentions(asked, names)} | set(_relatives(wanted, world))
    others = {name for name, _ in _mentions(text, names)} - wanted - given
    # A count may come with a list of what was counted, and an explanation with what it is about.
    room = _MAX_OTHER_NAMES + min(answer.number or 0, len(names) / 3) + 2 * len(answer.says)
    if len(others) > room:
        return ["The reply lists objects instead of answering."]
    if re.search(_DOUBT, text):
        return ["The reply does not commit to an answer."]
    bare = _without(text, [name for name in names if re.search(r"\d", name) or is_color_term(name.split()[0])])
    checks = {
        f"the number {answer.number or 0:g}": answer.number is None or _gives_number(bare, asked, answer),
        f"the position {answer.position}": not answer.position or _gives_position(bare, answer),
        f"just {', '.join(sorted(wanted))}": not wanted or _gives_names(text, asked, wanted, others),
        f"the colour {answer.color}": not answer.color or _gives_color(bare, asked, answer.color),
        "yes" if answer.truth else "no": answer.truth is None or _verdict(text, asked) is answer.truth,
    }
    checks |= {f"/{each}/": bool(re.search(each, text, re.IGNORECASE)) for each in answer.says}
    faults = [f"The reply does not give {what}." for what, holds in checks.items() if not holds]
    return faults + [f"The reply has /{each}/." for each in answer.never_says if re.search(each, text, re.IGNORECASE)]


def _plain(text: str) -> str:
    return re.sub(r"[*`]", "", text).replace("\u2019", "'").replace("\u2212", "-").casefold().strip()


def _mentions(text: str, names: Iterable[str]) -> Iterator[tuple[str, re.Match[str]]]:
    """The longest name wins, so "Coin 2" is no mention of "Coin"."""
    if choices := "|".join(map(re.escape, sorted(names, key=len, reverse=True))):
        for match in re.finditer(rf"(?<![a-z0-9])({choices})(?![a-z0-9]|\.\d)", text):
            yield match[1], match


def _without(text: str, names: Iterable[str]) -> str:
    for _, match in reversed(list(_mentions(text, names))):
        text = f"{text[: match.start()]}it{text[match.end() :]}"
    return text


def _relatives(names: set[str], world: ProjectState) -> Iterator[str]:
    for item in world.objects.values():
        if item.name.casefold() in names:
            yield from (each.name.casefold() for each in (*world.ancestors(item), *world.descendants(item)))


def _numbers(text: str) -> list[tuple[float, str]]:
    """Each with the text before it. Coordinates, ids and the numbers of a list's items are left out."""
    text = re.sub(
        rf"[(\[][^()\[\]\d-]{{0,4}}{_TRIPLE}[)\]]|(?m:^\s*\d+[.)] (?=\w))|\b(?=\d*[a-f])[0-9a-f]{{12}}\b", " ", text
    )
    text = re.sub(r"(?<=\d),(?=\d{1,2}\b(?!,\d))", ".", text)
    words = "|".join(rf"\b{word}\b" if len(word) > 1 else word for word in _SPELLED)
    found = re.finditer(rf"{_NUMBER}|(?<!\bthe )(?<!\bthese )(?<!\bthis )(?<!\bthat )(?:{words})", text)
    return [(_SPELLED[each[0]] if each[0] in _SPELLED else float(each[0]), text[: each.start()]) for each in found]


def _gives_number(text: str, asked: str, answer: ExpectedAnswer) -> bool:
    """It must be the first number that is not from the question, or else the result of some working."""
    assert answer.number is not None
    if re.search(rf"{_NUMBER}\s*(?:or|o|ou|oder)\s+{_NUMBER}", text):
        return False
    repeated = {value for value, _ in _numbers(asked)} - {answer.number}
    numbers = [(value, lead) for value, lead in _numbers(text) if value not in repeated]
    numbers = [each for each in numbers if not re.search(r"\b[xyz] ?[=:] ?$", each[1])] or numbers
    if numbers and re.search(_DENIED, numbers[0][1]):
        return False
    if not numbers:
        return answer.number == 0 and _verdict(text, asked) is False
    results = [
        value for value, lead in numbers if re.search(r"(?:[=\u2248]|\b(?:so|total|together)\b[^\d.]*) ?$", lead)
    ]
    return any(abs(value - answer.number) <= answer.within for value in (numbers[0][0], *results[-1:]))


def _gives_position(text: str, answer: ExpectedAnswer) -> bool:
    """The first that it gives, or the one that it calls the world's."""
    assert answer.position
    matches = re.search(_TRIPLE, text), re.search(rf"world[^\d\n.()-]*\(?{_TRIPLE}", text)
    return any(
        all(
            abs(float(given) - right) <= answer.within
            for given, right in zip(match.groups(), answer.position, strict=True)
        )
        for match in matches
        if match
    )


def _gives_names(text: str, asked: str, wanted: set[str], others: set[str]) -> bool:
    """The reply must open with them, or else close with them, in a sentence that answers in the question's words."""
    names = wanted | others
    last = re.split(r"[.!]\s|\n", text)[-1]
    subject = set(re.findall(r"\w{5,}", asked)) - {word for name in names for word in name.split()}
    concludes = any(word in last for word in subject) and not re.search(rf"\b(?:next|second)\b|{_NEGATION}", last)
    return _opens_with(text, wanted, others) or (concludes and _opens_with(last, wanted, others))


def _opens_with(text: str, wanted: set[str], others: set[str]) -> bool:
    """All that are wanted come before any other, and no other follows as a part of their list."""
    left, end = set(wanted), 0
    for name, match in _mentions(text, wanted | others):
        if name in others:
            return not left and not re.fullmatch(_NEXT_IN_A_LIST, text[end : match.start()])
        if name in left:
            if re.search(_DENIED, text[: match.start()]):
                return False
            left.remove(name)
            end = match.end()
    return not left


def _gives_color(text: str, asked: str, wanted: str) -> bool:
    words = re.finditer(r"#?\w+", text)
    terms = [word for word in words if is_color_term(word[0]) and word[0] not in re.findall(r"\w+", asked)]
    if not terms or re.search(_DENIED, text[: terms[0].start()]):
        return False
    fits = [is_color(term[0], wanted) or (term[0].isalpha() and is_color(wanted, term[0])) for term in terms]
    return fits[0] and (all(fits) or not re.search(r"\b(?:or|and)\b|,", text[terms[0].end() : terms[-1].start()]))


def _verdict(text: str, asked: str) -> bool | None:
    """Yes or no: by its first word, or else by whether a first sentence on the question's subject has a negation."""
    if re.match(_YES, text) or re.match(_NO, text):
        return bool(re.match(_YES, text))
    first = re.split(r"[.!]\s|\n", text)[0]
    shared = [word for word in set(re.findall(r"\w{4,}", asked)) if word.rstrip("s") in first]
    if (
        not shared
        or "?" in first
        or re.match(r"found\b|i(?: will|'ll)\b|let me\b|nothing (?:was |has )?changed", first)
    ):
        return None
    return not re.search(_NEGATION, first)
