"""The system prompt, and the tools that go with it."""

import logging

from pydantic import ValidationError

from pie_contracts import PieError, Stamp
from pie_contracts.context import GetPromptContext, PromptContext
from pie_contracts.hooks import PromptAnswer
from pie_contracts.model import JsonObject
from pie_kernel.agent.conversation import Abortable
from pie_kernel.agent.transcript import Transcript
from pie_kernel.calls.call import own_call
from pie_kernel.calls.policy import Policy
from pie_kernel.core.registry import Registry
from pie_sdk.settings import HostSettings

log = logging.getLogger(__name__)

_BASE = """\
You are Pie, an agent that works on the project in {project} through the tools that you are given.

- Do what is asked with tools, and look things up with tools instead of guessing.
- A result shows the state as it was read back. Report that, briefly, and never claim a change that no tool made.
- Check your work before you call it done, with a picture or a test if you have a tool for that.
- When a call fails, its message says why. Correct the call, or tell the user what stands in the way.
- If a call's outcome is unknown, check the state before you repeat it."""


class Briefing:
    def __init__(self, settings: HostSettings, registry: Registry, policy: Policy) -> None:
        self._policy = policy
        self._project = settings.project
        self._options = settings.agent
        self._registry = registry
        self._told: set[str] = set()
        self._tools: list[JsonObject] = []
        self._tools_of: object = None

    async def system_prompt(self, transcript: Transcript, work: Abortable) -> str:
        """Made anew for each turn, so a changed AGENTS.md or skill applies at once."""
        options, context = self._options, PromptContext(sections=[])
        await self._registry.changes.until(self._registry.complete)
        if "prompt_context" in self._registry.entries:
            tools = [each.name for each in self._registry.capabilities() if self._policy.offers(each, transcript.stamp)]
            request = GetPromptContext(skills=options.skills, context_files=options.context_files, tools=tools)
            try:
                context = PromptContext.model_validate(
                    await work.call(own_call("prompt_context", request, transcript.stamp))
                )
            except PieError as error:
                context.problems = [] if work.aborted else [f"This turn has no AGENTS.md or skills. {error.message}"]
        for name in self._registry.hooks.get("prompt", ()):
            try:
                context.sections += PromptAnswer.model_validate(
                    await work.call(own_call(name, {}, transcript.stamp))
                ).sections
            except (PieError, ValidationError) as error:
                context.problems += [] if work.aborted else [f"This turn's prompt lacks what {name} adds. {error}"]
        for problem in sorted(set(context.problems) - self._told):
            log.warning("%s", problem)
            transcript.publish("notice", {"message": problem})
        self._told = set(context.problems)
        base = options.system_prompt or _BASE.format(project=self._project)
        return "\n\n".join([base, *options.appended_prompts, *context.sections])

    def tools(self) -> list[JsonObject]:
        if self._tools_of is not self._registry.entries:  # The registry replaces that dict whenever it changes.
            self._tools_of = self._registry.entries
            offered = (
                tool for tool in self._registry.capabilities() if tool.primary and self._policy.offers(tool, Stamp())
            )
            self._tools = [tool.wire() | {"description": tool.guidance} for tool in offered]
        return self._tools
