"""The values that a request's English wording gives: its numbers, colours, shapes, directions and fields.

The model chooses the actions, but only these may fill them. Left free, a small model makes up coordinates for "above
the crate", and a mass for "twice as tall".
"""

import re
from collections.abc import Iterable
from functools import cached_property

from pie_llm.compact_mode.scene import colors
from pie_llm.compact_mode.words import CARDINALS, numbers_in, stems_of, triples_in, without_triples, words_of

PLACES = {
    "on": r"on(?! (the |its )?([xyz]|left|right)\b)|onto|atop|upon|top",
    "above": r"above|over|overhead",
    "below": r"below|under(?! (\w+ ){0,3}(group|parent|empty))|beneath|underneath",
    "beside": r"beside|next|near|nearby|alongside|adjacent|close|by the|against",
    "behind": r"behind",
    "front_of": r"in front",
    "left_of": r"left (side )?of",
    "right_of": r"right (side )?of",
    "between": r"between|halfway|midway",
    "toward": r"towards?|closer|nearer",
    "away_from": r"away|further from|farther from",
    "left": r"left(wards?)?",
    "right": r"right(wards?)?(?! (on|above|next|beside|behind|in|at|under|below|now|over))",
    "up": r"up(wards?)?|raise|lift|higher|elevate|hoist|rise",
    "down": r"down(wards?)?|lower|drop|sink",
    "forward": r"forwards?|ahead|forth",
    "back": r"back(wards?)?",
    **{side: rf"{side}(wards?)?" for side in ("north", "south", "east", "west")},
    **{key: key[-1] for key in ("x", "z", "dx", "dy", "dz")},
    "y": r"y|height|altitude|elevation",
}
"""For each key that says where, the words that it stands for."""
KINDS = {
    "cube": r"cub(e|oid)|box(e)?|block|brick",
    "sphere": r"sphere|ball|orb|globe",
    "cylinder": r"cylinder|pillar|column|pole|tube",
    "capsule": r"capsule|pill",
    "plane": r"plane",
    "quad": r"quad",
    "light": r"(?<!spot )(?<!directional )(light|lamp)",
    "spotlight": r"spot ?light",
    "directional light": r"directional|sun(light)?",
    "camera": r"camera",
    "text": r"text|label",
    "empty": r"empty|group",
}
FIELDS = {
    "intensity": r"bright\w*|dim\w*|darke\w+|stronger|weaker",
    "mass": r"weigh\w*|heav\w+|kg|kilo\w*",
    "speed": r"fast\w*|slow\w*|quick\w*",
    "restitution": r"bounc\w+",
    "metallic": r"metal|shiny",
    "roughness": r"rough\w*|smooth\w*|matte|glossy|shiny",
    "friction": r"slipp\w+",
    "emissive": r"glow\w*|emi\w+",
    "fov": r"field of view",
    "text": r"says?|reads?|label|display",
    "physics": r"rigid ?body|falls?|gravity|dynamic|physical",
    "collider": r"colli\w+|solid",
}
"""Other words for a field than its own name."""
ATTRIBUTES = {
    "position": r"where|position|locat\w+|coordinates|placed",
    **{axis: axis for axis in "xz"},
    "y": r"y|how high|altitude|elevation",
    "rotation": r"rotat\w+|angle|facing|orientation|turned",
    "scale": r"scaled?",
    "size": r"size|big|large|small|long|dimensions",
    "height": r"tall|height|high",
    "width": r"wide|width",
    "depth": r"deep|depth|thick",
    "color": r"colou?r(ed)?|painted|red|green|blue|yellow|white|black",
    "shape": r"shape|kind|type|primitive",
    "tags": r"tags?|tagged",
    "parent": r"parent\w*|attached|belong|child of",
    "children": r"child(ren)?|inside|in the|under|parts|contains?",
    "visible": r"(in)?visible|hidden|(in)?active|enabled|shown",
    "components": r"components?",
}
"""For each thing that can be asked about an object, the words that ask it."""
_DIMENSIONS = {
    "height": r"(as|m|met(er|re)s?|units?|\d) ?(tall|high)|taller|shorter|height|vertically",
    "width": r"wide|wider|widen|narrower|width",
    "depth": r"deep|deeper|depth",
    "length": r"(as|m|met(er|re)s?|units?|\d) ?long|longer|length",
    **{
        axis: rf"(along|on|in|around|about) (the |its )?{axis}|{axis}[- ](axis|scale|rotation|direction)"
        for axis in "xyz"
    },
}
_SIDE_AS_A_NAME = re.compile(r"(?<!to )(?<!on )\bthe (left|right|top|back|lower|north|south|east|west) (?!of|side)\w+")
_BETWEEN_CLAUSES = re.compile(r"[,;.]? (?:and then|and|then) |[;.] |, (?=[a-z])")
_AMOUNTS = {
    **CARDINALS,
    "twice": 2,
    "double": 2,
    "doubled": 2,
    "triple": 3,
    "thrice": 3,
    "quadruple": 4,
    "couple": 2,
    "pair": 2,
    "half": 0.5,
    "halve": 0.5,
    "quarter": 0.25,
    "dozen": 12,
    "twenty": 20,
    "thirty": 30,
    "fifty": 50,
    "ninety": 90,
    "hundred": 100,
    "zero": 0,
}


class Wording:
    """A request's text, and the values that can be read from it."""

    def __init__(self, text: str, names: Iterable[str] = ()) -> None:
        """Words that are part of one of `names`, as in "Coin 2" or "Left Wall", give no value."""
        text = self._whole = re.sub(r"\b(what|where|who|how)'?s\b", r"\1 is", text.casefold())
        for name in sorted((each.casefold() for each in names if len(words_of(each)) > 1), key=len, reverse=True):
            if name in text:
                text = re.sub(rf"(?<!\w){re.escape(name)}(?![\w.,]\d|\w)", "thing", text)
        self._text = text

    def has(self, pattern: str) -> bool:
        return bool(re.search(rf"(?<![a-z_])(?:{pattern})(?![a-z])", self._text))

    @cached_property
    def triples(self) -> list[list[float]]:
        return triples_in(self._whole)

    @cached_property
    def numbers(self) -> list[float]:
        """Apart from coordinates. "One" counts only before a unit or at an end, unlike that of "the red one"."""
        text = re.sub(r"#\w+|\b3d\b|(the|this|that|which|each|every) (\w+ )?one\b", "", without_triples(self._text))
        found = [*numbers_in(text), *(_AMOUNTS[word] for word in words_of(text) if word in _AMOUNTS)]
        found += [1] if self.has(r"(?<!half )(a|an) (met(er|re)|unit|step)") else []
        found += [each + 0.5 for each in found if self.has("and a half")]
        if self.has(r"cm|centimet(er|re)s?"):
            found += [each / 100 for each in found]
        return found

    @cached_property
    def colors(self) -> list[str]:
        words = words_of(self._whole)
        joined = ["".join(words[at : at + length]) for length in (2, 1) for at in range(len(words))]
        found = re.findall(r"#[0-9a-f]{3,8}\b", self._whole)
        found += [word for each in joined if (word := each.replace("golden", "gold")) in colors.NAMES]
        for triple in self.triples if self.has("rgb|colou?r") else ():
            if 0 <= min(triple) <= max(triple) <= 255:
                found.append("#" + bytes(round(each * (255 if max(triple) <= 1 else 1)) for each in triple).hex())
        shaded = {each.removeprefix(shade) for each in found for shade in ("dark", "light") if each.startswith(shade)}
        return [each for each in found if each not in shaded]

    @cached_property
    def places(self) -> list[str]:
        apart_from_names = Wording(_SIDE_AS_A_NAME.sub("", self._text))
        found = [key for key, words in PLACES.items() if apart_from_names.has(words)]
        absolute = self.has(r"[xyz] ?=|to( be)? -?[\d.]+|at [xyz]|set|should be|height|altitude")
        absolute = absolute and not self.has(r"by|[-+]=")
        return [key for key in found if key not in (("dx", "dy", "dz") if absolute else ("x", "y", "z"))]

    @cached_property
    def kinds(self) -> list[str]:
        """Of things that are new: "a ball", but not "the ball"."""
        text = re.sub(
            r"\b(the|this|that|its|my|all|every|each)( (?!an?\b|into\b|to\b|and\b|with\b)\w+){1,2}", "", self._text
        )
        return [kind for kind, words in KINDS.items() if re.search(rf"\b({words})s?\b(?! (blue|green|gr[ae]y))", text)]

    @cached_property
    def dimensions(self) -> list[str]:
        return [key for key, words in _DIMENSIONS.items() if self.has(words)]

    @cached_property
    def clauses(self) -> list[str]:
        return [each for each in _BETWEEN_CLAUSES.split(self._whole) if each.strip()]

    def names_field(self, field: str) -> bool:
        return {*stems_of(field)} <= {*stems_of(self._text)} or (field in FIELDS and self.has(FIELDS[field]))

    @property
    def kind_asked_about(self) -> str | None:
        """The noun of a question such as "which shell is nearest?"."""
        match = re.search(r"\b(?:which|what) (?:of the )?(\w+) (?:is|are|has|have)\b", self._text)
        return match[1] if match else None

    @property
    def multiplies(self) -> bool:
        return self.has(r"times|twice|thrice|double|triple|quadruple|halve|half(?! an? )|quarter|factor|\d ?x|x ?\d")

    @property
    def lessens(self) -> bool:
        less = r"smaller|shrink|less|reduce|decrease|down|lower|shorter|narrower|thinner|dim\w*|darke\w+|slow\w*|weaker"
        wish = Wording(re.sub(r"\btoo \w+", "", self._text))  # "Too dim" asks for more.
        more = r"bigger|larger|taller|wider|bright\w+|faster|heavier|up|more|grow|enlarge|increase"
        too_much = self.has(r"too (big|large|tall|high|wide|long|bright|fast|heavy)") and not wish.has(more)
        return wish.has(f"{less}|lighter|halve") or too_much or (wish.has("tiny|small") and not wish.has(more))

    @property
    def has_something_new(self) -> bool:
        """As "a ball" or "three crates" has, but not "a bit"."""
        measures = r"bit|little|tad|touch|lot|met(er|re)s?|m|units?|steps?|degrees?|times|half|quarter|child|factor"
        text = without_triples(self._text)
        counted = rf"\b(an?|another|some|new|\d+|{'|'.join(CARDINALS)}) (?!({measures}|to|on|in|up|down|and)\b)[a-z]"
        bare = not self.has("the|it|them|this|these") and bool(self.kinds)
        asked = self.has(r"create|add|spawn|insert|build|generate|another")
        if self.kinds:
            return (asked or bare or bool(re.search(counted, text))) and not self.has(r"into an?")
        return asked or (
            self.has(r"(make|put|place|drop|need|want|like|give)( me)? (an?|\d+)") and bool(re.search(counted, text))
        )

    @property
    def most_new_things(self) -> int:
        """How many times it could be right to create something."""
        return len(re.findall(r"\b(an?|another|and|some)\b|,", without_triples(self._text))) + int(
            max([1, *self.numbers])
        )

    @property
    def is_about_something_new(self) -> bool:
        """It has one clause, and no existing object comes before the new one, as in "put a ball on the table"."""
        start = re.split(r"\b(?:the|it|this|that|them|these|those|thing|into)\b", self._text)[0]
        counted = Wording(start).has(rf"an?|another|some|\d+ [a-z]+|{'|'.join(CARDINALS)}")
        return counted and bool(Wording(start).kinds) and not self.has("move|and|then")

    @property
    def only_asks(self) -> bool:
        suggestion = r"(what|how) about|why (not|don)|what if|is it possible|is there a way|are you able"
        question = r"\W*(and |so |ok,? )?(wh?at|wh?ich|where?|who|how|is|are|does|has|(do|did|have) (we|i)|count|list"
        question += r"|(can you |could you )?tell me|do you know|\w+ of the( \w+){1,2}\?)(?!\w)"
        return bool(re.match(question, self._text)) and not self.has(suggestion) and "? " not in self._text
