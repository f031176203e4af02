"""A model together with what it takes to reach it. This never leaves the worker: clients get its `info`."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal, get_args
from urllib.parse import unquote, urlsplit

from pie_contracts import Model
from pie_contracts.llm import ModelInfo, ThinkingLevel
from pie_contracts.model import JsonObject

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


@dataclass(frozen=True, repr=False)
class Server:
    base_url: str
    key: str | None = None
    headers: dict[str, str] = field(default_factory=dict)
    idle_seconds: float = 300

    @property
    def public_url(self) -> str:
        """Without the user, password and query, any of which may be a key."""
        url = urlsplit(self.base_url)
        return self.redact_key(f"{url.scheme}://{url.netloc.rpartition('@')[2]}{url.path}")

    def url(self, route: str, query: str = "") -> str:
        url = urlsplit(self.base_url)
        base = re.sub(r"/(chat/completions|responses|messages)$", "", url.path.rstrip("/"))
        if route.startswith("/v1/"):  # Anthropic's addresses are written both with it and without.
            base = base.removesuffix("/v1")
        return url._replace(path=base + route, query="&".join(filter(None, (url.query, query)))).geturl()

    def redact_key(self, text: str) -> str:
        return text.replace(self.key, "[hidden]") if self.key and len(self.key) >= 12 else text

    def redact(self, text: str) -> str:
        """Providers quote the request in their errors, and we cannot tell which header or parameter is secret."""
        url = urlsplit(self.base_url)
        values = [self.key, url.username, url.password, *(pair.partition("=")[2] for pair in url.query.split("&"))]
        values += [value.rpartition(" ")[2] for value in self.headers.values()]  # The token of `Bearer TOKEN`.
        secrets = {form for value in values if value and len(value) >= 4 for form in (value, unquote(value))}
        for secret in sorted(secrets, key=len, reverse=True):
            # A short one, such as a dummy key, also occurs inside ordinary words.
            pattern = re.escape(secret) if len(secret) >= 8 else rf"(?<!\w){re.escape(secret)}(?!\w)"
            text = re.sub(pattern, "[hidden]", text)
        return text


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
