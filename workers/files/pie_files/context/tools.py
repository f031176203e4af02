"""The capabilities for the prompt's context and for skills."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path

import trio

from pie_contracts import ErrorCode, PieError, Risk
from pie_contracts.context import GetPromptContext, InstallSkill, LintReport, LintSkills, PromptContext, SkillList
from pie_contracts.wire import OWNER
from pie_files.context.markdown import MAX_BYTES
from pie_files.context.prompt import build_context
from pie_files.context.search import Search, installed_folder
from pie_files.context.skill import ENTRY, parse_skill, reaches
from pie_sdk import Call, Context, tool
from pie_sdk.home import private_folder
from pie_sdk.roots import resolve_inside
from pie_sdk.storage import write_atomically, writing


class ContextTools:
    _project: Path

    @asynccontextmanager
    async def lifespan(self, context: Context) -> AsyncIterator[None]:
        self._project = context.project
        yield

    @tool(kind="rpc", read_only=True, summed=True)
    async def prompt_context(self, args: GetPromptContext, call: Call) -> PromptContext:
        """Get what the project adds to the system prompt: its own prompt, AGENTS.md and the index of skills."""
        return build_context(self._project, args, call.stamp.role)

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
        with writing(folder := installed_folder(self._project)):
            private_folder(folder)  # An ephemeral host may be the first to make the user's home.
        await trio.to_thread.run_sync(write_atomically, resolve_inside(folder, entry), data)
        return self._listing(call)

    @tool(kind="rpc", read_only=True)
    async def skills_lint(self, args: LintSkills, call: Call) -> LintReport:
        """Check skills' front matter, links and sizes."""
        from pie_files.context.lint import lint

        if call.stamp.role != OWNER:  # It reads whichever files it is given.
            raise PieError(ErrorCode.FORBIDDEN, "Only the project's authors may lint skills.")
        return await trio.to_thread.run_sync(lint, self._project, args.files, abandon_on_cancel=True)

    def _listing(self, call: Call) -> SkillList:
        """Authors see the players' skills too."""
        listing, role = Search(self._project).skills(), call.stamp.role
        listing.skills = [skill for skill in listing.skills if role == OWNER or reaches(skill, role)]
        return listing
