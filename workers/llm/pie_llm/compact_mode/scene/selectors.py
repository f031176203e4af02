"""The objects that a short English phrase of the model's describes: "Crate", "red barrels", "coin nearest to Player".

Every word of a phrase must fit, so one that names something absent selects nothing.
"""

import math
import re
from collections.abc import Callable
from dataclasses import dataclass

from pie_llm.compact_mode.scene import colors
from pie_llm.compact_mode.scene.level import MAX_OBJECTS, ORIGIN, LevelObject, LevelView
from pie_llm.compact_mode.unclear import UnclearError
from pie_llm.compact_mode.words import NUMBER_WORDS, is_plural, stem, words_of

EVERY = {"all", "every", "each", "both", "everything", "everyone"}
PRONOUNS = {"it", "them", "him", "her", "they", "itself", "that", "those", "this", "these", "selected", "selection"}
FILLERS = {
    *words_of("the a an my of is are in with named called tagged tag colored coloured"),
    *words_of("one ones object objects thing things item items level scene here by volume size overall other number"),
}
ORIGIN_ID = "/"
_NEAR_METRES = 5.0
_TOUCHING_METRES = 0.15


def _extent(item: LevelObject) -> float:
    return math.prod(max(each, 0.01) for each in item.box.size)


_MEASURES: dict[str, Callable[[LevelObject], float]] = {
    "biggest bigger largest larger big large/smallest smaller small little tiny": _extent,
    "tallest taller tall/shortest shorter short": lambda item: item.box.size[1],
    "widest wider/narrowest narrower": lambda item: item.box.size[0],
    "longest longer/": lambda item: max(item.box.size),
    "highest higher top topmost upper/lowest lower bottom": lambda item: item.world_position[1],
    "rightmost right/leftmost left": lambda item: item.world_position[0],
    "heaviest heavier/lightest": lambda item: (item.component("rigidBody") or {"mass": 0}).get("mass", 1),
    "brightest brighter/dimmest dimmer": lambda item: (item.component("light") or {"intensity": 0}).get("intensity", 1),
}
_EXTREMES = {
    word: (measure, sign)
    for words, measure in _MEASURES.items()
    for side, sign in zip(words.split("/"), (1, -1), strict=True)
    for word in side.split()
}
_NEWEST = {"last", "newest", "latest", "new"}
_EXCEPT = re.compile(r"(.*?),? (?:except(?: for)?|but|other than|apart from|besides) (.+)")
_RELATION = re.compile(
    r"(.*?)\b(nearest|closest|farthest|furthest|near|next to|beside|within [\d.]+ ?\w*|on top of|on|above|below|under"
    r"|inside|in|child(?:ren)? of|parts? of|parent of|left of|right of)\b(?: (?:away|to|from|of)\b)*(.+)"
)
_RANGE = re.compile(r"(.+?) ?(\d{1,6}) ?(?:-|to) ?(\d{1,6})")


@dataclass(frozen=True)
class Selection:
    """The objects that a phrase fits."""

    items: list[LevelObject]
    several: bool = False
    """The phrase is about all that it fits. Otherwise it is about one, and more than one is an ambiguity."""


class ObjectSelector:
    """Finds the objects that a phrase describes. `pronoun` gives those that a word such as "it" stands for."""

    def __init__(self, level: LevelView, pronoun: Callable[[str], list[LevelObject]]) -> None:
        self._level = level
        self._pronoun = pronoun

    def select(self, phrase: str) -> Selection:
        text = phrase.strip().strip("\"'").casefold()
        named = [item for item in self._level if text in (item.name.casefold(), item.path.casefold())]
        if named and not is_plural(text):
            return Selection([item for item in named if phrase in (item.name, item.path)] or named)
        if (found := self._described(text)).items:
            return found
        return Selection(named) if named else self._compound(text)

    def _compound(self, text: str) -> Selection:
        if match := _EXCEPT.fullmatch(text):
            if not (spared := self.select(match[2]).items):
                return Selection([])
            kept = {each.id for item in spared for each in (item, *self._level.ancestors(item))}
            inside = {item.id for item in spared}
            rest = [item for item in self.select(match[1]).items if item.id not in kept]
            return Selection(
                [each for each in rest if not inside & {up.id for up in self._level.ancestors(each)}], True
            )
        if match := _RANGE.fullmatch(text):
            numbers = {str(number) for number in range(int(match[2]), min(int(match[3]), MAX_OBJECTS) + 1)}
            alike = self._described(match[1]).items
            return Selection([item for item in alike if _number_of(item) in numbers], True)
        if match := _RELATION.fullmatch(text):
            return self._related(match[1], match[2], match[3])
        if match := re.fullmatch(r"(?:the )?(\w+) of (.+)", text):
            return Selection(extreme(match[1], self.select(match[2]).items) if match[1] in _EXTREMES else [])
        if len(parts := re.split(r", and |, | and | or ", text)) > 1:
            found = [self.select(part) for part in parts]
            if all(each.items and (each.several or len(each.items) == 1) for each in found):
                return Selection(self._level.with_ids(item.id for each in found for item in each.items), True)
        return Selection([])

    def _described(self, text: str) -> Selection:
        said = words_of(text)
        several = bool(EVERY & {*said}) or any(map(is_plural, said)) or not said
        words = [word for word in said if word not in FILLERS | EVERY | PRONOUNS]
        if not words and (pronoun := next((word for word in said if word in PRONOUNS), None)):
            return Selection(self._pronoun(pronoun), several=True)
        if items := self._with_words(words, several):
            return Selection(items, several)
        picker = next((word for word in words if word in _EXTREMES or word in _NEWEST or word in NUMBER_WORDS), None)
        if not picker or not (items := self._with_words([word for word in words if word != picker], several=True)):
            return Selection([], several)
        if picker in _EXTREMES:
            return Selection(extreme(picker, items), several)
        if picker in _NEWEST:
            return Selection(items[-1:])
        number = NUMBER_WORDS[picker]
        if several:  # "The two coins".
            return Selection(items, several=len(items) == int(number))
        return Selection([item for item in items if _number_of(item) == number] or items[int(number) - 1 : int(number)])

    def _with_words(self, words: list[str], several: bool) -> list[LevelObject]:
        stems = {stem("floor" if word == "ground" and not self._is_used(word) else word) for word in words}
        self._check_known(stems)
        items = [item for item in self._level if stems <= item.stems]
        if not words:
            return items
        # "Coins" are not the Coin Spawner, nor the group that holds them. "The sphere" is first of all a name.
        noun = stem(next((word for word in reversed(words) if not word.isdigit()), ""))
        mere_part = [item for item in items if noun in item.name_stems and noun not in _what_it_is(item)]
        items = [item for item in items if item not in mere_part] or items
        if several:
            holders = {each.id for item in items for each in self._level.ancestors(item) if each.kind == "group"}
            return [item for item in items if item.id not in holders]
        return [item for item in items if noun in item.name_stems] or items

    def _is_used(self, word: str) -> bool:
        return any(stem(word) in item.stems for item in self._level)

    def _check_known(self, stems: set[str]) -> None:
        level = self._level
        if level.whole or any(level.searched.get(each, math.inf) <= MAX_OBJECTS for each in stems):
            return
        raise UnclearError(f"That may be more of the level's {level.total:,} objects than I can go through. Name one.")

    def _related(self, subject: str, relation: str, anchor_text: str) -> Selection:
        if anchor_text.strip() in ("left", "the left", "right", "the right", "top", "the top"):
            return self._described(f"{anchor_text} {subject}")
        if not (anchors := self._anchors(anchor_text)):  # "Nearest coin to Player".
            more, to, anchor_text = anchor_text.replace(" from ", " to ").partition(" to ")
            if not (to and (anchors := self._anchors(anchor_text))):
                return Selection([])
            subject += more
        if len(anchors) > 1:
            return Selection([])
        anchor, level = anchors[0], self._level
        if relation == "parent of":
            return Selection(list(level.ancestors(anchor))[:1])
        described = self._described(subject)
        items = [item for item in described.items if item is not anchor]
        under = [item for item in items if anchor.id in {each.id for each in level.ancestors(item)}]
        if relation.startswith(("child", "part")) or (under and relation in ("in", "inside", "under")):
            return Selection([item for item in under if item.parent == anchor.id] or under, described.several)
        if relation.endswith("est"):
            sign = -1 if relation in ("nearest", "closest") else 1
            items = [item for item in items if item not in under and not _stands_under(item, anchor)] or items
            return Selection(_most(items, lambda item: sign * _distance(item, anchor)))
        if relation in ("on", "on top of"):
            top = level.top_of(anchor)
            resting = [item for item in items if abs(item.box.min[1] - top) <= _TOUCHING_METRES]
            return Selection([item for item in resting if _is_over(item, anchor)], described.several)
        return Selection([item for item in items if _holds(relation, item, anchor)], described.several)

    def _anchors(self, text: str) -> list[LevelObject]:
        return self.select(text).items or origin_if(text)


def can_describe(word: str, level: LevelView) -> bool:
    """Whether it could tell one object from another."""
    general = (_EXTREMES, _NEWEST, NUMBER_WORDS, colors.NAMES, ("nearest", "closest", "farthest", "other", "selected"))
    return any(word in words for words in general) or any(stem(word) in item.stems for item in level)


def origin_if(phrase: str) -> list[LevelObject]:
    """The world's origin, as something to go by, if the phrase names it."""
    named = {*words_of(phrase)} - FILLERS - {"world", "map"} in ({"origin"}, {"center"}, {"centre"}, {"middle"})
    return [LevelObject(id=ORIGIN_ID, name="the origin", path="", world_position=ORIGIN)] if named else []


def _number_of(item: LevelObject) -> str:
    """The first of its kind often has none."""
    return item.name_stems[-1] if item.name_stems and item.name_stems[-1].isdigit() else "1"


def _what_it_is(item: LevelObject) -> set[str]:
    """The last word of its name, and all that describes it apart from its name."""
    last = [each for each in item.name_stems if len(each) > 1 and not each.isdigit()][-1:]
    return {*last, *item.tag_stems, stem(item.kind)}


def extreme(word: str, items: list[LevelObject]) -> list[LevelObject]:
    measure, sign = _EXTREMES[word]
    solid = [item for item in items if item.bounds] if measure is _extent or "short" in word else []
    return _most(solid or items, lambda item: sign * measure(item))


def _most(items: list[LevelObject], measure: Callable[[LevelObject], float]) -> list[LevelObject]:
    """With any that tie."""
    best = max(map(measure, items), default=0)
    return [item for item in items if measure(item) > best - 1e-6]


def _distance(item: LevelObject, other: LevelObject) -> float:
    return math.dist(item.world_position, other.world_position)


def _is_over(item: LevelObject, other: LevelObject) -> bool:
    """As seen from above."""
    return all(other.box.min[axis] <= item.box.center[axis] <= other.box.max[axis] for axis in (0, 2))


def _stands_under(ground: LevelObject, item: LevelObject) -> bool:
    """Nobody means the floor by "the nearest object"."""
    return ground.box.size[0] > 5 * max(ground.box.size[1], 1) and _is_over(item, ground)


def _holds(relation: str, item: LevelObject, anchor: LevelObject) -> bool:
    box, other = item.box, anchor.box
    if relation in ("in", "inside"):
        return _is_over(item, anchor) and other.min[1] <= box.center[1] <= other.max[1]
    if relation in ("above", "below", "under"):
        higher = (box.center[1] > other.center[1]) == (relation == "above")
        return higher and (not anchor.bounds or _is_over(item, anchor))
    if relation in ("left of", "right of"):
        return (box.center[0] - other.center[0]) * (1 if relation == "right of" else -1) > 0
    radius = re.search(r"\d+(?:\.\d+)?", relation)
    near = _distance(item, anchor) <= (float(radius[0]) if radius else _NEAR_METRES)
    return near and not _stands_under(item, anchor)
