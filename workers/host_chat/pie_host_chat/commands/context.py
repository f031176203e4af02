"""What a command is given, and how it answers."""

import re
from dataclasses import dataclass
from typing import TypeVar

from pie_contracts import Model
from pie_contracts.agent.chat import ChatState, InSession
from pie_contracts.agent.commands import CommandResult
from pie_sdk import Call

M = TypeVar("M", bound=Model)


@dataclass(frozen=True)
class CommandContext:
    """One run of a command: the call that it serves, its session, and what was typed after its name."""

    call: Call
    session_id: str
    argument: str

    @property
    def here(self) -> InSession:
        return InSession(session_id=self.session_id)

    async def get(self, result: type[M], name: str, arguments: Model | None = None) -> M:
        return result.model_validate(await self.call.call(name, arguments))

    async def state(self) -> ChatState:
        return await self.get(ChatState, "chat_get_state", self.here)

    def reply(
        self, *paragraphs: str, ok: bool = True, session_id: str | None = None, draft: str | None = None
    ) -> CommandResult:
        text = "\n\n".join(filter(None, paragraphs))
        return CommandResult(text=text, ok=ok, session_id=session_id or self.session_id, draft=draft)


def escaped(text: str) -> str:
    """As one line of Markdown that reads as it was written. Our messages' own `code` stays code."""
    special = r"(`[^`]+`)|([\\*<`\[]|\b_|_\b|~(?=~)|(?<=~)~|&(?=#?\w+;))"
    return re.sub(special, lambda match: match[1] or f"\\{match[2]}", " ".join(text.split()))


def bullets(lines: list[str]) -> str:
    return "\n".join(f"- {line}" for line in lines)


def problems(found: list[str]) -> str:
    return bullets([f"**Problem:** {escaped(problem)}" for problem in found])
