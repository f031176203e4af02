"""The files worker's capabilities for instructions and skills."""

import logging
from pathlib import Path

import trio

from pie_contracts import ErrorCode, PieError, Risk
from pie_contracts.agent.context import (
    BundleReport,
    BundleSkills,
    GetPromptContext,
    InstallSkill,
    LintReport,
    LintSkills,
    PromptContext,
    SkillList,
)
from pie_contracts.bus.hooks import CheckAnswer
from pie_contracts.bus.wire import OWNER
from pie_contracts.host.project import GetInstructions, Instructions, SetInstructions
from pie_files.access.roles import authors_only
from pie_files.context.instructions import read_instructions, write_instructions
from pie_files.context.markdown import MAX_BYTES
from pie_files.context.player_skills import player_skills
from pie_files.context.prompt import build_context
from pie_files.context.skill import ENTRY, parse_skill
from pie_files.context.skill_search import SkillSearch
from pie_host_project.files.path_guard import resolve_inside
from pie_host_project.home import installed_skills
from pie_host_storage.atomic import private_folder, write_atomically, writing
from pie_sdk import Call, tool

log = logging.getLogger(__name__)

_SEE_THE_LOG = "Some of the game's skills or settings did not load. `piehost logs files` says why."


class ContextTools:
    """The capabilities for the project's part of the system prompt, and for its skills."""

    project: Path
    _logged: frozenset[str] = frozenset()

    @tool(kind="rpc", read_only=True, summed=True)
    async def instructions_get(self, args: GetInstructions) -> Instructions:
        """Read the project's own part of the system prompt: pie.toml's `system_prompt`, or AGENTS.md."""
        return Instructions(text=read_instructions(self.project, args.file))

    @tool(kind="rpc", risk=Risk.HIGH)  # The agent obeys what it writes.
    async def instructions_set(self, args: SetInstructions) -> Instructions:
        """Replace pie.toml's `system_prompt`, leaving the rest of that file as it is, or replace AGENTS.md."""
        write_instructions(self.project, args)
        return Instructions(text=read_instructions(self.project, args.file))

    @tool(kind="rpc", read_only=True, summed=True)
    async def prompt_context(self, args: GetPromptContext, call: Call) -> PromptContext:
        """Get what the project adds to the system prompt: its own prompt, AGENTS.md and the index of skills."""
        context = build_context(self.project, args, call.stamp.role)
        return context.model_copy(update={"problems": self._shown(context.problems, call)})

    @tool(kind="rpc", hook="check", read_only=True, summed=True)
    async def pie_skills_check(self, call: Call) -> CheckAnswer:
        """Say which skills and instruction files cannot be read."""
        problems = build_context(self.project, GetPromptContext(skills=False), OWNER).problems
        problems += self._listing(call).problems
        return CheckAnswer(problems=list(dict.fromkeys(problems)))

    @tool(kind="rpc", read_only=True)
    async def skills_list(self, call: Call) -> SkillList:
        """List the skills, and what is wrong with any that cannot be read."""
        return self._listing(call)

    @tool(kind="rpc", read_only=True)
    async def skills_reload(self, call: Call) -> SkillList:
        """Read the skills again, and list them. Every turn does so too."""
        return self._listing(call)

    @tool(kind="rpc", risk=Risk.HIGH)  # The agent obeys what it writes.
    async def skills_install(self, args: InstallSkill, call: Call) -> SkillList:
        """Add or replace a skill in the project's persistent data. It overrides any other of its name."""
        authors_only(call.stamp, "install skills")  # Every player gets it.
        data = args.content.encode()
        if len(data) > MAX_BYTES:
            raise PieError(ErrorCode.TOO_LARGE, "Nothing was installed. The content is over 1 MiB. Shorten it.")
        entry = Path(args.name, ENTRY)
        try:
            name = parse_skill(data, entry).skill.name
        except PieError as error:
            raise PieError(ErrorCode.INVALID_ARGUMENTS, f"Nothing was installed. {error.message}") from None
        if name != args.name:
            cause = f'`name` is "{args.name}", but the front matter says "{name}". Make them the same.'
            raise PieError(ErrorCode.INVALID_ARGUMENTS, f"Nothing was installed. {cause}")
        with writing(folder := installed_skills(self.project)):
            private_folder(folder)  # An ephemeral host may be the first to make the user's home.
        await trio.to_thread.run_sync(write_atomically, resolve_inside(folder, entry), data)
        return self._listing(call)

    @tool(kind="rpc", read_only=True)
    async def skills_lint(self, args: LintSkills, call: Call) -> LintReport:
        """Check skills' front matter, links and sizes."""
        from pie_files.context.lint import lint

        authors_only(call.stamp, "lint skills")  # It reads whichever files it is given.
        return await trio.to_thread.run_sync(lint, self.project, args.files, abandon_on_cancel=True)

    @tool(kind="rpc", risk=Risk.MEDIUM)
    async def skills_bundle(self, args: BundleSkills, call: Call) -> BundleReport:
        """Pack the project's skills for players into a workspace's pie/bundle.json. After an error, write nothing."""
        from pie_files.context.bundling import bundle_skills

        authors_only(call.stamp, "bundle skills")
        return await trio.to_thread.run_sync(bundle_skills, self.project, self.project / args.workspace)

    def _listing(self, call: Call) -> SkillList:
        """Authors see the players' skills too."""
        search = SkillSearch(self.project)
        found = search.skills().skills
        skills = {each.skill.name: each.skill for each in player_skills(search, found)}
        if call.stamp.role == OWNER:
            skills |= {skill.name: skill for skill in found}
        return SkillList(skills=[skills[name] for name in sorted(skills)], problems=self._shown(search.problems, call))

    def _shown(self, problems: list[str], call: Call) -> list[str]:
        """They name the machine's files, so a player's go to the log."""
        if call.stamp.role == OWNER:
            return problems
        for problem in sorted(set(problems) - self._logged):
            log.warning("%s", problem)
        self._logged = frozenset(problems)
        return [_SEE_THE_LOG] if problems else []
