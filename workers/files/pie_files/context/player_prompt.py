"""The skills' section of a player's prompt, which is bounded, and a summary of it for the developer."""

from dataclasses import dataclass, field

from pie_contracts.wording import listing
from pie_files.context.player_skills import PlayerSkill
from pie_files.context.skill import ENTRY

MAX_WHOLE_CHARACTERS = 16_000
MAX_INDEX_CHARACTERS = 4_000
_DESCRIPTION_CHARACTERS = 300
MAX_NAMED = 30

_HEADING = "# Skills\n\nEach skill below holds instructions for one kind of task. Follow those that fit."
_INDEX_HEADING = "## More skills\n\nWhen a task fits one of these, read its file with read_file before you begin."


@dataclass
class SkillsSection:
    """The skills of a player's prompt, by name: given whole, only listed, or left out."""

    whole: dict[str, str] = field(default_factory=dict)
    listed: dict[str, str] = field(default_factory=dict)
    left_out: list[str] = field(default_factory=list)

    def section(self) -> str:
        parts = [self.whole[name] for name in sorted(self.whole)]
        if self.listed:
            parts.append("\n".join([_INDEX_HEADING, "", *(self.listed[name] for name in sorted(self.listed))]))
        return "\n\n".join([_HEADING, *parts]) if parts else ""

    @property
    def is_cut(self) -> bool:
        return bool(self.listed or self.left_out)

    def summary(self) -> str:
        parts = [f"A player's prompt has {len(self.section()):,} characters of skills."]
        for lead, names in (
            ("Whole", self.whole),
            ("Only listed, for read_file", self.listed),
            ("Left out", self.left_out),
        ):
            if names:
                parts.append(f"{lead}: {listing(sorted(names), most=MAX_NAMED)}.")
        if self.is_cut:
            parts.append(f"There is room for {MAX_WHOLE_CHARACTERS:,} characters of whole ones, `player-only` first.")
        return " ".join(parts)


def fit_skills(skills: list[PlayerSkill], *, can_read: bool) -> SkillsSection:
    """Those that say that they are for players come first, and then the shortest."""
    fitted, room, index_room = SkillsSection(), MAX_WHOLE_CHARACTERS, MAX_INDEX_CHARACTERS
    for each in sorted(skills, key=lambda each: (each.skill.delivery == "all", not each.marked, len(each.body))):
        skill, text = each.skill, _whole(each, can_read)
        line = f"- {skill.entry}: {skill.description[:_DESCRIPTION_CHARACTERS]}"
        if len(text) <= room:
            fitted.whole[skill.name], room = text, room - len(text) - 2
        elif can_read and len(line) <= index_room:
            fitted.listed[skill.name], index_room = line, index_room - len(line) - 1
        else:
            fitted.left_out.append(skill.name)
    return fitted


def _whole(shipped: PlayerSkill, can_read: bool) -> str:
    skill = shipped.skill
    parts = [f"## Skill: {skill.name}", skill.description, shipped.body]
    if can_read and (companions := [f"{skill.base_dir}/{name}" for name in sorted(shipped.files) if name != ENTRY]):
        parts.append(f"Its files, which read_file reads: {', '.join(companions)}")
    return "\n\n".join(parts)
