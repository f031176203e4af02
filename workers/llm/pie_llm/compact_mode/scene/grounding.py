"""Whether the user meant the objects that the model names.

Asked about something that is absent, or one of several, a small model picks a name from the level. So its choice counts
only if the request's words bear it out, or the conversation or the selection is about those objects.
"""

import re

from pie_contracts.wording import listing
from pie_llm.compact_mode.scene import colors
from pie_llm.compact_mode.scene.level import LevelObject, LevelView
from pie_llm.compact_mode.scene.selectors import EVERY, FILLERS, PRONOUNS, ObjectSelector, origin_if
from pie_llm.compact_mode.unclear import UnclearError
from pie_llm.compact_mode.words import NUMBER_WORDS, is_plural, is_typo_of, stem, stems_of, words_of

_MANY = {*EVERY, "them", "those", "these", "they", "selected", "selection"}
_EVERYTHING = re.compile(
    r"\b(everything|all (the |other )*(objects|things|items)|every (other )?object|(clear|empty|wipe) (the|this|my))"
)
_POINTING = {"this", "these", "selected", "selection"}
_QUALIFIED = re.compile(r"(nearest|closest|farthest|furthest)( to| from)? the \w+$|on the (left|right)$")
_MAX_CANDIDATES = 8


class Grounding:
    """Resolves the model's phrases to objects, and raises `UnclearError` where the request does not support that."""

    def __init__(self, level: LevelView, request: str, subjects: list[str], selection: list[str]) -> None:
        """`request` has its translation after it. `subjects` are what "it" means, and `selection` what "this" does."""
        self._level = level
        self._request = request.casefold()
        self._words = words_of(request)
        self._stems = {*map(stem, self._words), *(NUMBER_WORDS[word] for word in self._words if word in NUMBER_WORDS)}
        self._subjects, self._selection = level.with_ids(subjects), level.with_ids(selection)
        self._selector = ObjectSelector(level, self._referents)

    def described(self, phrase: str) -> list[LevelObject]:
        """For a question, which harms nothing and is answered by name."""
        found = self._selector.select(phrase).items
        place = re.fullmatch(r".* (?:on|in|near|under|above) (.+)", phrase)
        if not found and place and len(self._selector.select(place[1]).items) != 1 and {*words_of(place[1])} - FILLERS:
            raise UnclearError(f'I cannot tell which object "{place[1]}" is. Ask without it, or give its whole name.')
        clause = re.fullmatch(r"(.*?\w+s) (?:that |which )?\w+ (?:has|have|must|needs?|can|are|exist).*", phrase)
        return found or (self._selector.select(clause[1]).items if clause else [])

    def meant(self, phrase: str) -> list[LevelObject]:
        found = self._selector.select(phrase)
        if not (items := found.items):
            if origin := origin_if(phrase):
                return origin
            raise self.absent(phrase)
        words = [word for word in words_of(phrase) if word not in FILLERS | EVERY]
        if words and {*words} <= PRONOUNS:
            return items
        in_focus = [item for item in items if item in self._subjects] or [i for i in items if i in self._selection]
        if _POINTING & {*self._words} and any(item in self._selection for item in items) and len(items) > 1:
            return self._selection
        if _EVERYTHING.search(self._request) and (found.several or len(items) == 1):
            return items
        unbounded = not words or words[0] in ("except", "but")
        if unbounded or (len(items) > 1 and not (found.several and self._asks_for_several(items))):
            if (found.several and len(in_focus) == len(items)) or (len(in_focus) == 1 and not unbounded):
                return in_focus
            return self._one_of(items, phrase)
        alike = self._like(items)
        if not self._is_another_color(items):
            naming = [word for word in words if any(stem(word) in item.stems for item in self._level)]
            if phrase.casefold() in self._request or all(map(self._says, naming or words)):
                return items
            if alike == items or in_focus == items or (alike and self._asks_for_several(alike)):
                return items
        if len(alike) > 1:
            return self._one_of(alike, phrase)
        raise UnclearError(f"Do you mean {_names(items, 'and')}?", phrase, [item.id for item in items])

    def chosen_among(self, answer: str, candidates: list[str]) -> list[LevelObject]:
        """The objects that an answer to "Which one?" or "Do you mean...?" picks, if it is one."""
        items = self._level.with_ids(candidates)
        if re.fullmatch(
            r"(?i)(\W*(yes|yeah|yep|yup|ok|okay|sure|correct|right|exactly|please|do it|that one))+\W*", answer
        ):
            return items if len(items) == 1 else []
        phrase = re.sub(r"(?i)\b(i meant?|no|sorry|please|of them)\b|[!?.,]", "", answer)
        found = ObjectSelector(self._level.narrowed_to(items), lambda _: []).select(phrase)
        return found.items if phrase.strip() and (found.several or len(found.items) == 1) else []

    def _singled_out(self, alike: list[LevelObject]) -> list[LevelObject]:
        """The one that the request describes, as "the left pillar" does, where the model guessed at a name."""
        nouns = set.intersection(*(item.stems for item in alike))
        for start in (at for at, word in enumerate(self._words) if word == "the"):
            for length in range(8, 2, -1):
                phrase = " ".join(self._words[start : start + length])
                if length > 4 and not _QUALIFIED.search(phrase):
                    continue
                found = self._selector.select(phrase).items if nouns & {*stems_of(phrase)} else []
                if len(found) == 1 and found[0] in alike:
                    return found
        return []

    def group_of(self, items: list[LevelObject]) -> list[LevelObject]:
        """All that the request's plural means, as "the walls" does, if these are some of them."""
        for match in re.finditer(
            r"\b(?:all the|all|the|every|each|both) ((?:\w+ )??\w+s\b|(?<=every )\w+)(?! ?\d)", self._request
        ):
            group = self._selector.select(f"all {match[1]}").items
            limited = re.search(
                rf"(of|except|but) {match[0]}|except| but |{match[0]} (on|in|that|with|near|which)", self._request
            )
            if items and not limited and len(group) > len(items) and all(item in group for item in items):
                return group
        return []

    def _like(self, items: list[LevelObject]) -> list[LevelObject]:
        """The objects that fit each word of the request that fits these."""
        said = {each for item in items for each in item.stems if self._says(each)}
        return [item for item in self._level if said <= item.stems] if said else []

    def _is_another_color(self, items: list[LevelObject]) -> bool:
        """As for "the blue crate", where the only crate is brown."""
        pairs = zip(self._words, self._words[1:], self._words[2:], strict=False)
        colored = [(stem(color), stem(noun)) for the, color, noun in pairs if the == "the" and color in colors.NAMES]
        fits = [color in item.stems for color, noun in colored for item in items if noun in item.name_stems]
        return bool(fits) and not any(fits)

    def absent(self, phrase: str) -> UnclearError:
        everything = [*self._level.items]
        if {*words_of(phrase)} - FILLERS <= PRONOUNS and everything:
            return UnclearError("Which object do you mean? Name it, or select it.", phrase, everything)
        hint = " Which object do you mean?" if everything else " The level is empty."
        return UnclearError(f'I cannot find "{phrase}": there is no such object.{hint}', phrase, everything)

    def _referents(self, pronoun: str) -> list[LevelObject]:
        pointing = pronoun in _POINTING or _POINTING & {*self._words}
        return (self._selection or self._subjects) if pointing else (self._subjects or self._selection)

    def _says(self, word: str) -> bool:
        if stem(word) in self._stems or NUMBER_WORDS.get(word) in self._stems:
            return True
        return any(is_typo_of(typed, word) for typed in self._words)

    def _asks_for_several(self, items: list[LevelObject]) -> bool:
        shared = set.intersection(*(item.stems for item in items)) | {*stems_of("objects things ones items")}
        plural = any(is_plural(word) and stem(word) in shared for word in self._words)
        each_named = all(item.name.casefold() in self._request for item in items)
        return plural or bool(_MANY & {*self._words}) or (each_named and len({item.name for item in items}) > 1)

    def _one_of(self, items: list[LevelObject], phrase: str) -> list[LevelObject]:
        if described := self._singled_out(items):
            return described
        raise UnclearError(f"Which one do you mean: {_names(items, 'or')}?", phrase, [item.id for item in items])


def _names(items: list[LevelObject], last: str) -> str:
    """With paths or places, where names are the same."""
    labels = [item.name for item in items]
    if len({*labels}) < len(items):
        labels = [item.path for item in items]
    if len({*labels}) < len(items):
        labels = ["{} at ({:g}, {:g}, {:g})".format(item.name, *item.world_position) for item in items]
    return listing(labels, last, _MAX_CANDIDATES)
