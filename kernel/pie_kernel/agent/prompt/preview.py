"""Showing a person what the model will be told."""

from pie_contracts.agent.chat import InSession
from pie_contracts.host.project import SystemPrompt
from pie_kernel.agent.prompt.system_prompt import Briefing, with_persona
from pie_kernel.agent.sessions.manager import Sessions
from pie_kernel.agent.sessions.open_session import Abortable
from pie_kernel.calls.path import CallPath
from pie_sdk import Call, tool


class PromptPreview:
    def __init__(self, sessions: Sessions, briefing: Briefing, path: CallPath) -> None:
        self._sessions = sessions
        self._briefing = briefing
        self._path = path

    @tool(kind="rpc", ns="chat", read_only=True, summed=True)
    async def chat_get_system_prompt(self, args: InSession, call: Call) -> SystemPrompt:
        """Give the system prompt as a session's next turn would get it."""
        async with self._sessions.entered(args.session_id, call.stamp) as conversation:
            stamp = conversation.session.stamp
        prompt = await self._briefing.compose(stamp, Abortable(self._path))
        return SystemPrompt(text=with_persona(prompt.text, conversation), problems=prompt.problems)
