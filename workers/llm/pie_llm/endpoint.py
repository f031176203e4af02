"""A model together with what it takes to reach it. This never leaves the worker: clients get its `info`."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal, get_args

from pie_contracts import Model
from pie_contracts.llm import ModelInfo, ThinkingLevel
from pie_contracts.model import JsonObject
from pie_sdk.model_servers import Server

COMPLETIONS, RESPONSES, MESSAGES = APIS = ("openai-completions", "openai-responses", "anthropic-messages")
LEVELS: tuple[ThinkingLevel, ...] = get_args(ThinkingLevel)

TransportName = Literal["sse", "websocket", "auto"]
ThinkingFormat = Literal[
    "openai", "openrouter", "deepseek", "together", "zai", "qwen", "chat-template", "qwen-chat-template"
]


class Compat(Model):
    """Where a server departs from the API that it imitates. The names and defaults are Pi's."""

    max_tokens_field: Literal["max_completion_tokens", "max_tokens"] = "max_completion_tokens"
    supports_usage_in_streaming: bool = True
    supports_developer_role: bool = True
    supports_store: bool = True
    supports_strict_mode: bool = True
    supports_tool_choice: bool = True
    supports_reasoning_effort: bool = True
    thinking_format: ThinkingFormat = "openai"
    chat_template_kwargs: JsonObject | None = None
    requires_tool_result_name: bool = False
    requires_assistant_after_tool_result: bool = False
    requires_thinking_as_text: bool = False
    requires_reasoning_content_on_assistant_messages: bool = False
    requires_mistral_tool_ids: bool = False
    cache_control_format: Literal["anthropic"] | None = None
    send_session_affinity_headers: bool = False
    responses_continuation: bool = False
    force_adaptive_thinking: bool | None = None


@dataclass(frozen=True)
class Endpoint:
    info: ModelInfo
    server: Server
    compat: Compat = field(default_factory=Compat)
    max_tokens: int | None = None
    """Only a limit that was really given. Providers refuse a guess that is over theirs."""
    transport: TransportName = "sse"
    thinking_names: Mapping[ThinkingLevel, str | None] = field(default_factory=dict)

    def level(self, asked: ThinkingLevel) -> ThinkingLevel:
        """The nearest that the model takes, looking upward first."""
        levels = self.info.thinking_levels
        return next((level for level in LEVELS[LEVELS.index(asked) :] if level in levels), levels[-1])

    def effort(self, asked: ThinkingLevel) -> str | None:
        """The provider's name for a level. Off has none, unless the model's entry gives one."""
        level = self.level(asked)
        return self.thinking_names.get(level) or (None if level == "off" else level)
