"""A provider's model as requests are sent to it, and the names of the APIs."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal, get_args

from pie_contracts import JsonObject
from pie_contracts.workers.llm import ModelInfo, ThinkingLevel
from pie_host_models.servers import Server
from pie_llm.abilities.compat import Compat

COMPLETIONS, RESPONSES, MESSAGES = APIS = ("openai-completions", "openai-responses", "anthropic-messages")
OLLAMA = "ollama-chat"
"""models.json cannot name it. It takes the place of Chat Completions once a server has shown itself to be Ollama."""
LEVELS: tuple[ThinkingLevel, ...] = get_args(ThinkingLevel)

TransportName = Literal["sse", "websocket", "auto"]


@dataclass(frozen=True)
class Endpoint:
    """A model with its server, key and quirks. It never leaves the worker: clients get its `info`."""

    info: ModelInfo
    server: Server
    compat: Compat = field(default_factory=Compat)
    max_tokens: int | None = None
    """Only a limit that was really given. Providers refuse a guess that is over theirs."""
    transport: TransportName = "sse"
    thinking_names: Mapping[ThinkingLevel, str | None] = field(default_factory=dict)
    temperature: float | None = None
    answer_schema: JsonObject | None = None
    """Set for one request, by a `Constraint`."""
    preset: str = "custom"
    asked_window: int | None = None
    """The window that models.json gives, for a server that can be asked for one."""
    thinking_after: int = -1
    """Replies up to this time go without their thinking and signatures, which the provider has refused."""
    pictures_after: int = -1
    """The same for pictures."""

    def level(self, asked: ThinkingLevel) -> ThinkingLevel:
        """The nearest that the model takes, looking upward first."""
        levels = self.info.thinking_levels
        return next((level for level in LEVELS[LEVELS.index(asked) :] if level in levels), levels[-1])

    def can_force(self, asked: ThinkingLevel) -> bool:
        """Whether the server can be told that the reply must be a tool call."""
        return self.compat.supports_tool_choice and (self.compat.forces_while_thinking or self.level(asked) == "off")

    def effort(self, asked: ThinkingLevel) -> str | None:
        """The provider's name for a level. Off has none, unless the model's entry gives one."""
        level = self.level(asked)
        return self.thinking_names.get(level) or (None if level == "off" else level)
