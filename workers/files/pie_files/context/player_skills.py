"""The skills that players get, under pie-skill/. A project in development gives them what its bundle would."""

import re
import shutil
from dataclasses import dataclass
from pathlib import Path

from pie_contracts import PieError
from pie_contracts.agent.context import Skill
from pie_files.context.bundle_file import Bundle, read_bundle
from pie_files.context.markdown import located
from pie_files.context.packing import SKILL_NAME, Withheld, pack_skill
from pie_files.context.skill import ENTRY, parse_skill
from pie_files.context.skill_search import SkillSearch
from pie_host_storage.atomic import private_folder, writing

SKILLS = "pie-skill"


@dataclass(frozen=True)
class PlayerSkill:
    """A skill that players get, with its files. `marked` is whether it has a `pie-delivery`."""

    skill: Skill
    body: str
    files: dict[str, bytes]
    marked: bool


def player_skills(search: SkillSearch, found: list[Skill] | None = None) -> list[PlayerSkill]:
    """A skill that is in files overrides the bundle's of that name, even if players are then left with neither.

    `found` are the search's skills, if it has been run.
    """
    try:
        bundle = dict(read_bundle(search.project))
    except PieError as error:
        bundle = {}
        search.problems.append(error.message)
    withheld = Withheld(search.project)
    for skill in search.skills().skills if found is None else found:
        bundle.pop(skill.name, None)
        if skill.delivery == "editor-only":
            continue
        packed = pack_skill(Path(skill.entry), withheld)
        if not re.fullmatch(SKILL_NAME, skill.name):
            packed.faults.append(located(skill.entry, None, "its name is not portable. Use letters, digits and `-`."))
        search.problems += [f'Players do not get the skill "{skill.name}". {fault}' for fault in packed.faults]
        if not packed.faults:
            bundle[skill.name] = packed.files
    return unbundled(bundle, search)


def unbundled(bundle: Bundle, search: SkillSearch) -> list[PlayerSkill]:
    shipped = []
    for name, files in sorted(bundle.items()):
        try:
            file = parse_skill(files[ENTRY], Path(SKILLS, name, ENTRY))
        except PieError as error:
            search.problems.append(error.message)
            continue
        place = {"name": name, "entry": f"{SKILLS}/{name}/{ENTRY}", "base_dir": f"{SKILLS}/{name}"}
        shipped.append(PlayerSkill(file.skill.model_copy(update=place), file.document.body.strip(), files, file.marked))
    return shipped


class UnpackedSkills:
    """A copy of pie-skill/ on disk, so that the file tools, ripgrep included, treat it as they do any folder."""

    def __init__(self, project: Path, folder: Path) -> None:
        self._project = project
        self._folder = folder
        self._files: dict[str, bytes] | None = None

    def refreshed(self) -> Path:
        """The folder that holds pie-skill/."""
        skills = player_skills(SkillSearch(self._project))
        files = {f"{each.skill.base_dir}/{name}": data for each in skills for name, data in each.files.items()}
        if files != self._files:
            self._files = None
            shutil.rmtree(self._folder, ignore_errors=True)
            with writing(Path(SKILLS)):
                private_folder(self._folder / SKILLS)
                for name, data in files.items():
                    private_folder((self._folder / name).parent)
                    (self._folder / name).write_bytes(data)
            self._files = files
        return self._folder
