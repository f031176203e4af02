"""What the agent's capabilities are made from."""

from dataclasses import dataclass

import trio

from pie_kernel.agent.models.selector import ModelSelector
from pie_kernel.agent.prompt.system_prompt import PromptBuilder
from pie_kernel.agent.sessions.manager import Sessions
from pie_kernel.agent.sessions.quotas import Quotas
from pie_kernel.calls.layer import CallsLayer
from pie_kernel.core.events import EventLog


@dataclass
class AgentTools:
    """The base of each class of the agent's capabilities. It holds the parts of the kernel that they share."""

    _sessions: Sessions
    _models: ModelSelector
    _prompts: PromptBuilder
    _quotas: Quotas
    _calls: CallsLayer
    _events: EventLog
    _nursery: trio.Nursery
