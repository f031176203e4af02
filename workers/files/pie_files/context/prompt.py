"""The project's sections of the system prompt."""

import os
from pathlib import Path

from pie_contracts import PieError
from pie_contracts.agent.context import GetPromptContext, PromptContext, Skill
from pie_contracts.bus.wire import OWNER
from pie_contracts.wording import listing
from pie_files.context.markdown import decode, file_error, read_bytes
from pie_files.context.player_prompt import MAX_NAMED, SkillsSection, fit_skills
from pie_files.context.player_skills import player_skills
from pie_files.context.skill_search import SkillSearch
from pie_host_storage.paths import real

MAX_AGENTS_CHARACTERS = 64_000
MAX_FIELD_CHARACTERS = 2_000

_SKILLS_HEADING = """\
# Skills

When a task fits a description below, read that skill's entry with read_file before you begin. \
Relative paths in a skill start from the entry's folder.
"""


def build_context(project: Path, wanted: GetPromptContext, role: str) -> PromptContext:
    search = SkillSearch(project)
    notes: list[str] = []
    sections = [search.settings.system_prompt.strip()]
    if wanted.context_files and role == OWNER:  # It is the authors' file, and a player could get it recited.
        try:
            sections.append(_agents_section(project))
        except PieError as error:
            search.problems.append(error.message)
    if wanted.skills and role == OWNER:
        sections.append(_index([skill for skill in authors_skills(search) if _is_wanted(skill, wanted)]))
    elif wanted.skills:
        shipped = [each for each in player_skills(search) if _is_wanted(each.skill, wanted)]
        fitted = fit_skills(shipped, can_read="read_file" in wanted.tools)
        sections.append(fitted.section())
        notes = _notes(fitted, search)
    return PromptContext(
        sections=[section for section in sections if section], problems=search.problems, notes=notes or None
    )


def authors_skills(search: SkillSearch) -> list[Skill]:
    """Those that an author's model may be told of."""
    return [skill for skill in search.skills().skills if skill.in_prompt and skill.delivery != "player-only"]


def _is_wanted(skill: Skill, wanted: GetPromptContext) -> bool:
    return skill.in_prompt and skill.needs in (None, *wanted.tools)


def _notes(fitted: SkillsSection, search: SkillSearch) -> list[str]:
    """Nothing, if every skill says whom it is for and all of them fit."""
    given = [name for name, skill in search.unmarked.items() if skill.delivery == "all"]
    kept = [name for name in search.unmarked if name not in given]
    parts = [fitted.summary()]
    if given:
        parts.append(f"These have no `pie-delivery`, so players can read them: {listing(given, most=MAX_NAMED)}.")
        parts.append("Give each `pie-delivery: editor-only` if it is only yours, or else `all`.")
    if kept:
        parts.append(f"These have no `pie-delivery`, and are taken for your own: {listing(kept, most=MAX_NAMED)}.")
        parts.append("Players get one once it has `pie-delivery: all`.")
    return [" ".join(parts)] if search.unmarked or fitted.is_cut else []


def _agents_section(project: Path) -> str:
    path = project / "AGENTS.md"
    if not os.path.lexists(path):
        return ""
    if path.is_symlink() and not real(path).is_relative_to(real(project)):  # A clone could aim it at the user's keys.
        raise file_error(path, None, "it is a link that leads outside the project. Replace it with a copy.")
    text = decode(read_bytes(path), path).strip()
    if len(text) > MAX_AGENTS_CHARACTERS:
        text = text[:MAX_AGENTS_CHARACTERS] + "\n\n[The file is cut here. Read the rest with read_file.]"
    return text and f"# Project instructions\n\nFrom {path}:\n\n{text}"


def _index(skills: list[Skill]) -> str:
    """No value holds a line break and nothing closes the list, so a skill's text cannot forge an item or end it."""
    items = [
        f"- name: {_bounded(skill.name)}\n  description: {_bounded(skill.description)}\n  entry: {skill.entry}"
        for skill in skills
    ]
    return "\n".join([_SKILLS_HEADING, *items]) if items else ""


def _bounded(text: str) -> str:
    return text if len(text) <= MAX_FIELD_CHARACTERS else f"{text[:MAX_FIELD_CHARACTERS]} [cut]"
