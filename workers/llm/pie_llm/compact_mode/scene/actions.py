"""The flat actions that a model may answer one request with. An action's first key is its verb."""

import re

from pie_contracts import JsonObject
from pie_llm.compact_mode.scene import colors, fields, placement, questions
from pie_llm.compact_mode.scene.level import SIZES, LevelView
from pie_llm.compact_mode.scene.wording import ATTRIBUTES, Wording
from pie_llm.compact_mode.schema import NUMBER, SWITCH, TEXT, form, one_of

QUESTIONS = ("count", "exists", "find", "get", "distance", "compare")
OTHER_WORDS_FOR_SCALE = ("shrink", "shorten", "resize", "decrease")
"""A model that begins to copy one of these would be forced on to "show", "rename" or "delete"."""
_PART_OF_AN_OBJECT = (
    r"(collider|physics|rigid ?body|controller|gravity|tags?|component) (from|off|of|on)|s (collider|physics|tag)"
)
_OBJECT_KEYS = (*placement.RELATIONS, "at", "with", "like", "face", "parent")
_MAX_NAME_WORDS = 5
_PICKS = r"which|who|list|\w{3,}est|what (is|are) (on|in|inside|under|near|next)|what (things|objects)"
_ASKING = r"what|which|where|how|who|tell|show|list|count|find|know|check|describe|any|\w*\?"
_SIZE_TRIPLE = r"\d ?(by|x) ?[\d.]+|(size|scale)d? (of |to )?\(?[\d.]+"
_UNSPACED_SCRIPT = re.compile("[\u0e00-\u0e7f\u3040-\u9fff\uac00-\ud7af]")


class Forms:
    """The actions' schemas, with only the keys that the request has values for. `typed` is it before translation."""

    def __init__(self, wording: Wording, typed: str, level: LevelView) -> None:
        self._wording = wording
        self._typed = typed
        self._fields = {name: each for name, each in fields.schemas(level).items() if wording.names_field(name)}
        self._switches = [name for name in fields.SWITCHES if wording.names_field(name)]
        self._number = self._amounts(1, -1)
        self._vector: JsonObject = {"enum": wording.triples} if wording.triples else {}

    def questions(self) -> list[JsonObject]:
        wording, has = self._wording, self._wording.has
        if not (wording.only_asks or has(_ASKING)):
            return []
        named = [key for key, words in ATTRIBUTES.items() if has(words)]
        everything = ["everything"] if has(r"about|describe|inspect|details?|info\w*|properties") else []
        attributes = [*self._switches, *self._fields, *named] or everything
        counts, measures = has(r"how many|count|number of"), has(r"how (far|close)|distance|apart")
        picks = has(_PICKS) or not (attributes or counts or measures or has("(is|are) there"))
        forms = [
            counts and form({"count": TEXT}),
            measures and form({"distance": TEXT, "to": TEXT}),
            picks and form({"find": TEXT}),
            has(r"there|exists?|have|any|contain|got") and not counts and form({"exists": TEXT}),
            attributes and form({"get": one_of(attributes), "of": TEXT}),
            has(r"or|than|compare") and form({"compare": TEXT, "with": TEXT, "which": one_of(questions.COMPARATIVES)}),
        ]
        return [each for each in forms if each]

    def edits(self, prefabs: list[str]) -> list[JsonObject]:
        has = self._wording.has
        places, about_existing = self._place("to"), not self._wording.is_about_something_new
        moves = about_existing and (places or has("(?<!n't )(?<!not )move"))
        copies = about_existing or has(r"cop\w+|dup\w+|clon\w+|another|more|same")
        forms = [
            self._create(prefabs),
            copies and form({"duplicate": TEXT}, self._new()),
            moves and form({"move": TEXT}, places),
            self._rotate(),
            *(self._scale(verb) for verb in ("scale", *filter(has, OTHER_WORDS_FOR_SCALE))),
            self._color(),
            (settings := self._settings()) and form({"set": TEXT}, settings),
            not has(_PART_OF_AN_OBJECT) and form({"delete": TEXT}),
            *(form({verb: TEXT}) for verb in ("hide", "show", "detach")),
            has(r"\w*name\w*|call\w*|label\w*|title\w*") and form({"rename": TEXT, "to": self._name()}),
            has(r"child\w*|\w*parent\w*|attach\w*|under|group\w*|in|into|inside|part|nest")
            and form({"attach": TEXT, "to": TEXT}),
            form({"swap": TEXT, "with": TEXT}),
            has(r"tag\w*|mark\w*|label\w*|flag\w*") and form({"tag": TEXT, "as": self._name()}),
            form({"untag": TEXT}, {"as": TEXT}),
        ]
        return [each for each in forms if each]

    def _amounts(self, *factors: float) -> JsonObject:
        """With none in the request, as in "a bit to the left", the amount is the model's."""
        values = [round(abs(each) * factor, 6) for each in self._wording.numbers for factor in factors]
        return one_of(int(each) if each % 1 == 0 else each for each in values) if values else NUMBER

    def _place(self, spot: str) -> JsonObject:
        places = self._wording.places
        keys: JsonObject = {key: TEXT if key in placement.RELATIONS else self._number for key in places}
        keys |= {key: self._amounts(1) for key in places if key in placement.STEPS and not key.startswith("d")}
        if "between" in places:
            keys["between"] = {"type": "array", "items": TEXT, "minItems": 1, "maxItems": 2}
        if self._wording.numbers and {*places} & {*placement.RELATIONS}:
            keys["by"] = self._amounts(1)
        if self._vector:
            keys |= dict.fromkeys([spot, *["by"] * self._wording.has("by|offset")], self._vector)
        elif self._wording.has(
            r"(to|at|in) the (world'?s? )?(origin|cent(er|re)|middle)(?! of the (?!level|scene|map))|origin"
        ):
            keys[spot] = {"enum": ["origin"]}
        elif not places and self._wording.has(
            r"(?<!child )(?<!parent )(?<!look )(to|at|where|in|inside) (the|it|thing)|position|spot"
        ):
            keys[spot] = TEXT
        return keys

    def _new(self) -> JsonObject:
        wording, has = self._wording, self._wording.has
        counts = [int(each) for each in wording.numbers if each >= 1 and each % 1 == 0]
        keys = {
            "name": has(r"\w*name\w*|call\w*|as") and self._name(),
            "color": wording.colors and one_of(wording.colors),
            "count": (counts and {"enum": counts}) or (has("some|few|several") and {"enum": [3]}),
            "apart": wording.numbers
            and has(r"apart|spac\w+|gaps?|every|from (each|one|cent\w+)|between (them|each)")
            and self._amounts(1),
            "circle": has("circle|ring") and self._amounts(1),
        }
        return {key: each for key, each in keys.items() if each} | self._place("at")

    def _create(self, prefabs: list[str]) -> JsonObject | None:
        wording, has = self._wording, self._wording.has
        if not prefabs and (not wording.has_something_new or (not wording.kinds and (self._switches or self._fields))):
            return None
        sized = has(
            r"size|scale|big|large|huge|giant|small|little|tiny|across|diameter|\d ?(m|met(er|re))|\d (by|x) \d"
        )
        keys: JsonObject = {
            "name": self._name() if has(r"\w*name\w*|call\w*") else not wording.kinds and TEXT,
            "size": sized
            and (self._vector if self._vector and not wording.numbers and has(_SIZE_TRIPLE) else self._amounts(1)),
            **{key: self._amounts(1) for key in wording.dimensions if key in ("width", "height", "depth")},
            **{key: self._number for key in ("intensity", "mass") if key in self._fields},
            "text": "text" in wording.kinds and TEXT,
            "tag": has(r"tag\w*") and self._name(),
            "parent": has(r"child\w*|\w*parent\w*|inside|under") and TEXT,
            "physics": "physics" in self._switches and SWITCH,
        }
        kinds = [*(wording.kinds or ([] if prefabs else SIZES)), *prefabs]
        return form({"create": one_of(kinds)}, self._new() | {key: each for key, each in keys.items() if each})

    def _rotate(self) -> JsonObject | None:
        wording, has = self._wording, self._wording.has
        turns = has(r"(half|quarter|full)( a)?[- ](turn|way)|halfway") or not wording.numbers
        keys = {
            "degrees": not (self._vector or has("into")) and ({"enum": [15, 45, 90, 180]} if turns else self._number),
            "axis": (axes := [key for key in wording.dimensions if key in "xyz"]) and one_of(axes),
            "to": self._vector or (has("reset|straighten") and {"enum": [0]}) or (has(r"to -?\d+") and self._number),
            "face": has(r"fac(es?|ing)|look\w*|point|aim|towards?") and TEXT,
        }
        if keys["face"] and not wording.numbers:
            return form({"rotate": TEXT, "face": TEXT})
        return form({"rotate": TEXT}, {key: each for key, each in keys.items() if each}) if any(keys.values()) else None

    def _scale(self, verb: str) -> JsonObject:
        """What the number means, and which way it goes, is read from the wording afterwards."""
        along = self._wording.dimensions
        keys = {"times": self._amounts(1), "to": self._vector, "along": along and one_of(along)}
        if self._vector and not self._wording.numbers:
            return form({verb: TEXT, "to": self._vector})
        return form({verb: TEXT}, {key: each for key, each in keys.items() if each})

    def _color(self) -> JsonObject | None:
        has = self._wording.has
        named = [*self._wording.colors, *filter(has, colors.SHADES)]
        if not (named or has(r"\w*colou?r\w*|\w*paint\w*|tint|dye|match")):
            return None
        copies = has(r"same|like|match\w*|as|of")
        to = {"to": one_of(named or colors.NAMES)} if named or not copies else {}
        return form({"color": TEXT}, to | ({"like": TEXT} if copies else {}))

    def _settings(self) -> JsonObject:
        wording = self._wording
        settings = {name: self._number if each == NUMBER else each for name, each in self._fields.items()}
        settings |= {key: one_of(wording.colors or ["white"]) for key in ("emissive", "background") if key in settings}
        settings |= dict.fromkeys(self._switches, SWITCH)
        if shapes := [kind for kind in wording.kinds if kind in SIZES and wording.has("into|to|shape|make|be|become")]:
            settings["shape"] = one_of(shapes)
        return settings | ({"layer": self._number} if wording.has("layer") else {})

    def _name(self) -> JsonObject:
        """A run of the user's own words, since a model would translate a name too."""
        if _UNSPACED_SCRIPT.search(self._typed):
            return TEXT
        words = list(re.finditer(r"\w(?:[\w'.-]*\w)?", self._typed))
        runs = ((first, last) for at, first in enumerate(words) for last in words[at : at + _MAX_NAME_WORDS])
        names = [self._typed[first.start() : last.end()] for first, last in runs]
        return one_of(spelling for name in names for spelling in (name, name[0].upper() + name[1:])) if names else TEXT


def phrases_of(action: JsonObject) -> list[str]:
    """The words in it that stand for objects."""
    verb = next(iter(action))
    if verb == "cannot" or isinstance(action[verb], dict):  # The second is a tool's call.
        return []
    keys = [*([verb] if verb not in ("create", "get") else ()), *_OBJECT_KEYS]
    keys += ["to"] if verb in ("move", "attach", "distance") else []
    values = (value if isinstance(value, list) else [value] for value in map(action.get, keys))
    return [each for value in values for each in value if isinstance(each, str)]
