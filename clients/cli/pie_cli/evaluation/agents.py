"""Who attempts the tasks: the host's own agent, with a model or with each task's reference solution."""

import os
import tempfile
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

import trio

from pie_cli.downloads import ensure_model
from pie_cli.evaluation.scratch import ScratchProject
from pie_cli.evaluation.shared_worker import SharedWorker, shared_worker
from pie_cli.evaluation.task_format import TaskPrompt
from pie_contracts import ErrorCode, PieError
from pie_contracts.agent.chat import GetHistory, HistoryPage, Turn
from pie_contracts.agent.messages import ToolResultMessage
from pie_contracts.agent.questions import QuestionRequest
from pie_contracts.agent.sessions import SessionStats
from pie_contracts.bus.codec import to_json
from pie_contracts.world.scene import ObjectRef
from pie_host_process.tasks import background
from pie_sdk.client import attending
from pie_sdk.testing import ScriptedModel

_ABORT_SECONDS = 10


@dataclass(frozen=True)
class AgentInput:
    """What an agent is given for one prompt."""

    request: TaskPrompt
    selection: list[ObjectRef]
    earlier: list[tuple[str, str]]
    """The task's prompts so far, each with its reply."""


@dataclass(frozen=True)
class AgentUsage:
    """What an agent spent on a task."""

    failed_calls: int
    tokens: int | None = None
    cost: float | None = None


def counts_as_failed(tool: str, error_code: str | None) -> bool:
    """Of a call that did not succeed. A question that nobody answered, and a playtest that found a fault, do not."""
    return tool != "ask_user_multi" and (tool != "playtest_run" or error_code is not None)


class Agent(Protocol):
    """Whatever attempts the tasks."""

    name: str
    needs_discovery: bool
    """It finds the host as a user's programs do, by the entry in the home folder."""
    loading_seconds: int
    """How much longer its first reply may take."""

    async def join(self, scratch: ScratchProject) -> None:
        """Get ready for a new project, with no memory of the last."""

    async def reply(self, scratch: ScratchProject, prompt: AgentInput) -> str:
        """Raises `PieError` if it fails. A cancel stops it."""

    async def usage(self, scratch: ScratchProject) -> AgentUsage:
        """Of all its turns in this project."""


class HostAgent:
    """The host's own agent. One llm worker serves every task's host, so an embedded model is loaded once."""

    needs_discovery = False
    loading_seconds = 600

    def __init__(self, llm: SharedWorker, model: str | None, *, yes: bool) -> None:
        self.name = model or ""
        self._llm = llm
        self._yes = yes
        self._is_ready = False

    async def join(self, scratch: ScratchProject) -> None:
        await self._llm.attach(scratch.address, scratch.client)
        if not self._is_ready:
            self.name = await ensure_model(scratch.client, self.name or None, yes=self._yes)
            self._is_ready = True

    async def reply(self, scratch: ScratchProject, prompt: AgentInput) -> str:
        client, asked = scratch.client, list[str]()
        request = {"text": prompt.request.prompt, "model": self.name, "wait": True}
        selection = {"selection": [{"id": each.id, "path": each.path} for each in prompt.selection]}
        questions = await client.events(types=["question_requested"])

        async def end_at_a_question() -> None:
            """Nobody can answer it, so it is the reply."""
            async for event in questions:
                if event.type == "question_requested":
                    asked.extend(each.question for each in QuestionRequest.model_validate(event.data).questions)
                    await client.call("chat_abort")

        async with attending(client, None), background() as nursery:
            nursery.start_soon(end_at_a_question)
            try:
                ended = await client.call("chat_send", request | (selection if prompt.selection else {}))
            except trio.Cancelled:
                with trio.move_on_after(_ABORT_SECONDS, shield=True):
                    await client.call("chat_abort")
                raise
        turn = Turn.model_validate(ended)
        if turn.outcome != "completed" and not asked:
            raise PieError(turn.error_code or ErrorCode.CANCELLED, turn.error or "The turn was aborted.")
        return "\n".join(asked) or turn.text or ""

    async def usage(self, scratch: ScratchProject) -> AgentUsage:
        """From the session, since a call whose arguments are not JSON never reaches the audit log."""
        stats = SessionStats.model_validate(await scratch.client.call("session_stats"))
        failed, after = 0, None
        while True:
            page = HistoryPage.model_validate(await scratch.client.call("chat_get_history", GetHistory(after=after)))
            for message in (each.message for each in page.messages):
                if isinstance(message, ToolResultMessage) and message.is_error:
                    failed += counts_as_failed(message.tool_name, (message.details or {}).get("errorCode"))
            if not page.more:
                return AgentUsage(failed, stats.tokens.total, stats.cost)
            after = page.messages[-1].entry_id


class ReferenceAgent(HostAgent):
    """A scripted model makes each request's `solution` calls, one to a reply, and then says its `reply`."""

    def __init__(self, llm: SharedWorker, model: ScriptedModel) -> None:
        super().__init__(llm, "reference/solutions", yes=False)
        self._model = model

    async def reply(self, scratch: ScratchProject, prompt: AgentInput) -> str:
        steps = [each for step in prompt.request.solution for each in step.items()]
        calls = [{"tool_calls": [{"name": name, "arguments": arguments}]} for name, arguments in steps]
        self._model.play([*calls, {"text": prompt.request.reply}])
        return await super().reply(scratch, prompt)


@asynccontextmanager
async def host_agent(model: str | None, *, yes: bool) -> AsyncIterator[Agent]:
    """Only the llm worker has the user's home, for models.json and the downloaded models."""
    async with shared_worker("llm", os.environ) as llm:
        yield HostAgent(llm, model, yes=yes)


@asynccontextmanager
async def reference_agent() -> AsyncIterator[Agent]:
    with tempfile.TemporaryDirectory(prefix="pie-eval-") as home, ScriptedModel() as model:
        profile = {"baseUrl": model.base_url, "models": [{"id": "solutions"}]}
        Path(home, "models.json").write_text(to_json({"profiles": {"reference": profile}}), encoding="utf-8")
        async with shared_worker("llm", {**os.environ, "PIE_HOME": home}) as llm:
            yield ReferenceAgent(llm, model)
