"""From a skill's file to its name, description and audience."""

import re
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import TypeVar, get_args

from pie_contracts.agent.context import Delivery, Skill
from pie_contracts.errors import did_you_mean
from pie_files.context import front_matter
from pie_files.context.front_matter import MarkdownFile
from pie_files.context.markdown import decode, file_error
from pie_host_project.home import pie_home
from pie_host_storage.paths import real

T = TypeVar("T")

ENTRY = "SKILL.md"

_DELIVERIES: dict[str, Delivery] = {delivery: delivery for delivery in get_args(Delivery)}
_SWITCHES = {"true": True, "yes": True, "false": False, "no": False}
_UNPRINTABLE = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff]")


@dataclass(frozen=True)
class SkillFile:
    """A skill with the file that it was parsed from."""

    skill: Skill
    document: MarkdownFile
    described: bool
    """False if the description was borrowed from the body."""
    marked: bool
    """It has a `pie-delivery`."""


def has_own_folder(entry: Path) -> bool:
    return entry.name.lower() == ENTRY.lower()


def guarded_folders(*places: Path) -> set[Path]:
    """The real folders that hold the user's home, the host's, or one of these places."""
    return {folder for place in map(real, (*places, pie_home(), Path.home())) for folder in (place, *place.parents)}


def owns_its_folder(entry: Path, guarded: set[Path]) -> bool:
    """Not so for a stray SKILL.md in one of the `guarded_folders`."""
    return has_own_folder(entry) and real(entry.parent) not in guarded


def name_by_place(entry: Path) -> str:
    return entry.parent.name if has_own_folder(entry) else entry.stem


@lru_cache(maxsize=512)
def parse_skill(data: bytes, entry: Path) -> SkillFile:
    if _UNPRINTABLE.search(str(entry)):
        raise file_error(entry, None, "its path has a character that cannot be shown to a model. Rename it.")
    document = front_matter.split(decode(data, entry), entry)
    description = _text(document, "description")
    if not (summary := description or _opening_line(document.body)):
        raise file_error(entry, 1, "the skill is empty. Give it a `description` and instructions.")
    skill = Skill(
        name=_text(document, "name") or name_by_place(entry),
        description=summary,
        entry=str(entry),
        base_dir=str(entry.parent),
        delivery=_choice(document, "pie-delivery", _DELIVERIES, "all"),
        in_prompt=_choice(document, "pie-prompt", _SWITCHES, True)
        and not _choice(document, "disable-model-invocation", _SWITCHES, False),
        needs=_text(document, "pie-needs") or None,
    )
    return SkillFile(skill, document, described=bool(description), marked=bool(_text(document, "pie-delivery")))


def _one_line(text: str) -> str:
    return " ".join(_UNPRINTABLE.sub(" ", text).split())


def _text(document: MarkdownFile, key: str) -> str:
    return _one_line(field.value) if (field := document.get(key)) else ""


def _opening_line(body: str) -> str:
    """The first line of prose, or else the first heading."""
    lines = [line for line in map(_one_line, body.split("\n")) if line.strip("# ")]
    return min(lines, key=lambda line: line.startswith("#"), default="").lstrip("# ")


def _choice(document: MarkdownFile, key: str, choices: dict[str, T], default: T) -> T:
    """A wrong value is refused, since a guess could hand an author's skill to the players."""
    if not (field := document.get(key)) or not (given := _one_line(field.value).lower()):
        return default
    if given not in choices:
        cause = f'`{key}` is "{given:.60}", and must be one of {", ".join(choices)}.{did_you_mean(given, choices)}'
        raise file_error(document.path, field.line, cause)
    return choices[given]
