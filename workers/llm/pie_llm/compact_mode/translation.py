"""A request in English, and in the level's own words.

A small model translates far better when that is all it is asked. Shown the level's names, it puts one of them for any
word that it does not know, so it is not shown them.
"""

import re

from pie_contracts.workers.llm import Complete
from pie_llm.compact_mode.asking import ModelAsker
from pie_llm.compact_mode.prompt import as_messages, from_user
from pie_llm.compact_mode.scene.level import LevelView
from pie_llm.compact_mode.scene.selectors import can_describe
from pie_llm.compact_mode.words import is_plural, plain, stem

_INSTRUCTIONS = (
    "Translate the user's request about a 3D level into plain English, word for word. Keep names and numbers."
)
_EXAMPLES = as_messages(
    {
        "Heb die Ziege zwei Meter an": "Raise the goat 2 meters",
        "Borra el dragón": "Delete the dragon",
        "Blende den Brunnen aus": "Hide the well",
        "把火把藏起来": "Hide the torch",
        "Combien de tonneaux y a-t-il ?": "How many barrels are there?",
        "Поставь синий шар в (1, 0, 2)": "Put a blue ball at (1, 0, 2)",
        "pinta a cabra de preto e apaga o poço": "Paint the goat black and delete the well",
    }
)
_SYNONYMS = (
    "crate box, floor ground, sofa couch, fridge refrigerator, rock stone boulder, barrel keg cask drum, bucket pail, "
    "enemy foe opponent, player hero, lamp lantern, pillar column, chicken hen, cart wagon, carpet rug, bush shrub, "
    "tv television, bike bicycle, car automobile, bookshelf bookcase, spaceship spacecraft"
)
_TRANSLATIONS_MIX_UP = (
    "crate box chest trunk, floor ground soil terrain, table desk, chair stool, chair armchair, lamp lantern torch "
    "flashlight, streetlight lamppost lamp, ball sphere balloon, house hut cabin cottage, hut shed, barn granary, "
    "door gate, boat ship, cup mug glass, vase pot jar, gem jewel, wardrobe closet cabinet cupboard, shelf bookshelf, "
    "player character, cake pie, well fountain, sign signpost, pond lake, guard guardian, bench bank, campfire bonfire"
)


async def translated(request: str, asker: ModelAsker) -> str:
    """If the model is unsure of its translation, the request is returned as it is."""
    question = Complete(system=_INSTRUCTIONS, messages=[*_EXAMPLES, from_user(request)])
    return plain(await asker.line(question, len(_EXAMPLES))) or request


def in_the_levels_words(request: str, level: LevelView, *, was_translated: bool) -> str:
    """With "the crate" for "the box", if the level has a crate and no box.

    A translation also adds words, as in "the treasure chest". One that describes nothing in the level is left out.
    """
    names = {each for item in level for each in item.name_stems}
    groups = [group.split() for group in (_SYNONYMS + f", {_TRANSLATIONS_MIX_UP}" * was_translated).split(", ")]

    def renamed(match: re.Match[str]) -> str:
        word = stem(match[0].casefold())
        is_new = re.search(
            r"(?i)\b(an?|\d+|two|three|four|five|named|called|to)( (?!the)\w+)? $", request[: match.start()]
        )
        if word in names or is_new:
            return match[0]
        others = (each for group in groups if word in map(stem, group) for each in group if stem(each) in names)
        other = next(others, None)
        return other + "s" * is_plural(match[0]) if other else match[0]

    def shortened(match: re.Match[str]) -> str:
        added = not can_describe(match[2].casefold(), level) and stem(match[3].casefold()) in names
        return f"{match[1]} {match[3]}" if added and was_translated else match[0]

    return re.sub(r"\b([Tt]he) ([A-Za-z]+) ([A-Za-z]+)", shortened, re.sub(r"[A-Za-z]+", renamed, request))
