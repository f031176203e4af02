"""What a project adds to the system prompt, and its skills."""

from typing import Literal

from pydantic import Field

from pie_contracts.model import Arguments, Model

PROMPT_CONTEXT = "prompt_context"

Delivery = Literal["all", "player-only", "editor-only"]


class GetPromptContext(Arguments):
    """`prompt_context`. The kernel calls it at the start of each turn, if a worker provides it."""

    skills: bool = Field(default=True, description="List the skills.")
    context_files: bool = Field(default=True, description="Include AGENTS.md.")
    tools: list[str] = Field(default_factory=list, description="Leave out the skills that need any other tool.")


class PromptContext(Model):
    """The result of `prompt_context`."""

    sections: list[str] = Field(description="They follow the host's own prompt, in this order.")
    problems: list[str] = Field(default_factory=list, description="Files that could not be read, each with its cause.")
    notes: list[str] | None = Field(default=None, description="For the owner: what a player's prompt holds.")


class Skill(Model):
    """A skill that was found on the search paths."""

    name: str
    description: str
    entry: str = Field(description="Its Markdown file: an absolute path, or one under `pie-skill/`.")
    base_dir: str = Field(description="The folder that its relative paths start from.")
    delivery: Delivery = Field(default="all", description="The role `owner` is the editor, and every other a player.")
    in_prompt: bool = Field(default=True, description="False keeps it out of the system prompt.")
    needs: str | None = Field(default=None, description="A tool without which it is kept out too.")


class SkillList(Model):
    """The result of `skills_list` and `skills_reload`."""

    skills: list[Skill]
    problems: list[str] = Field(description="Files that could not be read, each with its cause.")


class InstallSkill(Arguments):
    """The arguments of `skills_install`."""

    name: str = Field(pattern=r"^[A-Za-z0-9][A-Za-z0-9_-]{0,63}$", description="Letters, digits, `-` and `_`.")
    content: str = Field(description="The whole text of its SKILL.md.")


class LintSkills(Arguments):
    """The arguments of `skills_lint`."""

    files: list[str] = Field(
        default_factory=list,
        description="Skills' files or folders, absolute or from the project. Without any, all on the search paths.",
    )


class SkillFinding(Model):
    """A problem that linting or bundling found in a skill."""

    severity: Literal["error", "warning"]
    message: str = Field(description="It names the file, and the line where there is one.")


class Mention(Model):
    """A word of a skill that looks like the name of a capability."""

    name: str
    line: int
    called: bool = Field(description="The text says to call it, so it cannot be some other kind of name.")


class LintedSkill(Model):
    """A skill that loads, with the capabilities that it seems to name."""

    entry: str
    mentions: list[Mention]


class LintReport(Model):
    """The result of `skills_lint`."""

    skills: list[LintedSkill] = Field(description="Those that load.")
    findings: list[SkillFinding]


class BundleSkills(Arguments):
    """The arguments of `skills_bundle`."""

    workspace: str = Field(
        default=".", pattern=r"^[^\x00]+$", description="The folder that ships: absolute, or from the project."
    )


class BundledSkill(Model):
    """A skill that ships with the game."""

    name: str
    files: list[str]
    bytes: int


class BundleReport(Model):
    """The result of `skills_bundle`."""

    path: str | None = Field(default=None, description="The file. After any error there is none: nothing was written.")
    skills: list[BundledSkill]
    prompt: str | None = Field(default=None, description="Which of them a player's prompt holds, and its size.")
    editor_only: list[str] = Field(description="The names of those that stay behind.")
    findings: list[SkillFinding]
