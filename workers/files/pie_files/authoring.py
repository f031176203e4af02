"""The capabilities by which a person sets the project up and instructs its agent."""

from pathlib import Path

import trio

from pie_contracts import Risk
from pie_contracts.host.project import GetInstructions, InitProject, Instructions, ProjectFiles, SetInstructions
from pie_files.context.instructions import read_instructions, write_instructions
from pie_host_project.template import init_project
from pie_sdk import tool


class Authoring:
    project: Path

    @tool(kind="rpc", risk=Risk.MEDIUM)
    async def project_init(self, args: InitProject) -> ProjectFiles:
        """Give the project a pie.toml and its folders, and if asked the example game. Nothing is overwritten."""
        return await trio.to_thread.run_sync(lambda: init_project(self.project, example=args.example))

    @tool(kind="rpc", read_only=True, summed=True)
    async def instructions_get(self, args: GetInstructions) -> Instructions:
        """Read the project's own part of the system prompt: pie.toml's `system_prompt`, or AGENTS.md."""
        return Instructions(text=read_instructions(self.project, args.file))

    @tool(kind="rpc", risk=Risk.HIGH)  # The agent obeys what it writes.
    async def instructions_set(self, args: SetInstructions) -> Instructions:
        """Replace pie.toml's `system_prompt`, leaving the rest of that file as it is, or replace AGENTS.md."""
        write_instructions(self.project, args)
        return Instructions(text=read_instructions(self.project, args.file))
